#pragma once
#include <cstdlib>
#define KNOB(name, fallback)                                        \
  ([] {                                                             \
    static const char* v = std::getenv("K_" #name);                 \
    return v;                                                       \
  }()                                                               \
       ? [] {                                                       \
           static const int v = std::atoi(std::getenv("K_" #name)); \
           return v;                                                \
         }()                                                        \
       : (fallback))
