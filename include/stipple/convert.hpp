// Conversions between any two formats, on the device that holds the matrix. Values are copied
// exactly. Every call validates its source and waits, unless it says otherwise.
#pragma once

#include <optional>
#include <stipple/formats.hpp>

namespace stipple {

/// What becomes of entries that share a row and a column.
enum class repeats : std::uint8_t {
  /// They stay apart, or are added where the target has only one place for them.
  keep,
  /// They are added in the order of the source.
  add,
  /// The last one counts.
  overwrite,
  /// They are an error.
  refuse
};

/// What becomes of stored zeros, before repeats are dealt with.
enum class zeros : std::uint8_t {
  /// They are dropped on leaving a dense or DIA format, which cannot tell them from holes.
  automatic,
  keep,
  drop
};

struct convert_options {
  /// The source's, unless given.
  std::optional<int> base{};
  /// For block formats; the source's, unless given. `by_column` alone keeps the source's sizes.
  block_shape block{};
  /// For sliced formats.
  std::int64_t slice_rows = 32;
  /// For plain, pitched and blocked ELL, the longest row unless given; for HYB, the mean, rounded
  /// up.
  std::optional<std::int64_t> width{};
  /// For dense and blocked ELL.
  stipple::order order = order::by_row;
  stipple::repeats repeats = repeats::keep;
  stipple::zeros zeros = zeros::automatic;
  /// Stores both triangles of a matrix that is given by one.
  bool whole = false;
  /// A result is refused when it has over 20 slots per entry and takes more bytes than this.
  std::size_t padding_limit = std::size_t{1} << 30U;
};

/// A format and its index types, chosen at run time.
struct any_format {
  stipple::format format = format::csr;
  bool wide_indices = false;
  /// Only CSR and CSC can have wide offsets with narrow indices.
  bool wide_offsets = wide_indices;
};

namespace detail {

struct conversion_job;
struct value_gather;

template <value T>
struct STIPPLE_API converter {
  static storage convert(context& ctx, const any_view<T>& a, any_format target,
                         const convert_options& options);
  static void convert_into(context& ctx, const any_view<T>& a, storage& target,
                           convert_options options);
  static std::shared_ptr<const conversion_job> count(context& ctx, const any_view<T>& a,
                                                     any_format target,
                                                     const convert_options& options);
  static any_pattern fill(context& ctx, const conversion_job* job, const array_ranges& arrays);
  static storage make(context& ctx, const conversion_job* job);
  static void gather(context& ctx, const value_gather* plan, vector_view<const T> from,
                     vector_view<T> to);
};

STIPPLE_API const any_pattern& header_of(const conversion_job* job);
STIPPLE_API std::shared_ptr<const value_gather> plan_values(context& ctx,
                                                            const conversion_job* job);

template <typed_view View>
any_format format_of() {
  const any_pattern kind = as_any(View{});
  return {kind.format, kind.wide_indices, kind.wide_offsets};
}

template <template <class...> class Target, class T, class I, class O>
struct with_types {
  using type = Target<T, I>;
};

template <template <class...> class Target, class T, class I, class O>
  requires requires { typename Target<T, I, O>; }
struct with_types<Target, T, I, O> {
  using type = Target<T, I, O>;
};

/// An owner in another format, with the types of M.
template <template <class...> class Target, class M,
          class Types = index_types_of<decltype(view_of(std::declval<const M&>()))>>
using converted = typename with_types<Target, typename M::value_type, typename Types::index_type,
                                      typename Types::offset_type>::type;

STIPPLE_API std::int64_t width_for(std::int64_t rows, std::int64_t cols,
                                   std::optional<std::int64_t> expected_entries);
STIPPLE_API void compress_rows(context& ctx, const byte_range& row_indices, bool wide_indices,
                               const byte_range& offsets, bool wide_offsets, int base);
STIPPLE_API void expand_rows(context& ctx, const byte_range& offsets, bool wide_offsets,
                             const byte_range& row_indices, bool wide_indices, int base);

}  // namespace detail

/// Converts new values for the pattern of a conversion. It needs neither matrix to stay.
class value_plan {
 public:
  explicit value_plan(std::shared_ptr<const detail::value_gather> state) noexcept
      : state_(std::move(state)) {}

  /// From a source's array of values to a target's. One gather, which neither allocates nor waits.
  template <dense_vector From, dense_vector To>
    requires std::same_as<element_t<From>, element_t<To>>
  void apply(context& ctx, const From& from, To&& to) const {
    detail::converter<element_t<To>>::gather(ctx, state_.get(), view_of(from),
                                             view_of(std::forward<To>(to)));
  }

 private:
  std::shared_ptr<const detail::value_gather> state_;
};

/// A conversion whose sizes are known. The source must outlive it, unchanged.
template <matrix_view View>
class conversion {
  using converter = detail::converter<typename View::value_type>;

 public:
  using arrays = detail::arrays_for<vector_view, View>;

  explicit conversion(std::shared_ptr<const detail::conversion_job> job) noexcept
      : job_(std::move(job)) {}

  /// The result's view, without its arrays.
  [[nodiscard]] View header() const {
    return detail::restore<View>(detail::header_of(job_.get()), nullptr);
  }
  [[nodiscard]] array_lengths lengths() const { return lengths_of(detail::header_of(job_.get())); }

  /// Writes every element of the caller's arrays, which have those lengths. Need not wait.
  View fill(context& ctx, const arrays& to) const
    requires typed_view<View>
  {
    return detail::restore<View>(converter::fill(ctx, job_.get(), detail::ranges_of(to)),
                                 to.values.data);
  }

  [[nodiscard]] matrix<View> make(context& ctx) const {
    return matrix<View>(converter::make(ctx, job_.get()));
  }

  [[nodiscard]] value_plan plan(context& ctx) const {
    return value_plan(detail::plan_values(ctx, job_.get()));
  }

 private:
  std::shared_ptr<const detail::conversion_job> job_;
};

/// `convert<bsr_matrix>(ctx, a, {.block = {3, 3}})` keeps the index types of a typed source,
/// `convert<csr_matrix<double, std::int64_t>>(ctx, a)` names them, and
/// `convert(ctx, a, {format::dia})` chooses at run time.
template <matrix_owner Target, sparse_matrix M>
Target convert(context& ctx, const M& a, const convert_options& options = {}) {
  return Target(detail::converter<typename Target::value_type>::convert(
      ctx, as_any(a), detail::format_of<typename Target::view_type>(), options));
}

template <template <class...> class Target, sparse_matrix M>
auto convert(context& ctx, const M& a, const convert_options& options = {}) {
  return convert<detail::converted<Target, M>>(ctx, a, options);
}

template <sparse_matrix M, class T = typename M::value_type>
any_matrix<T> convert(context& ctx, const M& a, any_format target,
                      const convert_options& options = {}) {
  return any_matrix<T>(detail::converter<T>::convert(ctx, as_any(a), target, options));
}

/// Converts to the format, base, blocks, slices and order that `target` has, and to at least its
/// width. Its arrays are used again if they have the right lengths, and else replaced.
template <sparse_matrix M, class View>
void convert_into(context& ctx, const M& a, matrix<View>& target,
                  const convert_options& options = {}) {
  detail::converter<typename View::value_type>::convert_into(ctx, as_any(a), target.state(),
                                                             options);
}

/// The first half of a conversion, in the same three forms.
template <matrix_owner Target, sparse_matrix M>
conversion<typename Target::view_type> count_conversion(context& ctx, const M& a,
                                                        const convert_options& options = {}) {
  return conversion<typename Target::view_type>(
      detail::converter<typename Target::value_type>::count(
          ctx, as_any(a), detail::format_of<typename Target::view_type>(), options));
}

template <template <class...> class Target, sparse_matrix M>
auto count_conversion(context& ctx, const M& a, const convert_options& options = {}) {
  return count_conversion<detail::converted<Target, M>>(ctx, a, options);
}

template <sparse_matrix M, class T = typename M::value_type>
conversion<any_view<T>> count_conversion(context& ctx, const M& a, any_format target,
                                         const convert_options& options = {}) {
  return conversion<any_view<T>>(detail::converter<T>::count(ctx, as_any(a), target, options));
}

// A conversion would outlive the arrays of a temporary owner.
template <matrix_owner Target>
void count_conversion(context& ctx, detail::temporary_owner auto&& a,
                      const convert_options& options = {}) = delete;
template <template <class...> class Target>
void count_conversion(context& ctx, detail::temporary_owner auto&& a,
                      const convert_options& options = {}) = delete;
void count_conversion(context& ctx, detail::temporary_owner auto&& a, any_format target,
                      const convert_options& options = {}) = delete;

/// A pitched ELL matrix without entries, as PSBLAS allocates it: wide enough for `expected_entries`
/// spread evenly over the rows, by default seven for each row or column, whichever are more.
template <value T, index I = std::int32_t>
pitched_ell_matrix<T, I> empty_pitched_ell(context& ctx, std::int64_t rows, std::int64_t cols,
                                           std::optional<std::int64_t> expected_entries = {},
                                           int base = 0) {
  const coo_view<T, I> nothing{.rows = rows, .cols = cols, .base = base, .space = ctx.space()};
  return convert<pitched_ell_matrix>(
      ctx, nothing,
      {.width = detail::width_for(rows, cols, expected_entries), .padding_limit = SIZE_MAX});
}

/// From sorted row indices to CSR's offsets, which number one more than the rows. Neither allocates
/// nor waits: on a GPU, an index out of order or range is thrown by the next call that waits.
template <dense_vector From, dense_vector To>
  requires index<element_t<From>> && index<element_t<To>>
void compress_rows(context& ctx, const From& row_indices, To&& offsets, int base = 0) {
  detail::compress_rows(ctx, detail::bytes_of(view_of(row_indices)), sizeof(element_t<From>) > 4,
                        detail::bytes_of(view_of(std::forward<To>(offsets))),
                        sizeof(element_t<To>) > 4, base);
}

/// The other way round, in the same manner.
template <dense_vector From, dense_vector To>
  requires index<element_t<From>> && index<element_t<To>>
void expand_rows(context& ctx, const From& offsets, To&& row_indices, int base = 0) {
  detail::expand_rows(ctx, detail::bytes_of(view_of(offsets)), sizeof(element_t<From>) > 4,
                      detail::bytes_of(view_of(std::forward<To>(row_indices))),
                      sizeof(element_t<To>) > 4, base);
}

}  // namespace stipple
