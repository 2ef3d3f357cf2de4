// Checks of arguments that touch no array.
#pragma once

#include <stipple/matrix.hpp>

#include "exec/executor.hpp"

namespace stipple::detail {

void check_not_null(const char* name, const void* data);
void check_apart(const char* output_name, const byte_range& output, const char* input_name,
                 const byte_range& input);

/// Checks that a prepared matrix lives where the context works.
void check_device(const context& ctx, int device);

}  // namespace stipple::detail
