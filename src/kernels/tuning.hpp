#pragma once
#include <cstdlib>
__attribute__((visibility("default"))) inline int stipple_knob_generation = 0;
#define KNOB(name, fallback)                                                     \
  ([](int usual) {                                                               \
    static int seen = -1, value = -1;                                            \
    if (seen != stipple_knob_generation) {                                       \
      seen = stipple_knob_generation;                                            \
      value = std::getenv("K_" #name) ? std::atoi(std::getenv("K_" #name)) : -1; \
    }                                                                            \
    return value < 0 ? usual : value;                                            \
  }(fallback))
