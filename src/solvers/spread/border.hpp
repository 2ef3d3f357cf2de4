// A rank's rows of a distributed matrix are its own block, which is an ordinary matrix, and a
// border: the entries in other ranks' columns. Those are few, and are kept on the host.
#pragma once

#include <stipple/multiply.hpp>

#include "portable/rows/borders.hpp"
#include "solvers/spread/numbering.hpp"

namespace stipple::detail {

using entry_list = std::vector<listed_entry>;

void sort_entries(entry_list& entries);

/// The distinct columns that are not this rank's, ascending.
std::vector<int64_t> ghosts_of(const entry_list& entries, const numbering& cols);

/// What products need of a border.
struct border_product;

/// It belongs to matrices of one value type.
struct border {
  shared_numbering rows;
  shared_numbering cols;
  /// Sorted, with local rows and numbered columns.
  entry_list entries{};
  /// For products and for transposed ones. Each is made by the first.
  mutable std::array<std::shared_ptr<border_product>, 2> products{};
  mutable bool is_to_be_packed = false;

  [[nodiscard]] team& ranks() const { return *rows->ranks; }
  [[nodiscard]] border transpose() const;
};

/// multiply_vector for the own block and its border, which may be null. The own block is multiplied
/// while the ghosts travel.
template <class T>
void multiply_whole(context& ctx, const border* outside, const term_for<T, operand>& own,
                    vector_view<const T> x, const term_for<T, vector_view<const T>>& addend,
                    vector_view<T> y);

/// Conjugates each value if asked, and multiplies it by `sign` and by its row's factor. It is
/// divided by its column's divisor if there are any. Both are of the rank's own. Waits.
template <class T>
std::shared_ptr<const border> rescaled(context& ctx, const border& a, bool conjugate, double sign,
                                       vector_view<const T> factors,
                                       std::optional<vector_view<const T>> divisors = {});

}  // namespace stipple::detail
