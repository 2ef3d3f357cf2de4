// Sorting by radix: on CUB, or in one kernel where CUB's ten launches would take most of the time.
#include <cooperative_groups.h>

#include <cub/device/device_radix_sort.cuh>

#include "exec/cuda/block_scan.cuh"
#include "exec/cuda/launch.cuh"

namespace stipple::detail {
namespace {

constexpr int sort_threads = 1024;
constexpr int sort_warps = sort_threads / warp_size;
constexpr int digit_bits = 8;
constexpr int digits = 1 << digit_bits;

template <class Key, class Item>
struct keyed_items {
  Key* keys;
  Item* items;
};

/// The lanes among `present` that have this one's digit. It is faster than CUDA's own match.
__device__ uint32_t lanes_with_digit(uint32_t digit, uint32_t present) {
#pragma unroll
  for (int bit = 0; bit < digit_bits; ++bit) {
    const bool is_set = (digit >> bit) % 2 != 0;
    const uint32_t set = lanes_where(is_set);
    present &= is_set ? set : ~set;
  }
  return present;
}

/// Turns each warp's count of each digit into the place of the first such key. The whole grid calls
/// it. `of_blocks` has room for every block's counts.
__device__ void place_digits(uint32_t (&of_warps)[sort_warps][digits], uint32_t* of_blocks) {
  constexpr int groups = sort_threads / digits;
  __shared__ block_scan<uint32_t, sort_threads> scan;
  __shared__ uint2 of_groups[groups][digits];
  const uint32_t digit = threadIdx.x % digits;
  const uint32_t group = threadIdx.x / digits;
  __syncthreads();
  if (group == 0) {
    uint32_t in_block = 0;
#pragma unroll
    for (auto& counts : of_warps) {
      in_block += std::exchange(counts[digit], in_block);
    }
    of_blocks[blockIdx.x * digits + digit] = in_block;
  }
  cooperative_groups::this_grid().sync();
  // In the blocks before this one, and in all.
  uint2 found{};
#pragma unroll 8
  for (uint32_t block = group; block < gridDim.x; block += groups) {
    const uint32_t count = of_blocks[block * digits + digit];
    found = {found.x + (block < blockIdx.x ? count : 0), found.y + count};
  }
  of_groups[group][digit] = found;
  __syncthreads();
  for (int other = 1; group == 0 && other < groups; ++other) {
    found = {found.x + of_groups[other][digit].x, found.y + of_groups[other][digit].y};
  }
  const uint32_t start = scan(group == 0 ? found.y : 0).before + found.x;
  if (group == 0) {
#pragma unroll
    for (auto& counts : of_warps) {
      counts[digit] += start;
    }
  }
  __syncthreads();
}

/// Each pass goes from one side to the other. A warp counts the digits of its share, and then moves
/// it in order.
template <class Key, class Item>
__global__ void __launch_bounds__(sort_threads, 1)
    sort_kernel(keyed_items<Key, Item> from, keyed_items<Key, Item> to, uint32_t count,
                int key_bits, uint32_t* of_blocks) {
  __shared__ uint32_t of_warps[sort_warps][digits];
  uint32_t* const places = of_warps[warp_in_block()];
  const auto share = round_up<uint32_t>(ceil_div(count, gridDim.x * sort_warps), warp_size);
  const uint32_t first = (blockIdx.x * sort_warps + warp_in_block()) * share + lane_in_warp();
  const uint32_t last = smaller(count, first - lane_in_warp() + share);
  for (int shift = 0; shift < key_bits; shift += digit_bits) {
    const auto digit_of = [&](Key key) {
      return low_bits(static_cast<uint32_t>(key >> shift), smaller(digit_bits, key_bits - shift));
    };
    if (shift > 0) {
      cooperative_groups::this_grid().sync();
    }
    for (int digit = lane_in_warp(); digit < digits; digit += warp_size) {
      places[digit] = 0;
    }
    __syncwarp();
#pragma unroll 4
    for (uint32_t i = first; i < last; i += warp_size) {
      atomicAdd(places + digit_of(from.keys[i]), 1U);
    }
    place_digits(of_warps, of_blocks);
    Key next_key = first < last ? from.keys[first] : 0;
    Item next_item = first < last ? from.items[first] : 0;
    for (uint32_t i = first; i - lane_in_warp() < last; i += warp_size) {
      const bool has_next = i + warp_size < last;
      const Key key = std::exchange(next_key, has_next ? from.keys[i + warp_size] : 0);
      const Item item = std::exchange(next_item, has_next ? from.items[i + warp_size] : 0);
      const uint32_t peers = lanes_with_digit(digit_of(key), lanes_where(i < last));
      const uint32_t place = places[digit_of(key)] + count_ones(peers & lanes_below());
      __syncwarp();
      if (i < last) {
        to.keys[place] = key;
        to.items[place] = item;
      }
      if (peers >> lane_in_warp() == 1) {
        places[digit_of(key)] = place + 1;
      }
      __syncwarp();
    }
    from = std::exchange(to, from);
  }
}

/// Both return whether the result is in the spare arrays.
template <class Key, class Item>
bool sort_at_once(cuda_executor& ex, keyed_items<Key, Item> given, keyed_items<Key, Item> spare,
                  int64_t count, int key_bits) {
  const auto blocks = smaller<int64_t>(ceil_div<int64_t>(count, sort_threads), ex.multiprocessors);
  const auto of_blocks = ex.allocate<uint32_t>(blocks * digits);
  launch(ex, {.blocks = blocks, .threads = sort_threads, .cooperative = true},
         sort_kernel<Key, Item>, given, spare, static_cast<uint32_t>(count), key_bits,
         of_blocks.data());
  return ceil_div(key_bits, digit_bits) % 2 != 0;
}

template <class Key, class Item>
bool sort_on_cub(cuda_executor& ex, keyed_items<Key, Item> given, keyed_items<Key, Item> spare,
                 int64_t count, int key_bits) {
  cub::DoubleBuffer<Key> keys(given.keys, spare.keys);
  cub::DoubleBuffer<Item> items(given.items, spare.items);
  std::size_t bytes = 0;
  const auto run = [&](void* workspace) {
    check(cub::DeviceRadixSort::SortPairs(workspace, bytes, keys, items, static_cast<Item>(count),
                                          0, key_bits, stream_of(ex)));
  };
  check_room_to_load(ex.device, reinterpret_cast<const void*>(sort_on_cub<Key, Item>));
  run(nullptr);
  run(ex.allocate<std::byte>(static_cast<int64_t>(bytes)).data());
  return keys.selector != 0;
}

template <class Key, class Item>
void sort_as(cuda_executor& ex, index_buffer& keys, index_buffer& items, int64_t count,
             int key_bits) {
  // CUB sorts fewer in one block, and more at a better rate.
  constexpr int64_t fewest_at_once = 4096;
  constexpr int64_t most_at_once = 1 << 18;
  auto spare_keys = ex.allocate_indices(count, keys.wide);
  auto spare_items = ex.allocate_indices(count, items.wide);
  const auto side = [](const index_buffer& of_keys, const index_buffer& of_items) {
    return keyed_items<Key, Item>{static_cast<Key*>(of_keys.writer().data),
                                  static_cast<Item*>(of_items.writer().data)};
  };
  const bool at_once = fewest_at_once <= count && count <= most_at_once;
  const auto sort = at_once ? sort_at_once<Key, Item> : sort_on_cub<Key, Item>;
  if (sort(ex, side(keys, items), side(spare_keys, spare_items), count, key_bits)) {
    std::swap(keys, spare_keys);
    std::swap(items, spare_items);
  }
}

}  // namespace

void sort_by_key(cuda_executor& ex, index_buffer& keys, index_buffer& items, int64_t count,
                 int key_bits) {
  const auto sort = items.wide  ? sort_as<uint64_t, uint64_t>
                    : keys.wide ? sort_as<uint64_t, uint32_t>
                                : sort_as<uint32_t, uint32_t>;
  sort(ex, keys, items, count, key_bits);
}

}  // namespace stipple::detail
