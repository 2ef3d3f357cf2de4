// The products of DIA and of dense matrices, with a line for each element of y.
#include "core/types.hpp"
#include "kernels/cuda/line_sums.cuh"

namespace stipple::detail {
namespace {

constexpr int loads = 8;

/// With few lines, more lanes than this for each would leave a warp's loads less than a sector.
constexpr int most_lanes_across = 8;

enum class diagonal_walk : std::uint8_t { plain, sliced, transposed };

template <diagonal_walk Walk, class A, class I>
struct diagonal_lines {
  static constexpr bool is_ragged = Walk == diagonal_walk::sliced;
  static constexpr bool transposed = Walk == diagonal_walk::transposed;

  diagonal_pattern a;
  const A* values;
  int64_t count;
  divider slice_of;

  struct cursor {
    int64_t row;
    int64_t left;
    const I* diagonals;
    const A* values;
    int lanes;
    int64_t slice_rows;

    __device__ I key(int i) const { return diagonals[i * lanes]; }
    __device__ int64_t column(int /*i*/, I key) const { return transposed ? row - key : row + key; }
    __device__ bool has_value(int i, I key) const {
      return !transposed || is_inside(column(i, key), 0, slice_rows);
    }
    __device__ A value(int i, I key) const {
      return load_streaming(values, i * (lanes * slice_rows) - (transposed ? key : 0));
    }
    __device__ void advance(int i) {
      diagonals += i * lanes;
      values += i * (lanes * slice_rows);
    }
  };

  __device__ cursor open(int64_t line, int64_t first, int lanes) const {
    const int64_t slice = is_ragged ? slice_of(line) : 0;
    const auto* const offsets = static_cast<const I*>(a.offsets.data);
    const int64_t k = (is_ragged ? offsets[slice] : 0) + first;
    return {line,
            (is_ragged ? offsets[slice + 1] : a.count) - k,
            static_cast<const I*>(a.diagonals.data) + k,
            values + (k - slice) * a.slice_rows + line,
            lanes,
            a.slice_rows};
  }
};

template <diagonal_walk Walk, class I, class A, class X, class Y>
void walk_diagonals(cuda_executor& ex, const diagonal_pattern& a, const A* values,
                    const product<X, Y>& p) {
  using lines = diagonal_lines<Walk, A, I>;
  const int64_t terms = ceil_div(a.count, a.slices());
  const int lanes = knob("LANES", static_cast<int>(std::bit_floor<unsigned>(smaller(
                                      lanes_to_fill(ex, p.y_size, terms), most_lanes_across))));
  const line_sharing ragged{.lanes = lanes, .lanes_if_long = lanes};
  const lines all{a, values, p.y_size, divider(a.sliced ? a.slice_rows : 1)};
  const auto sharing = a.sliced ? ragged : share_in_parts(ex, p.y_size, terms, lanes);
  if constexpr (std::is_same_v<A, double> && sizeof(I) == 4) {
    switch (knob("LOADS", 8)) {
      case 4:
        return sum_lines<4>(ex, all, sharing, p);
      case 14:
        return sum_lines<14>(ex, all, sharing, p);
    }
  }
  sum_lines<loads>(ex, all, sharing, p);
}

template <class A>
struct dense_lines {
  static constexpr bool is_ragged = false;

  const A* values;
  int64_t count;
  int64_t terms;
  int64_t line_step;
  int64_t term_step;

  struct cursor {
    int64_t row;
    int64_t left;
    int64_t term;
    const A* values;
    int lanes;
    int64_t step;

    __device__ static int key(int /*i*/) { return 0; }
    __device__ int64_t column(int i, int /*key*/) const { return term + i * lanes; }
    __device__ static bool has_value(int /*i*/, int /*key*/) { return true; }
    __device__ A value(int i, int /*key*/) const { return load_streaming(values, i * step); }
    __device__ void advance(int i) {
      term += i * lanes;
      values += i * step;
    }
  };

  __device__ cursor open(int64_t line, int64_t first, int lanes) const {
    return {line,  terms - first,    first, values + line * line_step + first * term_step,
            lanes, lanes * term_step};
  }
};

}  // namespace

template <class A, class X, class Y>
void multiply_diagonals(cuda_executor& ex, const diagonal_pattern& a, bool transposed,
                        const A* values, const product<X, Y>& p) {
  with_typed(a.diagonals, [&]<class I>(const I* /*diagonals*/) {
    if (transposed) {
      walk_diagonals<diagonal_walk::transposed, I>(ex, a, values, p);
    } else if (a.sliced) {
      walk_diagonals<diagonal_walk::sliced, I>(ex, a, values, p);
    } else {
      walk_diagonals<diagonal_walk::plain, I>(ex, a, values, p);
    }
  });
}

template <class A, class X, class Y>
void multiply_dense(cuda_executor& ex, const dense_pattern& a, bool transposed, const A* values,
                    const product<X, Y>& p) {
  // A warp's lanes lie side by side in memory: along a row, or across as many columns as there are.
  const int64_t lanes =
      transposed
          ? warp_size / smaller<int64_t>(a.cols, warp_size)
          : std::bit_ceil<uint64_t>(smaller<int64_t>(ceil_div<int64_t>(a.cols, 4), warp_size));
  sum_lines<loads>(ex,
                   dense_lines<A>{values, p.y_size, p.x_size, transposed ? 1 : a.pitch,
                                  transposed ? a.pitch : 1},
                   share_in_parts(ex, p.y_size, p.x_size, static_cast<int>(lanes)), p);
}

#define INSTANTIATE(T)                                                                      \
  template void multiply_diagonals(cuda_executor&, const diagonal_pattern&, bool, const T*, \
                                   const product<T, T>&);                                   \
  template void multiply_dense(cuda_executor&, const dense_pattern&, bool, const T*,        \
                               const product<T, T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
