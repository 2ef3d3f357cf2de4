// Checked CUDA calls, owners of CUDA's objects, and the benchmark's own kernels.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>

#include "machine/row_pass.hpp"

namespace stipple::bench {

inline void check_cuda(cudaError_t status, const char* action) {
  if (status != cudaSuccess) {
    cudaGetLastError();  // or the next launch would be blamed for it
    throw std::runtime_error(std::string(action) + ": " + cudaGetErrorString(status));
  }
}

inline std::shared_ptr<void> device_buffer(std::size_t bytes) {
  void* block = nullptr;
  check_cuda(cudaMalloc(&block, std::max<std::size_t>(bytes, 1)), "cudaMalloc");
  return {block, cudaFree};
}

/// Queues a kernel that adds one to each of `count` counters.
void launch_increment(cudaStream_t stream, unsigned* counters, int count);

/// Queues a kernel that adds the checksum of `count` 32-bit words to a 64-bit total.
void launch_checksum(cudaStream_t stream, const void* words, std::int64_t count, void* total);

/// Queues the pass, which adds to a verdict in device memory.
void launch_row_pass(cudaStream_t stream, const row_pass& pass, row_verdict* total);

/// A conversion from CSR to sliced ELL with base 0. All indices have one type.
struct slice_fill {
  static constexpr int height = 32;

  std::int64_t rows;
  int base;
  int index_bytes;
  int value_bytes;
  const void* offsets;
  const void* columns;
  const void* values;
  /// In elements, one more than there are slices.
  const void* slice_offsets;
  void* slice_columns;
  void* slice_values;
};

/// Queues the fill. Padding is column -1 and value 0.
void launch_slice_fill(cudaStream_t stream, const slice_fill& job);

/// The scalars of a peer's CG, in device memory.
struct cg_scalars {
  double rho;
  double old_rho;
  double curvature;
  double alpha;
  double minus_alpha;
  double squares;
};

// The steps of CG that neither cuSPARSE nor cuBLAS has as one pass.

/// Sets alpha and minus_alpha from rho and curvature, and keeps rho as old_rho.
void launch_step_length(cudaStream_t stream, cg_scalars* scalars);
/// p = z + rho / old_rho * p.
void launch_next_direction(cudaStream_t stream, int rows, const cg_scalars* scalars,
                           const double* z, double* p);
/// z = factors * r, element by element.
void launch_scaling(cudaStream_t stream, int rows, const double* factors, const double* r,
                    double* z);
/// The reciprocals of the diagonal of a CSR matrix with base 0.
void launch_inverse_diagonal(cudaStream_t stream, int rows, const int* offsets, const int* columns,
                             const double* values, double* inverses);

}  // namespace stipple::bench
