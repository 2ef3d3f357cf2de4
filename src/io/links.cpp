#include "io/links.hpp"

#include <string>

namespace stipple::detail::io {

link_target follow_links(std::filesystem::path path) {
  for (std::error_code ignored; is_symlink(symlink_status(path, ignored));) {
    if (equivalent(path.parent_path(), "/proc/self/fd", ignored)) {
      return {path, std::stoi(path.filename())};
    }
    path = path.parent_path() / read_symlink(path, ignored);
  }
  return {path, std::nullopt};
}

}  // namespace stipple::detail::io
