// Each block keeps some rows, and its own copy of the scalars. All add the same numbers in the same
// order, and so decide alike. The launch is cooperative, so their waits for each other end.
#include <cooperative_groups.h>

#include "core/types.hpp"
#include "exec/cuda/mailbox.cuh"
#include "exec/cuda/memory_access.cuh"
#include "kernels/resident_cg.hpp"
#include "portable/krylov/gradient_steps.hpp"
#include "portable/rows/rows.hpp"

namespace stipple::detail {
namespace {

constexpr int resident_threads = 1024;
constexpr int boxes_per_lane = 5;
constexpr int most_blocks = boxes_per_lane * warp_size;

/// The sums of an iteration: two for the product's dot, and three for the descent.
constexpr int sums_per_iteration = 5;

/// The rows follow it in shared memory.
struct block_memory {
  monitor watch;
  cg_scalars scalars;
  double of_warps[3][warp_size];
};

/// Sums over the grid, through a box for each block and number.
struct grid_sums {
  /// Zero between launches. Neighbouring iterations use different halves.
  double* boxes;
  double (*of_warps)[warp_size];
  int half = 0;

  [[nodiscard]] __device__ double* boxes_of(int number) const {
    return boxes + (half * sums_per_iteration + number) * most_blocks;
  }

  /// For all the threads. One of each block calls finish(totals) before any returns.
  template <int Count, class Finish>
  __device__ void add(int first_number, numbers<Count> own, const Finish& finish) const {
#pragma unroll
    for (int part = 0; part < Count; ++part) {
      if (const double sum = group_sum(own.at[part]); lane_in_warp() == 0) {
        of_warps[part][warp_in_block()] = sum;
      }
    }
    __syncthreads();
    if (warp_in_block() == 0) {
#pragma unroll
      for (int part = 0; part < Count; ++part) {
        own.at[part] =
            group_sum(threadIdx.x < blockDim.x / warp_size ? of_warps[part][threadIdx.x] : 0);
      }
      if (gridDim.x > 1) {
        own = exchanged(boxes_of(first_number), own);
      }
      if (threadIdx.x == 0) {
        finish(own);
      }
    }
    __syncthreads();
  }

  template <int Count>
  __device__ static numbers<Count> exchanged(double* first, numbers<Count> own) {
    if (threadIdx.x == 0) {
#pragma unroll
      for (int part = 0; part < Count; ++part) {
        post(first + part * most_blocks + blockIdx.x, own.at[part]);
      }
    }
    using contents = box_contents<double>;
    contents seen[Count][boxes_per_lane];
    for (bool missing = true; missing;) {
      missing = false;
#pragma unroll
      for (int i = 0; i < Count * boxes_per_lane; ++i) {
        const uint32_t block = i / Count * warp_size + threadIdx.x;
        contents& one = seen[i % Count][i / Count];
        one = block < gridDim.x ? contents::of(first + i % Count * most_blocks + block)
                                : contents::filled_with(~uint64_t{0});
        missing |= one.is_empty();
      }
    }
#pragma unroll
    for (int part = 0; part < Count; ++part) {
      double sum = 0;
      for (const contents& one : seen[part]) {
        sum += one.number();
      }
      own.at[part] = group_sum(sum);
    }
    return own;
  }

  /// A barrier, after which every block sees the others' stores.
  __device__ void end_iteration() {
    if (gridDim.x == 1) {
      __syncthreads();
      return;
    }
    cooperative_groups::this_grid().sync();
    if (threadIdx.x < sums_per_iteration) {
      boxes_of(static_cast<int>(threadIdx.x))[blockIdx.x] = 0;
    }
    half = 1 - half;
  }
};

/// A block's part of the matrix and of q = A p, in shared memory.
template <class T>
struct resident_rows {
  int32_t first;
  int32_t count;
  T* values;
  T* products;
  int32_t* columns;
  int32_t* offsets;

  /// For all the threads; a barrier must follow.
  __device__ resident_rows(const resident_matrix& a, T* stage) : values(stage) {
    const index_reader starts = a.pattern.starts();
    // Odd lanes find where the next block begins.
    const int64_t wanted = int64_t{a.share} * (blockIdx.x + threadIdx.x % 2);
    const auto found = static_cast<int32_t>(partition_point<int64_t>(
        0, a.pattern.rows, [&](int64_t row) { return row + starts[row] < wanted; }));
    first = from_lane(found, 0);
    count = from_lane(found, 1) - first;
    const int64_t start = starts[first];
    const auto entries = static_cast<int32_t>(starts[first + count] - start);
    products = values + entries;
    columns = reinterpret_cast<int32_t*>(values + a.room);
    offsets = columns + entries;
#pragma unroll 4
    for (int k = threadIdx.x; k < entries; k += blockDim.x) {
      values[k] = static_cast<const T*>(a.values)[start + k];
      columns[k] = static_cast<int32_t>(a.pattern.column(start + k));
    }
    for (int row = threadIdx.x; row <= count; row += blockDim.x) {
      offsets[row] = static_cast<int32_t>(starts[first + row] - start);
    }
  }

  /// Returns this thread's terms of p q.
  __device__ auto multiply(const T* p, int lane_bits, bool conjugated) const {
    constexpr int batch = 4;
    const int lanes = 1 << lane_bits;
    const int part = static_cast<int>(threadIdx.x) & (lanes - 1);
    auto terms = starting_numbers<add_up, typename dot_terms<T>::type>();
    for (int passed = 0; passed < count; passed += blockDim.x >> lane_bits) {
      const int row = passed + static_cast<int>(threadIdx.x >> lane_bits);
      const int last = offsets[smaller(row + 1, count)];
      const T own = load_cached(p, first + smaller(row, count - 1));
      T sum{};
#pragma unroll 1
      for (int k = offsets[smaller(row, count)] + part; k < last; k += batch * lanes) {
        T factors[batch];
#pragma unroll
        for (int i = 0; i < batch; ++i) {
          factors[i] = k + i * lanes < last ? load_cached(p, columns[k + i * lanes]) : T{};
        }
#pragma unroll
        for (int i = 0; i < batch; ++i) {
          if (k + i * lanes < last) {
            sum = multiply_add(sum, values[k + i * lanes], factors[i]);
          }
        }
      }
      sum = group_sum(sum, lanes);
      if (part == 0 && row < count) {
        products[row] = sum;
        join_into<add_up>(terms, dot_terms<T>{{}, conjugated}.of(own, sum));
      }
    }
    return terms;
  }

  template <class Visit>
  __device__ void for_each_row(const Visit& visit) const {
    for (int32_t row = first + threadIdx.x; row < first + count; row += blockDim.x) {
      visit(row);
    }
  }
};

template <class T>
__device__ void copy_by_block(const T* from, T* to) {
  for (uint32_t i = threadIdx.x; i < sizeof(T) / sizeof(uint64_t); i += blockDim.x) {
    reinterpret_cast<uint64_t*>(to)[i] = reinterpret_cast<const uint64_t*>(from)[i];
  }
}

template <class T, bool Weighted>
__global__ void __launch_bounds__(resident_threads)
    resident_kernel(resident_matrix a, cg_state given, const T* weights, int count, double* boxes) {
  extern __shared__ uint4 stage[];
  auto* const kept = reinterpret_cast<block_memory*>(stage);
  const resident_rows<T> rows(a, reinterpret_cast<T*>(kept + 1));
  cg_state cg = given;
  cg.q = rows.products - rows.first;
  cg.scalars = &kept->scalars;
  cg.watch = &kept->watch;
  cg.flexible = false;
  copy_by_block(given.scalars, cg.scalars);
  copy_by_block(given.watch, cg.watch);
  __syncthreads();

  using descent = cg_descent<T, Weighted, true>;
  const auto* const r = static_cast<const T*>(cg.r);
  grid_sums sums{boxes, kept->of_warps};
  for (; count > 0 && cg.watch->running; --count) {
    const auto* const p = static_cast<const T*>(cg.p);
    const auto terms = rows.multiply(p, a.lane_bits, cg.hermitian);
    // The barrier has emptied the L1 cache.
    rows.for_each_row([&](int32_t row) {
      prefetch(r + row);
      prefetch(static_cast<const T*>(cg.x) + row);
      prefetch(static_cast<const T*>(cg.diagonal) + row);
      if (Weighted) {
        prefetch(weights + row);
      }
    });
    sums.add(0, terms, [&](const auto& dot) { cg.scalars->sigma = as_complex(dot); });

    auto own = starting_numbers<add_up, typename descent::sums>();
    if (threadIdx.x < rows.count) {
      const auto descend = descent::open(cg, weights);
      rows.for_each_row(
          [&](int32_t row) { join_into<add_up>(own, descend.store(row, descend.load(row))); });
    }
    sums.add(2, own, [&](const auto& totals) { descent::finish(cg, totals); });

    if (threadIdx.x < rows.count) {
      rows.for_each_row(open_turn<T, true>(cg, r));
    }
    sums.end_iteration();
  }
  if (blockIdx.x == 0) {
    copy_by_block(cg.scalars, given.scalars);
    copy_by_block(cg.watch, given.watch);
  }
}

std::size_t stage_bytes(int64_t room, std::size_t value_bytes) {
  return sizeof(block_memory) +
         static_cast<std::size_t>(room + 1) * (value_bytes + sizeof(int32_t));
}

}  // namespace

resident_matrix plan_resident(cuda_executor& ex, const csr_pattern& a, const void* values,
                              std::size_t value_bytes) {
  constexpr int64_t least_share = 2048;
  constexpr int64_t most_per_lane = 64;
  const int64_t items = a.rows + a.stored;
  const int64_t blocks =
      smaller<int64_t>(ceil_div(items, least_share), smaller(ex.multiprocessors, most_blocks));
  const int64_t share = ceil_div(items, blocks);
  // The rest is left to the L1 cache, for p.
  const auto most_bytes = static_cast<std::size_t>(ex.most_shared_bytes) * 3 / 4;
  if (stage_bytes(share, value_bytes) > most_bytes) {
    return {};
  }
  const int64_t lanes =
      smaller(smaller<int64_t>(resident_threads * blocks, a.stored) / a.rows, int64_t{warp_size});
  const int lane_bits = bit_width(static_cast<uint32_t>(larger<int64_t>(lanes, 1))) - 1;
  const int64_t longest = longest_row(ex, a);
  if (longest > most_per_lane << lane_bits ||
      stage_bytes(share + longest, value_bytes) > most_bytes) {
    return {};
  }
  return {.pattern = a,
          .values = values,
          .blocks = static_cast<int>(blocks),
          .lane_bits = lane_bits,
          .share = static_cast<int32_t>(share),
          .room = static_cast<int32_t>(share + longest)};
}

template <class T>
void iterate_resident(cuda_executor& ex, const resident_matrix& a, const cg_state& cg,
                      const T* weights, int64_t count) {
  launch(ex,
         {.blocks = a.blocks,
          .threads = resident_threads,
          .shared_bytes = stage_bytes(a.room, sizeof(T)),
          .cooperative = true},
         weights == nullptr ? resident_kernel<T, false> : resident_kernel<T, true>, a, cg, weights,
         static_cast<int>(count),
         ex.scratch<double>(scratch_area::partial_sums, 2 * sums_per_iteration * most_blocks));
}

#define INSTANTIATE(T)                                                                    \
  template void iterate_resident(cuda_executor&, const resident_matrix&, const cg_state&, \
                                 const T*, int64_t);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
