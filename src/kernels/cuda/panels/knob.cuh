// Temporary: variants to measure.
#pragma once
#include <cstdlib>
namespace stipple::detail {
inline int knob(const char* name, int usual) {
  const char* const text = std::getenv(name);
  return text != nullptr ? std::atoi(text) : usual;
}
}  // namespace stipple::detail
