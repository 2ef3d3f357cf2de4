// std::format, compiled once: it adds seconds to the build of each file that calls it.
#pragma once

#include <format>
#include <string>

namespace stipple::detail {

std::string formatted_from(std::string_view message, std::format_args arguments);

template <class... Arguments>
std::string formatted(std::format_string<const Arguments&...> message,
                      const Arguments&... arguments) {
  return formatted_from(message.get(), std::make_format_args(arguments...));
}

}  // namespace stipple::detail
