// Strips written out by rows, for a product with a panel. Its time is that of scattered stores, so
// a block first brings together those of its entries that go to the same line of memory.
#include "core/packed_format.hpp"
#include "core/types.hpp"
#include "exec/cuda/scan.cuh"
#include "kernels/cuda/rows.cuh"
#include "kernels/strips.hpp"

namespace stipple::detail {
namespace {

constexpr int unpack_threads = 512;

/// For each thread: as many as fit in its registers, and in the shared memory of any GPU.
template <class T>
constexpr int unpacked_entries = sizeof(T) > 8 ? 4 : 7;

/// nvcc stores it at once only if all of it is words.
template <class T>
struct alignas(smaller<std::size_t>(2 * sizeof(T), 16)) paired_entry {
  packed::value_bits<T> value;
  uint32_t column[packed::words_in<T>];
};

template <class T>
struct alignas(sizeof(T) == 8 ? 16 : 4) moving_entry {
  uint32_t value[packed::words_in<T>];
  uint32_t column;
  /// Negative for padding.
  int32_t target;
};

/// A counting sort by a hash of the line. The buckets and then the entries take the same memory.
template <class T>
__global__ void __launch_bounds__(unpack_threads, 2)
    unpack_kernel(strips::matrix<T> a, const int32_t* targets, int64_t count, paired_entry<T>* to) {
  constexpr int threads = unpack_threads;
  constexpr int each = unpacked_entries<T>;
  constexpr uint32_t line_entries = 128 / sizeof(paired_entry<T>);
  constexpr int thread_buckets = 4;
  constexpr int buckets = threads * thread_buckets;
  extern __shared__ uint4 stage[];
  __shared__ block_scan<int, threads> scan;
  int* const starts = reinterpret_cast<int*>(stage);
  auto* const sorted = reinterpret_cast<moving_entry<T>*>(stage);
  const auto bucket_of = [&](const moving_entry<T>& entry) {
    return starts + static_cast<uint32_t>(entry.target) / line_entries % buckets;
  };
  moving_entry<T> own[each];
#pragma unroll
  for (int i = 0; i < each; ++i) {
    const int64_t place = (int64_t{blockIdx.x} * each + i) * threads + threadIdx.x;
    const int64_t at = smaller(place, count - 1);
    const T value = load_streaming(a.values, a.is_uniform ? 0 : at);
    memcpy(own[i].value, &value, sizeof value);
    own[i].column = a.column_at(at);
    own[i].target = load_streaming(targets, at) | (place < count ? 0 : -1);
  }
  int* const own_starts = starts + threadIdx.x * thread_buckets;
#pragma unroll
  for (int i = 0; i < thread_buckets; ++i) {
    own_starts[i] = 0;
  }
  __syncthreads();
  int places[each];
#pragma unroll
  for (int i = 0; i < each; ++i) {
    places[i] = own[i].target >= 0 ? atomicAdd(bucket_of(own[i]), 1) : 0;
  }
  __syncthreads();
  int before[thread_buckets + 1]{};
#pragma unroll
  for (int i = 0; i < thread_buckets; ++i) {
    before[i + 1] = before[i] + own_starts[i];
  }
  const auto sums = scan(before[thread_buckets]);
#pragma unroll
  for (int i = 0; i < thread_buckets; ++i) {
    own_starts[i] = sums.before + before[i];
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < each; ++i) {
    places[i] += *bucket_of(own[i]);
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < each; ++i) {
    if (own[i].target >= 0) {
      sorted[places[i]] = own[i];
    }
  }
  __syncthreads();
  for (int i = static_cast<int>(threadIdx.x); i < sums.total; i += threads) {
    const moving_entry<T> entry = sorted[i];
    paired_entry<T> pair{.column = {entry.column}};
    memcpy(&pair.value, entry.value, sizeof(T));
    to[entry.target] = pair;
  }
}

}  // namespace

template <class T>
void unpack_in_pairs(cuda_executor& ex, const strips::encoded_pattern& pattern,
                     const strips::encoded_values& values, T* to) {
  const int64_t count = pattern.step_count * strips::step_size;
  constexpr int64_t share = unpack_threads * unpacked_entries<T>;
  launch(ex,
         {.blocks = ceil_div(count, share),
          .threads = unpack_threads,
          .shared_bytes = share * sizeof(moving_entry<T>)},
         unpack_kernel<T>, strips::view_of<T>(pattern, values), pattern.sources.data(), count,
         reinterpret_cast<paired_entry<T>*>(to));
}

#define INSTANTIATE(T)                                                          \
  template void unpack_in_pairs(cuda_executor&, const strips::encoded_pattern&, \
                                const strips::encoded_values&, std::add_pointer_t<T>);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
