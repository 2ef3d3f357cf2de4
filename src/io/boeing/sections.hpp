// The body of a Harwell-Boeing or Rutherford-Boeing file: column pointers, row indices and values,
// each starting on a new line and laid out by a Fortran format.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

namespace stipple::detail::io {

/// A format of equal fields, such as (10I8) or (1P,4(1X,E19.12)).
struct fortran_format {
  std::int64_t per_line = 1;
  /// Includes the blanks that are repeated with each field.
  std::int64_t width = 0;
  /// Blanks before the first field.
  std::int64_t margin = 0;
  /// Digits after the point, in a number written without one.
  std::int64_t decimals = 0;
  /// A number written without an exponent is divided by ten to this power.
  std::int64_t scale = 0;
  std::string text;

  /// Where the first `count` fields end.
  [[nodiscard]] std::size_t end_of(std::int64_t count) const { return margin + count * width; }
};

/// Throws line_fault, and names the format as that of `what`.
fortran_format parse_fortran_format(std::string_view text, const char* what);

struct section {
  fortran_format format;
  std::int64_t numbers = 0;

  [[nodiscard]] std::int64_t lines() const {
    return (numbers + format.per_line - 1) / format.per_line;
  }

  [[nodiscard]] std::int64_t numbers_on(std::int64_t line) const {
    return std::min(format.per_line, numbers - line * format.per_line);
  }
};

struct boeing_body {
  section pointers;
  section indices;
  /// Two numbers for each complex entry, and none for a pattern.
  section values;
  std::int64_t header_lines = 0;
  bool has_right_hand_sides = false;

  /// Right-hand sides apart.
  [[nodiscard]] std::int64_t lines() const {
    return pointers.lines() + indices.lines() + values.lines();
  }
};

}  // namespace stipple::detail::io
