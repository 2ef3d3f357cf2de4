// The packed format times a panel. A slice is decoded a slot at a time, in vectors.
#include <span>

#include "core/packed_lane.hpp"
#include "kernels/cpu/panels/multiplier.hpp"
#include "kernels/cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/panels/slices.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/packed_slots-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stipple::detail::HWY_NAMESPACE {

/// `distance(lane)` is how many rows of x a lane's lies past `first`.
template <class Distance>
HWY_INLINE void find_slot(const char* first, int64_t pitch, const Distance& distance,
                          const char** HWY_RESTRICT to) {
  const auto find_with = [&](auto own_pitch) HWY_ATTR {
#pragma omp simd
    for (int lane = 0; lane < lanes; ++lane) {
      to[lane] = first + int64_t{distance(lane)} * own_pitch;
    }
  };
  // Vectors multiply two words in one instruction, and wider numbers in several.
  pitch <= narrow_max ? find_with(static_cast<int32_t>(pitch)) : find_with(pitch);
}

/// Gives each cell its row of x, and each hole `zeros`. Meanwhile fetches the slice's values, which
/// are then read lane by lane, in an order that the processor does not foresee.
void find_factors(const pattern_tile& tile, const slice& in, const char* x, int64_t pitch,
                  const char* zeros, const char** to, const char* values, int slot_bytes) {
  const uint32_t* const masks = tile.stream() + in.position + in.row_bits;
  const uint32_t* field = masks + in.mask_bits();
  int64_t column = in.first_row;
  for (int slot = 0; slot < in.slots; ++slot, to += lanes) {
    for (const char* const end = values + slot_bytes; values < end; values += cache_line) {
      __builtin_prefetch(values);
    }
    const column_header header{tile.headers()[in.first_slot + slot]};
    column = (in.diagonal ? column : in.first_row) + static_cast<int32_t>(header.base());
    const char* const first = x + column * pitch;
    const auto find_coded = [&]<class Code>(Code /*code*/) HWY_ATTR {
      using stored_code [[gnu::may_alias]] = Code;
      const auto* const codes = reinterpret_cast<const stored_code*>(field);
      find_slot(first, pitch, [=](int lane) HWY_ATTR { return codes[lane]; }, to);
      field += bits_in<Code>;
    };
    if (in.diagonal) {
      find_slot(first, pitch, [](int lane) HWY_ATTR { return lane; }, to);
    } else if (header.width() == 8) {
      find_coded(std::uint8_t{});
    } else if (header.width() == 16) {
      find_coded(std::uint16_t{});
    } else {
      find_coded(int32_t{});
    }
    for (uint32_t holes = in.has_holes ? ~masks[slot] : 0; holes != 0; holes &= holes - 1) {
      to[std::countr_zero(holes)] = zeros;
    }
  }
}

/// Returns the slice's values, which are in `room` unless they are plain.
template <class T>
const T* find_values(const value_tile& tile, const slice& in, T* room) {
  if (tile.coding == value_coding::plain) {
    return reinterpret_cast<const T*>(tile.whole_words()) + std::ptrdiff_t{in.first_slot} * lanes;
  }
  with_slot_values<T>(tile, [&](const auto& values) HWY_ATTR {
    for (std::ptrdiff_t slot = 0; slot < in.slots; ++slot) {
      const auto at = values.at_slot(in.first_slot + slot);
      for (int lane = 0; lane < lanes; lane += values_of<T>::size) {
        at(lane).store(room + slot * lanes + lane);
      }
    }
  });
  return room;
}

}  // namespace stipple::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stipple::detail {
namespace {

using namespace packed;

/// What holes multiply. Their values are finite.
alignas(cache_line) constexpr std::array<char, panel_bytes> zeros{};

template <class A>
std::span<const slice> slices_of(const matrix<A>& a, int64_t tile) {
  const auto& pattern = a.pattern.template at<pattern_tile>(tile);
  return {pattern.slices(), static_cast<std::size_t>(pattern.slice_count)};
}

template <class A, class X>
class slice_decoder {  // NOLINT(cppcoreguidelines-pro-type-member-init): the arrays are scratch
 public:
  using weight = weight_of<A, X>;

  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init)
  slice_decoder(const packed::matrix<A>& a, const panel<X>& p, int64_t in_batch)
      : a_(a),
        x_(p.x.of(in_batch)),
        pitch_(p.x.pitch),
        is_large_(p.depth * p.x.pitch > near_cache_bytes) {}

  slice_band<weight> operator()(int64_t tile, const slice& in) {
    const auto& pattern = a_.pattern.template at<pattern_tile>(tile);
    const int cells = in.slots * lanes;
    const A* const values =
        STIPPLE_BEST_BUILD(find_values<A>)(a_.values.template at<value_tile>(tile), in, values_);
    STIPPLE_BEST_BUILD(find_factors)(pattern, in, x_, pitch_, zeros.data(), factors_,
                                     reinterpret_cast<const char*>(values), lanes * sizeof(A));
    slice_band<weight> rows{in.used_lanes >> in.group_bits, in.slots, in.group_bits, factors_};
    if constexpr (std::same_as<A, weight>) {
      rows.values = values;
    } else {
      std::transform(values, values + cells, weights_, promoted<weight, A>);
      rows.values = weights_;
    }
    if (is_large_ && !in.diagonal && cells > 0) {
      rows.ahead = ceil_div<int>(lanes / 2, in.slots);
      std::fill_n(factors_ + cells, lanes, zeros.data());
    }
    using stored_code [[gnu::may_alias]] = row_code;
    const auto* const codes = reinterpret_cast<const stored_code*>(pattern.stream() + in.position);
    for (int row = 0; row < rows.rows; ++row) {
      numbers[row] = int64_t{in.first_row} + (in.row_bits == 0 ? row : codes[row << in.group_bits]);
    }
    return rows;
  }

  /// Those of the last slice's rows.
  int64_t numbers[lanes];

 private:
  static constexpr int most_cells = 32 * lanes;

  const packed::matrix<A>& a_;
  const char* x_;
  int64_t pitch_;
  bool is_large_;
  alignas(cache_line) const char* factors_[most_cells + lanes];
  alignas(cache_line) A values_[most_cells];
  weight weights_[std::same_as<A, weight> ? 1 : most_cells];
};

}  // namespace

template <class A, class X>
void multiply_packed(cpu_executor& ex, const matrix<A>& a, const panel<X>& p) {
  for_each_share<A>(
      ex, p, a.tile_count, a.slot_count * lanes,
      [&](auto& band, int64_t in_batch, int64_t first, int64_t last) {
        slice_decoder<A, X> decode(a, p, in_batch);
        // Whoever meets the first piece of a cut row takes them all.
        uint32_t pieces_left = 0;
        for (int64_t tile = first; tile < last || pieces_left > 0; ++tile) {
          for (const slice& in : slices_of(a, tile)) {
            if (tile < last && in.piece != 0 && a.pieces[in.piece - 1].first == in.piece - 1) {
              pieces_left = a.pieces[in.piece - 1].count;
            }
            if (in.piece == 0 && tile < last) {
              band.take_slice(decode(tile, in), decode.numbers, in.row_bits == 0);
            } else if (in.piece != 0 && pieces_left > 0) {
              band.take_piece(decode(tile, in), in.first_row, --pieces_left == 0);
            }
          }
        }
      });
}

template <class A>
void list_entries(const matrix<A>& a, int32_t* rows, int32_t* columns, A* values) {
  const auto add = [&](uint32_t row, uint32_t column, A value) {
    *rows++ = static_cast<int32_t>(row);
    *columns++ = static_cast<int32_t>(column);
    *values++ = value;
  };
  for (int64_t tile = 0; tile < a.tile_count; ++tile) {
    for (const slice& in : slices_of(a, tile)) {
      for (int lane = 0; lane < in.used_lanes; ++lane) {
        for_each_in_lane<A, code_layout::side_by_side>(a.pattern.template at<pattern_tile>(tile),
                                                       a.values.template at<value_tile>(tile), in,
                                                       lane, add);
      }
    }
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define INSTANTIATE(A, X) \
  template void multiply_packed(cpu_executor&, const matrix<A>&, const panel<X>&);
STIPPLE_FOR_EACH_PAIR_OF_VALUES(INSTANTIATE)
#undef INSTANTIATE
#define INSTANTIATE(A) template void list_entries(const matrix<A>&, int32_t*, int32_t*, A*);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace stipple::detail
#endif
