// A triangular solve, on the very arrays that Stipple solves with.
#pragma once

#include "peers/conversion.hpp"

namespace stipple::bench {

/// op(A) x = alpha * b for the lower triangle of A, which is CSR or BSR. Several columns are
/// stored by row.
struct substitution {
  element_types types;
  sparse_arrays a;
  char op = 'n';
  std::complex<double> alpha = 1;
  std::int64_t width = 1;
  const void* b = nullptr;
  void* x = nullptr;
};

/// Both calls own what they need, and `analyse` has run once.
struct substitution_calls {
  call analyse;
  call solve;
};

substitution_calls prepare_cusparse(const substitution& job, void* stream);
/// `variant` is 0 or 1: without levels or with them.
substitution_calls prepare_cusparse_bsr(const substitution& job, int variant, void* stream);
/// `variant` is 0 or 1: as it is or optimized.
substitution_calls prepare_mkl(const substitution& job, int variant, int threads);

}  // namespace stipple::bench
