#include "progress.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>

namespace stipple::cli {
namespace {

std::atomic<int> pending_signal = 0;

/// Holds back the signals that ask a program to end, and raises the one that came when it goes.
class deferred_signals {
 public:
  deferred_signals() {
    struct sigaction defer{};
    defer.sa_handler = [](int number) { pending_signal = number; };
    // A second signal ends the program at once, in case it is waiting on a pipe.
    defer.sa_flags = static_cast<int>(SA_RESETHAND);
    for (auto& [number, before] : signals_) {
      sigaction(number, nullptr, &before);
      if (before.sa_handler != SIG_IGN) {
        sigaction(number, &defer, nullptr);
      }
    }
  }
  deferred_signals(const deferred_signals&) = delete;
  deferred_signals& operator=(const deferred_signals&) = delete;

  ~deferred_signals() {
    for (const auto& [number, before] : signals_) {
      sigaction(number, &before, nullptr);
    }
    if (pending_signal != 0) {
      std::raise(pending_signal);
    }
  }

 private:
  struct handling {
    int number;
    struct sigaction before;
  };

  std::array<handling, 3> signals_{{{SIGINT}, {SIGTERM}, {SIGHUP}}};
};

}  // namespace

progress_line::progress_line(std::string step)
    : step_(std::move(step)), on_terminal_(isatty(STDERR_FILENO) != 0) {
  if (on_terminal_) {
    std::fprintf(stderr, "%s\r", step_.c_str());
  }
}

progress_line::~progress_line() {
  if (on_terminal_) {
    std::fprintf(stderr, "%*s\r", static_cast<int>(step_.size() + 1 + longest_), "");
  }
}

void progress_line::show(double fraction) {
  show(std::to_string(static_cast<int>(100 * fraction)) + "%");
}

void progress_line::show(const std::string& state) {
  const auto now = std::chrono::steady_clock::now();
  if (on_terminal_ && now >= next_) {
    next_ = now + std::chrono::milliseconds(50);
    longest_ = std::max(longest_, state.size());
    std::fprintf(stderr, "%s %-*s\r", step_.c_str(), static_cast<int>(longest_), state.c_str());
  }
}

void write_with_progress(const char* step, const std::function<void(const write_options&)>& write) {
  const deferred_signals deferred;
  progress_line line(step);
  write({.progress = [&](double fraction) {
    if (pending_signal != 0) {
      throw std::runtime_error("interrupted");
    }
    line.show(fraction);
  }});
}

}  // namespace stipple::cli
