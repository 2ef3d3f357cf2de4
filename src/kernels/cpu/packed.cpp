// The product of the packed format, with its codes side by side.
#include "core/packed_lane.hpp"
#include "core/types.hpp"
#include "exec/parallel.hpp"
#include "kernels/cpu/pieces.hpp"
#include "kernels/cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/packed.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/packed_slots-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stipple::detail::HWY_NAMESPACE {

/// Reads the next tile in step with the work on this one, since tiles are not read front to back.
class prefetcher {
 public:
  HWY_INLINE prefetcher(const tile_array& tiles, unit_run next, int slot_count)
      : next_(reinterpret_cast<const char*>(tiles.units + next.start())),
        slot_bytes_(ceil_div<uint32_t>(next.count() * sizeof(unit), larger(slot_count, 1))) {}

  template <int Lines>
  HWY_INLINE void step() {
    HWY_UNROLL(8)
    for (int line = 0; line < Lines; ++line) {
      __builtin_prefetch(next_ + line * cache_line, 0, 3);
    }
    next_ += slot_bytes_;
  }

 private:
  const char* next_;
  std::size_t slot_bytes_;
};

template <class T>
struct tile_job {
  const pattern_tile& indices;
  const product<T, T>& p;
  epilogue<T> ending;
  row_piece<T>* pieces;
  bool streams;
  prefetcher pattern_ahead;
  prefetcher values_ahead;
};

/// Emulated vectors take half of this file's build if they are unrolled too.
constexpr int unrolled_vectors = HWY_TARGET == HWY_EMU128 || HWY_TARGET == HWY_SCALAR ? 2 : lanes;

template <bool HasHoles, class T, class Factors, class Values>
HWY_NOINLINE void sum_lanes(tile_job<T>& job, const slice& in, Factors factors, Values values,
                            T* lane_sums) {
  using vector = values_of<T>;
  constexpr int vectors = lanes / vector::size;
  const uint32_t* const masks = job.indices.stream() + in.position + in.row_bits;
  const bool conjugate = job.p.conjugate;
  vector sums[vectors];
  HWY_UNROLL(32)
  for (int v = 0; v < vectors; ++v) {
    sums[v] = vector::zero();
  }
  const int64_t first_slot = in.first_slot;
  for (int64_t slot = 0, slots = in.slots; slot < slots; ++slot) {
    if (job.streams) {
      job.pattern_ahead.template step<Factors::lines>();
      job.values_ahead.template step<Values::lines>();
    }
    const auto x = factors.next_slot();
    const auto a = values.at_slot(first_slot + slot);
    HWY_UNROLL(unrolled_vectors)
    for (int v = 0; v < vectors; ++v) {
      const int lane = v * vector::size;
      vector factor = x(lane);
      if constexpr (HasHoles) {
        factor = factor.only(vector::mask_at(masks + slot, lane));
      }
      sums[v].add_product(a(lane).conjugated_if(conjugate), factor);
    }
  }
  HWY_UNROLL(32)
  for (int v = 0; v < vectors; ++v) {
    sums[v].store(lane_sums + v * vector::size);
  }
}

template <class T>
HWY_NOINLINE void finish_slice(const tile_job<T>& job, const slice& in, T* sums) {
  using vector = values_of<T>;
  const int rows = in.used_lanes >> in.group_bits;
  for (int left = lanes / 2; left >= lanes >> in.group_bits; left /= 2) {
    for (int i = 0; i < left; i += vector::size) {
      vector::pair_sums(vector::load(sums + 2 * i), vector::load(sums + 2 * i + vector::size))
          .store(sums + i);
    }
  }
  const epilogue<T> ending = job.ending;
  const int64_t first_row = in.first_row;
  if (in.piece != 0) {
    job.pieces[in.piece - 1] = {first_row, sums[0]};
  } else if (in.row_bits == 0) {
    finish_rows(ending, first_row, rows, sums);
  } else {
    using stored_code [[gnu::may_alias]] = row_code;
    const auto* code = reinterpret_cast<const stored_code*>(job.indices.stream() + in.position);
    HWY_UNROLL(4)
    for (int i = 0, group = 1 << in.group_bits; i < rows; ++i, code += group) {
      ending.finish(first_row + *code, sums[i]);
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
  const bool streams = a.total_units * sizeof(unit) > cached_bytes;
  for (int64_t tile = first; tile < last; ++tile) {
    const tile_place& own = a.places[tile];
    const tile_place& next = a.places[smaller(tile + 1, a.tile_count - 1)];
    const auto& indices =
        *reinterpret_cast<const pattern_tile*>(a.pattern.units + own.pattern.start());
    const auto& values = *reinterpret_cast<const value_tile*>(a.values.units + own.values.start());
    tile_job<T> job{indices,
                    p,
                    p.ending(),
                    pieces,
                    streams,
                    {a.pattern, next.pattern, indices.slot_count},
                    {a.values, next.values, indices.slot_count}};
    with_slot_values<T>(values, [&](const auto& coded) HWY_ATTR { multiply_tile(job, coded); });
  }
}

}  // namespace stipple::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stipple::detail {

packed::shape packing_shape(cpu_executor& /*ex*/, const csr_pattern& a, std::size_t value_bytes) {
  // Decoding values pays only when they come from memory and not from a cache.
  return {.tile_slots = packed::tile_slot_limit(value_bytes),
          .compress_values = static_cast<std::size_t>(a.stored) * value_bytes > cached_bytes,
          .table_percent = 60,
          .value_alignment = cache_line / sizeof(uint32_t),
          .layout = packed::code_layout::side_by_side};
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
