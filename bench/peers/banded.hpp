// Other libraries' banded solvers, which all work in place.
#pragma once

#include <array>

#include "peers/peer.hpp"

namespace stipple::bench {

enum class banded_layout : std::uint8_t {
  /// One system after another. So is a single one.
  strided,
  interleaved,
  /// One matrix, and a system for each column of x.
  columns
};

/// The arrays have no gaps, and hold zeros outside the matrices.
struct banded_problem {
  char type = 'd';
  bool pivots = true;
  int reach = 1;
  banded_layout layout = banded_layout::strided;
  int rows = 0;
  int systems = 1;
  /// Copies, which a peer may overwrite.
  std::array<void*, 5> diagonals{};
  /// Holds b at first.
  void* x = nullptr;
};

/// Every routine that can do the job. One that pivots can also do a job that need not.
std::vector<peer> cusparse_banded_peers(const banded_problem& job, context& ctx);
std::vector<peer> mkl_banded_peers(const banded_problem& job, int threads);

}  // namespace stipple::bench
