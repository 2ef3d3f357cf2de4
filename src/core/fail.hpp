#pragma once

#include <fmt/core.h>

#include <stipple/error.hpp>

namespace stipple::detail {

[[noreturn]] void throw_formatted(errc code, fmt::string_view message, fmt::format_args arguments);

template <class... Arguments>
[[noreturn]] void fail(errc code, fmt::format_string<const Arguments&...> message,
                       const Arguments&... arguments) {
  throw_formatted(code, message, fmt::make_format_args(arguments...));
}

}  // namespace stipple::detail
