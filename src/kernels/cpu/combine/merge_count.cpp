// Comparing the columns of two matrices, which also checks them.
#include "kernels/cpu/combine/merge.hpp"
#include "kernels/cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/combine/merge_count.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/combine/comparers-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stipple::detail::HWY_NAMESPACE {

/// Returns the entries of the result, or -1 if the tile is invalid or out of order.
template <class Comparer>
int64_t compare_rows(const csr_pattern& left, const csr_pattern& right, const merge_script& script,
                     int64_t tile) {
  const typename Comparer::reader starts_a(left.starts());
  const typename Comparer::reader starts_b(right.starts());
  const merge_cut<int64_t> from = script.cuts.data()[tile];
  const merge_cut<int64_t> to = script.cuts.data()[tile + 1];
  if (to.row < from.row || to.a < from.a || to.b < from.b) {
    return -1;
  }
  std::uint16_t* const row_ends = script.row_ends.data();
  const bool intersects = script.intersects;
  typename Comparer::memory memory;
  Comparer comparer(left, right, memory);
  int64_t i = from.a;
  int64_t j = from.b;
  int64_t count = 0;
  const auto entries = [&] { return intersects ? (i - from.a) + (j - from.b) - count : count; };
  for (int64_t row = from.row; row <= to.row; ++row) {
    const int64_t end_a = row < to.row ? starts_a[row + 1] : to.a;
    const int64_t end_b = row < to.row ? starts_b[row + 1] : to.b;
    if (end_a < i || end_a > to.a || end_b < j || end_b > to.b) {
      return -1;
    }
    count = comparer.compare(i, end_a, j, end_b);
    i = end_a;
    j = end_b;
    if (row < to.row) {
      row_ends[row] = static_cast<std::uint16_t>(entries());
    }
  }
  script.places.data()[tile] = static_cast<std::uint16_t>(count);
  return comparer.finish(script.words.data() + tile * merge_script::tile_words) ? entries() : -1;
}

template <class Reader>
int64_t compare_tile(const csr_pattern& a, const csr_pattern& b, const merge_script& script,
                     int64_t tile) {
#if HWY_MAX_BYTES >= 32
  if (std::same_as<Reader, ranking_comparer::reader> &&
      ranking_comparer::suits(a, b, script.cuts.data()[tile + 1])) {
    return compare_rows<ranking_comparer>(a, b, script, tile);
  }
#endif
  return compare_rows<stepping_comparer<Reader>>(a, b, script, tile);
}

}  // namespace stipple::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stipple::detail {

shared_outline outline_merge(cpu_executor& ex, const csr_pattern& a, const csr_pattern& b,
                             bool intersects) {
  // Tiles check the offsets between these.
  if (a.starts()[0] != 0 || b.starts()[0] != 0 || a.starts()[a.rows] != a.stored ||
      b.starts()[b.rows] != b.stored) {
    return nullptr;
  }
  auto script = std::make_shared<merge_script>();
  const auto tiles = ceil_div<int64_t>(a.rows + a.stored + b.stored, merge_script::tile_items);
  script->intersects = intersects;
  script->tiles = tiles;
  script->cuts = ex.allocate<merge_cut<int64_t>>(tiles + 1);
  script->starts = ex.allocate<int64_t>(tiles + 1);
  script->words = ex.allocate<merge_word>(tiles * merge_script::tile_words);
  script->places = ex.allocate<std::uint16_t>(tiles);
  script->row_ends = ex.allocate<std::uint16_t>(a.rows);
  int refused = 0;
  for_each_range(ex, tiles + 1, 64 * tiles, [&](int64_t first, int64_t last) {
    for (int64_t tile = first; tile < last; ++tile) {
      if (!find_cut(tile * merge_script::tile_items, a, b, serial_search{},
                    script->cuts.data()[tile])) {
        raise_flag(refused);
      }
    }
  });
  if (refused != 0) {
    return nullptr;
  }
  with_reader(
      [&]<class Reader>(std::type_identity<Reader>) {
        const auto compare = STIPPLE_BEST_BUILD(compare_tile<Reader>);
        for_each_chunk(ex, tiles, script->work(), [&](int64_t first, int64_t last) {
          for (int64_t tile = first; tile < last; ++tile) {
            script->starts.data()[tile] = compare(a, b, *script, tile);
            if (script->starts.data()[tile] < 0) {
              raise_flag(refused);
            }
          }
        });
      },
      a, b);
  if (refused != 0) {
    return nullptr;
  }
  script->entries = sizes_to_offsets(ex, script->starts.data(), tiles);
  return script;
}

}  // namespace stipple::detail
#endif
