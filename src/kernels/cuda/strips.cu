// The product of strips. A block keeps a strip's sums in shared memory, and goes through its
// entries in the order of their columns, so that neighbouring lanes read the same lines of x.
#include "core/packed_format.hpp"
#include "core/types.hpp"
#include "kernels/cuda/tile_dots.cuh"
#include "kernels/strips.hpp"

namespace stipple::detail {
namespace {

static_assert(strips::group_size == warp_size);

constexpr int strip_threads = strips::step_size;

struct entry_indices {
  strips::entry_code code;
  strips::group_header header;
};

template <class T>
struct entry_operands {
  uint32_t sum;
  strips::group_header header;
  packed::value_bits<T> value;
  T factor;
};

/// One thread's entry of each step of a strip. Past the last step it repeats that: a load under a
/// condition would be waited for at once.
template <class T, bool Uniform>
class entry_loader {
 public:
  __device__ entry_loader(const strips::matrix<T>& a, const T* x, int first_step, int steps)
      : x_(x), far_columns_(in_register(a.far_columns + lane_in_warp())), last_(steps - 1) {
    const int64_t first = int64_t{first_step} * strip_threads + threadIdx.x;
    codes_ = in_register(a.codes + first);
    headers_ = in_register(reinterpret_cast<const uint2*>(a.groups) + first / warp_size);
    values_ = in_register(reinterpret_cast<const packed::value_bits<T>*>(a.values) +
                          (Uniform ? 0 : first));
    any_value_ = *values_;
  }

  __device__ entry_indices indices_of(int step) const {
    step = smaller(step, last_);
    return {load_past_l1(codes_ + step * strip_threads, policy_),
            bits_as<strips::group_header>(__ldg(headers_ + step * strips::step_groups))};
  }

  __device__ entry_operands<T> operands_of(int step, entry_indices entry) const {
    return {
        entry.code.sum(), entry.header,
        Uniform ? any_value_
                : load_past_l1(values_ + smaller(step, last_) * strip_threads, policy_),
        load_cached(x_, strips::indices::column_of(entry.header.base, entry.code, far_columns_))};
  }

 private:
  const T* x_;
  const int32_t* far_columns_;
  int last_;
  const strips::entry_code* codes_;
  const uint2* headers_;
  const packed::value_bits<T>* values_;
  packed::value_bits<T> any_value_;
  l2_policy policy_{false};
};

/// Keeps nvcc from putting off the work until after later loads, whose registers it would then
/// move.
template <class T>
__device__ T at_once(T number) {
  auto bits = bits_as<packed::value_bits<T>>(number);
#pragma unroll
  for (uint32_t& word : bits.words) {
    asm volatile("" : "+r"(word));
  }
  return bits_as<T>(bits);
}

template <class T>
struct strip_term {
  /// Of those that begin in its step.
  uint32_t own_round;
  uint32_t last_round;
  T* sum;
  T value;
};

/// For the whole block. A barrier stands between any two rounds.
template <class T>
__device__ void add_term(const strip_term<T>& term) {
#pragma unroll 1
  for (uint32_t round = 0;; ++round) {
    if (round == term.own_round) {
      *term.sum += term.value;
    }
    if (round == term.last_round) {
      return;
    }
    __syncthreads();
  }
}

/// Loads return in their order, so each is made a whole turn of the ring before its use.
template <bool Uniform, class T>
__device__ void add_strip(const strips::matrix<T>& a, const product<T, T>& p, T* sums, int count) {
  constexpr int ring = sizeof(T) > 8 ? 2 : 4;
  const int first_step = a.first_steps[blockIdx.x];
  const int steps = a.first_steps[blockIdx.x + 1] - first_step;
  if (steps == 0) {
    return;
  }
  const entry_loader<T, Uniform> loader(a, p.x, first_step, steps);
  entry_indices indices[ring];
  entry_operands<T> operands[ring];
#pragma unroll
  for (int i = 0; i < ring; ++i) {
    indices[i] = loader.indices_of(i);
  }
#pragma unroll 1
  for (int sum = static_cast<int>(threadIdx.x); sum < count; sum += strip_threads) {
    sums[sum] = T{};
  }
#pragma unroll
  for (int i = 0; i < ring; ++i) {
    operands[i] = loader.operands_of(i, indices[i]);
    indices[i] = loader.indices_of(ring + i);
  }
#pragma unroll 1
  for (int turn = 0; turn < steps; turn += ring) {
#pragma unroll
    for (int i = 0; i < ring; ++i) {
      const auto [sum, header, value, factor] = operands[i];
      const bool counts = turn + i < steps;
      const strip_term<T> term{
          sum == strips::entry_code::padding || !counts ? ~0U : header.own_round(),
          counts ? header.last_round() : 0, sums + sum,
          at_once(conjugate_if(p.conjugate, bits_as<T>(value)) * factor)};
      operands[i] = loader.operands_of(turn + ring + i, indices[i]);
      indices[i] = loader.indices_of(turn + 2 * ring + i);
      add_term(term);
    }
  }
  __syncthreads();
}

template <class T>
__device__ T total_by_warp(const T* sums, strips::sum_range range) {
  T total{};
  for (int sum = range.first + lane_in_warp(); sum < range.last; sum += warp_size) {
    total += sums[sum];
  }
  return group_sum(total);
}

/// Of each lane's range. The whole warp takes long ones.
template <class T>
__device__ T total_by_lane(const T* sums, strips::sum_range own) {
  constexpr int most_steps = 12;
  const bool is_long = own.last - own.first > most_steps;
  T total{};
#pragma unroll 1
  for (int sum = own.first; sum < (is_long ? 0 : own.last); ++sum) {
    total += sums[sum];
  }
  for (uint32_t left = lanes_where(is_long); left != 0; left &= left - 1) {
    const int lane = first_lane(left);
    const T whole = total_by_warp(sums, {from_lane(own.first, lane), from_lane(own.last, lane)});
    total = lane == lane_in_warp() ? whole : total;
  }
  return total;
}

template <class T, class Dot>
__global__ void __launch_bounds__(strip_threads, 1)
    strips_kernel(const __grid_constant__ strips::matrix<T> a, product<T, T> p,
                  piece_sums<T> meeting, Dot dot) {
  extern __shared__ uint4 stage[];
  T* const sums = reinterpret_cast<T*>(stage);
  if (finish_without_matrix(p.ending(), p.y_size)) {
    dot.finish(T{});
    return;
  }
  const strips::strip& own = a.strips[blockIdx.x];
  a.is_uniform ? add_strip<true>(a, p, in_register(sums), own.sums)
               : add_strip<false>(a, p, in_register(sums), own.sums);

  const epilogue<T> ending = p.ending();
  T of_dot{};
  const int32_t first_sum = own.first_sum;
  const int64_t end = own.first_row + own.rows;
  constexpr int batch = 4;
  for (int64_t first = own.first_row; first < end; first += batch * strip_threads) {
    const auto row = [&](int i) { return first + i * strip_threads + threadIdx.x; };
    strips::sum_range ranges[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      ranges[i] = row(i) < end ? a.sums_of(first_sum, row(i)) : strips::sum_range{};
    }
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      const T total = total_by_lane(sums, ranges[i]);
      if (row(i) < end) {
        dot.add(of_dot, p.x, row(i), total);
        ending.finish(row(i), total);
      }
    }
  }
  if (const strips::cut_row cut = warp_in_block() == 0 ? own.head : own.tail;
      warp_in_block() < 2 && cut.row >= 0) {
    const T total = total_by_warp(sums, cut.sums);
    finish_tile_piece(meeting, cut.first_strip, cut.last_strip, blockIdx.x, total, ending, cut.row);
    dot.add(of_dot, p.x, cut.row, lane_in_warp() == 0 ? total : T{});
  }
  dot.finish(of_dot);
}

template <class T, class Dot>
void launch_strips(cuda_executor& ex, const strips::matrix<T>& a, const product<T, T>& p, Dot dot) {
  launch(
      ex,
      {.blocks = a.strip_count, .threads = strip_threads, .shared_bytes = a.most_sums * sizeof(T)},
      strips_kernel<T, Dot>, a, p, piece_sums<T>::reserve(ex, 2 * a.strip_count), dot);
}

}  // namespace

strips::shape strip_shape(const cuda_executor& ex, std::size_t value_bytes) {
  // Loads that are under way need the rest as L1 cache.
  const int room = smaller(ex.most_shared_bytes, 196 << 10) - (2 << 10);
  return {
      .at_once = ex.multiprocessors,
      .most_sums = smaller<int>(room / static_cast<int>(value_bytes), strips::entry_code::padding),
      .round_entries = 2 * strips::step_size};
}

template <class T>
void multiply_packed(cuda_executor& ex, const strips::matrix<T>& a, const product<T, T>& p) {
  launch_strips(ex, a, p, without_dot{});
}

template <class T>
void multiply_packed(cuda_executor& ex, const strips::matrix<T>& a, const product<T, T>& p,
                     const product_dot& wanted) {
  const int64_t warps = a.strip_count * strips::step_groups;
  const tile_dots<T> dot{ex.scratch<T>(scratch_area::panel_sums, warps), wanted.conjugated};
  launch_strips(ex, a, p, dot);
  add_tile_dots<T>(ex, dot.of_warps, warps, wanted.to);
}

#define INSTANTIATE(T)                                                                           \
  template void multiply_packed(cuda_executor&, const strips::matrix<T>&, const product<T, T>&); \
  template void multiply_packed(cuda_executor&, const strips::matrix<T>&, const product<T, T>&,  \
                                const product_dot&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
