// The tuned products, with one overload for each back end. Matrices are valid and not empty of
// rows.
#pragma once

#include "core/product.hpp"
#include "core/product_dot.hpp"
#include "core/row_tiles.hpp"
#include "exec/cpu/executor.hpp"
#include "exec/cuda/executor.hpp"
#include "portable/pack/pack.hpp"

namespace stipple::detail {

/// What inspecting a CSR pattern yields.
struct csr_tiles {
  row_tiling tiling;
  /// Empty on the CPU, whose few tiles depend on the threads of each call.
  buffer<tile_start> starts;
  bool cuts_rows = false;
  int64_t longest_row = 0;
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define STIPPLE_DECLARE_SPMV(Executor)                                                            \
  /** y = beta * z. */                                                                            \
  template <class X, class Y>                                                                     \
  void start_rows(Executor& ex, const product<X, Y>& p);                                          \
                                                                                                  \
  /** Also reserves the scratch of products with sums of that size. Waits. */                     \
  csr_tiles plan_tiles(Executor& ex, const csr_pattern& a, std::size_t sum_bytes);                \
                                                                                                  \
  /** `tiles` may be null. */                                                                     \
  template <class A, class X, class Y>                                                            \
  void multiply_csr(Executor& ex, const csr_pattern& a, const csr_tiles* tiles, const A* values,  \
                    const product<X, Y>& p);                                                      \
                                                                                                  \
  template <class A, class X, class Y>                                                            \
  void multiply_sorted_coo(Executor& ex, const coo_pattern& a, const A* values,                   \
                           const product<X, Y>& p);                                               \
                                                                                                  \
  template <class A, class X, class Y>                                                            \
  void multiply_ell(Executor& ex, const ell_pattern& a, const A* values, const product<X, Y>& p); \
                                                                                                  \
  /** Also takes a matrix without blocks, and a zero alpha: only chosen rows may be written. */   \
  template <class A, class X, class Y>                                                            \
  void multiply_blocks(Executor& ex, const block_pattern& a, const A* values,                     \
                       const product<X, Y>& p);                                                   \
                                                                                                  \
  /** Transposed only if not sliced. */                                                           \
  template <class A, class X, class Y>                                                            \
  void multiply_diagonals(Executor& ex, const diagonal_pattern& a, bool transposed,               \
                          const A* values, const product<X, Y>& p);                               \
                                                                                                  \
  template <class A, class X, class Y>                                                            \
  void multiply_dense(Executor& ex, const dense_pattern& a, bool transposed, const A* values,     \
                      const product<X, Y>& p);                                                    \
                                                                                                  \
  /** Adds each entry's products to y. Only for a direction that has no other kernel. */          \
  template <class A, class X, class Y>                                                            \
  void scatter(Executor& ex, const pattern& a, bool transposed, const A* values,                  \
               const product<X, Y>& p);                                                           \
                                                                                                  \
  packed::shape packing_shape(Executor& ex, const csr_pattern& a, std::size_t value_bytes);       \
                                                                                                  \
  template <class A, class X, class Y>                                                            \
  void multiply_packed(Executor& ex, const packed::matrix<A>& a, const product<X, Y>& p);         \
                                                                                                  \
  template <class A, class X, class Y>                                                            \
  void scatter_transposed(Executor& ex, const packed::matrix<A>& a, const product<X, Y>& p);
// NOLINTEND(bugprone-macro-parentheses)

STIPPLE_DECLARE_SPMV(cpu_executor)
STIPPLE_DECLARE_SPMV(cuda_executor)

#undef STIPPLE_DECLARE_SPMV

/// For a square matrix. The dot leaves out both factors, and is zero if alpha is.
template <class T>
void multiply_packed(cuda_executor& ex, const packed::matrix<T>& a, const product<T, T>& p,
                     const product_dot& wanted);

/// The tiles that a GPU cuts CSR into.
row_tiling tiling_for(const csr_pattern& a, std::size_t sum_bytes, int64_t longest_row);

/// Writes where tiles start, and where the last ends, for `count` patterns whose offsets lie `step`
/// apart.
void find_tiles(cuda_executor& ex, const csr_pattern& a, row_tiling tiling, tile_start* starts,
                int64_t count = 1, int64_t step = 0);

/// Each takes the scratch that products of a matrix with entries will need, if it has their format.
/// A CPU's scratch depends on the threads of each call.
void reserve_cut_rows(cuda_executor& ex, const coo_pattern& a, std::size_t sum_bytes);
void reserve_lines(cuda_executor& ex, const pattern& a, std::size_t sum_bytes);

/// Where the pieces of cut rows meet.
template <class Y>
struct piece_sums {
  Y* sums = nullptr;
  uint32_t* arrivals = nullptr;

  static piece_sums reserve(executor& ex, int64_t pieces, std::size_t sum_bytes = sizeof(Y)) {
    return {reinterpret_cast<Y*>(ex.scratch<std::byte>(scratch_area::partial_sums,
                                                       pieces * static_cast<int64_t>(sum_bytes))),
            ex.scratch<uint32_t>(scratch_area::counters, pieces)};
  }
};

}  // namespace stipple::detail
