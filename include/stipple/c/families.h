// One reading of every family of routines. Programs include <stipple/stipple.h>.
#include <stipple/c/assemble.h>
#include <stipple/c/banded.h>
#include <stipple/c/check.h>
#include <stipple/c/combine.h>
#include <stipple/c/convert.h>
#include <stipple/c/dense.h>
#include <stipple/c/dense_descriptors.h>
#include <stipple/c/factor.h>
#include <stipple/c/handle.h>
#include <stipple/c/products.h>
#include <stipple/c/prune.h>
#include <stipple/c/solve.h>
#include <stipple/c/sort.h>
#include <stipple/c/sparse_descriptors.h>
#include <stipple/c/staged_convert.h>
#include <stipple/c/triangular.h>
#include <stipple/c/vectors.h>

#undef STIPPLE_TYPED
#undef STIPPLE_T
#undef STIPPLE_R
#undef STIPPLE_IS_REAL
