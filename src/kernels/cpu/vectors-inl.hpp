// Vectors of values, real or complex. Highway includes this once for each instruction set.
#if defined(STIPPLE_VECTORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef STIPPLE_VECTORS_INL
#undef STIPPLE_VECTORS_INL
#else
#define STIPPLE_VECTORS_INL
#endif

#include <hwy/highway.h>

#include <utility>

#include "core/product.hpp"

HWY_BEFORE_NAMESPACE();
namespace stipple::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Real and imaginary parts have a register each, so that arithmetic needs no shuffles.
template <class T, std::size_t MostLanes = 16>
struct values_of {
  using real = real_t<T>;
  using tag = hn::CappedTag<real, MostLanes>;
  using part = hn::Vec<tag>;
  using mask = hn::Mask<tag>;
  static constexpr tag d{};
  static constexpr int size = static_cast<int>(hn::MaxLanes(d));

  part re;
  part im;

  HWY_INLINE static values_of zero() { return {hn::Zero(d), hn::Zero(d)}; }

  HWY_INLINE static values_of load(const T* from) {
    values_of result = zero();
    if constexpr (is_complex<T>) {
      hn::LoadInterleaved2(d, &from->real, result.re, result.im);
    } else {
      result.re = hn::LoadU(d, from);
    }
    return result;
  }

  HWY_INLINE void store(T* to) const {
    if constexpr (is_complex<T>) {
      hn::StoreInterleaved2(re, im, d, &to->real);
    } else {
      hn::StoreU(re, d, to);
    }
  }

  HWY_INLINE static values_of broadcast(T value) {
    if constexpr (is_complex<T>) {
      return {hn::Set(d, value.real), hn::Set(d, value.imag)};
    } else {
      return {hn::Set(d, value), hn::Zero(d)};
    }
  }

  /// Loads element by element, which most processors do faster than their gather instruction.
  template <int Step = 1, class I>
  HWY_INLINE static values_of gather(const T* from, const I* indices) {
    if constexpr (size > 4) {
      const auto low = values_of<T, size / 2>::template gather<Step>(from, indices);
      const auto high =
          values_of<T, size / 2>::template gather<Step>(from, indices + size / 2 * Step);
      return {Combine(d, high.re, low.re), Combine(d, high.im, low.im)};
    } else {
      const auto pick = [&]<std::size_t... Lane>(auto member,
                                                 std::index_sequence<Lane...>) HWY_ATTR {
        HWY_ALIGN const real picked[] = {member(from[index_at<Lane * Step>(indices)])...};
        return hn::Load(d, picked);
      };
      constexpr auto each_lane = std::make_index_sequence<size>();
      if constexpr (is_complex<T>) {
        return {pick([](const T& value) { return value.real; }, each_lane),
                pick([](const T& value) { return value.imag; }, each_lane)};
      } else {
        return {pick([](T value) { return value; }, each_lane), hn::Zero(d)};
      }
    }
  }

  /// Loads are what a gather runs out of, so two narrow indices share one.
  template <std::size_t Lane, class I>
  HWY_INLINE static I index_at(const I* indices) {
    constexpr std::size_t sharing = sizeof(I) <= 2 ? smaller(size, 2) : 1;
    static_assert(std::endian::native == std::endian::little);
    hwy::UnsignedFromSize<sharing * sizeof(I)> word = 0;
    memcpy(&word, indices + Lane / sharing * sharing, sizeof word);
    return static_cast<I>(word >> (Lane % sharing * sizeof(I) * 8));
  }

  /// The sums of neighbouring lanes: those of `low`, and then those of `high`.
  HWY_INLINE static values_of pair_sums(const values_of& low, const values_of& high) {
    const auto fold = [](auto first, auto second) HWY_ATTR {
      if constexpr (size == 1) {
        return first + second;
      } else {
        return ConcatEven(d, second, first) + ConcatOdd(d, second, first);
      }
    };
    return {fold(low.re, high.re), fold(low.im, high.im)};
  }

  /// The bits of a word from `lane` on.
  HWY_INLINE static mask mask_at(const uint32_t* word, int lane) {
    if constexpr (size >= 8) {
      return hn::LoadMaskBits(d, reinterpret_cast<const std::uint8_t*>(word) + lane / 8);
    } else {
      constexpr hn::RebindToUnsigned<tag> bits;
      return hn::RebindMask(
          d, hn::TestBit(hn::Set(bits, *word), hn::Set(bits, 1U << lane) << hn::Iota(bits, 0)));
    }
  }

  HWY_INLINE void operator+=(const values_of& other) {
    re += other.re;
    im += other.im;
  }

  [[nodiscard]] HWY_INLINE values_of only(mask where) const {
    return {hn::IfThenElseZero(where, re), hn::IfThenElseZero(where, im)};
  }

  [[nodiscard]] HWY_INLINE values_of conjugated_if(bool wanted) const {
    return {re, wanted ? hn::Neg(im) : im};
  }

  HWY_INLINE void add_product(const values_of& a, const values_of& x) {
    re = hn::MulAdd(a.re, x.re, re);
    if constexpr (is_complex<T>) {
      re = hn::NegMulAdd(a.im, x.im, re);
      im = hn::MulAdd(a.im, x.re, hn::MulAdd(a.re, x.im, im));
    }
  }

  [[nodiscard]] HWY_INLINE T total() const {
    const real real_total = hn::GetLane(hn::SumOfLanes(d, re));
    if constexpr (is_complex<T>) {
      return {real_total, hn::GetLane(hn::SumOfLanes(d, im))};
    } else {
      return real_total;
    }
  }
};

template <class T>
HWY_INLINE void finish_rows(const epilogue<T> ending, int64_t first_row, int count, const T* sums) {
#pragma omp simd
  for (int i = 0; i < count; ++i) {
    ending.finish(first_row + i, sums[i]);
  }
}

}  // namespace stipple::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
