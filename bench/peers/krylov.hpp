// Other libraries' conjugate gradients, on the very system that Stipple solves.
#pragma once

#include "peers/peer.hpp"
#include "report/row.hpp"

namespace stipple::bench {

/// A x = b from x = 0, for a symmetric positive definite A. The arrays are the device's.
struct krylov_task {
  /// `a` in host memory.
  const host_matrix& on_host;
  csr_view<double> a;
  const double* b = nullptr;
  double* x = nullptr;
  /// For |r| / |b|. With zero, every iteration that is allowed is made.
  double tolerance = 0;
  std::int64_t max_iterations = 0;
};

/// Sets up the preconditioner and solves. Returns the iterations.
using solver_call = std::function<std::int64_t()>;

struct krylov_peer {
  std::string name;
  /// As peer::prepare. The call reads max_iterations anew from the task, which must outlive it.
  std::function<solver_call()> prepare;
};

/// A GPU peer's Jacobi iterations come in batches, with one look at the residual after each.
inline constexpr std::int64_t iterations_per_batch = 16;

/// On CSR, by the faster of its algorithms: launched call by call, and as a graph.
std::vector<krylov_peer> cusparse_jacobi_peers(const krylov_task& task, machine& device);
/// The same on sliced ELL, as a graph.
krylov_peer cusparse_sliced_ell_peer(const krylov_task& task, machine& device);
std::vector<krylov_peer> cusparse_ic0_peers(const krylov_task& task, machine& device);

/// They add their iterations and setup times to the row. One that is stopped because another was
/// faster adds to `outrun`.
std::vector<peer> petsc_peers(const krylov_task& task, int ranks, row& result, int& outrun);

}  // namespace stipple::bench
