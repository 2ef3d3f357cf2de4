// Comparing the columns of two matrices, which also checks them.
#include "kernels/cuda/combine/merge.cuh"

namespace stipple::detail {
namespace {

constexpr int count_threads = merge_tiles::threads;

struct merge_report {
  int64_t entries;
  uint32_t refused;
};

/// Zero between calls.
struct merge_status {
  uint32_t refused;
  uint32_t arrivals;
};

struct warp_search {
  template <class Predicate>
  __device__ int64_t operator()(int64_t first, int64_t last, Predicate before) const {
    return warp_partition_point(first, last, before);
  }
};

/// Sets status->refused if the matrices show a fault there.
template <class Search>
__device__ merge_cut<int64_t> cut_before(int64_t tile, const csr_pattern& a, const csr_pattern& b,
                                         const merge_tiles& tiles, merge_status* status) {
  merge_cut<int64_t> cut;
  bool is_sound = find_cut(tile * merge_tiles::items, a, b, Search{}, cut);
  if (tile == tiles.count) {
    // Tiles check the offsets between these.
    is_sound = a.starts()[0] == 0 && b.starts()[0] == 0 && a.starts()[a.rows] == a.stored &&
               b.starts()[b.rows] == b.stored;
  }
  tiles.cuts[tile] = cut;
  if (!is_sound) {
    atomicExch(&status->refused, 1);
    __threadfence();
  }
  return cut;
}

/// A warp's search takes fewer steps than a thread's, and more loads.
template <bool ByWarps>
__global__ void __launch_bounds__(count_threads)
    cut_kernel(csr_pattern a, csr_pattern b, merge_tiles tiles, merge_status* status) {
  admit_next_kernel();
  await_previous_kernel();
  if (const int64_t tile = thread_in_grid() / (ByWarps ? warp_size : 1); tile <= tiles.count) {
    cut_before<std::conditional_t<ByWarps, warp_search, serial_search>>(tile, a, b, tiles, status);
  }
}

/// A tile's columns, of A and then of B, and where its rows begin among them.
template <class Key>
struct tile_memory {
  /// A cut may have moved by one, and a thread looks one past the end.
  Key columns[merge_tiles::items + 2];
  alignas(uint32_t) std::uint16_t starts[merge_tiles::items + 4][2];
  block_scan<uint64_t, count_threads> scan;
  merge_cut<int64_t> cuts[2];
  int refused;
};

/// A tile's columns as they are stored, of A and then of B.
template <class Key>
struct tile_columns {
  __device__ tile_columns(const csr_pattern& left, const csr_pattern& right,
                          merge_cut<int64_t> from, int count)
      : a(moved(left.columns, from.a)), b(moved(right.columns, from.b - count)), count_a(count) {}

  __device__ Key operator[](int i) const {
    const index_array array = i < count_a ? a : b;
    if constexpr (sizeof(Key) == sizeof(uint32_t)) {
      return static_cast<const uint32_t*>(array.data)[i];
    } else {
      return index_reader{array}[i];
    }
  }

  __device__ static index_array moved(index_array array, int64_t count) {
    return {in_register(static_cast<const char*>(array.data) + count * (array.wide ? 8 : 4)),
            array.wide};
  }

  index_array a;
  index_array b;
  int count_a;
};

/// Returns whether the indices that this thread saw are in range.
template <class Key>
__device__ bool load_tile(const csr_pattern& a, const csr_pattern& b, merge_cut<int64_t> from,
                          merge_cut<int> size, Key cols, tile_memory<Key>& memory) {
  constexpr int rounds = merge_tiles::thread_items + 1;
  const int thread = static_cast<int>(threadIdx.x);
  const tile_columns<Key> stored(a, b, from, size.a);
  const int count = size.a + size.b;
  const int base_a = a.base;
  const int base_b = b.base;
  Key columns[rounds];
  if (count > 0) {
#pragma unroll
    for (int round = 0; round < rounds; ++round) {
      columns[round] = stored[smaller(round * count_threads + thread, count - 1)];
    }
  }
  bool is_sound = true;
#pragma unroll 1
  for (int row = thread; row < size.row; row += count_threads) {
    const int64_t start_a = a.starts()[from.row + row];
    const int64_t start_b = b.starts()[from.row + row];
    const int64_t end_a = a.starts()[from.row + row + 1];
    const int64_t end_b = b.starts()[from.row + row + 1];
    is_sound &= end_a >= larger(from.a, start_a) && end_a <= from.a + size.a &&
                end_b >= larger(from.b, start_b) && end_b <= from.b + size.b;
    memory.starts[row + 1][0] = static_cast<std::uint16_t>(end_a - from.a);
    memory.starts[row + 1][1] = static_cast<std::uint16_t>(end_b - from.b);
  }
  if (thread == 0) {
    memory.starts[0][0] = memory.starts[0][1] = 0;
    memory.starts[size.row + 1][0] = static_cast<std::uint16_t>(size.a);
    memory.starts[size.row + 1][1] = static_cast<std::uint16_t>(size.b);
  }
#pragma unroll
  for (int round = 0; round < rounds; ++round) {
    if (const int i = round * count_threads + thread; i < count) {
      const Key column = columns[round] - (i < size.a ? base_a : base_b);
      memory.columns[i] = column;
      is_sound &= column < cols;
    }
  }
  return is_sound;
}

/// A bit for each of a thread's steps.
struct thread_steps {
  uint32_t a = 0;
  uint32_t b = 0;
  uint32_t row_ends = 0;
  bool is_sound = true;
};

/// Merges from `at` up to item `last`.
template <class Key>
__device__ thread_steps take_steps(const tile_memory<Key>& memory, int size_a, merge_cut<int> at,
                                   int last) {
  constexpr Key none = ~Key{0};
  thread_steps steps;
  int left = last - (at.row + at.a + at.b);
  const Key* const b = memory.columns + size_a;
  Key least = 0;
#pragma unroll
  for (uint32_t bit = 1; bit < 1U << merge_tiles::thread_items; bit *= 2) {
    const auto ends = *reinterpret_cast<const uint32_t*>(memory.starts[at.row + 1]);
    const Key column_a = at.a < static_cast<int>(ends & 0xffffU) ? memory.columns[at.a] : none;
    const Key column_b = at.b < static_cast<int>(ends >> 16U) ? b[at.b] : none;
    const Key column = smaller(column_a, column_b);
    const bool ends_row = left > 0 && column == none;
    const bool takes_a = left > 0 && column != none && column_a == column;
    const bool takes_b = left > 0 && column != none && column_b == column;
    steps.is_sound &= left <= 0 || column >= least;
    // The end of a row makes it zero again.
    least = column + 1;
    steps.a |= takes_a ? bit : 0;
    steps.b |= takes_b ? bit : 0;
    steps.row_ends |= ends_row ? bit : 0;
    at = {at.row + (ends_row ? 1 : 0), at.a + (takes_a ? 1 : 0), at.b + (takes_b ? 1 : 0)};
    left -= takes_a && takes_b ? 2 : 1;
  }
  return steps;
}

__device__ inline uint64_t packed(int row, int a, int b, int c = 0) {
  return uint64_t{static_cast<uint32_t>(row | c << 16)} << 32U | static_cast<uint32_t>(a | b << 16);
}

/// Writes a tile's steps, and returns its entries. Sets memory.refused if it is not sound.
template <class Key>
__device__ int compare_tile(const merge_tiles& tiles, int64_t first_row, merge_cut<int> size,
                            tile_memory<Key>& memory) {
  const int items = size.row + size.a + size.b;
  const int first = smaller(static_cast<int>(threadIdx.x) * merge_tiles::thread_items, items);
  const auto start_of = [&](int row) {
    const auto starts = *reinterpret_cast<const uint32_t*>(memory.starts[row]);
    return row_pair<int>{static_cast<int>(starts & 0xffffU), static_cast<int>(starts >> 16U)};
  };
  merge_cut<int> at;
  const Key* const columns = memory.columns;
  bool is_sound =
      find_cut(first, size.row + 1, start_of, columns, columns + size.a, serial_search{}, at);
  const thread_steps steps =
      take_steps(memory, size.a, at, smaller(first + merge_tiles::thread_items, items));
  const uint32_t kept = tiles.kept(steps.a, steps.b);
  const auto sums = memory.scan(packed(count_ones(steps.row_ends), count_ones(steps.a),
                                       count_ones(steps.b), count_ones(kept)));
  const auto before = static_cast<int>(sums.before >> 48U);
  const auto entries = static_cast<int>(sums.total >> 48U);
  // If each thread ends where the next begins, their checks cover every column.
  is_sound &= steps.is_sound && sums.before == packed(at.row, at.a, at.b, before) &&
              sums.total == packed(size.row, size.a, size.b, entries);
  if (!is_sound) {
    memory.refused = 1;
  }
  std::uint16_t* row_end = tiles.row_ends + first_row + at.row;
  for (uint32_t ends = steps.row_ends; ends != 0; ends &= ends - 1) {
    *row_end++ = static_cast<std::uint16_t>(before + count_ones(kept & ~ends & (ends - 1)));
  }
  constexpr int sharers = warp_size / merge_tiles::thread_items;
  const uint32_t shift = threadIdx.x % sharers * merge_tiles::thread_items;
  const uint32_t a = group_sum(steps.a << shift, sharers);
  const uint32_t b = group_sum(steps.b << shift, sharers);
  if (shift == 0) {
    tiles.steps[int64_t{blockIdx.x} * merge_tiles::words + threadIdx.x / sharers] = {
        a, b, static_cast<std::uint16_t>(at.a), static_cast<std::uint16_t>(at.b),
        static_cast<uint32_t>(before)};
  }
  return entries;
}

/// Turns the tiles' entries into their starts, and returns the total.
__device__ int64_t add_up(const merge_tiles& tiles, block_scan<uint64_t, count_threads>& scan) {
  constexpr int batch = 8;
  int64_t total = 0;
  for (int64_t round = 0; round < tiles.count; round += batch * count_threads) {
    const int64_t first = round + batch * threadIdx.x;
    int counts[batch];
    int own = 0;
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      counts[i] = first + i < tiles.count ? static_cast<int>(__ldcg(tiles.starts + first + i)) : 0;
      own += counts[i];
    }
    const auto sums = scan(own);
    int64_t start = total + static_cast<int64_t>(sums.before);
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      if (first + i < tiles.count) {
        tiles.starts[first + i] = start;
      }
      start += counts[i];
    }
    total += static_cast<int64_t>(sums.total);
    __syncthreads();
  }
  return total;
}

/// Blocks that all run at once find their own cuts, which saves a launch.
template <class Key, bool Cuts>
__global__ void __launch_bounds__(count_threads)
    compare_kernel(csr_pattern a, csr_pattern b, Key cols, merge_tiles tiles, merge_status* status,
                   merge_report* report) {
  __shared__ tile_memory<Key> memory;
  admit_next_kernel();
  if (threadIdx.x == 0) {
    memory.refused = 0;
  }
  await_previous_kernel();
  if (Cuts && warp_in_block() < 2) {
    const auto cut =
        cut_before<warp_search>(int64_t{blockIdx.x} + warp_in_block(), a, b, tiles, status);
    if (lane_in_warp() == 0) {
      memory.cuts[warp_in_block()] = cut;
    }
  }
  __syncthreads();
  const merge_cut<int64_t> from = Cuts ? memory.cuts[0] : tiles.cuts[blockIdx.x];
  const merge_cut<int64_t> to = Cuts ? memory.cuts[1] : tiles.cuts[blockIdx.x + 1];
  const merge_cut<int64_t> size{to.row - from.row, to.a - from.a, to.b - from.b};
  const merge_cut<int> small{static_cast<int>(size.row), static_cast<int>(size.a),
                             static_cast<int>(size.b)};
  if (size.row < 0 || size.a < 0 || size.b < 0 ||
      size.row + size.a + size.b > merge_tiles::items + 1 ||
      !load_tile(a, b, from, small, cols, memory)) {
    memory.refused = 1;
  }
  __syncthreads();
  // No thread sets it again before the barrier of the scan.
  const int entries = memory.refused != 0 ? 0 : compare_tile(tiles, from.row, small, memory);
  __syncthreads();
  if (threadIdx.x == 0) {
    tiles.starts[blockIdx.x] = entries;
    if (memory.refused != 0) {
      status->refused = 1;
    }
  }
  if (is_last_block(&status->arrivals)) {
    const int64_t total = add_up(tiles, memory.scan);
    if (threadIdx.x == 0) {
      *report = {total, atomicExch(&status->refused, 0)};
    }
  }
}

}  // namespace

shared_outline outline_merge(cuda_executor& ex, const csr_pattern& a, const csr_pattern& b,
                             bool intersects) {
  auto found = std::make_shared<gpu_merge>();
  merge_tiles& tiles = found->tiles;
  tiles.intersects = intersects;
  tiles.count = ceil_div<int64_t>(a.rows + a.stored + b.stored, merge_tiles::items);
  found->storage = allocate_together(ex, std::pair{&tiles.cuts, tiles.count + 1},
                                     std::pair{&tiles.starts, tiles.count},
                                     std::pair{&tiles.steps, tiles.count * merge_tiles::words},
                                     std::pair{&tiles.row_ends, a.rows});
  auto* const status = ex.scratch<merge_status>(scratch_area::counters, 1);
  const bool is_small = tiles.count <= 5 * ex.multiprocessors;
  if (!is_small) {
    const bool by_warps = tiles.count < 32 * ex.multiprocessors;
    launch(
        ex,
        {.blocks = ceil_div<int64_t>((tiles.count + 1) * (by_warps ? warp_size : 1), count_threads),
         .threads = count_threads,
         .early = true},
        by_warps ? cut_kernel<true> : cut_kernel<false>, a, b, tiles, status);
  }
  const auto compare = [&]<class Key>(Key cols) {
    launch(ex, {.blocks = tiles.count, .threads = count_threads, .early = true},
           is_small ? compare_kernel<Key, true> : compare_kernel<Key, false>, a, b, cols, tiles,
           status, report_on_host<merge_report>(ex));
  };
  a.columns.wide || b.columns.wide || a.cols >= narrow_max ? compare(static_cast<uint64_t>(a.cols))
                                                           : compare(static_cast<uint32_t>(a.cols));
  const auto report = await_report<merge_report>(ex);
  found->entries = report.entries;
  return report.refused != 0 ? nullptr : found;
}

}  // namespace stipple::detail
