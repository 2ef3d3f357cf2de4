#pragma once

#include "solvers/multigrid/hierarchy.hpp"

namespace stipple::detail {

/// One cycle, from zero.
template <class T>
void run_cycle(context& ctx, hierarchy<T>& grids, const map_call<T>& call);

}  // namespace stipple::detail
