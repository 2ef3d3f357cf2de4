#pragma once

#include "commands.hpp"

namespace stipple::cli {

/// Those of stipple-mpi.
struct shared_commands {
  void (*multiply)(const multiply_arguments&, const sharing_arguments&, device_choice);
  void (*solve)(const solve_arguments&, const sharing_arguments&, device_choice);
};

/// Runs `stipple`, or with `shared` stipple-mpi, and returns the exit status.
int run_command_line(int argc, char** argv, const shared_commands* shared = nullptr);

}  // namespace stipple::cli
