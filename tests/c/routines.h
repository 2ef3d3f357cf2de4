// Every routine of the C interface that returns a status, as the build lists them from its headers.
#ifndef STIPPLE_TESTS_C_ROUTINES_H
#define STIPPLE_TESTS_C_ROUTINES_H

#include <stipple/stipple.h>

#ifdef __cplusplus
extern "C" {
#endif

struct listed_routine {
  const char* name;
  /// Its name without the prefix and the type's letter.
  const char* family;
  /// As they are declared.
  const char* parameters;
  /// Takes the address of each argument.
  int (*call)(void** arguments);
};

/// The last has no name.
extern const struct listed_routine listed_routines[];

#ifdef __cplusplus
}
#endif

#endif
