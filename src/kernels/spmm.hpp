// The tuned products with dense matrices. Sparse ones are valid, have entries, and have fewer than
// 2^31 rows and columns.
#pragma once

#include "core/panel.hpp"
#include "core/row_runs.hpp"
#include "core/structure.hpp"
#include "kernels/spmv.hpp"

namespace stipple::detail {

/// The most bytes of sums in a row of a panel.
inline constexpr int64_t panel_bytes = 2048;
/// The most matrices in a panel.
inline constexpr int64_t panel_matrices = 512;

/// The elements that a GPU's lane loads at once. Rows are aligned and padded to that.
template <class X>
inline constexpr int lane_elements = smaller<int>(16 / sizeof(X), 8);

/// Whether there are kernels for one column, which need no padding. The other types have their own
/// matrix-vector product.
template <class A, class X>
inline constexpr bool takes_one_column = !std::same_as<A, X> || !is_packable<A>;

/// CSR, or a batch of it whose offsets and columns lie at steps.
template <class A>
struct row_batch {
  csr_pattern pattern;
  value_source<A> values;
  /// May be null.
  const csr_tiles* tiles = nullptr;
  int64_t offset_step = 0;
  int64_t index_step = 0;
  /// From one entry's column to the next.
  int column_step = 1;
  /// From one value to the next. Only a GPU takes another, and only without a map.
  int value_spacing = 1;
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define STIPPLE_DECLARE_SPMM(Executor)                                                             \
  template <class A, class X>                                                                      \
  void multiply_rows(Executor& ex, const row_batch<A>& a, const panel<X>& p);                      \
                                                                                                   \
  template <class A, class X>                                                                      \
  void multiply_runs(Executor& ex, const row_runs& a, const A* values, const panel<X>& p);         \
                                                                                                   \
  /** Writes only chosen rows, even without blocks. Without `columns`, blocks are in the first. */ \
  template <class A, class X>                                                                      \
  void multiply_blocks(Executor& ex, const block_pattern& a, const A* values, const panel<X>& p);  \
                                                                                                   \
  template <class A, class X>                                                                      \
  void multiply_packed(Executor& ex, const packed::matrix<A>& a, const panel<X>& p);               \
                                                                                                   \
  /** `tiles` may be null. */                                                                      \
  template <class X>                                                                               \
  void sample(Executor& ex, const csr_pattern& at, const csr_tiles* tiles,                         \
              const sampled_panel<X>& p);                                                          \
                                                                                                   \
  /** Gaps are left as they are. */                                                                \
  template <class X>                                                                               \
  void sample(Executor& ex, const coo_pattern& at, const sampled_panel<X>& p);
// NOLINTEND(bugprone-macro-parentheses)

STIPPLE_DECLARE_SPMM(cpu_executor)
STIPPLE_DECLARE_SPMM(cuda_executor)

#undef STIPPLE_DECLARE_SPMM

/// Each adds products with atomics. A CPU sorts the entries instead.
template <class A, class X>
void scatter(cuda_executor& ex, const coo_pattern& a, orientation form, const A* values,
             const panel<X>& p);

template <class A, class X>
void scatter_transposed(cuda_executor& ex, const packed::matrix<A>& a, const panel<X>& p);

/// The entries of a matrix that was packed on the CPU.
template <class A>
void list_entries(const packed::matrix<A>& a, int32_t* rows, int32_t* columns, A* values);

}  // namespace stipple::detail
