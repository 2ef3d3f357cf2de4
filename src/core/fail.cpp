#include "core/fail.hpp"

namespace stipple::detail {

void throw_formatted(errc code, fmt::string_view message, fmt::format_args arguments) {
  throw error(code, fmt::vformat(message, arguments));
}

}  // namespace stipple::detail
