#include "portable/selection.hpp"

#include "exec/parallel.hpp"

namespace stipple::detail {
namespace {

struct alignas(16) flag_words {
  uint64_t words[4];
};

/// A product lines up the lowest bits of eight bytes in its top one.
STIPPLE_SHARED uint32_t packed_bits(const flag_words flags) {
  static_assert(std::endian::native == std::endian::little);
  uint32_t mask = 0;
  for (int i = 0; i < 4; ++i) {
    mask |= static_cast<uint32_t>(flags.words[i] * 0x0102040810204080U >> 56U) << (8 * i);
  }
  return mask;
}

}  // namespace

template <class Executor>
selection select(Executor& ex, const keep_flags& flags, int64_t count) {
  const int64_t whole_words = count / 32;
  auto masks = ex.template allocate<uint32_t>(whole_words + 1);
  const std::uint8_t* const bytes = flags.data();
  uint32_t* const words = masks.data();
  run_starts before = lay_out(ex, whole_words + 1, [=] STIPPLE_WORKER(int64_t word) {
    uint32_t mask = 0;
    if (word < whole_words) {
      mask = packed_bits(reinterpret_cast<const flag_words*>(bytes)[word]);
    }
    for (int64_t i = 32 * word; word == whole_words && i < count; ++i) {
      mask |= static_cast<uint32_t>(bytes[i]) << (i & 31);
    }
    words[word] = mask;
    return count_ones(mask);
  });
  return {std::move(masks), std::move(before.offsets), before.total};
}

template selection select(this_executor&, const keep_flags&, int64_t);

}  // namespace stipple::detail
