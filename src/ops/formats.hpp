// From the members of a view to the pattern that the library works on.
#pragma once

#include <stipple/owner.hpp>

#include "core/pattern.hpp"

namespace stipple::detail {

/// In the order of array_ranges.
inline constexpr std::array<const char*, array_count> array_names{
    "offsets", "row_indices", "columns", "indices", "lengths", "diagonals", "values"};

/// Checks the sizes, and touches no array.
pattern resolve(const any_pattern& a);

/// Where a matrix's arrays are, or without pointers how large they would be. Checks the sizes.
array_ranges ranges_of(const any_pattern& a, const void* values, std::size_t value_bytes);

/// `a` with the given arrays.
any_pattern pointing_to(any_pattern a, const array_ranges& arrays);

/// Whether a matrix can do without one of its arrays: diagonal positions, or a lone offset.
bool is_optional(const any_pattern& a, std::size_t array);

/// Checks the sizes, and that no array is missing.
array_ranges check_header(const any_pattern& a, const void* values, std::size_t value_bytes);

/// Checks that arrays have the lengths that `header` needs, and are in the context's memory.
void check_arrays_for(const context& ctx, const any_pattern& header, const array_ranges& arrays,
                      std::size_t value_bytes);

}  // namespace stipple::detail
