// All of Stipple's C interface, in C99. It needs no CUDA header.
//
// Routines have the shapes of rocSPARSE 3.3's, and <stipple/rocsparse_names.h> gives them its names
// too. Arrays are in the handle's memory, unless a comment says otherwise.
#ifndef STIPPLE_STIPPLE_H
#define STIPPLE_STIPPLE_H

#include <stipple/c/types.h>

#ifdef __cplusplus
extern "C" {
#endif

// The families are read five times: once for the routines that have no type letter, and once for
// each of s, d, c and z. STIPPLE_T is then the value type, STIPPLE_R is its real type, and
// STIPPLE_TYPED(csrmv) is stipple_scsrmv, stipple_dcsrmv, and so on.

// NOLINTBEGIN(readability-duplicate-include)
#include <stipple/c/families.h>

#define STIPPLE_TYPED(name) stipple_s##name
#define STIPPLE_T float
#define STIPPLE_R float
#define STIPPLE_IS_REAL 1
#include <stipple/c/families.h>

#define STIPPLE_TYPED(name) stipple_d##name
#define STIPPLE_T double
#define STIPPLE_R double
#define STIPPLE_IS_REAL 1
#include <stipple/c/families.h>

#define STIPPLE_TYPED(name) stipple_c##name
#define STIPPLE_T stipple_float_complex
#define STIPPLE_R float
#define STIPPLE_IS_REAL 0
#include <stipple/c/families.h>

#define STIPPLE_TYPED(name) stipple_z##name
#define STIPPLE_T stipple_double_complex
#define STIPPLE_R double
#define STIPPLE_IS_REAL 0
#include <stipple/c/families.h>
// NOLINTEND(readability-duplicate-include)

#ifdef __cplusplus
}
#endif

#endif
