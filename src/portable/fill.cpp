#include "portable/fill.hpp"

#include <cstring>

#include "exec/parallel.hpp"

namespace stipple::detail {
namespace {

template <class Word>
void fill_words(this_executor& ex, void* items, int64_t count, std::span<const std::byte> item) {
  const auto stride = static_cast<int64_t>(item.size() / sizeof(Word));
  for (int64_t part = 0; part < stride; ++part) {
    Word word{};
    std::memcpy(&word, item.data() + part * sizeof(Word), sizeof(Word));
    Word* const first = static_cast<Word*>(items) + part;
    for_each(ex, count, [=] STIPPLE_WORKER(int64_t i) { first[i * stride] = word; });
  }
}

}  // namespace

template <class Executor>
void fill_items(Executor& ex, void* items, int64_t count, std::span<const std::byte> item) {
  if (item.size() % sizeof(uint64_t) == 0) {
    fill_words<uint64_t>(ex, items, count, item);
  } else if (item.size() % sizeof(uint32_t) == 0) {
    fill_words<uint32_t>(ex, items, count, item);
  } else {
    fill_words<std::byte>(ex, items, count, item);
  }
}

template void fill_items(this_executor&, void*, int64_t, std::span<const std::byte>);

}  // namespace stipple::detail
