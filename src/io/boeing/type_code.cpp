#include "io/boeing/type_code.hpp"

#include "io/numbers.hpp"

namespace stipple::detail::io {
namespace {

// In the order of their enumerations.
constexpr std::string_view field_letters = "ricp";
constexpr std::string_view symmetry_letters = "uszh";

}  // namespace

std::optional<type_code> parse_type_code(std::string_view word) {
  if (word.size() != 3) {
    return std::nullopt;
  }
  const std::string code = lower_case(word);
  const bool rectangular = code[1] == 'r';
  // Q marks a pattern whose values are in another file.
  const std::size_t field = field_letters.find(code[0] == 'q' ? 'p' : code[0]);
  const std::size_t symmetry = symmetry_letters.find(rectangular ? 'u' : code[1]);
  if (field == std::string_view::npos || symmetry == std::string_view::npos ||
      (code[2] != 'a' && code[2] != 'e')) {
    return std::nullopt;
  }
  return type_code{static_cast<file_field>(field), static_cast<file_symmetry>(symmetry),
                   rectangular, code[2] == 'e'};
}

std::string letters_of(const type_code& type) {
  return {field_letters[static_cast<std::size_t>(type.field)],
          type.rectangular ? 'r' : symmetry_letters[static_cast<std::size_t>(type.symmetry)],
          type.elemental ? 'e' : 'a'};
}

}  // namespace stipple::detail::io
