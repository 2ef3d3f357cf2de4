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

template <class Encoder>
void write_tiles(this_executor& ex, int64_t count, Encoder encoder, const tiles& target) {
  unit* const units = target.units.data();
  const int64_t* const starts = target.starts.data();
  for_each_team<typename Encoder::draft>(
      ex, count,
      [=] STIPPLE_WORKER(const this_team& team, typename Encoder::draft& draft, int64_t tile) {
        encoder.prepare(team, draft, tile);
        encoder.write(team, draft, reinterpret_cast<uint32_t*>(units + starts[tile]));
      });
}

/// Drafts every tile twice, first for its size alone, so that nothing larger than the result is
/// ever allocated. Waits.
template <class Encoder>
tiles encode_tiles(this_executor& ex, int64_t count, Encoder encoder) {
  tiles result;
  result.starts = ex.allocate<int64_t>(count + 1);
  int64_t* const sizes = result.starts.data();
  for_each_team<typename Encoder::draft>(
      ex, count,
      [=] STIPPLE_WORKER(const this_team& team, typename Encoder::draft& draft, int64_t tile) {
        encoder.prepare(team, draft, tile);
        team.for_each(1, [&](int /*only*/) { sizes[tile] = draft.words / unit_words; });
      });
  result.unit_count = sizes_to_offsets(ex, sizes, count);
  result.units = ex.allocate<unit>(result.unit_count + spare_units);
  write_tiles(ex, count, encoder, result);
  unit* const spare = result.units.data() + result.unit_count;
  for_each(ex, spare_units, [=] STIPPLE_WORKER(int64_t i) { spare[i] = {}; });
  ex.synchronize();
  return result;
}

}  // namespace stipple::detail::packed
