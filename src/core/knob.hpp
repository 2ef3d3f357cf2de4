#pragma once
#include <cstdlib>
namespace stipple::detail {
inline int knob(const char* name, int usual) {
  const char* const text = std::getenv(name);
  return text == nullptr ? usual : std::atoi(text);
}
}  // namespace stipple::detail
