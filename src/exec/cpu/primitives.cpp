// Scan and sort on OpenMP.
#include <numeric>
#include <vector>

#include "exec/cpu/parallel.hpp"

namespace stipple::detail {
namespace {

/// One stable counting pass over the digit at `shift`.
template <class N>
void sort_by_digit(cpu_executor& ex, const N* keys, const N* items, N* sorted_keys, N* sorted_items,
                   int64_t count, int shift, int digit_bits) {
  const int parts = ex.parts_for(count);
  const int64_t digits = int64_t{1} << digit_bits;
  std::vector<int64_t> next(static_cast<std::size_t>(parts * digits));
  const auto for_each_key = [&](const auto& step) {
    for_each_part(parts, [&](int part) {
      int64_t* const places = next.data() + part * digits;
      const int64_t last = part_start(count, part + 1, parts);
      for (int64_t i = part_start(count, part, parts); i < last; ++i) {
        step(i, places[(keys[i] >> shift) & (digits - 1)]);
      }
    });
  };
  for_each_key([](int64_t /*i*/, int64_t& place) { ++place; });
  int64_t total = 0;
  for (int64_t digit = 0; digit < digits; ++digit) {
    for (int part = 0; part < parts; ++part) {
      total += std::exchange(next[static_cast<std::size_t>(part * digits + digit)], total);
    }
  }
  for_each_key([&](int64_t i, int64_t& place) {
    sorted_keys[place] = keys[i];
    sorted_items[place++] = items[i];
  });
}

}  // namespace

void exclusive_scan(cpu_executor& ex, int64_t* numbers, int64_t count) {
  const int parts = ex.parts_for(count);
  const auto start = [&](int part) { return numbers + part_start(count, part, parts); };
  std::vector<int64_t> before(static_cast<std::size_t>(parts));
  for_each_part(parts, [&](int part) { before[part] = std::reduce(start(part), start(part + 1)); });
  const auto scan = [](int64_t* first, const int64_t* last, int64_t total) {
    for (; first != last; ++first) {
      total += std::exchange(*first, total);
    }
  };
  scan(before.data(), before.data() + parts, 0);
  for_each_part(parts, [&](int part) { scan(start(part), start(part + 1), before[part]); });
}

void sort_by_key(cpu_executor& ex, index_buffer& keys, index_buffer& items, int64_t count,
                 int key_bits) {
  // More places to write at once than this would thrash the cache.
  constexpr int widest_digit = 12;
  const int passes = ceil_div(key_bits, widest_digit);
  auto spare_keys = ex.allocate_indices(count, keys.wide);
  auto spare_items = ex.allocate_indices(count, keys.wide);
  for (int pass = 0; pass < passes; ++pass) {
    const int digit_bits = ceil_div(key_bits, passes);
    with_typed(keys.array(), [&]<class N>(const N* typed_keys) {
      sort_by_digit(ex, typed_keys, static_cast<const N*>(items.array().data),
                    static_cast<N*>(spare_keys.writer().data),
                    static_cast<N*>(spare_items.writer().data), count, pass * digit_bits,
                    digit_bits);
    });
    std::swap(keys, spare_keys);
    std::swap(items, spare_items);
  }
}

}  // namespace stipple::detail
