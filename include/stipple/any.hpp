// A matrix whose format and index types are known only at run time. Every view becomes one on its
// way into the library.
#pragma once

#include <stipple/types.hpp>

namespace stipple {

enum class format : std::uint8_t {
  csr,
  csc,
  coo,
  interleaved_coo,
  ell,
  pitched_ell,
  sliced_ell,
  hacked_ell,
  hyb,
  bsr,
  bsc,
  blocked_ell,
  dia,
  sliced_dia,
  dense
};

/// The enumerator's name, with hyphens for underscores.
STIPPLE_API const char* name_of(format kind) noexcept;

enum class order : std::uint8_t { by_row, by_column };

/// Up to 32,768 rows and columns.
struct block_shape {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  /// Of the values within a block.
  stipple::order order = order::by_row;

  bool operator==(const block_shape&) const = default;
};

/// The members of all views but their values. A format uses those that its own view has.
struct any_pattern {
  stipple::format format = format::csr;
  bool wide_indices = false;
  /// Differs from wide_indices only in CSR and CSC.
  bool wide_offsets = false;

  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t nnz = 0;
  std::int64_t width = 0;
  std::int64_t pitch = 0;
  std::int64_t slice_rows = 0;
  std::int64_t slots = 0;
  std::int64_t overflow = 0;
  std::int64_t blocks = 0;
  std::int64_t diagonal_count = 0;
  block_shape block;
  stipple::order order = order::by_row;
  int base = 0;
  memory space = memory::host;
  stipple::structure structure = structure::general;
  bool sorted = false;

  const void* offsets = nullptr;
  const void* row_indices = nullptr;
  const void* columns = nullptr;
  const void* indices = nullptr;
  const void* lengths = nullptr;
  const void* diagonals = nullptr;

  /// Compares the arrays' addresses, and not what they hold.
  bool operator==(const any_pattern&) const = default;
};

template <element T>
struct any_view : any_pattern {
  using value_type = T;

  const T* values = nullptr;
};

/// The elements in each array of a matrix: zero in those that its format lacks.
struct array_lengths {
  std::int64_t offsets = 0;
  std::int64_t row_indices = 0;
  std::int64_t columns = 0;
  std::int64_t indices = 0;
  std::int64_t lengths = 0;
  std::int64_t diagonals = 0;
  std::int64_t values = 0;

  bool operator==(const array_lengths&) const = default;
};

/// Checks the sizes, and touches no array.
STIPPLE_API array_lengths lengths_of(const any_pattern& a);

/// The bytes in all the arrays of a matrix.
STIPPLE_API std::size_t bytes_of(const any_pattern& a, std::size_t value_bytes);

/// What a view declares besides its members.
template <format Kind, element T, index I, index O = I>
struct format_traits {
  static constexpr format kind = Kind;
  using index_type = I;
  using offset_type = O;
};

template <class M>
concept typed_view = requires { M::traits::kind; };

template <class M>
concept matrix_view = typed_view<M> || std::same_as<M, any_view<typename M::value_type>>;

namespace detail {

/// Copies the members that both have.
template <class From, class To>
void copy_members(const From& from, To& to) {
#define STIPPLE_COPY(member)                                   \
  if constexpr (requires { from.member, to.member; }) {        \
    to.member = static_cast<decltype(to.member)>(from.member); \
  }
  // clang-format off
  STIPPLE_COPY(rows) STIPPLE_COPY(cols) STIPPLE_COPY(nnz) STIPPLE_COPY(width) STIPPLE_COPY(pitch)
  STIPPLE_COPY(slice_rows) STIPPLE_COPY(slots) STIPPLE_COPY(overflow) STIPPLE_COPY(blocks)
  STIPPLE_COPY(diagonal_count) STIPPLE_COPY(block) STIPPLE_COPY(order) STIPPLE_COPY(base)
  STIPPLE_COPY(space) STIPPLE_COPY(structure) STIPPLE_COPY(sorted) STIPPLE_COPY(offsets)
  STIPPLE_COPY(row_indices) STIPPLE_COPY(columns) STIPPLE_COPY(indices) STIPPLE_COPY(lengths)
  STIPPLE_COPY(diagonals) STIPPLE_COPY(values)
  // clang-format on
#undef STIPPLE_COPY
}

/// The pattern must have the view's format and index types.
template <matrix_view View>
View restore(const any_pattern& a, const void* values) {
  any_view<typename View::value_type> whole{a};
  whole.values = static_cast<const typename View::value_type*>(values);
  if constexpr (typed_view<View>) {
    View view;
    copy_members(whole, view);
    return view;
  } else {
    return whole;
  }
}

STIPPLE_API void check_same_kind(const any_pattern& a, const any_pattern& wanted);

}  // namespace detail

template <matrix_view View>
any_view<typename View::value_type> as_any(const View& a) {
  if constexpr (typed_view<View>) {
    any_view<typename View::value_type> result;
    result.format = View::traits::kind;
    result.wide_indices = sizeof(typename View::traits::index_type) > sizeof(std::int32_t);
    result.wide_offsets = sizeof(typename View::traits::offset_type) > sizeof(std::int32_t);
    detail::copy_members(a, result);
    return result;
  } else {
    return a;
  }
}

/// Throws errc::invalid_argument unless `a` has the format and the index types of View.
template <typed_view View>
View view_as(const any_view<typename View::value_type>& a) {
  detail::check_same_kind(a, as_any(View{}));
  return detail::restore<View>(a, a.values);
}

}  // namespace stipple
