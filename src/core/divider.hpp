#pragma once

#include "core/portability.hpp"

namespace stipple::detail {

/// Divides numbers that are not negative by one divisor of up to 2^31: below 2^31 by a product.
class divider {
 public:
  divider() : divider(1) {}
  explicit divider(int64_t divisor)
      : divisor_(static_cast<uint32_t>(divisor)),
        shift_(31 + bit_width(divisor_ - 1)),
        factor_(static_cast<uint32_t>(((uint64_t{1} << shift_) + divisor_ - 1) / divisor_)) {}

  STIPPLE_SHARED int64_t operator()(int64_t number) const {
    return number >> 31 == 0 ? of_narrow(static_cast<int>(number)) : number / divisor_;
  }

  STIPPLE_SHARED int operator()(int number) const { return of_narrow(number); }

  [[nodiscard]] STIPPLE_SHARED int of_narrow(int number) const {
    return static_cast<int>(uint64_t{static_cast<uint32_t>(number)} * factor_ >> shift_);
  }

 private:
  uint32_t divisor_;
  int shift_;
  uint32_t factor_;
};

}  // namespace stipple::detail
