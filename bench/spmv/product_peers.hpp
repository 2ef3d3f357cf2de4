// Chooses the peers of a product by device, and times each at most once per matrix.
#pragma once

#include "trial.hpp"

namespace stipple::bench {

class product_peers {
 public:
  product_peers(const workbench& bench, checked_output& output, const product& csr)
      : bench_(bench), output_(output), csr_(csr) {}

  /// cuSPARSE's CSR product on a GPU; the faster of MKL and Eigen on a CPU.
  void record_csr(row& result);
  /// cuSPARSE in the format of `a` where it has that product, and else the CSR peers. On a CPU,
  /// MKL's COO is a further peer.
  void record_for(const any_pattern& a, const void* values, row& result);
  /// cuSPARSE's sliced ELL as a further peer, for the plain product on a GPU.
  void record_sliced_ell(row& result);

 private:
  const peer_timing& csr_timing();
  const peer_timing& sliced_ell_timing();
  peer_timing same_arrays_timing(const any_pattern& a, const void* values);

  const workbench& bench_;
  checked_output& output_;
  product csr_;
  std::optional<peer_timing> csr_timing_;
  std::optional<peer_timing> sliced_ell_timing_;
};

}  // namespace stipple::bench
