// The three letters, such as RSA, that say what a Harwell-Boeing or Rutherford-Boeing file holds.
#pragma once

#include <optional>
#include <stipple/io.hpp>

namespace stipple::detail::io {

struct type_code {
  file_field field = file_field::real;
  file_symmetry symmetry = file_symmetry::general;
  bool rectangular = false;
  bool elemental = false;
};

/// Takes either letter case.
std::optional<type_code> parse_type_code(std::string_view word);

/// In lower case.
std::string letters_of(const type_code& type);

}  // namespace stipple::detail::io
