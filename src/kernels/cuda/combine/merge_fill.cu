// Writing a sum or an entrywise product by its steps, a lane for each.
#include "core/types.hpp"
#include "kernels/cuda/combine/merge.cuh"

namespace stipple::detail {
namespace {

constexpr int fill_threads = merge_tiles::threads;

/// Positions count from the tile's start.
struct lane_step {
  bool has_a;
  bool has_b;
  int a;
  int b;
  /// Negative if the step has no entry in the result.
  int c;
};

/// Calls store(step, load(step)) for each step with an entry, a batch of loads at a time.
template <class Load, class Store>
__device__ void follow_steps(const merge_tiles& tiles, const Load& load, const Store& store) {
  constexpr int batch = 4;
  constexpr int warp_words = merge_tiles::words / (fill_threads / warp_size);
  const merge_step_word* const words =
      tiles.steps + int64_t{blockIdx.x} * merge_tiles::words + warp_in_block() * warp_words;
  const uint32_t own = 1U << lane_in_warp();
#pragma unroll 1
  for (int first = 0; first < warp_words; first += batch) {
    lane_step steps[batch];
    decltype(load(steps[0])) items[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      const auto word = bits_as<merge_step_word>(reinterpret_cast<const uint4*>(words)[first + i]);
      const uint32_t kept = tiles.kept(word.a, word.b);
      steps[i] = {
          (word.a & kept & own) != 0, (word.b & kept & own) != 0,
          word.before_a + count_ones(word.a & (own - 1)),
          word.before_b + count_ones(word.b & (own - 1)),
          (kept & own) != 0 ? static_cast<int>(word.before_c) + count_ones(kept & (own - 1)) : -1};
    }
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      items[i] = load(steps[i]);
    }
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      if (steps[i].c >= 0) {
        store(steps[i], items[i]);
      }
    }
  }
}

/// Where a result's pattern comes from and goes.
struct pattern_arrays {
  index_reader a;
  index_reader b;
  index_writer offsets;
  index_writer columns;

  explicit pattern_arrays(const pattern_triple& p)
      : a{p.a.columns, p.a.base},
        b{p.b.columns, p.b.base},
        offsets(writer_of(p.c.offsets, p.c.base)),
        columns(writer_of(p.c.columns, p.c.base)) {}

  [[nodiscard]] bool is_narrow() const { return !a.array.wide && !b.array.wide && !columns.wide; }
};

__device__ void write_offsets(const merge_tiles& tiles, index_writer offsets) {
  const int64_t start = tiles.starts[blockIdx.x];
  const int64_t last = tiles.cuts[blockIdx.x + 1].row;
  for (int64_t row = tiles.cuts[blockIdx.x].row + threadIdx.x; row < last; row += fill_threads) {
    offsets.set(row + 1, start + tiles.row_ends[row]);
  }
  if (thread_in_grid() == 0) {
    offsets.set(0, 0);
  }
}

__global__ void __launch_bounds__(fill_threads)
    pattern_kernel(merge_tiles tiles, pattern_arrays p) {
  admit_next_kernel();
  await_previous_kernel();
  write_offsets(tiles, p.offsets);
  if (p.columns.data == nullptr) {
    return;
  }
  const merge_cut<int64_t> from = tiles.cuts[blockIdx.x];
  const int64_t start = tiles.starts[blockIdx.x];
  follow_steps(
      tiles,
      [&](lane_step step) {
        return step.has_a ? p.a[from.a + step.a] : step.has_b ? p.b[from.b + step.b] : 0;
      },
      [&](lane_step step, int64_t column) { p.columns.set(start + step.c, column); });
}

template <class T>
struct loaded_entry {
  T a;
  T b;
  int32_t column;
};

/// A pattern that is written too has 32-bit columns throughout.
template <class T, bool WithPattern>
__global__ void __launch_bounds__(fill_threads)
    values_kernel(merge_tiles tiles, combined_values<T> values, pattern_arrays p) {
  admit_next_kernel();
  await_previous_kernel();
  const merge_cut<int64_t> from = tiles.cuts[blockIdx.x];
  const int64_t start = tiles.starts[blockIdx.x];
  const T* const a = in_register(values.a + from.a);
  const T* const b = in_register(values.b + from.b);
  T* const c = in_register(values.c + start);
  const auto* const a_columns = in_register(static_cast<const int32_t*>(p.a.array.data) + from.a);
  const auto* const b_columns = in_register(static_cast<const int32_t*>(p.b.array.data) + from.b);
  auto* const c_columns = in_register(static_cast<int32_t*>(p.columns.data) + start);
  const entry_rule<T> rule(values);
  follow_steps(
      tiles,
      [&](lane_step step) -> loaded_entry<T> {
        return {step.has_a ? a[step.a] : T{}, step.has_b ? b[step.b] : T{},
                WithPattern && step.c >= 0 ? *(step.has_a ? a_columns + step.a : b_columns + step.b)
                                           : 0};
      },
      [&](lane_step step, loaded_entry<T> entry) {
        c[step.c] = tiles.intersects ? rule.product(entry.a, entry.b)
                                     : rule.sum(step.has_a, entry.a, step.has_b, entry.b);
        if constexpr (WithPattern) {
          c_columns[step.c] = entry.column - (step.has_a ? p.a.base : p.b.base) + p.columns.base;
        }
      });
  if constexpr (WithPattern) {
    write_offsets(tiles, p.offsets);
  }
}

launch_shape shape_for(const merge_tiles& tiles) {
  return {.blocks = tiles.count, .threads = fill_threads, .early = true};
}

}  // namespace

void write_merge_pattern(cuda_executor& ex, const outline& counted, const pattern_triple& p) {
  const merge_tiles& tiles = static_cast<const gpu_merge&>(counted).tiles;
  launch(ex, shape_for(tiles), pattern_kernel, tiles, pattern_arrays(p));
}

template <class T>
void write_merge_values(cuda_executor& ex, const outline& counted, const combined_values<T>& values,
                        const pattern_triple* also) {
  const merge_tiles& tiles = static_cast<const gpu_merge&>(counted).tiles;
  const pattern_arrays pattern(also != nullptr ? *also : pattern_triple{});
  if (!pattern.is_narrow()) {
    write_merge_pattern(ex, counted, *also);
  }
  launch(ex, shape_for(tiles),
         also != nullptr && pattern.is_narrow() ? values_kernel<T, true> : values_kernel<T, false>,
         tiles, values, pattern);
}

#define INSTANTIATE(T)                                                                        \
  template void write_merge_values(cuda_executor&, const outline&, const combined_values<T>&, \
                                   const pattern_triple*);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
