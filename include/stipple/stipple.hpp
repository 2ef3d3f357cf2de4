// All of Stipple's C++ interface. It needs no CUDA header and no nvcc.
#pragma once

#include <stipple/assemble.hpp>
#include <stipple/banded.hpp>
#include <stipple/combine.hpp>
#include <stipple/constrain.hpp>
#include <stipple/convert.hpp>
#include <stipple/edit.hpp>
#include <stipple/factor.hpp>
#include <stipple/generate.hpp>
#include <stipple/io.hpp>
#include <stipple/multiply.hpp>
#include <stipple/norms.hpp>
#include <stipple/reorder.hpp>
#include <stipple/scale.hpp>
#include <stipple/solve.hpp>
#include <stipple/sort.hpp>
#include <stipple/sparse_vector.hpp>
#include <stipple/sweeps.hpp>
#include <stipple/triangular.hpp>
#include <stipple/vector_ops.hpp>
