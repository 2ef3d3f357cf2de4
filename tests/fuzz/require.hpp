#pragma once

#include <cstdio>
#include <cstdlib>
#include <source_location>

/// libFuzzer keeps the input that aborts.
inline void require(bool holds, const char* detail = "",
                    std::source_location place = std::source_location::current()) {
  if (!holds) {
    std::fprintf(stderr, "%s:%u: failed %s\n", place.file_name(), place.line(), detail);
    std::abort();
  }
}
