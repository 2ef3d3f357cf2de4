#pragma once

#include "core/indices.hpp"
#include "core/structure.hpp"

namespace stipple::detail {

/// Where the entries of a reordered matrix find their values in the original's array.
struct value_map {
  static constexpr int change_bits = 2;

  /// Null when the order is the original's.
  index_array sources;
  /// Whether each source has a value_change in its lowest bits.
  bool has_changes = false;

  [[nodiscard]] STIPPLE_SHARED int64_t position_of(int64_t entry) const {
    return sources.data == nullptr
               ? entry
               : index_reader{sources}[entry] >> (has_changes ? change_bits : 0);
  }
};

/// The values of a reordered matrix.
template <class T>
struct value_source {
  const T* values = nullptr;
  value_map map;

  STIPPLE_SHARED T operator[](int64_t position) const {
    if (map.sources.data == nullptr) {
      return values[position];
    }
    const int64_t source = index_reader{map.sources}[position];
    if (!map.has_changes) {
      return values[source];
    }
    return changed(values[source >> value_map::change_bits],
                   static_cast<value_change>(source % (1 << value_map::change_bits)));
  }
};

/// Values that are sums: each of a run of a value_source's, in their order.
template <class T>
struct summed_source {
  value_source<T> terms;
  /// Null if each value is one term.
  index_array runs;

  STIPPLE_SHARED T operator[](int64_t position) const {
    if (runs.data == nullptr) {
      return terms[position];
    }
    int64_t term = index_reader{runs}[position];
    const int64_t end = index_reader{runs}[position + 1];
    // Starting from the first term keeps a lone negative zero.
    T sum = term < end ? terms[term] : T{};
    while (++term < end) {
      sum += terms[term];
    }
    return sum;
  }
};

}  // namespace stipple::detail
