#include "io/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <stipple/io.hpp>
#include <system_error>
#include <tuple>
#include <utility>

#include "core/fail.hpp"
#include "io/host.hpp"
#include "io/links.hpp"

namespace stipple::detail::io {

namespace fs = std::filesystem;

output_file::output_file(fs::path path) : name_(std::move(path)) {
  descriptor_ = open_target();
  if (descriptor_ < 0) {
    fail_with_errno();
  }
}

output_file::~output_file() {
  if (descriptor_ >= 0) {
    close(descriptor_);
  }
  if (!temporary_.empty()) {
    unlink(temporary_.c_str());
  }
}

int output_file::open_target() {
  struct stat old{};
  replaces_ = stat(name_.c_str(), &old) == 0;
  if (!replaces_ && (errno != ENOENT || name_.empty())) {
    return -1;
  }
  const link_target target = follow_links(name_);
  if (target.own_descriptor) {
    return fcntl(*target.own_descriptor, F_DUPFD_CLOEXEC, 0);
  }
  target_ = target.path;
  if (!replaces_) {
    return open_temporary(0666);
  }
  if (!S_ISREG(old.st_mode)) {
    return open(name_.c_str(), O_WRONLY | O_CLOEXEC);
  }
  // Renaming would get past a file's write protection.
  const int descriptor = access(name_.c_str(), W_OK) == 0 ? open_temporary(0600) : -1;
  if (descriptor >= 0) {
    // Only a privileged process may give a file away, and some file systems have no permissions.
    std::ignore = fchown(descriptor, old.st_uid, old.st_gid);
    std::ignore = fchmod(descriptor, old.st_mode & 0777U);
  }
  return descriptor;
}

int output_file::open_temporary(unsigned permissions) {
  static std::atomic<std::uint64_t> serial = 0;
  while (true) {
    fs::path path = target_.parent_path() / formatted(".stipple-{}-{}.tmp", getpid(), serial++);
    const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions);
    if (descriptor >= 0) {
      temporary_ = std::move(path);
    }
    if (descriptor >= 0 || errno != EEXIST) {
      return descriptor;
    }
  }
}

void output_file::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno != EINTR) {
      fail_with_errno();
    }
  }
}

void output_file::commit() {
  const bool renames = !temporary_.empty();
  // The old contents go only once the new ones would survive a crash.
  if (renames && replaces_ && fsync(descriptor_) != 0) {
    fail_with_errno();
  }
  if (close(std::exchange(descriptor_, -1)) != 0 ||
      (renames && std::rename(temporary_.c_str(), target_.c_str()) != 0)) {
    fail_with_errno();
  }
  temporary_.clear();
}

void output_file::fail_with_errno() const {
  const std::string cause = std::generic_category().message(errno);
  fail(errc::io, "{}: cannot write: {}", name_.native(), cause);
}

}  // namespace stipple::detail::io

void stipple::write_text(const std::filesystem::path& path, std::string_view text) {
  detail::io::naming_shortage(path.native(), [&] {
    detail::io::output_file file(path);
    file.write(text);
    file.commit();
  });
}
