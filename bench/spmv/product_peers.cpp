#include "spmv/product_peers.hpp"

namespace stipple::bench {
namespace {

constexpr bool has_cuda = STIPPLE_BENCH_CUDA;
constexpr bool has_eigen = STIPPLE_BENCH_EIGEN;

call prepare_eigen_if_usable([[maybe_unused]] const product& job, [[maybe_unused]] int threads) {
#if defined(__x86_64__)
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) {
    throw std::runtime_error("it is built for AVX2");
  }
#endif
  if constexpr (has_eigen) {
    return prepare_eigen(job, threads);
  } else {
    throw std::runtime_error("not found when the benchmark was built");
  }
}

std::vector<peer> peers_on(machine& device, const product& job) {
  if constexpr (has_cuda) {
    if (device.is_gpu()) {
      return cusparse_peers(job, device.ctx().stream());
    }
  }
  const int threads = device.ctx().threads();
  auto peers = mkl_peers(job, threads);
  peers.push_back({"eigen", [=] { return prepare_eigen_if_usable(job, threads); }});
  return peers;
}

}  // namespace

void product_peers::record_csr(row& result) {
  if (!bench_.chosen.peers) {
    return;
  }
  if (!csr_timing_) {
    csr_timing_ = measure_peers(bench_, output_, peers_on(bench_.device, csr_));
  }
  record_peer(*csr_timing_, result);
}

void product_peers::record_coo(const void* row_indices, const void* columns, const void* entries,
                               row& result) {
  if (!bench_.device.is_gpu()) {
    record_csr(result);
  } else if (bench_.chosen.peers) {
    product coo = csr_;
    coo.row_indices = row_indices;
    coo.columns = columns;
    coo.values = entries;
    record_peer(measure_peers(bench_, output_, peers_on(bench_.device, coo)), result);
  }
}

void product_peers::record_sliced_ell(row& result) {
  if (!bench_.chosen.peers || !bench_.device.is_gpu() || csr_.op != 'n') {
    return;
  }
  if constexpr (has_cuda) {
    if (!sliced_ell_timing_) {
      const auto sliced =
          cusparse_sliced_ell_peer(csr_, bench_.matrix, bench_.device.ctx().stream());
      sliced_ell_timing_ = measure_peers(bench_, output_, {&sliced, 1});
    }
  }
  record_further_peer(*sliced_ell_timing_, result);
}

}  // namespace stipple::bench
