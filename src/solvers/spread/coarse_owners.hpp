#pragma once

#include "solvers/multigrid/coarsening.hpp"

namespace stipple::detail {

/// Gives a coarse level's unknowns their owners. While the ranks have many, each keeps its own;
/// then fewer and fewer ranks take them all, so that aggregates can grow across the old borders.
/// `tentative` has the rank's own for columns, and becomes a distributed matrix. Waits.
template <class T>
void share_out(context& ctx, const shared_numbering& fine, shared_rows<T>& tentative,
               unknowns<T>& coarse);

}  // namespace stipple::detail
