// What every call asks about an array. It is here since a small product takes less time than asking
// from Python.
#pragma once

#include "binding.hpp"

namespace stipple::python {

inline constexpr int cpu = -1;

/// An array whose memory holds just its elements, in C's order.
struct plain_array {
  address first = 0;
  int device = cpu;
  int dimensions = 0;
  /// The first two sizes, or 1 where there is none.
  int64_t rows = 1;
  int64_t cols = 1;
};

/// The arrays of NumPy, CuPy or PyTorch. A type is one of NumPy's dtypes.
class array_kind {
 public:
  virtual ~array_kind() = default;

  /// Nothing unless x is plain, has this type, and needs no gradient.
  [[nodiscard]] virtual std::optional<plain_array> plain(nb::handle x, nb::handle type) const = 0;
  [[nodiscard]] virtual int device_of(nb::handle x) const = 0;
  [[nodiscard]] virtual address address_of(nb::handle x) const = 0;
  /// The stream that the package is using on a GPU.
  [[nodiscard]] virtual address stream_on(int device) const = 0;
  /// A plain vector or matrix on the device of x, or None if there is no quick way to one.
  [[nodiscard]] virtual nb::object new_beside(nb::handle x, int device, nb::handle shape,
                                              nb::handle type) const = 0;

  [[nodiscard]] virtual bool is_writable(nb::handle /*x*/) const { return true; }
  [[nodiscard]] virtual bool wants_gradient(nb::handle /*x*/) const { return false; }
  virtual void mark_written(nb::handle /*x*/) const {}

  [[nodiscard]] bool is_plain(nb::handle x, nb::handle type) const {
    return plain(x, type).has_value();
  }

  [[nodiscard]] place place_on(int device) const {
    return {device, device == cpu ? 0 : stream_on(device)};
  }
};

/// The base of the Python classes for the three packages.
struct framework {
  std::unique_ptr<const array_kind> kind;
};

}  // namespace stipple::python
