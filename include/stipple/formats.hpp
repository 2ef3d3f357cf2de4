// Every format's view and owner.
#pragma once

#include <stipple/bsr.hpp>
#include <stipple/coo.hpp>
#include <stipple/csr.hpp>
#include <stipple/dense.hpp>
#include <stipple/dia.hpp>
#include <stipple/ell.hpp>
