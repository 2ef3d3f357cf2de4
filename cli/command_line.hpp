#pragma once

namespace stipple::cli {

/// The whole command. Returns its exit status.
int run_command_line(int argc, char** argv);

}  // namespace stipple::cli
