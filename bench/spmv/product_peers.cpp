#include "spmv/product_peers.hpp"

#include "peers/available.hpp"

namespace stipple::bench {
namespace {

std::vector<peer> peers_on(machine& device, const product& job) {
  if constexpr (has_cuda) {
    if (device.is_gpu()) {
      return cusparse_peers(job, device.ctx().stream());
    }
  }
  const int threads = device.ctx().threads();
  auto peers = mkl_peers(job, threads);
  if (job.format == format::csr) {
    peers.push_back(eigen_peer(job, threads));
  }
  return peers;
}

}  // namespace

void product_peers::record_csr(row& result) {
  if (bench_.chosen.peers) {
    record_peer(csr_timing(), result);
  }
}

void product_peers::record_for(const any_pattern& a, const void* values, row& result) {
  const bool on_gpu = bench_.chosen.peers && bench_.device.is_gpu();
  const bool plain = csr_.op == 'n';
  if (on_gpu && plain && a.format == format::sliced_ell) {
    record_peer(sliced_ell_timing(), result);
  } else if (on_gpu && (a.format == format::coo || a.format == format::csc ||
                        (plain && a.format == format::bsr))) {
    record_peer(same_arrays_timing(a, values), result);
  } else {
    record_csr(result);
    if (bench_.chosen.peers && a.format == format::coo) {
      record_further_peer(same_arrays_timing(a, values), result);
    }
  }
}

void product_peers::record_sliced_ell(row& result) {
  if (bench_.chosen.peers && bench_.device.is_gpu() && csr_.op == 'n') {
    record_further_peer(sliced_ell_timing(), result);
  }
}

const peer_timing& product_peers::csr_timing() {
  if (!csr_timing_) {
    csr_timing_ = measure_peers(bench_, output_, peers_on(bench_.device, csr_));
  }
  return *csr_timing_;
}

const peer_timing& product_peers::sliced_ell_timing() {
  if constexpr (has_cuda) {
    if (!sliced_ell_timing_) {
      const auto sliced =
          cusparse_sliced_ell_peer(csr_, bench_.matrix, bench_.device.ctx().stream());
      sliced_ell_timing_ = measure_peers(bench_, output_, {&sliced, 1});
    }
  }
  return sliced_ell_timing_.value();
}

peer_timing product_peers::same_arrays_timing(const any_pattern& a, const void* values) {
  return measure_peers(bench_, output_, peers_on(bench_.device, with_matrix(csr_, a, values)));
}

}  // namespace stipple::bench
