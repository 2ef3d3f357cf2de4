#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <optional>

#include "exec/cuda/kept_blocks.cuh"

namespace stipple::detail {
namespace {

constexpr std::size_t largest_kept = std::size_t{8} << 20U;
/// For all contexts together, since C and Python have one for each stream.
constexpr std::size_t most_kept_bytes = std::size_t{128} << 20U;
std::atomic<std::size_t> kept_bytes = 0;

std::optional<unsigned long long> number_of(cudaStream_t stream) noexcept {
  unsigned long long number = 0;
  if (cudaStreamGetId(stream, &number) != cudaSuccess) {
    cudaGetLastError();
    return {};
  }
  return number;
}

}  // namespace

void* kept_blocks::take(std::size_t bytes, cudaStream_t stream) noexcept {
  const auto number = number_of(stream);
  for (std::size_t place = count_; number && place-- > 0;) {
    if (blocks_[place].bytes == bytes && blocks_[place].serves(*number)) {
      return remove(place);
    }
  }
  return nullptr;
}

void kept_blocks::add(void* start, std::size_t bytes, cudaStream_t stream) noexcept {
  static const bool is_allowed = std::getenv("STIPPLE_NO_KEPT_BLOCKS") == nullptr;
  const auto number = number_of(stream);
  bool keeps = is_allowed && number && bytes <= largest_kept;
  while (keeps && (count_ == blocks_.size() || kept_bytes + bytes > most_kept_bytes)) {
    keeps = free_oldest(stream, *number);
  }
  if (keeps) {
    blocks_[count_++] = {start, bytes, *number, false};
    kept_bytes += bytes;
  } else {
    cudaFreeAsync(start, stream);
  }
}

void kept_blocks::free_all(cudaStream_t stream) noexcept {
  for (const auto number = number_of(stream); number && free_oldest(stream, *number);) {
  }
}

void kept_blocks::mark_idle() noexcept {
  for (block& each : blocks_) {
    each.is_idle = true;
  }
}

void* kept_blocks::remove(std::size_t place) noexcept {
  const block removed = blocks_[place];
  std::shift_left(blocks_.begin() + place, blocks_.begin() + count_--, 1);
  kept_bytes -= removed.bytes;
  return removed.start;
}

bool kept_blocks::free_oldest(cudaStream_t stream, unsigned long long number) noexcept {
  for (std::size_t place = 0; place < count_; ++place) {
    if (blocks_[place].serves(number)) {
      cudaFreeAsync(remove(place), stream);
      return true;
    }
  }
  return false;
}

}  // namespace stipple::detail
