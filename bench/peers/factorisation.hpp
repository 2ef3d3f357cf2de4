// An incomplete factorisation, on the very arrays that Stipple factors.
#pragma once

#include "peers/conversion.hpp"

namespace stipple::bench {

struct factor_task {
  bool cholesky = false;
  /// Whether the analysis is done beforehand, and the pivots are not asked after.
  bool numeric_only = false;
  element_types types;
  /// CSR, or BSR with square blocks.
  sparse_arrays a;
  /// Laid out as a's values, which stay as they are.
  void* factors = nullptr;
};

std::vector<peer> cusparse_peers(const factor_task& task, void* stream);

/// Always ILU(0), since MKL has no IC(0). None but for CSR in double.
std::vector<peer> mkl_peers(const factor_task& task, int threads);

}  // namespace stipple::bench
