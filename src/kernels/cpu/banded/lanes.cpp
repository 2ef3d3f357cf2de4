#include "kernels/cpu/banded/lanes.hpp"

#include "core/types.hpp"

namespace stipple::detail::banded {
namespace {

/// The vector of element(0), element(1), ...
template <class T, class Element>
lanes_of<T> from_elements(const Element& element) {
  return [&]<int... Lane>(std::integer_sequence<int, Lane...>) -> lanes_of<T> {
    using part = typename vector_traits<T>::part;
    if constexpr (is_complex<T>) {
      return {part{element(Lane).real...}, part{element(Lane).imag...}};
    } else {
      return part{element(Lane)...};
    }
  }(std::make_integer_sequence<int, lane_count<T>>());
}

/// Whether all the lanes of all the vectors are one run of the array.
template <class T>
bool is_one_run(const lane_block<T>& block) {
  int64_t expected = block.starts[0][0];
  for (int vector = 0; vector < block.vectors; ++vector) {
    for (const int64_t start : block.starts[vector]) {
      if (start != expected++) {
        return false;
      }
    }
  }
  return true;
}

/// Calls move(index of a vector, position(lane)), in the order that suits the array.
template <class T, class Move>
void for_each_vector(const lane_block<T> block, const Move move) {
  if (is_one_run(block)) {
    const int64_t start = block.starts[0][0];
    for (int64_t row = 0; row < block.rows; ++row) {
      for (int64_t vector = 0; vector < block.vectors; ++vector) {
        const int64_t first = start + row * block.row_step + vector * lane_count<T>;
        move(row * block.vectors + vector, [=](int lane) { return first + lane; });
      }
    }
    return;
  }
  for (int vector = 0; vector < block.vectors; ++vector) {
    const lane_numbers<T> starts = block.starts[vector];
#pragma GCC novector
    for (int64_t row = 0; row < block.rows; ++row) {
      move(row * block.vectors + vector,
           [&](int lane) { return starts[lane] + row * block.row_step; });
    }
  }
}

}  // namespace

template <class T>
void lane_mover<T>::gather(const T* from, const lane_block<T>& block, lanes_of<T>* to) {
  run_vectorised([&] {
    for_each_vector(block, [=](int64_t index, const auto& position) {
      to[index] = from_elements<T>([&](int lane) { return from[position(lane)]; });
    });
  });
}

template <class T>
void lane_mover<T>::scatter(const lanes_of<T>* from, const lane_block<T>& block, T* to) {
  run_vectorised([&] {
    for_each_vector(block, [=](int64_t index, const auto& position) {
      const lanes_of<T> all = from[index];
      STIPPLE_UNROLLED
      for (int lane = 0; lane < lane_count<T>; ++lane) {
        to[position(lane)] = get_lane<T>(all, lane);
      }
    });
  });
}

#define STIPPLE_INSTANTIATE(T) template struct lane_mover<T>;
STIPPLE_FOR_EACH_NATIVE_VALUE(STIPPLE_INSTANTIATE)

}  // namespace stipple::detail::banded
