// The product of the packed format. It relies on shape::byte_codes: a lane's codes are loaded where
// they lie, and used as indices at once.
#include "core/packed_lane.hpp"
#include "core/types.hpp"
#include "exec/parallel.hpp"
#include "kernels/cpu/pieces.hpp"
#include "kernels/cpu/targets.hpp"
#include "kernels/tuning.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/packed.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/packed_slots-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stipple::detail::HWY_NAMESPACE {

/// Reads ahead through a tile array in step with the work, since tiles are not read front to back.
class prefetcher {
 public:
  HWY_INLINE prefetcher(const tile_array& tiles, int64_t tile, int slot_count)
      : next_(reinterpret_cast<const char*>(tiles.units + tiles.starts[tile + 1])),
        lines_(slot_count == 0
                   ? 0
                   : static_cast<int>(ceil_div<int64_t>(tiles.starts[tile + 1] - tiles.starts[tile],
                                                        int64_t{slot_count} * line_units))) {}

  HWY_INLINE void step() {
    for (int line = 0; line < lines_; ++line, next_ += line_units * sizeof(unit)) {
      __builtin_prefetch(next_, 0, 2);
    }
  }

 private:
  static constexpr int line_units = 4;

  const char* next_;
  int lines_;
};

template <class T>
struct tile_job {
  const pattern_tile& indices;
  const product<T, T>& p;
  epilogue<T> ending;
  row_piece<T>* pieces;
  prefetcher pattern_ahead;
  prefetcher values_ahead;
};

template <bool HasHoles, class T, class Factors, class Values>
HWY_NOINLINE void sum_lanes(tile_job<T>& job, const slice& in, Factors factors,
                            const Values& values, T* lane_sums) {
  using vector = values_of<T>;
  using bits = hwy::MakeUnsigned<real_t<T>>;
  constexpr hn::RebindToUnsigned<typename vector::tag> bits_tag;
  constexpr int vectors = lanes / vector::size;
  HWY_ALIGN bits masks[lanes];
  if constexpr (HasHoles) {
    read_codes(job.indices.stream(), in.position + in.row_bits, in.slots, masks);
  }
  prefetcher pattern_ahead = job.pattern_ahead;
  prefetcher values_ahead = job.values_ahead;
  const bool conjugate = job.p.conjugate;
  vector sums[vectors];
  HWY_UNROLL(32)
  for (int v = 0; v < vectors; ++v) {
    sums[v] = vector::zero();
  }
  for (int slot = 0; slot < in.slots; ++slot) {
    pattern_ahead.step();
    values_ahead.step();
    const auto x = factors.next_slot();
    const auto a = values.at_slot(in.first_slot + slot);
    const auto slot_bit = hn::Set(bits_tag, bits{1} << slot);
    HWY_UNROLL(32)
    for (int v = 0; v < vectors; ++v) {
      vector factor = x(v * vector::size);
      if constexpr (HasHoles) {
        factor = factor.only(hn::RebindMask(
            vector::d, hn::TestBit(hn::Load(bits_tag, masks + v * vector::size), slot_bit)));
      }
      sums[v].add_product(a(v * vector::size).conjugated_if(conjugate), factor);
    }
  }
  HWY_UNROLL(32)
  for (int v = 0; v < vectors; ++v) {
    sums[v].store(lane_sums + v * vector::size);
  }
  job.pattern_ahead = pattern_ahead;
  job.values_ahead = values_ahead;
}

template <class T>
HWY_NOINLINE void finish_slice(const tile_job<T>& job, const slice& in, T* sums) {
  const int rows = in.used_lanes >> in.group_bits;
  for (int left = lanes / 2; left >= lanes >> in.group_bits; left /= 2) {
    for (int i = 0; i < left; ++i) {
      sums[i] = sums[2 * i] + sums[2 * i + 1];
    }
  }
  const epilogue<T> ending = job.ending;
  const int64_t first_row = in.first_row;
  if (in.piece != 0) {
    job.pieces[in.piece - 1] = {first_row, sums[0]};
  } else if (in.row_bits == 0) {
    for (int i = 0; i < rows; ++i) {
      ending.finish(first_row + i, sums[i]);
    }
  } else {
    HWY_ALIGN uint32_t distances[lanes];
    read_codes(job.indices.stream(), in.position, in.row_bits, distances);
    for (int i = 0, group_bits = in.group_bits; i < rows; ++i) {
      ending.finish(first_row + distances[i << group_bits], sums[i]);
    }
  }
}

template <class T, class Values>
void multiply_tile(tile_job<T>& job, const Values& values) {
  for (const slice& in : std::span(job.indices.slices(), job.indices.slice_count)) {
    HWY_ALIGN T sums[lanes];
    const auto sum_with = [&](const auto& factors) HWY_ATTR {
      if (in.has_holes) {
        sum_lanes<true>(job, in, factors, values, sums);
      } else {
        sum_lanes<false>(job, in, factors, values, sums);
      }
    };
    HWY_ALIGN T edge[lanes];
    const uint32_t width = column_header{job.indices.headers()[in.first_slot]}.width();
    if (in.diagonal || in.slots == 0) {
      sum_with(diagonal_factors<T>(job.indices, in, job.p.x, job.p.x_size, edge));
    } else if (width == 8) {
      sum_with(gathered_factors<T, std::uint8_t>(job.indices, in, job.p.x));
    } else if (width == 16) {
      sum_with(gathered_factors<T, std::uint16_t>(job.indices, in, job.p.x));
    } else {
      sum_with(gathered_factors<T, int32_t>(job.indices, in, job.p.x));
    }
    finish_slice(job, in, sums);
  }
}

template <class T>
void multiply_tiles(const matrix<T>& a, int64_t first, int64_t last, const product<T, T>& p,
                    row_piece<T>* pieces) {
  const bool streams = a.total_units > KNOB(PREFETCH, 1 << 20);
  for (int64_t tile = first; tile < last; ++tile) {
    const auto& indices = a.pattern.template at<pattern_tile>(tile);
    const auto& values = a.values.template at<value_tile>(tile);
    const int steps = streams ? indices.slot_count : 0;
    tile_job<T> job{
        indices, p, p.ending(), pieces, {a.pattern, tile, steps}, {a.values, tile, steps}};
    const value_sections<T> sections{values.headers(), values.stream(), values.whole_words()};
    if (values.coding == value_coding::plain) {
      multiply_tile(job, plain_values<T>{sections});
    } else if (values.coding == value_coding::raw) {
      multiply_tile(job, raw_values<T>{sections});
    } else if (values.coding == value_coding::uniform) {
      multiply_tile(job, uniform_values<T>{sections});
    } else if (table_header{values.headers()[0]}.width() == 8) {
      multiply_tile(job, table_values<T, std::uint8_t>{sections});
    } else {
      multiply_tile(job, table_values<T, std::uint16_t>{sections});
    }
  }
}

}  // namespace stipple::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stipple::detail {

packed::shape packing_shape(cpu_executor& /*ex*/, const csr_pattern& a, std::size_t value_bytes) {
  // Decoding values pays only when they come from memory and not from a cache.
  constexpr std::size_t cached_bytes = std::size_t{16} << 20U;
  return {.tile_slots = packed::tile_slot_limit(value_bytes),
          .sorted_percent = KNOB(SORTED, 90),
          .compress_values =
              KNOB(COMPRESS, 1) && static_cast<std::size_t>(a.stored) * value_bytes > cached_bytes,
          .table_percent = KNOB(TABLE, 60),
          .byte_codes = true};
}

template <class A, class X, class Y>
void multiply_packed(cpu_executor& ex, const packed::matrix<A>& a, const product<X, Y>& p) {
  const auto pieces = reserve_pieces<Y>(ex, a.piece_count);
  const auto multiply_range = STIPPLE_BEST_BUILD(multiply_tiles<A>);
  for_each_chunk(
      ex, a.tile_count, a.slot_count * packed::lanes + p.y_size,
      [&](int64_t first, int64_t last) { multiply_range(a, first, last, p, pieces.data()); });
  finish_pieces(pieces, p.ending());
}

#define INSTANTIATE(T) \
  template void multiply_packed(cpu_executor&, const packed::matrix<T>&, const product<T, T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
#endif
