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

  /// Loads element by element, which most processors do faster than their gather instruction.
  template <class I>
  HWY_INLINE static values_of gather(const T* from, const I* indices) {
    HWY_ALIGN T picked[size];
    HWY_UNROLL(16)
    for (int i = 0; i < size; ++i) {
      picked[i] = from[indices[i]];
    }
    return load(picked);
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

  HWY_INLINE void add_product(const values_of& a, const values_of& x, mask where) {
    values_of sum = *this;
    sum.add_product(a, x);
    re = hn::IfThenElse(where, sum.re, re);
    im = hn::IfThenElse(where, sum.im, im);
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
