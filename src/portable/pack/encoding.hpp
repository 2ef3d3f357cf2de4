// What the encoders of patterns and of values share.
#pragma once

#include "exec/parallel.hpp"
#include "portable/pack/pack.hpp"

namespace stipple::detail::packed {

/// A tile's cells lie this far apart from slot to slot, so that neither a lane's nor a slot's
/// share a bank of a GPU's shared memory.
inline constexpr int cell_pitch = lanes + 1;

class lane_writer {
 public:
  STIPPLE_SHARED explicit lane_writer(uint32_t* lane_stream) : next_(lane_stream) {}

  STIPPLE_SHARED void put(uint32_t code, uint32_t width) {
    pending_ |= uint64_t{code} << held_;
    held_ += width;
    if (held_ >= 32) {
      *next_ = static_cast<uint32_t>(pending_);
      next_ += lanes;
      pending_ >>= 32U;
      held_ -= 32;
    }
  }

  STIPPLE_SHARED void finish() { put(0, 31); }

 private:
  uint32_t* next_;
  uint64_t pending_ = 0;
  uint32_t held_ = 0;
};

/// Writes code(lane) for each lane, side by side. Returns the word after them.
template <class Code>
STIPPLE_WORKER uint32_t* write_field(uint32_t* field, uint32_t width, const Code& code) {
  for (int lane = 0; lane < lanes && width > 0; ++field) {
    uint32_t word = 0;
    for (uint32_t bit = 0; bit < 32; bit += width) {
      word |= code(lane++) << bit;
    }
    *field = word;
  }
  return field;
}

/// The positions first, first + step, ... in the source's arrays.
struct lane_entries {
  int64_t first;
  int step;
  int count;
};

struct entry_finder {
  index_reader offsets;
  const piece_range* pieces;
  int piece_slots;

  STIPPLE_SHARED lane_entries operator()(const slice& in, int lane, uint32_t row) const {
    const int step = 1 << in.group_bits;
    if (lane >= in.used_lanes) {
      return {0, step, 0};
    }
    int64_t first = offsets[row] + (lane & (step - 1));
    if (in.piece != 0) {
      first += int64_t{in.piece - 1 - pieces[in.piece - 1].first} * piece_slots * lanes;
    }
    const int64_t left = (offsets[int64_t{row} + 1] - first + step - 1) >> in.group_bits;
    return {first, step, static_cast<int>(smaller<int64_t>(left, in.slots))};
  }
};

/// Also notes each tile's size in units, unless `sizes` is null.
template <class Encoder>
void write_tiles(this_executor& ex, int64_t count, Encoder encoder, const tiles& target,
                 int64_t* sizes = nullptr) {
  unit* const units = target.units.data();
  const int64_t* const starts = target.starts.data();
  for_each_team<typename Encoder::draft>(
      ex, count,
      [=] STIPPLE_WORKER(const this_team& team, typename Encoder::draft& draft, int64_t tile) {
        encoder.prepare(team, draft, tile);
        encoder.write(team, draft, reinterpret_cast<uint32_t*>(units + starts[tile]));
        team.for_each(sizes == nullptr ? 0 : 1,
                      [&](int /*only*/) { sizes[tile] = draft.words / unit_words; });
      });
}

/// Turns the sizes in `starts` into offsets. Waits.
inline tiles room_for(this_executor& ex, buffer<int64_t> starts, int64_t count) {
  const int64_t unit_count = sizes_to_offsets(ex, starts.data(), count);
  auto units = ex.allocate<unit>(unit_count + spare_units);
  unit* const spare = units.data() + unit_count;
  for_each(ex, spare_units, [=] STIPPLE_WORKER(int64_t i) { spare[i] = {}; });
  return {std::move(units), std::move(starts), unit_count};
}

/// Writes each tile into the most room that it could need, and then closes the gaps. Waits.
template <class Encoder>
tiles encode_tiles(this_executor& ex, int64_t count, Encoder encoder) {
  auto bounds = ex.allocate<int64_t>(count + 1);
  int64_t* const bound = bounds.data();
  for_each(ex, count, [=] STIPPLE_WORKER(int64_t tile) {
    bound[tile] = encoder.most_words(tile) / unit_words;
  });
  tiles loose = room_for(ex, std::move(bounds), count);
  auto sizes = ex.allocate<int64_t>(count + 1);
  int64_t* const size = sizes.data();
  write_tiles(ex, count, encoder, loose, size);
  const tile_array from = loose.view();
  if (none(ex, count, [=] STIPPLE_WORKER(int64_t tile) {
        return size[tile] != from.starts[tile + 1] - from.starts[tile];
      })) {
    return loose;
  }

  tiles tight = room_for(ex, std::move(sizes), count);
  unit* const to = tight.units.data();
  const int64_t* const starts = tight.starts.data();
  for_each_team<unit>(ex, count,
                      [=] STIPPLE_WORKER(const this_team& team, unit& /*unused*/, int64_t tile) {
                        const unit* const source = from.units + from.starts[tile];
                        unit* const target = to + starts[tile];
                        team.for_each(static_cast<int>(starts[tile + 1] - starts[tile]),
                                      [&](int i) { target[i] = source[i]; });
                      });
  ex.synchronize();
  return tight;
}

}  // namespace stipple::detail::packed
