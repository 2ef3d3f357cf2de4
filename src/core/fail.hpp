#pragma once

#include <stipple/error.hpp>

#include "core/formatted.hpp"

namespace stipple::detail {

[[noreturn]] void throw_formatted(errc code, std::string_view message, std::format_args arguments);

template <class... Arguments>
[[noreturn]] void fail(errc code, std::format_string<const Arguments&...> message,
                       const Arguments&... arguments) {
  throw_formatted(code, message.get(), std::make_format_args(arguments...));
}

}  // namespace stipple::detail
