#include "kernels/cpu/banded/lanes.hpp"

#include "core/types.hpp"

namespace stipple::detail::banded {
namespace {

/// The vector of element(0), element(1), ...
template <class L, class Element>
L::vector from_elements(const Element& element) {
  return [&]<int... Lane>(std::integer_sequence<int, Lane...>) -> L::vector {
    using part = L::part;
    if constexpr (is_complex<typename L::value>) {
      return {part{element(Lane).real...}, part{element(Lane).imag...}};
    } else {
      return part{element(Lane)...};
    }
  }(std::make_integer_sequence<int, L::count>());
}

/// Whether all the lanes of all the vectors are one run of the array.
template <class Block>
bool is_one_run(const Block& block) {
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
template <class L, class Move>
void for_each_vector(const typename L::block block, const Move move) {
  if (is_one_run(block)) {
    const int64_t start = block.starts[0][0];
    for (int64_t row = 0; row < block.rows; ++row) {
      for (int64_t vector = 0; vector < block.vectors; ++vector) {
        const int64_t first = start + row * block.row_step + vector * L::count;
        move(row * block.vectors + vector, [=](int lane) { return first + lane; });
      }
    }
    return;
  }
  for (int vector = 0; vector < block.vectors; ++vector) {
    const auto starts = block.starts[vector];
    for (int64_t row = 0; row < block.rows; ++row) {
      move(row * block.vectors + vector,
           [&](int lane) { return starts[lane] + row * block.row_step; });
    }
  }
}

}  // namespace

template <class T, int Bytes>
void lanes<T, Bytes>::gather(const T* from, const block& rows, vector* to) {
  run([&] {
    for_each_vector<lanes>(rows, [=](int64_t index, const auto& position) {
      to[index] = from_elements<lanes>([&](int lane) { return from[position(lane)]; });
    });
  });
}

template <class T, int Bytes>
void lanes<T, Bytes>::scatter(const vector* from, const block& rows, T* to) {
  run([&] {
    for_each_vector<lanes>(rows, [=](int64_t index, const auto& position) {
      const vector all = from[index];
      STIPPLE_UNROLLED
      for (int lane = 0; lane < count; ++lane) {
        to[position(lane)] = get(all, lane);
      }
    });
  });
}

#define STIPPLE_INSTANTIATE(T)              \
  template struct lanes<T, baseline_bytes>; \
  template struct lanes<T, avx2_bytes>;
STIPPLE_FOR_EACH_NATIVE_VALUE(STIPPLE_INSTANTIATE)

}  // namespace stipple::detail::banded
