#include "core/packed_lane.hpp"
#include "core/types.hpp"
#include "portable/pack/encoding.hpp"
#include "portable/pack/tile_order.hpp"

namespace stipple::detail::packed {
namespace {

template <class T>
STIPPLE_WORKER bool same_bits(const value_bits<T>& a, const value_bits<T>& b) {
  uint32_t difference = 0;
  for (int i = 0; i < words_in<T>; ++i) {
    difference |= a.words[i] ^ b.words[i];
  }
  return difference == 0;
}

template <class T>
STIPPLE_WORKER uint32_t hash_below(uint32_t limit, const value_bits<T>& value) {
  uint64_t mixed = 0;
  for (const uint32_t word : value.words) {
    mixed = ((mixed >> 29U) ^ mixed ^ word) * 0x9e3779b97f4a7c15U;
  }
  return static_cast<uint32_t>(((mixed >> 32U) * limit) >> 32U);
}

constexpr uint32_t vacant = 0xffffffffU;
/// Buckets of the hash table for each slot.
constexpr int slot_buckets = 3 * lanes / 2;

/// Raw coding must leave at most this percentage of the bytes to be worth decoding.
constexpr int raw_percent = 96;

/// Which codings tiles may take besides plain.
struct allowed_codings {
  bool uniform = false;
  bool raw = false;
  /// Of the plain bytes, the most that a table may leave.
  int table_percent = 0;
};

/// The numbers that a header must cover.
struct number_range {
  uint32_t low;
  uint32_t high;
};

template <class T>
struct value_draft {
  static constexpr int most_slots = most_tile_slots<T>;

  value_tile tile;
  int slot_count;
  int words;
  bool uniform_slots[most_slots];
  value_bits<T> cells[most_slots * cell_pitch];
  /// For each cell, the first that holds the same value. Until that is known, whether it is a hole.
  std::uint16_t first_cell[most_slots * cell_pitch];
  /// A hash table of first cells, and later each first cell's place in the tile's table.
  uint32_t buckets[most_slots * slot_buckets];
  std::uint16_t first_place[most_slots + 1];
  number_range places[most_slots];
  number_range top_words[most_slots * parts_in<T>];
  table_header table_headers[most_slots];
  raw_header raw_headers[most_slots * parts_in<T>];

  [[nodiscard]] STIPPLE_WORKER uint32_t place_in_table(int cell) const {
    return buckets[first_cell[cell]];
  }

  [[nodiscard]] STIPPLE_WORKER uint32_t top_word(int cell, int part) const {
    return sign_last(cells[cell].words[(part + 1) * words_in<real_t<T>> - 1]);
  }

  [[nodiscard]] STIPPLE_WORKER bool is_finite(int cell) const {
    constexpr uint32_t infinite = sizeof(real_t<T>) == sizeof(float) ? 0xff000000U : 0xffe00000U;
    return top_word(cell, 0) < infinite && top_word(cell, parts_in<T> - 1) < infinite;
  }
};

STIPPLE_WORKER int cell_at(int index) { return index + index / lanes; }

template <class Number>
STIPPLE_WORKER number_range range_in_slot(int slot, const Number& number) {
  number_range range{0xffffffffU, 0};
  for (int cell = slot * cell_pitch; cell < slot * cell_pitch + lanes; ++cell) {
    range = {smaller(range.low, number(cell)), larger(range.high, number(cell))};
  }
  return range;
}

/// Sets each header to make(i, position), and returns the words of their stream.
template <class Header, class Make>
STIPPLE_WORKER int lay_out_stream(code_layout layout, Header* headers, int count,
                                  const Make& make) {
  uint32_t position = 0;
  for (int i = 0; i < count; ++i) {
    headers[i] = make(i, position);
    position += headers[i].width();
  }
  return stream_words(layout, position);
}

/// Writes the headers and the stream; number(i, lane) is what header i stands for in a lane.
template <class Header, class Number>
STIPPLE_WORKER void write_stream(const this_team& team, code_layout layout, const value_tile& tile,
                                 const Header* headers, int count, uint32_t* words,
                                 const Number& number) {
  team.for_each(tile.stream_at - unit_words,
                [&](int i) { words[unit_words + i] = i < count ? headers[i].word : 0; });
  if (layout == code_layout::side_by_side) {
    team.for_each(count, [&](int i) {
      write_field(words + tile.stream_at + (headers[i].word & position_mask), headers[i].width(),
                  [&](int lane) { return number(i, lane) - headers[i].base(); });
    });
    return;
  }
  team.for_each(lanes, [&](int lane) {
    lane_writer stream(words + tile.stream_at + lane);
    for (int i = 0; i < count; ++i) {
      stream.put(number(i, lane) - headers[i].base(), headers[i].width());
    }
    stream.finish();
  });
}

template <class T>
struct value_encoder {
  using draft = value_draft<T>;
  static constexpr int parts = parts_in<T>;
  static constexpr int low_words = words_in<T> - parts;

  tile_array patterns;
  entry_finder entries_of;
  value_source<T> values;
  shape sizes;
  allowed_codings allowed;

  [[nodiscard]] STIPPLE_WORKER int most_words(int64_t tile) const {
    return plain_words(patterns.at<pattern_tile>(tile).slot_count);
  }

  STIPPLE_WORKER void prepare(const this_team& team, draft& d, int64_t tile) const {
    const auto& indices = patterns.at<pattern_tile>(tile);
    const int slot_count = indices.slot_count;
    team.for_each(indices.slice_count * lanes, [&](int i) {
      const slice& from = indices.slices()[i / lanes];
      if (sizes.layout == code_layout::by_lane) {
        load_lane<code_layout::by_lane>(d, indices, from, i % lanes);
      } else {
        load_lane<code_layout::side_by_side>(d, indices, from, i % lanes);
      }
    });
    if (allowed.uniform) {
      team.for_each(slot_count, [&](int slot) { survey_slot(d, slot); });
    }
    bool tabulated = allowed.uniform && slot_count > 0;
    for (int slot = 0; slot < slot_count && tabulated && allowed.table_percent == 0; ++slot) {
      tabulated = d.uniform_slots[slot];
    }
    if (tabulated) {
      find_first_cells(team, d, slot_count);
      number_first_cells(team, d, slot_count);
      team.for_each(slot_count, [&](int slot) {
        d.places[slot] = range_in_slot(slot, [&](int cell) { return d.place_in_table(cell); });
      });
    }
    team.for_each(1, [&](int /*only*/) { choose_coding(d, slot_count, tabulated); });
  }

  STIPPLE_WORKER void write(const this_team& team, const draft& d, uint32_t* words) const {
    uint32_t* const whole_words = words + d.tile.whole_words_at;
    auto* const whole_values = reinterpret_cast<value_bits<T>*>(whole_words);
    team.for_each(sizes.value_alignment,
                  [&](int i) { words[i] = words[d.words - sizes.value_alignment + i] = 0; });
    team.for_each(1, [&](int /*only*/) { *reinterpret_cast<value_tile*>(words) = d.tile; });
    if (d.tile.coding == value_coding::plain) {
      team.for_each(d.slot_count * lanes, [&](int i) { whole_values[i] = d.cells[cell_at(i)]; });
      return;
    }
    if (d.tile.coding == value_coding::raw) {
      write_stream(
          team, code_layout::by_lane, d.tile, d.raw_headers, d.slot_count * parts, words,
          [&](int i, int lane) { return d.top_word(i / parts * cell_pitch + lane, i % parts); });
      team.for_each(d.slot_count * low_words * lanes, [&](int i) {
        const int plane = i / lanes;
        whole_words[i] = d.cells[plane / parts * cell_pitch + i % lanes].words[plane % parts * 2];
      });
      return;
    }
    write_stream(team, sizes.layout, d.tile, d.table_headers, d.slot_count, words,
                 [&](int slot, int lane) { return d.place_in_table(slot * cell_pitch + lane); });
    team.for_each(d.slot_count * lanes, [&](int i) {
      if (const int cell = cell_at(i); d.first_cell[cell] == cell) {
        whole_values[d.buckets[cell]] = d.cells[cell];
      }
    });
  }

  template <code_layout Layout>
  STIPPLE_WORKER void load_lane(draft& d, const pattern_tile& indices, const slice& from,
                                int lane) const {
    const column_reader<Layout> decoded(indices.stream(), from, lane);
    const lane_entries own = entries_of(from, lane, decoded.row);
    int64_t position = own.first;
    for (int slot = 0; slot < from.slots; ++slot) {
      const int cell = (from.first_slot + slot) * cell_pitch + lane;
      const bool present = ((decoded.mask >> slot) & 1U) != 0;
      d.cells[cell] = bits_as<value_bits<T>>(present ? values[position] : T{});
      d.first_cell[cell] = present ? 0 : 1;
      position += present ? own.step : 0;
    }
  }

  STIPPLE_WORKER void survey_slot(draft& d, int slot) const {
    disguise_holes(d, slot);
    const value_bits<T>* const cells = d.cells + slot * cell_pitch;
    int alike = 1;
    while (alike < lanes && same_bits(cells[alike], cells[0])) {
      ++alike;
    }
    d.uniform_slots[slot] = alike == lanes;
    for (int part = 0; part < parts && allowed.raw; ++part) {
      d.top_words[slot * parts + part] =
          range_in_slot(slot, [&](int cell) { return d.top_word(cell, part); });
    }
  }

  /// Holes copy a finite value of their slot, and so cost no bits. Without one they stay zero.
  STIPPLE_WORKER static void disguise_holes(draft& d, int slot) {
    const int end = slot * cell_pitch + lanes;
    int model = slot * cell_pitch;
    while (model < end && (d.first_cell[model] != 0 || !d.is_finite(model))) {
      ++model;
    }
    for (int cell = slot * cell_pitch; cell < end && model < end; ++cell) {
      if (d.first_cell[cell] != 0) {
        d.cells[cell] = d.cells[model];
      }
    }
  }

  STIPPLE_WORKER static void find_first_cells(const this_team& team, draft& d, int slot_count) {
    const auto bucket_count = static_cast<uint32_t>(slot_count * slot_buckets);
    team.for_each(slot_count * slot_buckets, [&](int i) { d.buckets[i] = vacant; });
    team.for_each(slot_count * lanes, [&](int i) {
      const int cell = cell_at(i);
      uint32_t bucket = hash_below(bucket_count, d.cells[cell]);
      for (;; bucket = bucket + 1 == bucket_count ? 0 : bucket + 1) {
        const uint32_t tenant = this_team::replace_if(d.buckets[bucket], vacant, cell);
        if (tenant == vacant) {
          break;
        }
        if (same_bits(d.cells[tenant], d.cells[cell])) {
          if (tenant > static_cast<uint32_t>(cell)) {
            this_team::lower_to(d.buckets[bucket], cell);
          }
          break;
        }
      }
      d.first_cell[cell] = static_cast<std::uint16_t>(bucket);
    });
    team.for_each(slot_count * lanes, [&](int i) {
      std::uint16_t& first = d.first_cell[cell_at(i)];
      first = static_cast<std::uint16_t>(d.buckets[first]);
    });
  }

  /// Values enter the table in order of appearance, so that a slot's places lie close together.
  STIPPLE_WORKER static void number_first_cells(const this_team& team, draft& d, int slot_count) {
    const auto number = [&](int slot, std::uint16_t place) {
      for (int cell = slot * cell_pitch; cell < slot * cell_pitch + lanes; ++cell) {
        d.buckets[cell] = place;
        place += d.first_cell[cell] == cell ? 1 : 0;
      }
      return place;
    };
    team.for_each(slot_count, [&](int slot) { d.first_place[slot + 1] = number(slot, 0); });
    team.for_each(1, [&](int /*only*/) {
      d.first_place[0] = 0;
      for (int slot = 0; slot < slot_count; ++slot) {
        d.first_place[slot + 1] += d.first_place[slot];
      }
    });
    team.for_each(slot_count, [&](int slot) { number(slot, d.first_place[slot]); });
  }

  [[nodiscard]] STIPPLE_WORKER int plain_words(int slot_count) const {
    return sizes.value_alignment + slot_count * lanes * words_in<T>;
  }

  STIPPLE_WORKER void choose_coding(draft& d, int slot_count, bool tabulated) const {
    d.slot_count = slot_count;
    d.tile = {value_coding::plain, 0, sizes.value_alignment, sizes.value_alignment};
    d.words = plain_words(slot_count);
    if (allowed.raw && slot_count > 0) {
      consider_raw(d);
    }
    if (tabulated) {
      consider_table(d);
    }
    d.words = round_up(d.words, sizes.value_alignment);
  }

  STIPPLE_WORKER void consider_raw(draft& d) const {
    const int stream_at = unit_words + header_words(d.slot_count, parts);
    const int low_words_at =
        stream_at + lay_out_stream(code_layout::by_lane, d.raw_headers, d.slot_count * parts,
                                   [&](int i, uint32_t position) {
                                     return raw_header::covering(d.top_words[i].low,
                                                                 d.top_words[i].high, position);
                                   });
    const int words = low_words_at + d.slot_count * low_words * lanes;
    if (100 * words <= raw_percent * d.words) {
      d.tile = {value_coding::raw, 0, stream_at, low_words_at};
      d.words = words;
    }
  }

  STIPPLE_WORKER void consider_table(draft& d) const {
    const auto width_of = [&](int slot) {
      return bit_width(d.places[slot].high - d.places[slot].low);
    };
    int widest = 0;
    for (int slot = 0; slot < d.slot_count; ++slot) {
      widest = larger(widest, width_of(slot));
    }
    const int table_size = d.first_place[d.slot_count];
    const int stream_at = unit_words + header_words(d.slot_count);
    const int table_at =
        stream_at + lay_out_stream(sizes.layout, d.table_headers, d.slot_count,
                                   [&](int slot, uint32_t position) {
                                     const int width =
                                         sizes.layout == code_layout::side_by_side && widest > 0
                                             ? whole_bytes(widest)
                                             : width_of(slot);
                                     return table_header::of(d.places[slot].low, width, position);
                                   });
    const int words = table_at + table_size * words_in<T>;
    if (widest == 0 ||
        (words < d.words && 100 * words <= allowed.table_percent * plain_words(d.slot_count))) {
      d.tile = {widest == 0 ? value_coding::uniform : value_coding::table, table_size, stream_at,
                table_at};
      d.words = words;
    }
  }
};

template <class T>
value_encoder<T> encoder_for(const encoded_pattern& pattern, value_source<T> values,
                             allowed_codings allowed) {
  return {pattern.tiles.view(),
          {{pattern.offsets.array()}, pattern.pieces.data(), pattern.shape.piece_slots},
          values,
          pattern.shape,
          allowed};
}

struct tile_sample {
  int plain_words;
  /// With a table, or if that was not chosen, the plain ones.
  int words;
};

/// Drafts some tiles from all over the matrix. Waits.
template <class T>
std::vector<tile_sample> sample_tiles(this_executor& ex, int64_t tile_count,
                                      value_encoder<T> encoder) {
  const auto count = smaller<int64_t>(tile_count, 256);
  const auto found = ex.allocate<tile_sample>(count);
  tile_sample* const samples = found.data();
  for_each_team<value_draft<T>>(
      ex, count, [=] STIPPLE_WORKER(const this_team& team, value_draft<T>& d, int64_t i) {
        encoder.prepare(team, d, i * tile_count / count);
        team.for_each(1, [&](int /*only*/) {
          const int plain = encoder.plain_words(d.slot_count);
          samples[i] = {plain, d.tile.coding == value_coding::table ? d.words : plain};
        });
      });
  std::vector<tile_sample> result(count);
  ex.copy({samples, found.bytes(), ex.space()}, result.data(), memory::host);
  return result;
}

/// What remains of the plain bytes with the tables that leave at most `table_percent`, in percent.
int64_t percent_left(const std::vector<tile_sample>& samples, int table_percent) {
  int64_t plain = 0;
  int64_t left = 0;
  for (const auto& [plain_words, words] : samples) {
    plain += plain_words;
    left += 100 * words <= table_percent * plain_words ? words : plain_words;
  }
  return 100 * left / plain;
}

template <class T>
allowed_codings choose_codings(this_executor& ex, const encoded_pattern& pattern,
                               value_source<T> values) {
  if (!pattern.shape.compress_values) {
    return {.uniform = true};
  }
  const auto pattern_bytes = pattern.tiles.unit_count * static_cast<int64_t>(sizeof(unit));
  const bool heavy = pattern_bytes / pattern.slot_count > pattern.shape.heavy_pattern_bytes;
  allowed_codings allowed{true, !heavy, pattern.shape.table_percent};
  const auto samples = sample_tiles(ex, pattern.tile_count, encoder_for(pattern, values, allowed));
  // The largest table sets the shared memory of every block, which x then lacks as cache.
  if (heavy && percent_left(samples, allowed.table_percent) > 65) {
    allowed.table_percent = 30;
  }
  // Finding repeats is most of the cost of coding.
  if (percent_left(samples, allowed.table_percent) >= 97) {
    allowed.table_percent = 0;
  }
  return allowed;
}

/// Returns the largest stage.
int64_t place_tiles(this_executor& ex, int64_t count, tile_array pattern, tile_array values,
                    tile_place* places) {
  return largest(ex, count, [=] STIPPLE_WORKER(int64_t tile) {
    const auto& header = values.at<value_tile>(tile);
    const int64_t pattern_units = pattern.starts[tile + 1] - pattern.starts[tile];
    const int64_t value_units = this_executor::is_serial || header.coding != value_coding::plain
                                    ? values.starts[tile + 1] - values.starts[tile]
                                    : header.whole_words_at / unit_words;
    places[tile] = {unit_run::of(pattern.starts[tile], pattern_units),
                    unit_run::of(values.starts[tile], value_units)};
    return pattern_units + value_units;
  });
}

}  // namespace

template <class Executor, class T>
encoded_values encode_values(Executor& ex, const encoded_pattern& pattern, value_source<T> values,
                             bool changing) {
  const auto allowed = changing ? allowed_codings{} : choose_codings(ex, pattern, values);
  encoded_values result{
      encode_tiles(ex, pattern.tile_count, encoder_for(pattern, values, allowed))};
  result.places = ex.template allocate<tile_place>(pattern.tile_count);
  result.largest_stage = place_tiles(ex, pattern.tile_count, pattern.tiles.view(),
                                     result.tiles.view(), result.places.data());
  if constexpr (Executor::is_serial) {
    order_by_columns(ex, pattern, result.places.data());
  }
  return result;
}

template <class Executor, class T>
void overwrite_values(Executor& ex, const encoded_pattern& pattern, value_source<T> values,
                      const encoded_values& target) {
  write_tiles(ex, pattern.tile_count, encoder_for(pattern, values, {}), target.tiles);
}

#define INSTANTIATE(T)                                                                           \
  template encoded_values encode_values(this_executor&, const encoded_pattern&, value_source<T>, \
                                        bool);                                                   \
  template void overwrite_values(this_executor&, const encoded_pattern&, value_source<T>,        \
                                 const encoded_values&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail::packed
