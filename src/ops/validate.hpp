// Validation, with messages that name rows and columns as the matrix's own base counts them.
#pragma once

#include <string>

#include "ops/formats.hpp"

namespace stipple::detail {

/// The pattern of a matrix that has proved valid. COO is marked sorted if it is. Waits.
pattern validated(context& ctx, const any_pattern& a, const void* values);

/// "row 2, column 3", as the caller knows the place that is at (row, column) from zero in `a`.
std::string name_of_place(const layout& a, int64_t row, int64_t column);

/// The row from zero that holds a position of valid CSR. Waits.
int64_t row_holding(context& ctx, const csr_pattern& a, int64_t position);

}  // namespace stipple::detail
