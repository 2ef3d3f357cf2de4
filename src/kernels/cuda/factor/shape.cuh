// What the GPU's schedule and its kernel agree on.
#pragma once

#include <cstdlib>
#include <string>

#include "exec/cuda/warp.cuh"
#include "kernels/factor.hpp"

namespace stipple::detail {

/// A row of up to this many entries for each of its lanes is worked on in shared memory.
inline constexpr int entries_per_lane = 8;

inline int knob(const char* name, int usual) {
  const char* const given = std::getenv((std::string("FK_") + name).c_str());
  return given != nullptr ? std::atoi(given) : usual;
}

}  // namespace stipple::detail
