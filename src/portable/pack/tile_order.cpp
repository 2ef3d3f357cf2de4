#include "portable/pack/tile_order.hpp"

#include <algorithm>
#include <span>

#include "core/packed_lane.hpp"
#include "exec/parallel.hpp"

namespace stipple::detail::packed {
namespace {

struct keyed_place {
  uint32_t column;
  tile_place place;
};

uint32_t first_column(const pattern_tile& tile) {
  const slice& first = tile.slices()[0];
  column_reader<code_layout::side_by_side> columns(tile.stream(), first, 0);
  return first.slots == 0 ? 0 : first.first_row + columns.next({tile.headers()[0]});
}

}  // namespace

void order_by_columns(cpu_executor& ex, const encoded_pattern& pattern, tile_place* places) {
  const int64_t count = pattern.tile_count;
  if (pattern.piece_count <= count || pattern.shape.layout != code_layout::side_by_side) {
    return;
  }
  const auto room = ex.allocate<keyed_place>(count);
  const std::span keyed(room.data(), count);
  for_each(ex, count, [&](int64_t tile) {
    keyed[tile] = {first_column(pattern.tiles.view().at<pattern_tile>(tile)), places[tile]};
  });
  std::ranges::sort(keyed, {}, &keyed_place::column);
  std::ranges::transform(keyed, places, &keyed_place::place);
}

}  // namespace stipple::detail::packed
