// The step that a command is at, shown while standard error is a terminal.
#pragma once

#include <chrono>
#include <stipple/io.hpp>

namespace stipple::cli {

/// Occupies the terminal's last line for as long as it lives.
class progress_line {
 public:
  explicit progress_line(std::string step);
  progress_line(const progress_line&) = delete;
  progress_line& operator=(const progress_line&) = delete;
  ~progress_line();

  void show(double fraction);
  /// Passes over what comes faster than it can be read.
  void show(const std::string& state);

  /// Valid while this line lives.
  [[nodiscard]] progress_callback callback() {
    return [this](double fraction) { show(fraction); };
  }

 private:
  std::string step_;
  bool on_terminal_;
  std::size_t longest_ = 0;
  std::chrono::steady_clock::time_point next_;
};

template <class Work>
auto during(const char* step, const Work& work) {
  const progress_line line(step);
  return work();
}

/// Runs a call that writes a file. An interrupt stops it at its next report of progress, so that it
/// removes its temporary file, and then ends the program as usual.
void write_with_progress(const char* step, const std::function<void(const write_options&)>& write);

}  // namespace stipple::cli
