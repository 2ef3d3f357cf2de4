// The one form in which solvers keep a sparse matrix.
#pragma once

#include <stipple/multiply.hpp>

#include "ops/prepared.hpp"
#include "solvers/spread/border.hpp"

namespace stipple::detail {

/// Valid, general CSR that is ready for products. Copies share its arrays. In a distributed matrix
/// it is a rank's own block, and only the members that say so take in the border.
template <class T>
class shared_rows {
 public:
  shared_rows() = default;
  explicit shared_rows(any_matrix<T> owner);
  /// Borrows the arrays. Waits.
  shared_rows(context& ctx, const any_view<T>& a);
  /// With unwritten values. Waits.
  shared_rows(context& ctx, row_order rows);

  /// Has `fill` write all the arrays. Waits.
  static shared_rows filled(context& ctx, const any_pattern& header,
                            const std::function<void(const csr_pattern&, native_t<T>*)>& fill);

  /// The same pattern with unwritten values of its own.
  [[nodiscard]] shared_rows with_own_values(context& ctx) const;
  /// The same with borrowed values.
  [[nodiscard]] shared_rows with_values(const T* values) const;
  /// With the border. Waits.
  [[nodiscard]] shared_rows transpose(context& ctx) const;
  [[nodiscard]] shared_rows own_block() const;

  /// Null unless the matrix is distributed.
  [[nodiscard]] team* ranks() const { return outside ? &outside->ranks() : nullptr; }
  [[nodiscard]] int64_t first_row() const { return outside ? outside->rows->first() : 0; }
  [[nodiscard]] int64_t all_rows() const { return outside ? outside->rows->total() : rows(); }
  [[nodiscard]] int64_t all_cols() const { return outside ? outside->cols->total() : view_.cols; }
  /// All ranks call it.
  [[nodiscard]] double all_entries() const {
    return sum_across(ranks(), nnz() + (outside ? std::ssize(outside->entries) : 0));
  }

  /// y = own * x + z, with the border. `own` is made from `plain` or `quickest`, and z is optional.
  void multiply_by(context& ctx, const term_for<T, operand>& own, vector_view<const T> x,
                   vector_view<T> y, std::optional<vector_view<const T>> z = {}) const {
    multiply_whole<T>(ctx, outside.get(), own, x, {{z ? T{1} : T{}}, z.value_or(y)}, y);
  }
  /// The same for `factor` times the quickest.
  void apply(context& ctx, scalar<T> factor, vector_view<const T> x, vector_view<T> y,
             std::optional<vector_view<const T>> z = {}) const {
    multiply_by(ctx, {factor, quickest()}, x, y, z);
  }

  [[nodiscard]] const any_view<T>& view() const { return view_; }
  [[nodiscard]] csr_pattern pattern() const;
  [[nodiscard]] int64_t rows() const { return view_.rows; }
  [[nodiscard]] int64_t nnz() const { return view_.nnz; }
  [[nodiscard]] const native_t<T>* values() const { return native(view_.values); }
  /// Not for borrowed arrays. Call `repack` after writing.
  [[nodiscard]] vector_view<T> own_values() const { return {own_values_, nnz(), view_.space}; }

  /// The arrays themselves, which operations with a sparse result need.
  [[nodiscard]] typed_operand<any_view<T>> plain() const;
  /// The packed copy, if there is one.
  [[nodiscard]] typed_operand<any_view<T>> quickest() const;

  [[nodiscard]] bool is_packed(bool both_ways) const;
  void pack(context& ctx, bool both_ways);
  void borrow_packed(const optimized_matrix<T>& packed);
  /// If it throws, there is no packed copy any more.
  void repack(context& ctx);

  std::shared_ptr<const border> outside;

 private:
  void plan(context& ctx);

  any_view<T> view_;
  T* own_values_ = nullptr;
  std::shared_ptr<const product_plan> plan_;
  std::shared_ptr<const void> pattern_keeper_;
  std::shared_ptr<const void> values_keeper_;
  std::shared_ptr<optimized_matrix<T>> own_packed_;
  const packed_state* packed_ = nullptr;
  bool packed_both_ways_ = false;
};

/// The matrix that was packed, with ascending columns, which may repeat. Waits.
template <class T>
shared_rows<T> unpacked(context& ctx, const packed_state& a);

}  // namespace stipple::detail
