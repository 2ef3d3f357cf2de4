// Other libraries' orderings.
#pragma once

#include "peers/peer.hpp"

namespace stipple::bench {

/// A matrix whose pattern is symmetric, and outputs with an element for each row. All count from
/// zero, and are in the device's memory.
struct ordering_task {
  csr_view<double> matrix;
  std::int32_t* colours = nullptr;
  std::int32_t* permutation = nullptr;
};

peer cusparse_colour_peer(const ordering_task& task, void* stream);
/// On the host.
peer scipy_rcm_peer(const ordering_task& task, const std::string& python, double milliseconds);

}  // namespace stipple::bench
