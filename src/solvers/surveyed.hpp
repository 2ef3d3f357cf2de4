// A matrix, with what preconditioners need to know of it.
#pragma once

#include "portable/krylov/diagonals.hpp"
#include "solvers/shared_rows.hpp"

namespace stipple::detail {

struct symmetries {
  bool hermitian = false;
  /// Equal to its transpose.
  bool symmetric = false;

  bool operator==(const symmetries&) const = default;
};

template <class T>
struct row_measures {
  /// Both have one for each zero.
  vector<T> diagonal;
  vector<T> magnitude_sums;
  row_summary summary;
};

/// Waits.
template <class T>
row_measures<T> measure_rows(context& ctx, const shared_rows<T>& a);

/// One over each column's sum of magnitudes, or one if that is zero. Waits.
template <class T>
vector<T> inverse_column_sums(context& ctx, const shared_rows<T>& a);

/// Up to rounding errors, such as assembly leaves and the methods put up with. Waits.
template <class T>
symmetries symmetries_of(context& ctx, const shared_rows<T>& a, const row_measures<T>& measures);

/// If the matrix nearly maps a constant in each unknown of a node to zero, as those of diffusion
/// and elasticity do, the size of that node. Waits.
template <class T>
std::optional<int> node_size_of(context& ctx, const shared_rows<T>& a,
                                const row_measures<T>& measures);

/// It has no repeats, and unless it is a multigrid's coarse one, its columns ascend.
template <class T>
struct surveyed_matrix {
  shared_rows<T> entries;
  row_measures<T> rows;
  symmetries is;
  /// Whether it is Hermitian, with a diagonal of one sign.
  bool may_be_definite = false;
};

/// Throws errc::bad_pivot if `row`, from zero, is one of the matrix's.
void refuse_row(const any_pattern& a, int64_t row, const char* preconditioner, const char* fault);

template <class T>
void require_diagonal(const surveyed_matrix<T>& a, const char* preconditioner) {
  refuse_row(a.entries.view(), a.rows.summary.first_without_diagonal, preconditioner,
             "has a diagonal that is missing or zero");
}

}  // namespace stipple::detail
