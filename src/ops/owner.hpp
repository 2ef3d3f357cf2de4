// Making the owners of matrices.
#pragma once

#include "ops/formats.hpp"

namespace stipple::detail {

/// An owner of unwritten arrays in the context's memory, which have the sizes of `arrays`.
storage allocate_matrix(context& ctx, const any_pattern& header, const array_ranges& arrays);

array_ranges ranges_of(const stored_matrix& a);

/// Gives an owner whose arrays are written and valid the plan of its product. Waits.
void plan_owner(context& ctx, stored_matrix& a, std::size_t value_bytes);

}  // namespace stipple::detail
