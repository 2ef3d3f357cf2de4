#include "core/fail.hpp"

namespace stipple::detail {

std::string formatted_from(std::string_view message, std::format_args arguments) {
  return std::vformat(message, arguments);
}

void throw_formatted(errc code, std::string_view message, std::format_args arguments) {
  throw error(code, formatted_from(message, arguments));
}

}  // namespace stipple::detail
