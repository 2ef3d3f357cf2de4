// From the packed format back to the rows that it was made of.
#include "core/packed_lane.hpp"
#include "core/types.hpp"
#include "portable/pack/encoding.hpp"

namespace stipple::detail::packed {

template <class Executor, class T>
void unpack(Executor& ex, const encoded_pattern& pattern, const encoded_values& values,
            index_writer columns, T* to) {
  constexpr code_layout layout =
      Executor::is_serial ? code_layout::side_by_side : code_layout::by_lane;
  const entry_finder find{pattern.offsets.reader(), pattern.pieces.data(),
                          pattern.shape.piece_slots};
  const tile_array of_pattern = pattern.tiles.view();
  const tile_array of_values = values.tiles.view();
  for_each_team<unit>(ex, pattern.tile_count,
                      [=] STIPPLE_WORKER(const this_team& team, unit& /*unused*/, int64_t tile) {
                        const auto& indices = of_pattern.at<pattern_tile>(tile);
                        team.for_each(indices.slice_count * lanes, [&](int i) {
                          const slice& in = indices.slices()[i / lanes];
                          int64_t done = 0;
                          for_each_in_lane<T, layout>(
                              indices, of_values.at<value_tile>(tile), in, i % lanes,
                              [&](uint32_t row, uint32_t column, T value) {
                                const lane_entries own = find(in, i % lanes, row);
                                const int64_t position = own.first + own.step * done++;
                                columns.set(position, column);
                                to[position] = value;
                              });
                        });
                      });
}

#define INSTANTIATE(T)                                                                \
  template void unpack(this_executor&, const encoded_pattern&, const encoded_values&, \
                       index_writer, std::add_pointer_t<T>);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail::packed
