// A file that takes its name only once it is complete.
#pragma once

#include <filesystem>
#include <string_view>

namespace stipple::detail::io {

/// Writes beside the target and renames. A symbolic link is followed and stays, and an old file
/// passes on its permissions. A device, a pipe or one of the process's own descriptors is written
/// in place, since it must not be replaced.
class output_file {
 public:
  explicit output_file(std::filesystem::path path);
  output_file(const output_file&) = delete;
  output_file& operator=(const output_file&) = delete;
  /// Without a commit, removes what was written.
  ~output_file();

  [[nodiscard]] const std::filesystem::path& name() const { return name_; }

  void write(std::string_view bytes);
  void commit();

 private:
  int open_target();
  int open_temporary(unsigned permissions);
  [[noreturn]] void fail_with_errno() const;

  std::filesystem::path name_;
  std::filesystem::path target_;
  /// Empty when the target is written in place.
  std::filesystem::path temporary_;
  bool replaces_ = false;
  int descriptor_ = -1;
};

}  // namespace stipple::detail::io
