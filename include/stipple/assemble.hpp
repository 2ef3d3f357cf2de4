// Building a matrix from batches of entries, and refilling it on a frozen pattern.
#pragma once

#include <stipple/convert.hpp>

namespace stipple {

struct assembly_options {
  /// Room to take at once. More is taken as it is needed.
  std::int64_t expected_entries = 0;
  /// Of the inserted indices, and of the result unless it is given another.
  int base = 0;
  /// Leaves out entries with a negative row or column, instead of refusing them.
  bool skip_negative = false;
};

namespace detail {

struct assembly_state;

/// Triplets are blocks of one entry.
template <value T>
struct element_batch {
  block_shape shape;
  byte_range rows;
  byte_range columns;
  bool wide_indices = false;
  vector_view<const T> values;
};

template <class Rows, class Columns>
concept index_vectors = dense_vector<Rows> && dense_vector<Columns> && index<element_t<Rows>> &&
                        std::same_as<element_t<Rows>, element_t<Columns>>;

}  // namespace detail

/// Collects entries in any order. Repeats are added in the order of insertion, unless the options
/// of `assemble` or `freeze` say to overwrite or to refuse them.
template <value T>
class STIPPLE_API assembler {
 public:
  assembler(context& ctx, std::int64_t rows, std::int64_t cols,
            const assembly_options& options = {});
  assembler(assembler&&) noexcept;
  assembler& operator=(assembler&&) noexcept;
  assembler(const assembler&) = delete;
  assembler& operator=(const assembler&) = delete;
  ~assembler();

  /// Copies triplets from the host's or the context's memory. A batch with an entry outside the
  /// matrix is refused whole. Waits for a batch on the device.
  template <class Rows, class Columns, dense_vector Values>
    requires detail::index_vectors<Rows, Columns>
  void insert(context& ctx, const Rows& rows, const Columns& columns, const Values& values) {
    insert_blocks(ctx, {1, 1}, rows, columns, values);
  }

  /// The same for dense element matrices of one shape. Each has shape.rows row indices, shape.cols
  /// column indices and a block of values, and the arrays list one element after another.
  template <class Rows, class Columns, dense_vector Values>
    requires detail::index_vectors<Rows, Columns>
  void insert_blocks(context& ctx, block_shape shape, const Rows& rows, const Columns& columns,
                     const Values& values) {
    append(ctx, {shape, detail::bytes_of(view_of(rows)), detail::bytes_of(view_of(columns)),
                 sizeof(element_t<Rows>) > sizeof(std::int32_t), view_of(values)});
  }

  /// The values inserted since the last `freeze`, `refill` or `discard`.
  [[nodiscard]] std::int64_t inserted() const noexcept;
  void discard() noexcept;

  /// The matrix of the insertions, which stay. The target is named as for `convert`, and has 32-bit
  /// indices by default. Waits.
  template <matrix_owner Target>
  Target assemble(context& ctx, const convert_options& options = {}) {
    return Target(build(ctx, detail::format_of<typename Target::view_type>(), options, false));
  }
  template <template <class...> class Target>
  auto assemble(context& ctx, const convert_options& options = {}) {
    return assemble<detail::converted<Target, coo_view<T>>>(ctx, options);
  }
  any_matrix<T> assemble(context& ctx, any_format target, const convert_options& options = {}) {
    return any_matrix<T>(build(ctx, target, options, false));
  }

  /// Assembles, keeps the pattern for `refill`, and discards the insertions.
  template <matrix_owner Target>
  Target freeze(context& ctx, const convert_options& options = {}) {
    return Target(build(ctx, detail::format_of<typename Target::view_type>(), options, true));
  }
  template <template <class...> class Target>
  auto freeze(context& ctx, const convert_options& options = {}) {
    return freeze<detail::converted<Target, coo_view<T>>>(ctx, options);
  }
  any_matrix<T> freeze(context& ctx, any_format target, const convert_options& options = {}) {
    return any_matrix<T>(build(ctx, target, options, true));
  }

  /// Replaces all the values of the frozen matrix by the insertions, and discards those. They may
  /// be any entries of the frozen pattern; the same indices as last time cost one gather. Waits.
  void refill(context& ctx, vector_view<T> matrix_values);

  /// The same from new values for the indices of the last `freeze` or `refill`, in their order.
  /// One gather, which neither allocates nor waits.
  template <dense_vector Values>
  void refill(context& ctx, const Values& values, vector_view<T> matrix_values) const {
    gather(ctx, view_of(values), matrix_values);
  }

 private:
  void append(context& ctx, const detail::element_batch<T>& batch);
  detail::storage build(context& ctx, any_format target, convert_options options, bool freezes);
  void gather(context& ctx, vector_view<const T> values, vector_view<T> matrix_values) const;

  std::unique_ptr<detail::assembly_state> state_;
};

}  // namespace stipple
