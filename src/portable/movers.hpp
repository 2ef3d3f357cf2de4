// What a conversion carries from a source's positions to a target's: values, or for a plan the
// positions themselves. Each is loaded and then stored, so that a step's loads can overlap.
#pragma once

#include "core/types.hpp"
#include "core/value_source.hpp"

namespace stipple::detail {

template <class T>
struct value_mover {
  const T* from = nullptr;
  T* to = nullptr;

  STIPPLE_SHARED T load(int64_t position) const { return from[position]; }
  /// Whether each item is already where a copy in order would put it.
  [[nodiscard]] bool is_in_place() const { return from == to; }
  STIPPLE_SHARED static T padding() { return T{}; }
  STIPPLE_SHARED void store(int64_t position, T item) const { to[position] = item; }
};

struct position_mover {
  index_writer to;

  STIPPLE_SHARED static int64_t load(int64_t position) { return position; }
  static bool is_in_place() { return false; }
  STIPPLE_SHARED static int64_t padding() { return -1; }
  STIPPLE_SHARED void store(int64_t position, int64_t item) const { to.set(position, item); }
};

#define STIPPLE_FOR_EACH_MOVER(apply)                                        \
  apply(position_mover) apply(value_mover<float>) apply(value_mover<double>) \
      apply(value_mover<complex<float>>) apply(value_mover<complex<double>>)

}  // namespace stipple::detail
