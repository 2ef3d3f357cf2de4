#include "core/fail.hpp"

#include <format>

namespace stipple::detail {

void throw_formatted(errc code, std::string_view message, std::format_args arguments) {
  throw error(code, std::vformat(message, arguments));
}

}  // namespace stipple::detail
