// SVG pictures. Names may be any bytes.
#pragma once

#include <span>

#include "shading.hpp"

namespace stipple::cli {

inline constexpr frame svg_frame{400, 400};

/// The start of a picture, with its caption in the top 64 pixels.
std::string open_svg(std::int64_t height, std::string_view name, std::string_view summary);

std::string draw_history(std::span<const double> residuals, std::string_view name,
                         std::string_view summary);

/// A matrix's pattern. The grid must fit svg_frame.
std::string draw_svg(const entry_counts& grid, std::string_view name, std::string_view summary);

}  // namespace stipple::cli
