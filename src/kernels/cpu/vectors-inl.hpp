// Vectors of values, real or complex. Highway includes this once for each instruction set.
#if defined(STIPPLE_VECTORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef STIPPLE_VECTORS_INL
#undef STIPPLE_VECTORS_INL
#else
#define STIPPLE_VECTORS_INL
#endif

#include <hwy/highway.h>

#include <utility>

#include "core/scalar.hpp"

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

  /// Loads element by element, which most processors do faster than their gather instruction. The
  /// indices lie Stride apart.
  template <int Stride = 1, class I>
  HWY_INLINE static values_of gather(const T* from, const I* indices) {
    const auto pick = [&]<std::size_t... Lane>(auto member, std::index_sequence<Lane...>) HWY_ATTR {
      HWY_ALIGN const real picked[] = {member(from[indices[Lane * Stride]])...};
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

}  // namespace stipple::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
