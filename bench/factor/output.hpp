// The check of a factorisation's result.
#pragma once

#include "peers/factorisation.hpp"
#include "trial.hpp"

namespace stipple::bench {

/// Holds a sample of entries to the equation L U = A. Every entry of every later result, a peer's
/// too, must also agree with the first result. `blocks` has the pattern of the task's blocks, and
/// must outlive the output.
std::unique_ptr<checked_output> factor_output(machine& device, const factor_task& task,
                                              const host_matrix& blocks);

}  // namespace stipple::bench
