#include "portable/pack/encoding.hpp"
#include "portable/pack/slicing.hpp"

namespace stipple::detail::packed {
namespace {

constexpr int32_t base_reach = 1 << (column_header::base_bits - 1);

/// The smallest and the largest of some differences, which wrap around.
struct span_of_steps {
  int32_t low = std::numeric_limits<int32_t>::max();
  int32_t high = std::numeric_limits<int32_t>::min();

  STIPPLE_WORKER void include(uint32_t step) {
    low = smaller(low, static_cast<int32_t>(step));
    high = larger(high, static_cast<int32_t>(step));
  }

  [[nodiscard]] STIPPLE_WORKER column_header header(bool follows) const {
    if (low < -base_reach) {
      return column_header::of(0, follows, 32);
    }
    const int32_t base = smaller(low, base_reach - 1);
    return column_header::of(base, follows,
                             bit_width(static_cast<uint32_t>(high) - static_cast<uint32_t>(base)));
  }
};

struct pattern_draft {
  static constexpr int most_slots = most_tile_slots<float>;

  pattern_tile tile;
  int words;
  slice slices[most_tile_slices];
  uint32_t rows[most_tile_slices][cell_pitch];
  uint32_t masks[most_tile_slices][cell_pitch];
  std::uint8_t counts[most_tile_slices][lanes];
  column_header headers[most_slots];
  /// Columns at first, and their codes in the end.
  uint32_t cells[most_slots][cell_pitch];
};

struct pattern_encoder {
  using draft = pattern_draft;

  index_reader columns;
  entry_finder entries_of;
  const std::uint16_t* order;
  const slice_plan* plans;
  const int64_t* first_slices;
  code_layout layout;

  [[nodiscard]] STIPPLE_WORKER int most_words(int64_t tile) const {
    const auto slice_count = static_cast<int>(first_slices[tile + 1] - first_slices[tile]);
    int slots = 0;
    for (int s = 0; s < slice_count; ++s) {
      slots += plans[first_slices[tile] + s].slots;
    }
    // A slot takes a bit of mask and a code of up to 32 bits.
    const int lane_bits = slice_count * std::numeric_limits<row_code>::digits + slots * 33;
    return (1 + slice_count) * unit_words + header_words(slots) + stream_words(layout, lane_bits);
  }

  STIPPLE_WORKER void prepare(const this_team& team, draft& d, int64_t tile) const {
    const slice_plan* const own = plans + first_slices[tile];
    const auto slice_count = static_cast<int>(first_slices[tile + 1] - first_slices[tile]);
    team.for_each(slice_count, [&](int s) {
      d.slices[s] = {
          .piece = own[s].piece,
          .slots = own[s].slots,
          .group_bits = own[s].group_bits,
          .used_lanes = static_cast<std::uint8_t>(own[s].row_count << own[s].group_bits)};
    });
    team.for_each(1, [&](int /*only*/) { number_slots(d, slice_count); });
    team.for_each(slice_count * lanes,
                  [&](int i) { find_row(d, own[i / lanes], i / lanes, i % lanes); });
    team.for_each(slice_count * lanes, [&](int i) { place_entries(d, i / lanes, i % lanes); });
    team.for_each(slice_count, [&](int s) {
      describe_lanes(d.slices[s], d.rows[s], d.masks[s]);
      if (layout == code_layout::side_by_side && !lies_on_diagonals(d, s)) {
        encode_in_bytes(d, s);
      } else {
        encode_in_bits(d, s);
      }
    });
    team.for_each(1, [&](int /*only*/) { lay_out(d); });
  }

  STIPPLE_WORKER void write(const this_team& team, const draft& d, uint32_t* words) const {
    team.for_each(d.tile.slice_count, [&](int s) {
      auto* const tile = reinterpret_cast<pattern_tile*>(words);
      if (s == 0) {
        *tile = d.tile;
      }
      reinterpret_cast<slice*>(tile + 1)[s] = d.slices[s];
    });
    team.for_each(header_words(d.tile.slot_count), [&](int slot) {
      words[d.tile.headers_at + slot] = slot < d.tile.slot_count ? d.headers[slot].word : 0;
    });
    if (layout == code_layout::by_lane) {
      team.for_each(lanes, [&](int lane) { write_lane(d, lane, words + d.tile.stream_at); });
    } else {
      team.for_each(smaller(unit_words, d.words - d.tile.stream_at),
                    [&](int i) { words[d.words - 1 - i] = 0; });
      team.for_each(d.tile.slice_count,
                    [&](int s) { write_fields(d, s, words + d.tile.stream_at); });
    }
  }

  STIPPLE_WORKER static void write_lane(const draft& d, int lane, uint32_t* words) {
    lane_writer stream(words + lane);
    for (int s = 0; s < d.tile.slice_count; ++s) {
      const slice& in = d.slices[s];
      stream.put(in.row_bits == 0 ? 0 : d.rows[s][lane] - in.first_row, in.row_bits);
      stream.put(in.has_holes ? d.masks[s][lane] : 0, in.mask_bits());
      for (int slot = in.first_slot; slot < in.first_slot + in.slots; ++slot) {
        stream.put(d.cells[slot][lane], d.headers[slot].width());
      }
    }
    stream.finish();
  }

  STIPPLE_WORKER static void write_fields(const draft& d, int s, uint32_t* stream) {
    const slice& in = d.slices[s];
    uint32_t* next = write_field(stream + in.position, in.row_bits,
                                 [&](int lane) { return d.rows[s][lane] - in.first_row; });
    for (uint32_t slot = 0; slot < in.mask_bits(); ++slot) {
      next = write_field(next, 1, [&](int lane) { return (d.masks[s][lane] >> slot) & 1U; });
    }
    for (int slot = in.first_slot; slot < in.first_slot + in.slots; ++slot) {
      next =
          write_field(next, d.headers[slot].width(), [&](int lane) { return d.cells[slot][lane]; });
    }
  }

  STIPPLE_WORKER static void number_slots(draft& d, int slice_count) {
    int slots = 0;
    for (int s = 0; s < slice_count; ++s) {
      d.slices[s].first_slot = static_cast<std::uint8_t>(slots);
      slots += d.slices[s].slots;
    }
    const int headers_at = (1 + slice_count) * unit_words;
    d.tile = {slice_count, slots, headers_at, headers_at + header_words(slots)};
  }

  /// Idle lanes repeat the last row.
  STIPPLE_WORKER void find_row(draft& d, const slice_plan& plan, int s, int lane) const {
    const uint32_t place = plan.first_place + smaller(lane >> plan.group_bits, plan.row_count - 1);
    d.rows[s][lane] = place / window_rows * window_rows + order[place];
    d.counts[s][lane] =
        static_cast<std::uint8_t>(entries_of(d.slices[s], lane, d.rows[s][lane]).count);
  }

  /// A short row with a lane to itself leaves its holes where they keep its entries nearest to the
  /// diagonals of the slice's first full row. On a stencil that makes every code zero.
  STIPPLE_WORKER void place_entries(draft& d, int s, int lane) const {
    const slice& in = d.slices[s];
    const uint32_t row = d.rows[s][lane];
    const lane_entries own = entries_of(in, lane, row);
    int spare = in.group_bits == 0 && own.count > 0 ? in.slots - own.count : 0;
    int model = 0;
    while (spare > 0 && d.counts[s][model] < in.slots) {
      ++model;
    }
    const int64_t model_first = spare > 0 ? entries_of(in, model, d.rows[s][model]).first : 0;
    uint32_t mask = 0;
    for (int entry = 0, slot = 0; entry < own.count; ++entry, ++slot) {
      const int64_t column = columns[own.first + int64_t{entry} * own.step];
      const int64_t aligned = column - row + d.rows[s][model];
      while (spare > 0 &&
             2 * aligned > columns[model_first + slot] + columns[model_first + slot + 1]) {
        --spare;
        ++slot;
      }
      d.cells[in.first_slot + slot][lane] = static_cast<uint32_t>(column);
      mask |= 1U << slot;
    }
    d.masks[s][lane] = mask;
  }

  STIPPLE_WORKER static void describe_lanes(slice& in, const uint32_t* rows,
                                            const uint32_t* masks) {
    uint32_t lowest = rows[0];
    uint32_t highest = rows[0];
    bool consecutive = true;
    bool full = true;
    for (int lane = 0; lane < lanes; ++lane) {
      lowest = smaller(lowest, rows[lane]);
      highest = larger(highest, rows[lane]);
      consecutive &= lane >= in.used_lanes || rows[lane] == rows[0] + (lane >> in.group_bits);
      full &= count_ones(masks[lane]) == in.slots;
    }
    in.first_row = lowest;
    in.row_bits = static_cast<std::uint8_t>(consecutive ? 0 : bit_width(highest - lowest));
    in.has_holes = !full;
  }

  /// The steps from origin(lane) to the columns of one slot of a slice.
  template <class Origin>
  STIPPLE_WORKER static span_of_steps steps_in(const draft& d, int s, int slot,
                                               const Origin& origin) {
    span_of_steps steps;
    for (int lane = 0; lane < lanes; ++lane) {
      if (((d.masks[s][lane] >> slot) & 1U) != 0) {
        steps.include(d.cells[d.slices[s].first_slot + slot][lane] - origin(lane));
      }
    }
    return steps;
  }

  STIPPLE_WORKER static bool lies_on_diagonals(const draft& d, int s) {
    const slice& in = d.slices[s];
    bool diagonal = in.group_bits == 0 && in.row_bits == 0;
    for (int slot = 0; diagonal && slot < in.slots; ++slot) {
      const span_of_steps steps = steps_in(d, s, slot, [&](int lane) { return d.rows[s][lane]; });
      diagonal =
          steps.low == steps.high && -base_reach / 2 < steps.low && steps.low < base_reach / 2;
    }
    return diagonal;
  }

  STIPPLE_WORKER static void encode_in_bytes(draft& d, int s) {
    slice& in = d.slices[s];
    in.row_bits = in.row_bits == 0 ? 0 : std::numeric_limits<row_code>::digits;
    int32_t lowest[most_slice_slots];
    int width = 0;
    for (int slot = 0; slot < in.slots; ++slot) {
      const span_of_steps steps = steps_in(d, s, slot, [&](int /*lane*/) { return in.first_row; });
      lowest[slot] = steps.low;
      width = larger(width, whole_bytes(static_cast<int>(steps.header(false).width())));
    }
    for (int slot = 0; slot < in.slots; ++slot) {
      const auto header =
          column_header::of(width == 32 ? 0 : smaller(lowest[slot], base_reach - 1), false, width);
      d.headers[in.first_slot + slot] = header;
      for (int lane = 0; lane < lanes; ++lane) {
        uint32_t& cell = d.cells[in.first_slot + slot][lane];
        cell = (((d.masks[s][lane] >> slot) & 1U) != 0 ? cell - in.first_row : lowest[slot]) -
               header.base();
      }
    }
  }

  STIPPLE_WORKER static void encode_in_bits(draft& d, int s) {
    slice& in = d.slices[s];
    const uint32_t* const masks = d.masks[s];
    in.diagonal = true;
    in.narrow = true;
    const uint32_t first_row = in.first_row;
    uint32_t previous[lanes];
    for (int lane = 0; lane < lanes; ++lane) {
      previous[lane] = d.rows[s][lane];
    }
    for (int slot = 0; slot < in.slots; ++slot) {
      uint32_t* const cells = d.cells[in.first_slot + slot];
      const auto from_previous = steps_in(d, s, slot, [&](int lane) { return previous[lane]; });
      const auto from_first_row = steps_in(d, s, slot, [&](int /*lane*/) { return first_row; });
      const bool follows =
          from_previous.header(true).width() <= from_first_row.header(false).width();
      const column_header header = (follows ? from_previous : from_first_row).header(follows);
      d.headers[in.first_slot + slot] = header;
      in.diagonal = in.diagonal && follows && header.width() == 0;
      in.narrow = in.narrow && (slot % 2 == 0 ||
                                d.headers[in.first_slot + slot - 1].width() + header.width() <= 32);
      for (int lane = 0; lane < lanes; ++lane) {
        const uint32_t origin = (follows ? previous[lane] : first_row) + header.base();
        previous[lane] = ((masks[lane] >> slot) & 1U) != 0 ? cells[lane] : origin;
        cells[lane] = previous[lane] - origin;
      }
    }
  }

  STIPPLE_WORKER void lay_out(draft& d) const {
    uint32_t position = 0;
    for (int s = 0; s < d.tile.slice_count; ++s) {
      slice& in = d.slices[s];
      in.position = static_cast<std::uint16_t>(position);
      position += in.row_bits + in.mask_bits();
      for (int slot = in.first_slot; slot < in.first_slot + in.slots; ++slot) {
        position += d.headers[slot].width();
      }
    }
    d.words = d.tile.stream_at + stream_words(layout, position);
  }
};

}  // namespace

template <class Executor>
encoded_pattern encode_pattern(Executor& ex, const csr_pattern& a, const shape& sizes) {
  slicing plan = plan_slices(ex, a, sizes);
  const index_reader offsets{a.offsets, a.base};
  encoded_pattern result{.shape = sizes,
                         .tile_count = plan.tile_count,
                         .slot_count = plan.slot_count,
                         .pieces = std::move(plan.pieces),
                         .piece_count = plan.piece_count};
  if (a.rows > 0) {
    result.offsets = ex.allocate_indices(a.rows + 1, a.stored > narrow_max);
    const index_writer kept = result.offsets.writer();
    for_each(ex, a.rows + 1, [=] STIPPLE_WORKER(int64_t row) { kept.set(row, offsets[row]); });
  }
  result.tiles = encode_tiles(ex, plan.tile_count,
                              pattern_encoder{{a.columns, a.base},
                                              {offsets, result.pieces.data(), sizes.piece_slots},
                                              plan.order.data(),
                                              plan.slices.data(),
                                              plan.first_slices.data(),
                                              sizes.layout});
  return result;
}

template encoded_pattern encode_pattern(this_executor&, const csr_pattern&, const shape&);

}  // namespace stipple::detail::packed
