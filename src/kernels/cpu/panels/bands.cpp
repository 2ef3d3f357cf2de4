#include "kernels/cpu/panels/bands.hpp"

#include "kernels/cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/panels/bands.cpp"
#include <hwy/foreach_target.h>
// After the list of targets.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stipple::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// The sums of `Width` neighbouring columns of one row, in registers. Those for the real and for
/// the imaginary parts of complex entries stay apart until the end, which spares all shuffles.
template <int Width, class Weight>
struct stripe_sums {
  using real = real_t<Weight>;
  static constexpr hn::CappedTag<real, Width> d{};
  static constexpr int lanes = static_cast<int>(hn::MaxLanes(d));
  static constexpr int vectors = Width / lanes;
  static constexpr int parts = is_complex<Weight> ? 2 : 1;

  /// Whether each would wait for its last addition, so that a row had better have two sets.
  static constexpr bool are_few = parts * vectors <= 2;

  hn::Vec<decltype(d)> sums[parts][vectors];

  HWY_INLINE stripe_sums() {
    HWY_UNROLL(16)
    for (int i = 0; i < parts * vectors; ++i) {
      sums[i / vectors][i % vectors] = hn::Zero(d);
    }
  }

  HWY_INLINE void add(const Weight& value, const char* row) {
    const auto* const value_parts = reinterpret_cast<const real*>(&value);
    HWY_UNROLL(16)
    for (int i = 0; i < vectors; ++i) {
      const auto x = hn::LoadU(d, reinterpret_cast<const real*>(row) + i * lanes);
      for (int part = 0; part < parts; ++part) {
        sums[part][i] += hn::Set(d, value_parts[part]) * x;
      }
    }
  }

  HWY_INLINE void operator+=(const stripe_sums& other) {
    HWY_UNROLL(16)
    for (int i = 0; i < parts * vectors; ++i) {
      sums[i / vectors][i % vectors] += other.sums[i / vectors][i % vectors];
    }
  }

  HWY_INLINE void store(bool conjugate, real scale, bool streams, real* to) const {
    real result[parts][Width];
    if constexpr (is_complex<Weight>) {
      HWY_UNROLL(16)
      for (int i = 0; i < parts * vectors; ++i) {
        hn::StoreU(sums[i / vectors][i % vectors], d, result[i / vectors] + i % vectors * lanes);
      }
      const real sign = conjugate ? -1 : 1;
      for (int i = 0; i < Width; i += 2) {
        result[0][i] -= sign * result[1][i + 1];
        result[0][i + 1] += sign * result[1][i];
      }
    }
    HWY_UNROLL(16)
    for (int i = 0; i < vectors; ++i) {
      const auto scaled = hn::Set(d, scale) *
                          (is_complex<Weight> ? hn::LoadU(d, result[0] + i * lanes) : sums[0][i]);
      if constexpr (lanes * sizeof(real) >= 16) {
        if (streams) {
          hn::Stream(scaled, d, to + i * lanes);
          continue;
        }
      }
      hn::StoreU(scaled, d, to + i * lanes);
    }
  }
};

template <int64_t Bytes>
HWY_INLINE void fetch_stripe(const char* first) {
  for (int64_t line = 0; line < Bytes; line += cache_line) {
    __builtin_prefetch(first + line);
  }
}

/// A stripe that is `Whole` is all that lies between one row of x and the next.
template <int Width, bool Fetches, bool Whole = false, class Weight>
HWY_NOINLINE void sum_stripe(const band<Weight> a, bool conjugate,
                             const band_target<real_t<Weight>> to, int first) {
  using sums_type = stripe_sums<Width, Weight>;
  constexpr int64_t bytes = Width * sizeof to.scale;
  if constexpr (sums_type::are_few && !Whole) {
    // A known pitch spares each entry a multiplication.
    if (a.pitch == bytes) {
      return sum_stripe<Width, Fetches, true>(a, conjugate, to, first);
    }
  }
  const int64_t pitch = Whole ? bytes : a.pitch;
  const char* const x = a.x + first * sizeof to.scale;
  constexpr int64_t ahead = bytes < cache_line ? 32 : 16;
  const auto add = [&](sums_type& sums, int64_t position) HWY_ATTR {
    if constexpr (Fetches) {
      fetch_stripe<bytes>(x + a.columns[smaller(position + ahead, a.end - 1)] * pitch);
    }
    sums.add(a.values[position], x + a.columns[position] * pitch);
  };
  int64_t position = a.starts[0];
  for (int row = 0; row < a.rows; ++row) {
    const int64_t end = a.starts[row + 1];
    sums_type sums;
    if constexpr (sums_type::are_few) {
      sums_type odd;
      for (; position + 1 < end; position += 2) {
        add(sums, position);
        add(odd, position + 1);
      }
      sums += odd;
      if (position < end) {
        add(sums, position++);
      }
    } else {
      for (; position < end; ++position) {
        add(sums, position);
      }
    }
    sums.store(conjugate, to.scale, to.streams, to.first + row * to.pitch + first);
  }
}

/// All rows have as many cells, so that no branch is hard to foresee.
template <int Width, bool Fetches, class Weight>
HWY_NOINLINE void sum_stripe(const slice_band<Weight> a, bool conjugate,
                             const band_target<real_t<Weight>> to, int first) {
  using sums_type = stripe_sums<Width, Weight>;
  const auto shift = static_cast<int64_t>(first * sizeof to.scale);
  // Lanes with few sums each go side by side, so that no addition waits for another.
  constexpr int together = larger(8 / (sums_type::parts * sums_type::vectors), 1);
  const int ahead = together > 1 ? round_up(a.ahead, together) : a.ahead;
  const auto add_lanes = [&]<int Count>(sums_type(&sums)[Count], int lane) HWY_ATTR {
    for (int64_t cell = lane, end = int64_t{a.slots} * packed::lanes; cell < end;
         cell += packed::lanes) {
      HWY_UNROLL(8)
      for (int i = 0; i < Count; ++i) {
        if constexpr (Fetches) {
          fetch_stripe<Width * sizeof to.scale>(a.factors[cell + i + ahead] + shift);
        }
        sums[i].add(a.values[cell + i], a.factors[cell + i] + shift);
      }
    }
  };
  const int group = 1 << a.group_bits;
  const int used = a.rows * group;
  sums_type open[1];
  const auto end_lane = [&](int lane) HWY_ATTR {
    if (((lane + 1) & (group - 1)) == 0) {
      open[0].store(conjugate, to.scale, to.streams,
                    to.first + a.place_of(lane >> a.group_bits) * to.pitch + first);
      open[0] = {};
    }
  };
  int lane = 0;
  for (; together > 1 && lane + together <= used; lane += together) {
    sums_type sums[together];
    add_lanes(sums, lane);
    HWY_UNROLL(8)
    for (int i = 0; i < together; ++i) {
      open[0] += sums[i];
      end_lane(lane + i);
    }
  }
  for (; lane < used; ++lane) {
    add_lanes(open, lane);
    end_lane(lane);
  }
}

/// Takes the widest stripes that fit, and leaves the rest to narrower ones.
template <class Band, class Weight,
          int Width = 8 * hn::MaxLanes(hn::ScalableTag<real_t<Weight>>()) /
                      (is_complex<Weight> ? 2 : 1)>
void sum_stripes(const Band& a, bool conjugate, const band_target<real_t<Weight>>& to, int first) {
  for (; to.width - first >= Width; first += Width) {
    a.fetches() ? sum_stripe<Width, true>(a, conjugate, to, first)
                : sum_stripe<Width, false>(a, conjugate, to, first);
  }
  if constexpr (Width > (is_complex<Weight> ? 2 : 1)) {
    if (first < to.width) {
      sum_stripes<Band, Weight, Width / 2>(a, conjugate, to, first);
    }
  }
}

template <class X>
void finish_rows(const panel_output<X>& whole, int64_t matrix, int64_t first_row, int rows,
                 const sum_of<X>* sums) {
  using sum_type = sum_of<X>;
  const panel_output<X> to = whole;
  const panel_factors by = to.factors();
  const auto width = static_cast<int>(to.width);
  const auto runs_by_row = [&](cell_steps steps) { return steps.column == 1 || width == 1; };
  if (to.rounds || to.addend.conjugated || !runs_by_row(to.steps) ||
      !runs_by_row(to.addend.steps)) {
    for (int column = 0; column < width; ++column) {
      for (int row = 0; row < rows; ++row) {
        to.finish(by, matrix, first_row + row, column, sums[row * width + column]);
      }
    }
    return;
  }
  const bool joined = to.steps.row == width && to.addend.steps.row == width;
  const int length = joined ? rows * width : width;
  for (int row = 0; row < (joined ? 1 : rows); ++row, sums += width) {
    sum_type* const y = static_cast<sum_type*>(to.y) + to.steps(matrix, first_row + row, 0);
    const auto* const addend =
        static_cast<const sum_type*>(to.addend.data) + to.addend.steps(matrix, first_row + row, 0);
    const epilogue<sum_type> ending{by.alpha, by.beta, addend, y};
#pragma omp simd
    for (int i = 0; i < length; ++i) {
      ending.finish(i, sums[i]);
    }
  }
}

}  // namespace stipple::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stipple::detail {

template <template <class> class Band, class Weight>
void sum_band(const Band<Weight>& a, bool conjugate, const band_target<real_t<Weight>>& to) {
  const auto sum_rows = STIPPLE_BEST_BUILD(sum_stripes<Band<Weight>, Weight>);
  if (to.width * sizeof to.scale <= 8 * cache_line) {
    return sum_rows(a, conjugate, to, 0);
  }
  // One row at a time reads each long row of x in order.
  band_target own = to;
  for (int row = 0; row < a.rows; ++row) {
    const Band<Weight> part = a.part(row, 1);
    own.first = to.first + (a.place_of(row) - part.place_of(0)) * to.pitch;
    sum_rows(part, conjugate, own, 0);
  }
}

template <class X>
void finish_band(const panel_output<X>& to, int64_t matrix, int64_t first_row, int rows,
                 const sum_of<X>* sums) {
  STIPPLE_BEST_BUILD(finish_rows<X>)(to, matrix, first_row, rows, sums);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define INSTANTIATE(T) template void sum_band(const band<T>&, bool, const band_target<real_t<T>>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)
INSTANTIATE(uint32_t)
#undef INSTANTIATE
#define INSTANTIATE(T) \
  template void sum_band(const slice_band<T>&, bool, const band_target<real_t<T>>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)
#undef INSTANTIATE
#define INSTANTIATE(X) \
  template void finish_band(const panel_output<X>&, int64_t, int64_t, int, const sum_of<X>*);
STIPPLE_FOR_EACH_DENSE_TYPE(INSTANTIATE)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace stipple::detail
#endif
