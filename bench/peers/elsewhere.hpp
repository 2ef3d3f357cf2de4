// What a peer in a process of its own needs: to be started, and to pass arrays through files.
#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <span>
#include <vector>

namespace stipple::bench {

/// Runs a program, and returns its exit status or -1. What it prints goes to `log`, if there is
/// one.
inline int run_program(std::vector<std::string> words, const std::filesystem::path& log = {}) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (auto& word : words) {
    arguments.push_back(word.data());
  }
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  if (!log.empty()) {
    posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&streams, STDOUT_FILENO, log.c_str(),
                                     O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
    posix_spawn_file_actions_adddup2(&streams, STDOUT_FILENO, STDERR_FILENO);
  }
  pid_t child = 0;
  const int code = posix_spawnp(&child, arguments[0], &streams, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&streams);
  if (code != 0) {
    throw std::system_error(code, std::generic_category(), "cannot run " + words[0]);
  }
  int status = 0;
  return waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

inline void write_file(const std::filesystem::path& file, std::span<const std::byte> bytes) {
  std::ofstream output(file, std::ios::binary);
  if (!output.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes)).flush()) {
    throw std::runtime_error("cannot write " + file.string());
  }
}

inline void read_file(const std::filesystem::path& file, std::span<std::byte> bytes) {
  if (std::filesystem::file_size(file) != bytes.size() ||
      !std::ifstream(file, std::ios::binary)
           .read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes))) {
    throw std::runtime_error("its result has the wrong size");
  }
}

}  // namespace stipple::bench
