// Scan and sort on CUB, built once.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "exec/cuda/launch.cuh"

namespace stipple::detail {
namespace {

/// Runs a CUB routine after asking it for the size of its workspace.
template <class Routine>
void run_with_workspace(cuda_executor& ex, const Routine& routine) {
  std::size_t bytes = 0;
  check(routine(nullptr, bytes));
  const auto workspace = ex.allocate<std::byte>(static_cast<int64_t>(bytes));
  check(routine(workspace.data(), bytes));
}

template <class N>
cub::DoubleBuffer<N> both(const index_buffer& current, const index_buffer& spare) {
  return {static_cast<N*>(current.writer().data), static_cast<N*>(spare.writer().data)};
}

template <class Key, class N>
void sort_as(cuda_executor& ex, index_buffer& keys, index_buffer& items, int64_t count,
             int key_bits) {
  auto spare_keys = ex.allocate_indices(count, keys.wide);
  auto spare_items = ex.allocate_indices(count, items.wide);
  auto key_pair = both<Key>(keys, spare_keys);
  auto item_pair = both<N>(items, spare_items);
  run_with_workspace(ex, [&](void* workspace, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(workspace, bytes, key_pair, item_pair,
                                           static_cast<N>(count), 0, key_bits, stream_of(ex));
  });
  if (key_pair.selector != 0) {
    std::swap(keys, spare_keys);
  }
  if (item_pair.selector != 0) {
    std::swap(items, spare_items);
  }
}

}  // namespace

void exclusive_scan(cuda_executor& ex, int64_t* numbers, int64_t count) {
  run_with_workspace(ex, [&](void* workspace, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(workspace, bytes, numbers, count, stream_of(ex));
  });
}

void sort_by_key(cuda_executor& ex, index_buffer& keys, index_buffer& items, int64_t count,
                 int key_bits) {
  const auto sort = items.wide  ? sort_as<uint64_t, uint64_t>
                    : keys.wide ? sort_as<uint64_t, uint32_t>
                                : sort_as<uint32_t, uint32_t>;
  sort(ex, keys, items, count, key_bits);
}

}  // namespace stipple::detail
