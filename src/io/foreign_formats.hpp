// Other formats that get mistaken for Matrix Market, so that a refusal can say what a file is.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace stipple::detail::io {

/// What a file that starts with these bytes is, and what to do about it.
std::optional<std::string_view> recognize_foreign(std::string_view head);

/// Whether the ending of a name, before any .gz, promises another format.
bool has_foreign_ending(std::filesystem::path path);

bool has_gzip_ending(const std::filesystem::path& path);

}  // namespace stipple::detail::io
