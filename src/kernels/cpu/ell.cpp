// The product of ELL and its relatives, a row in each lane.
#include <span>

#include "core/types.hpp"
#include "exec/parallel.hpp"
#include "kernels/cpu/targets.hpp"
#include "kernels/spmv.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/ell.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stipple::detail::HWY_NAMESPACE {

/// Neighbouring rows' entries in one slot.
template <bool Counted, class T, class I>
struct ell_slot {
  using vector = values_of<T, 8>;
  using word = std::make_unsigned_t<I>;

  const I* columns;
  const T* values;
  /// If Counted.
  const I* lengths;
  int64_t number;
  word base;
  word cols;
  /// Less the base.
  const T* x;
  bool conjugate;
  int64_t ahead;

  [[nodiscard]] HWY_INLINE bool is_entry(int row) const {
    return Counted ? static_cast<I>(number) < lengths[row]
                   : static_cast<word>(columns[row]) - base < cols;
  }

  [[nodiscard]] HWY_INLINE bool is_full(int rows) const {
    int gaps = 0;
    for (int row = 0; row < rows; ++row) {
      gaps |= is_entry(row) ? 0 : 1;
    }
    return gaps == 0;
  }

  /// A bit for each row of a vector, of which `rows` exist.
  [[nodiscard]] HWY_INLINE uint32_t entries_from(int first, int rows) const {
    constexpr hn::CappedTag<word, vector::size> d;
    constexpr auto lanes = static_cast<int>(hn::MaxLanes(d));
    uint32_t found = 0;
    if (rows < vector::size) {
      for (int i = 0; i < rows; ++i) {
        found |= (is_entry(first + i) ? 1U : 0U) << i;
      }
      return found;
    }
    const auto* const own = reinterpret_cast<const word*>(Counted ? lengths : columns) + first;
    for (int i = 0; i < vector::size; i += lanes) {
      const auto given = hn::LoadU(d, own + i);
      uint8_t bits[8];
      hn::StoreMaskBits(d,
                        Counted ? hn::Set(d, static_cast<word>(number)) < given
                                : given - hn::Set(d, base) < hn::Set(d, cols),
                        bits);
      found |= uint32_t{bits[0]} << i;
    }
    return found;
  }

  HWY_INLINE void prefetch(int first) const {
    __builtin_prefetch(values + first + ahead);
    __builtin_prefetch(columns + first + ahead);
  }

  HWY_INLINE void add_vector(int first, T* sums) const {
    vector sum = vector::load(sums + first);
    sum.add_product(vector::load(values + first).conjugated_if(conjugate),
                    vector::gather(x, columns + first));
    sum.store(sums + first);
  }

  HWY_INLINE void add_row(int row, T* sums) const {
    sums[row] = multiply_add(sums[row], conjugate_if(conjugate, values[row]), x[columns[row]]);
  }
};

/// A band of rows is read slot by slot, so that each slot is a stream long enough to prefetch. Rows
/// go as vectors until one of a vector's rows ends, and one by one from there.
template <bool Counted, class T, class I>
void ell_range(const ell_pattern& a, const I* columns, const T* values, int64_t first_row,
               int64_t last_row, const product<T, T>& p) {
  using band_slot = ell_slot<Counted, T, I>;
  using word = typename band_slot::word;
  constexpr int size = band_slot::vector::size;
  constexpr int band_rows = 1024;
  constexpr uint32_t whole_vector = (1U << size) - 1;
  struct open_rows {
    int first;
    uint32_t lanes;
  };
  const epilogue<T> ending = p.ending();
  // A slice is one stream. Otherwise the next slot is far away, where no prefetcher would look.
  const int64_t ahead = a.sliced ? larger<int64_t>(a.pitch, 512) : larger<int64_t>(a.pitch, 256);
  const auto cols = static_cast<word>(
      smaller<uint64_t>(a.cols, uint64_t{std::numeric_limits<I>::max()} + 1 - a.base));
  T sums[band_rows];
  open_rows open[band_rows / size];
  for (int64_t band = first_row, end = band; band < last_row; band = end) {
    end = smaller(smaller(last_row, band + band_rows),
                  a.sliced ? (a.by_pitch(band) + 1) * a.pitch : last_row);
    const auto rows = static_cast<int>(end - band);
    const strided_run slots = a.slots_of(band);
    const I* const lengths = Counted ? static_cast<const I*>(a.lengths.data) + band : nullptr;
    const auto slot_at = [&](int64_t n) -> band_slot {
      const bool next_band_follows = !a.sliced && n + 1 == slots.count;
      return {columns + slots[n],
              values + slots[n],
              lengths,
              n,
              static_cast<word>(a.base),
              cols,
              p.x - a.base,
              p.conjugate,
              next_band_follows ? rows - n * a.pitch : ahead};
    };
    std::fill_n(sums, rows, T{});
    int64_t n = 0;
    // Until the first row ends, none needs keeping track of.
    for (; n < slots.count && rows % size == 0 && slot_at(n).is_full(rows); ++n) {
      const band_slot slot = slot_at(n);
      for (int first = 0; first < rows; first += size) {
        slot.prefetch(first);
        slot.add_vector(first, sums);
      }
    }
    int open_count = 0;
    for (int first = 0; n < slots.count && first < rows; first += size) {
      open[open_count++] = {first, low_bits(whole_vector, smaller(size, rows - first))};
    }
    for (; n < slots.count && open_count > 0; ++n) {
      const band_slot slot = slot_at(n);
      for (auto [first, lanes] : std::span(open, std::exchange(open_count, 0))) {
        slot.prefetch(first);
        lanes &= slot.entries_from(first, rows - first);
        if (lanes == whole_vector) {
          slot.add_vector(first, sums);
        } else {
          for (uint32_t left = lanes; left != 0; left &= left - 1) {
            slot.add_row(first + std::countr_zero(left), sums);
          }
        }
        open[open_count] = {first, lanes};
        open_count += lanes != 0 ? 1 : 0;
      }
    }
    finish_rows(ending, band, rows, sums);
  }
}

}  // namespace stipple::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stipple::detail {

template <class A, class X, class Y>
void multiply_ell(cpu_executor& ex, const ell_pattern& a, const A* values, const product<X, Y>& p) {
  // Whole vectors of rows, so that how each is summed does not depend on the ranges.
  const int64_t grain = a.rows < int64_t{32} * ex.threads ? 8 : 32;
  with_typed(a.columns, [&]<class I>(const I* columns) {
    const auto multiply_range = a.counted ? STIPPLE_BEST_BUILD(ell_range<true, A, I>)
                                          : STIPPLE_BEST_BUILD(ell_range<false, A, I>);
    for_each_chunk(ex, ceil_div(a.rows, grain), a.stored, [&](int64_t first, int64_t last) {
      multiply_range(a, columns, values, first * grain, smaller(last * grain, a.rows), p);
    });
  });
}

#define INSTANTIATE(T) \
  template void multiply_ell(cpu_executor&, const ell_pattern&, const T*, const product<T, T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
#endif
