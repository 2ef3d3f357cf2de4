// Other formats that get mistaken for those that are read, so that a refusal can say what a file
// is.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace stipple::detail::io {

/// What a file that starts with these bytes is, and what to do about it.
std::optional<std::string_view> recognize_foreign(std::string_view head);

/// The ending of a name before any .gz, in lower case and without its dot.
std::string format_ending(std::filesystem::path path);

/// Whether that ending promises another format.
bool has_foreign_ending(const std::filesystem::path& path);

bool has_gzip_ending(const std::filesystem::path& path);

}  // namespace stipple::detail::io
