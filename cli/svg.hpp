// A matrix's pattern as an SVG picture.
#pragma once

#include "shading.hpp"

namespace stipple::cli {

inline constexpr frame svg_frame{400, 400};

/// The grid must fit svg_frame. `name` may be any bytes.
std::string draw_svg(const entry_counts& grid, std::string_view name, std::string_view summary);

}  // namespace stipple::cli
