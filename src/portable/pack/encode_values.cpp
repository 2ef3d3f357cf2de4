#include "core/packed_lane.hpp"
#include "core/types.hpp"
#include "portable/pack/encoding.hpp"

namespace stipple::detail::packed {
namespace {

/// Values are handled as bits alone, so that every NaN and each zero stays as it is.
template <int Words>
struct alignas(smaller(4 * Words, 8)) value_bits {
  uint32_t words[Words];

  STIPPLE_WORKER bool operator==(const value_bits& other) const {
    uint32_t difference = 0;
    for (int i = 0; i < Words; ++i) {
      difference |= words[i] ^ other.words[i];
    }
    return difference == 0;
  }

  /// A number below `limit`.
  [[nodiscard]] STIPPLE_WORKER uint32_t hash(uint32_t limit) const {
    uint64_t mixed = 0;
    for (const uint32_t word : words) {
      mixed = ((mixed >> 29U) ^ mixed ^ word) * 0x9e3779b97f4a7c15U;
    }
    return static_cast<uint32_t>(((mixed >> 32U) * limit) >> 32U);
  }
};

constexpr std::uint16_t hole = 0xffff;
constexpr uint32_t vacant = 0xffffffffU;
/// Buckets of the hash table for each slot.
constexpr int slot_buckets = 3 * lanes / 2;

template <class T>
struct value_draft {
  static constexpr int most_slots = most_tile_slots<T>;

  value_tile tile;
  int slot_count;
  int words;
  value_bits<words_in<T>> cells[most_slots * cell_pitch];
  /// For each cell, the first that holds the same value.
  std::uint16_t first_cell[most_slots * cell_pitch];
  /// A hash table of first cells, and later each first cell's place in the tile's table.
  uint32_t buckets[most_slots * slot_buckets];
  int first_place[most_slots + 1];
  value_header table_headers[most_slots];
  value_header raw_headers[most_slots * parts_in<T>];

  [[nodiscard]] STIPPLE_WORKER uint32_t place_in_table(int cell) const {
    return buckets[first_cell[cell]];
  }

  [[nodiscard]] STIPPLE_WORKER uint32_t top_word(int cell, int part) const {
    return sign_last(cells[cell].words[(part + 1) * words_in<real_t<T>> - 1]);
  }
};

STIPPLE_WORKER int cell_at(int index) { return index + index / lanes; }

/// Gives each header its position, and returns the words of the stream.
STIPPLE_WORKER int lay_out_stream(value_header* headers, int count) {
  uint32_t position = 0;
  for (int i = 0; i < count; ++i) {
    headers[i].word += position;
    position += headers[i].width();
  }
  return stream_words(position);
}

template <class T>
struct value_encoder {
  using draft = value_draft<T>;
  static constexpr int parts = parts_in<T>;
  static constexpr int low_words = words_in<T> - parts;

  tile_array patterns;
  entry_finder entries_of;
  value_source<T> values;
  bool compress;
  int table_percent;

  STIPPLE_WORKER void prepare(const this_team& team, draft& d, int64_t tile) const {
    const auto& pattern = patterns.at<pattern_tile>(tile);
    const int slot_count = pattern.slot_count;
    team.for_each(pattern.slice_count * lanes,
                  [&](int i) { load_lane(d, pattern, pattern.slices()[i / lanes], i % lanes); });
    team.for_each(slot_count * parts, [&](int i) {
      d.raw_headers[i] = compress ? header_of(d, i / parts, value_header::base_shift,
                                              [&](int cell) { return d.top_word(cell, i % parts); })
                                  : value_header::of(0, 32, 0);
    });
    if (compress) {
      find_first_cells(team, d, slot_count);
      number_first_cells(team, d, slot_count);
      team.for_each(slot_count, [&](int slot) {
        d.table_headers[slot] =
            header_of(d, slot, 0, [&](int cell) { return d.place_in_table(cell); });
      });
    }
    team.for_each(1, [&](int /*only*/) { choose_encoding(d, slot_count); });
  }

  STIPPLE_WORKER static void write(const this_team& team, const draft& d, uint32_t* words) {
    const bool tabled = d.tile.table_size > 0;
    const int header_count = d.slot_count * (tabled ? 1 : parts);
    const value_header* const headers = tabled ? d.table_headers : d.raw_headers;
    team.for_each(d.tile.stream_at - unit_words, [&](int i) {
      if (i == 0) {
        *reinterpret_cast<value_tile*>(words) = d.tile;
      }
      words[unit_words + i] = i < header_count ? headers[i].word : 0;
    });
    team.for_each(lanes, [&](int lane) {
      lane_writer stream(words + d.tile.stream_at + lane);
      for (int i = 0; i < header_count; ++i) {
        const int cell = (tabled ? i : i / parts) * cell_pitch + lane;
        uint32_t code = 0;
        if (d.first_cell[cell] != hole) {
          code = tabled ? d.place_in_table(cell) - headers[i].table_base()
                        : d.top_word(cell, i % parts) - headers[i].top_base();
        }
        stream.put(code, headers[i].width());
      }
      stream.finish();
    });
    if (tabled) {
      write_table(team, d, words + d.tile.whole_words_at);
    } else if constexpr (low_words > 0) {
      team.for_each(header_count * lanes, [&](int i) {
        const int plane = i / lanes;
        words[d.tile.whole_words_at + i] =
            d.cells[plane / parts * cell_pitch + i % lanes].words[plane % parts * 2];
      });
    }
  }

  STIPPLE_WORKER static void write_table(const this_team& team, const draft& d, uint32_t* table) {
    team.for_each(d.slot_count * lanes, [&](int i) {
      if (const int cell = cell_at(i); d.first_cell[cell] == cell) {
        memcpy(table + d.buckets[cell] * words_in<T>, &d.cells[cell], sizeof(T));
      }
    });
    const int used = d.tile.table_size * words_in<T>;
    team.for_each(round_up(used, unit_words) - used, [&](int i) { table[used + i] = 0; });
  }

  STIPPLE_WORKER void load_lane(draft& d, const pattern_tile& pattern, const slice& from,
                                int lane) const {
    const column_reader decoded(pattern.stream(), from, lane);
    const lane_entries own = entries_of(from, lane, decoded.row);
    int64_t position = own.first;
    for (int slot = 0; slot < from.slots; ++slot) {
      const int cell = (from.first_slot + slot) * cell_pitch + lane;
      const bool present = ((decoded.mask >> slot) & 1U) != 0;
      d.cells[cell] = bits_as<value_bits<words_in<T>>>(present ? values[position] : T{});
      d.first_cell[cell] = present ? 0 : hole;
      position += present ? own.step : 0;
    }
  }

  /// The header that covers the numbers of a slot's entries, with a base in units of 2^shift.
  template <class Number>
  STIPPLE_WORKER static value_header header_of(const draft& d, int slot, uint32_t shift,
                                               const Number& number) {
    uint32_t low = vacant;
    uint32_t high = 0;
    for (int cell = slot * cell_pitch; cell < slot * cell_pitch + lanes; ++cell) {
      if (d.first_cell[cell] != hole) {
        low = smaller(low, number(cell));
        high = larger(high, number(cell));
      }
    }
    const uint32_t base = smaller(low, high) >> shift;
    return value_header::of(base, bit_width(high - (base << shift)), 0);
  }

  STIPPLE_WORKER static void find_first_cells(const this_team& team, draft& d, int slot_count) {
    const auto bucket_count = static_cast<uint32_t>(slot_count * slot_buckets);
    team.for_each(slot_count * slot_buckets, [&](int i) { d.buckets[i] = vacant; });
    team.for_each(slot_count * lanes, [&](int i) {
      const int cell = cell_at(i);
      if (d.first_cell[cell] == hole) {
        return;
      }
      uint32_t bucket = d.cells[cell].hash(bucket_count);
      for (;; bucket = bucket + 1 == bucket_count ? 0 : bucket + 1) {
        const uint32_t tenant = team.replace_if(d.buckets[bucket], vacant, cell);
        if (tenant == vacant) {
          break;
        }
        if (d.cells[tenant] == d.cells[cell]) {
          if (tenant > static_cast<uint32_t>(cell)) {
            team.lower_to(d.buckets[bucket], cell);
          }
          break;
        }
      }
      d.first_cell[cell] = static_cast<std::uint16_t>(bucket);
    });
    team.for_each(slot_count * lanes, [&](int i) {
      if (std::uint16_t& first = d.first_cell[cell_at(i)]; first != hole) {
        first = static_cast<std::uint16_t>(d.buckets[first]);
      }
    });
  }

  /// Values enter the table in order of appearance, so that a slot's places lie close together.
  STIPPLE_WORKER static void number_first_cells(const this_team& team, draft& d, int slot_count) {
    const auto number = [&](int slot, int place) {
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

  STIPPLE_WORKER void choose_encoding(draft& d, int slot_count) const {
    const int raw_stream_at = unit_words + header_words(slot_count, parts);
    d.slot_count = slot_count;
    d.tile = {0, raw_stream_at, raw_stream_at + lay_out_stream(d.raw_headers, slot_count * parts),
              0};
    d.words = d.tile.whole_words_at + slot_count * low_words * lanes;
    if (!compress) {
      return;
    }
    const int table_size = d.first_place[slot_count];
    const int stream_at = unit_words + header_words(slot_count);
    const int table_at = stream_at + lay_out_stream(d.table_headers, slot_count);
    const int words = table_at + round_up(table_size * words_in<T>, unit_words);
    if (table_size > 0 && 100 * words <= table_percent * d.words) {
      d.tile = {table_size, stream_at, table_at, 0};
      d.words = words;
    }
  }
};

template <class T>
value_encoder<T> encoder_for(const encoded_pattern& pattern, value_source<T> values,
                             bool compress) {
  return {pattern.tiles.view(),
          {{pattern.offsets.array()}, pattern.pieces.data(), pattern.shape.piece_slots},
          values,
          compress,
          pattern.shape.table_percent};
}

int64_t largest_tile(this_executor& ex, int64_t count, tile_array pattern, tile_array values) {
  return largest(ex, count, [=] STIPPLE_WORKER(int64_t tile) {
    return pattern.starts[tile + 1] - pattern.starts[tile] + values.starts[tile + 1] -
           values.starts[tile];
  });
}

}  // namespace

template <class Executor, class T>
encoded_values encode_values(Executor& ex, const encoded_pattern& pattern, value_source<T> values,
                             bool compress) {
  encoded_values result{
      encode_tiles(ex, pattern.tile_count, encoder_for(pattern, values, compress))};
  result.largest_tile =
      largest_tile(ex, pattern.tile_count, pattern.tiles.view(), result.tiles.view());
  return result;
}

template <class Executor, class T>
void overwrite_values(Executor& ex, const encoded_pattern& pattern, value_source<T> values,
                      const encoded_values& target) {
  write_tiles(ex, pattern.tile_count, encoder_for(pattern, values, false), target.tiles);
}

#define INSTANTIATE(T)                                                                           \
  template encoded_values encode_values(this_executor&, const encoded_pattern&, value_source<T>, \
                                        bool);                                                   \
  template void overwrite_values(this_executor&, const encoded_pattern&, value_source<T>,        \
                                 const encoded_values&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail::packed
