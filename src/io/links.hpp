// Where a file's name leads.
#pragma once

#include <filesystem>
#include <optional>

namespace stipple::detail::io {

struct link_target {
  std::filesystem::path path;
  /// Set for names such as /dev/stdin. Opening those afresh would lose their position, and fail
  /// for a socket.
  std::optional<int> own_descriptor;
};

/// The chain of symbolic links must be finite, as it is unless stat fails with ELOOP.
link_target follow_links(std::filesystem::path path);

}  // namespace stipple::detail::io
