// Dense products at a pattern's entries. A block lists runs of its entries that share a row, and a
// group of lanes takes each run, with one load of that row for all. Rows of like length need no
// list. A thread takes each product that is only a vector or two long, and each entry of a product
// that was formed whole.
#include "exec/parallel.hpp"
#include "kernels/cuda/panels/every_cell.cuh"
#include "kernels/cuda/panels/tile_table.cuh"

namespace stipple::detail {
namespace {

/// CSR if it has offsets. Else each block takes `capacity` entries.
struct sampled_entries : coo_pattern {
  index_array offsets;
  tile_table tiles;
  int capacity = 0;
  /// Each tile has 2^part_bits blocks.
  int part_bits = 0;
  /// A block adds so many terms for all its entries, before it goes on to the next ones.
  int slab = 0;

  /// From its low half.
  __device__ uint32_t narrow_column(int64_t position) const {
    return load_streaming(static_cast<const uint32_t*>(columns.data),
                          position * (columns.wide ? 2 * step : step)) -
           base;
  }
};

template <class X>
__device__ void finish_entry(const sampled_panel<X>& p, panel_factors<sum_of<X>> by,
                             int64_t position, sum_of<X> sum) {
  sum = by.skips_matrix() ? sum_of<X>{} : by.alpha * conjugate_if(p.conjugate_sum, sum);
  p.store(position, by.reads_addend() ? multiply_add(sum, by.beta, p.addend_at(position)) : sum);
}

/// Leaves each lane of a group with the total of its own element of `sums`.
template <int Lanes, class Sum>
__device__ Sum transposed_total(Sum (&sums)[Lanes]) {
#pragma unroll
  for (int step = Lanes / 2; step > 0; step /= 2) {
    const bool upper = (lane_in_warp() & step) != 0;
#pragma unroll
    for (int i = 0; i < step; ++i) {
      const Sum kept = upper ? sums[i + step] : sums[i];
      sums[i] = kept + from_lane(upper ? sums[i] : sums[i + step], lane_in_warp() ^ step);
    }
  }
  return sums[0];
}

/// Some neighbouring entries of a block.
struct entry_run {
  /// Past the block's first. Only CSR's runs have it.
  uint32_t row : 16;
  uint32_t first : 12;
  uint32_t count : 4;
};

/// In shared memory. A run has up to `Longest` entries.
template <int Longest>
struct block_entries {
  uint32_t* columns;
  entry_run* runs;
  int* run_count;

  __device__ void stage_columns(const sampled_entries& at, int64_t origin, int count) const {
    constexpr int loads = 8;
#pragma unroll 1
    for (int first = static_cast<int>(threadIdx.x); first < count; first += loads * tile_threads) {
      uint32_t column[loads];
#pragma unroll
      for (int i = 0; i < loads; ++i) {
        column[i] = at.narrow_column(origin + smaller(first + i * tile_threads, count - 1));
      }
#pragma unroll
      for (int i = 0; i < loads; ++i) {
        if (first + i * tile_threads < count) {
          columns[first + i * tile_threads] = column[i];
        }
      }
    }
  }

  /// A whole warp lists the runs of a row for each lane, in their order.
  __device__ void list(int row, entry_range range) const {
    const int own = (range.length() + Longest - 1) / Longest;
    const int before = warp_running_sum(own) - own;
    const int total = from_lane(before + own, warp_size - 1);
    const int first = from_lane(lane_in_warp() == 0 ? atomicAdd(run_count, total) : 0, 0) + before;
    const auto write = [&](int place, int of_row, entry_range whole, int n) {
      const int begin = whole.begin + n * Longest;
      runs[place + n] = {static_cast<uint32_t>(of_row), static_cast<uint32_t>(begin),
                         static_cast<uint32_t>(smaller(whole.end - begin, Longest))};
    };
    constexpr int most_alone = 16;
#pragma unroll 1
    for (int n = 0; own <= most_alone && n < own; ++n) {
      write(first, row, range, n);
    }
#pragma unroll 1
    for (uint32_t left = lanes_where(own > most_alone); left != 0; left &= left - 1) {
      const int lane = first_lane(left);
      const entry_range whole{from_lane(range.begin, lane), from_lane(range.end, lane)};
      const int place = from_lane(first, lane);
      const int of_row = from_lane(row, lane);
#pragma unroll 1
      for (int n = lane_in_warp(); n * Longest < whole.length(); n += warp_size) {
        write(place, of_row, whole, n);
      }
    }
  }

  __device__ void list_rows(const sampled_entries& at, tile_bounds bounds, int64_t origin,
                            int count) const {
    const index_reader offsets{at.offsets, at.base};
    const int rows =
        static_cast<int>(bounds.to.row - bounds.from.row) + (bounds.to.cuts_row() ? 1 : 0);
    const auto start_of = [&](int row) {
      const int64_t start = offsets[bounds.from.row + smaller(row, rows)] - origin;
      return static_cast<int>(larger<int64_t>(0, smaller<int64_t>(start, count)));
    };
#pragma unroll 1
    for (int row = static_cast<int>(threadIdx.x); row - lane_in_warp() < rows;
         row += tile_threads) {
      list(row, {start_of(row), start_of(row + 1)});
    }
  }

  __device__ void list_coordinates(const sampled_entries& at, int64_t origin, int count) const {
    const int lane = lane_in_warp();
#pragma unroll 1
    for (int own = static_cast<int>(threadIdx.x); own - lane < count; own += tile_threads) {
      const int64_t row = own < count ? at.row(origin + own) : -1;
      const uint32_t changes = lanes_where(from_lane_below(row, 1) != row) | 1U;
      const int length = 1 + first_lane(changes >> lane >> 1U | 1U << (warp_size - 1 - lane));
      list(0, {own, own + (row >= 0 && ((changes >> lane) & 1U) != 0 ? length : 0)});
    }
  }
};

/// The sum for this lane's entry of the run.
template <int Lanes, class X>
__device__ sum_of<X> sum_run(const sampled_panel<X>& p, entry_range terms, uint32_t row,
                             const uint32_t (&column)[Lanes], int count) {
  constexpr int width = lane_elements<X>;
  sum_of<X> sums[Lanes]{};
#pragma unroll 1
  for (int across = terms.begin + lane_in_warp() % Lanes * width; across < terms.end;
       across += Lanes * width) {
    const vector_of<X> left = lane_columns<X, width>(p.left, 0, across)[row];
    const lane_columns<X, width> rows(p.right, 0, across);
    vector_of<X> right[Lanes];
#pragma unroll
    for (int i = 0; i < Lanes; ++i) {
      if (i == 0 || i < count) {
        right[i] = rows[column[i]];
      }
    }
#pragma unroll
    for (int i = 0; i < Lanes; ++i) {
      if (i == 0 || i < count) {
        sums[i] = add_dot(sums[i], p.conjugate_left, left, right[i]);
      }
    }
  }
  return transposed_total(sums);
}

template <int Lanes, class X>
__global__ void __launch_bounds__(tile_threads, blocks_that_fit(Lanes > 4 ? 6 : 8))
    run_kernel(const __grid_constant__ sampled_entries at,
               const __grid_constant__ sampled_panel<X> p) {
  extern __shared__ uint4 stage[];
  __shared__ int run_count;
  auto* const columns = reinterpret_cast<uint32_t*>(stage);
  auto* const unfinished = reinterpret_cast<sum_of<X>*>(columns + 2 * at.capacity);
  const block_entries<Lanes> entries{columns, reinterpret_cast<entry_run*>(columns + at.capacity),
                                     &run_count};
  if (threadIdx.x == 0) {
    run_count = 0;
  }
  __syncthreads();
  const bool compressed = at.offsets.data != nullptr;
  int64_t origin = int64_t{blockIdx.x} * at.capacity;
  uint32_t first_row = 0;
  if (compressed) {
    const tile_bounds bounds = at.tiles.await_bounds(0, blockIdx.x >> at.part_bits);
    const entry_range part =
        entry_range{0, static_cast<int>(bounds.to.position() - bounds.from.position())}.part(
            static_cast<int>(low_bits(blockIdx.x, at.part_bits)), at.part_bits);
    if (part.length() <= 0) {
      return;
    }
    origin = bounds.from.position() + part.begin;
    first_row = static_cast<uint32_t>(bounds.from.row);
    const int count = part.length();
    // The offsets are on their way while the columns are staged.
    if (lane_in_warp() == 0) {
      prefetch(static_cast<const char*>(at.offsets.data) +
               smaller<int64_t>(first_row + threadIdx.x, at.rows) * (at.offsets.wide ? 8 : 4));
    }
    entries.stage_columns(at, origin, count);
    entries.list_rows(at, bounds, origin, count);
  } else {
    await_previous_kernel();
    const auto count = static_cast<int>(smaller<int64_t>(at.capacity, at.stored - origin));
    entries.stage_columns(at, origin, count);
    entries.list_coordinates(at, origin, count);
  }
  __syncthreads();

  const int depth = p.factors().skips_matrix() ? 0 : static_cast<int>(p.depth);
#pragma unroll 1
  for (int done = 0; done < larger(depth, 1); done += at.slab) {
    const entry_range terms{done, smaller(done + at.slab, depth)};
    // Warps that keep together share more of what they load.
    if (done > 0) {
      __syncthreads();
    }
#pragma unroll 1
    for (int n = static_cast<int>(threadIdx.x) / Lanes; n - lane_in_warp() / Lanes < run_count;
         n += tile_threads / Lanes) {
      const entry_run run = n < run_count ? entries.runs[n] : entry_run{};
      const auto row =
          static_cast<uint32_t>(compressed ? first_row + run.row : at.row(origin + run.first));
      uint32_t column[Lanes];
#pragma unroll
      for (int i = 0; i < Lanes; ++i) {
        column[i] = i < run.count ? columns[run.first + i] : 0;
      }
      sum_of<X> sum = sum_run(p, run.count == 0 ? entry_range{} : terms, row, column, run.count);
      if (const int member = lane_in_warp() % Lanes; member < run.count) {
        if (done > 0) {
          sum += unfinished[run.first + member];
        }
        if (terms.end < depth) {
          unfinished[run.first + member] = sum;
        } else {
          finish_entry(p, p.factors(), origin + run.first + member, sum);
        }
      }
    }
  }
}

/// For rows of like length. Each has `groups_each` groups of lanes.
template <int Lanes, class X>
__global__ void __launch_bounds__(tile_threads, blocks_that_fit(Lanes > 4 ? 6 : 8))
    even_kernel(const __grid_constant__ sampled_entries at, int groups_each, divider by_groups,
                const __grid_constant__ sampled_panel<X> p) {
  const int group = blockIdx.x * (tile_threads / Lanes) + threadIdx.x / Lanes;
  const int member = lane_in_warp() % Lanes;
  const int row = by_groups.of_narrow(group);
  await_previous_kernel();
  const index_reader offsets{at.offsets, at.base};
  const int64_t last = offsets[smaller<int64_t>(row + 1, at.rows)];
  const entry_range terms{0, p.factors().skips_matrix() ? 0 : static_cast<int>(p.depth)};
  int64_t first = offsets[smaller<int64_t>(row, at.rows)] + (group - row * groups_each) * Lanes;
  uint32_t next = first + member < last ? at.narrow_column(first + member) : 0;
#pragma unroll 1
  for (; any_lane(first < last); first += groups_each * Lanes) {
    const auto count = static_cast<int>(smaller<int64_t>(last - first, Lanes));
    uint32_t column[Lanes];
#pragma unroll
    for (int i = 0; i < Lanes; ++i) {
      column[i] = from_lane(next, lane_in_warp() - member + i);
    }
    const int64_t later = first + member + groups_each * Lanes;
    next = later < last ? at.narrow_column(later) : 0;
    const sum_of<X> sum = sum_run(p, count > 0 ? terms : entry_range{}, row, column, count);
    if (member < count) {
      finish_entry(p, p.factors(), first + member, sum);
    }
  }
}

/// Without `cells`, from one or two vectors of each side. Their loads are unconditional, so alpha
/// must then be known.
template <class X>
__device__ sum_of<X> sum_at(const sampled_panel<X>& p, every_cell<X> cells, uint32_t row,
                            uint32_t column) {
  if (cells.sums != nullptr) {
    return cells(row, column);
  }
  constexpr int width = lane_elements<X>;
  const int second = p.depth > width ? width : 0;
  const auto dot_from = [&](int across) {
    return add_dot({}, p.conjugate_left, lane_columns<X, width>(p.left, 0, across)[row],
                   lane_columns<X, width>(p.right, 0, across)[column]);
  };
  if (second == 0) {
    return dot_from(0);
  }
  return dot_from(0) + dot_from(second);
}

template <class X>
void sample_by_threads(cuda_executor& ex, const sampled_entries& at, const sampled_panel<X>& p,
                       every_cell<X> cells = {}) {
  using sum_type = sum_of<X>;
  if (at.offsets.data != nullptr) {
    for_each_in_rows(ex, index_reader{at.offsets, at.base}, at.rows, at.stored,
                     staged{[=] __device__(int64_t row, int64_t i) -> sum_type {
                              return sum_at(p, cells, row, at.narrow_column(i));
                            },
                            [=] __device__(int64_t /*row*/, int64_t i, sum_type sum) {
                              finish_entry(p, p.factors(), i, sum);
                            }});
    return;
  }
  for_each(ex, at.stored,
           staged{[=] __device__(int64_t i) -> sum_type {
                    const int64_t row = at.row(i);
                    return sum_at(p, cells, larger<int64_t>(row, 0),
                                  row < 0 ? 0 : at.narrow_column(i));
                  },
                  [=] __device__(int64_t i, sum_type sum) {
                    if (at.row(i) >= 0) {
                      finish_entry(p, p.factors(), i, sum);
                    }
                  }});
}

/// Zero where listing the runs pays: if rows differ too much, or many have only a little to do.
int groups_a_row(const layout& at, int64_t longest, int64_t vectors, int lanes) {
  const double spread =
      static_cast<double>(longest) * static_cast<double>(at.rows) / static_cast<double>(at.stored);
  if (at.stored == 0 || spread > 4 || at.rows + at.stored > narrow_max / 2) {
    return 0;
  }
  const bool are_short = longest <= 8;
  const bool are_alike = are_short || spread <= 2.25;
  const auto taking = [&](int runs) { return ceil_div<int>(longest, runs * lanes); };
  if (!is_large(at)) {
    return vectors <= 8 ? taking(3) : are_alike ? taking(2) : 0;
  }
  // The rows that all the groups have in hand must fit in the L2 cache.
  if (vectors > 64) {
    return are_alike ? taking(3) : 0;
  }
  const bool pays = vectors > 32 || (vectors > 8 ? are_alike : are_short);
  return pays ? ceil_div<int>(at.stored / at.rows + 1, 12 * lanes) : 0;
}

template <class X>
void sample_entries(cuda_executor& ex, sampled_entries at, const csr_tiles* plan,
                    const sampled_panel<X>& p) {
  const auto vectors = ceil_div<int64_t>(p.depth, lane_elements<X>);
  if (vectors > 0 && vectors <= 2 && p.alpha.address == nullptr) {
    return sample_by_threads(ex, at, p);
  }
  // Shorter types have fewer loads to save, for as much more arithmetic.
  if constexpr (sizeof(X) >= 4) {
    if (const every_cell<X> cells = sum_every_cell(ex, at, p); cells.sums != nullptr) {
      return sample_by_threads(ex, at, p, cells);
    }
  }
  // The sums of eight entries take too many registers in the largest type, and in the smallest.
  constexpr int most_lanes = sizeof(X) > 8 || sizeof(X) < 4 ? 4 : 8;
  const bool is_wide = vectors > 8;
  const int lanes = is_wide ? most_lanes : 4;
  if (const int each = plan == nullptr ? 0 : groups_a_row(at, plan->longest_row, vectors, lanes);
      each > 0) {
    launch(ex,
           {.blocks = ceil_div<int64_t>(at.rows * each * lanes, tile_threads),
            .threads = tile_threads,
            .early = true},
           is_wide ? even_kernel<most_lanes, X> : even_kernel<4, X>, at, each, divider(each), p);
    return;
  }
  constexpr int64_t most_entries = 1024;
  const int64_t steps = 1 + at.stored / (int64_t{ex.multiprocessors} * 6 * tile_threads);
  at.capacity = static_cast<int>(smaller(steps * tile_threads, most_entries));
  auto blocks = ceil_div<int64_t>(at.stored, at.capacity);
  // Deep rows go in slabs, so that those which the blocks have in hand fit in the caches. Long
  // rows of the pattern share enough without that.
  constexpr int slab_vectors = 32;
  constexpr int64_t cached_bytes = 64 << 20;
  const bool has_slabs = vectors > 2 * slab_vectors && at.stored < 32 * at.rows &&
                         (at.rows + at.cols) * p.depth > cached_bytes / int64_t{sizeof(X)};
  if (at.offsets.data != nullptr) {
    at.tiles = tile_table(ex, {at, at.offsets, at.columns}, plan);
    // Deep rows need more blocks for a tile, each with fewer of them in hand.
    at.part_bits = vectors > 2 * slab_vectors && !has_slabs                           ? 2
                   : vectors > slab_vectors || has_room_for_twice(ex, at.tiles.count) ? 1
                                                                                      : 0;
    at.capacity = round_up(ceil_div(at.tiles.capacity(), 1 << at.part_bits), 4);
    blocks = at.tiles.count << at.part_bits;
  }
  at.slab =
      static_cast<int>(has_slabs ? slab_vectors * lane_elements<X> : larger<int64_t>(p.depth, 1));
  launch(ex,
         {.blocks = blocks,
          .threads = tile_threads,
          .shared_bytes = at.capacity * (sizeof(uint32_t) + sizeof(entry_run) +
                                         (has_slabs ? sizeof(sum_of<X>) : 0)),
          .early = true},
         is_wide ? run_kernel<most_lanes, X> : run_kernel<4, X>, at, p);
}

}  // namespace

template <class X>
void sample(cuda_executor& ex, const csr_pattern& at, const csr_tiles* tiles,
            const sampled_panel<X>& p) {
  sample_entries(ex, {{at, {}, at.columns}, at.offsets}, tiles, p);
}

template <class X>
void sample(cuda_executor& ex, const coo_pattern& at, const sampled_panel<X>& p) {
  sample_entries(ex, {at}, nullptr, p);
}

#define INSTANTIATE(X)                                                       \
  template void sample(cuda_executor&, const csr_pattern&, const csr_tiles*, \
                       const sampled_panel<X>&);                             \
  template void sample(cuda_executor&, const coo_pattern&, const sampled_panel<X>&);
STIPPLE_FOR_EACH_DENSE_TYPE(INSTANTIATE)

}  // namespace stipple::detail
