#include "machine/checksum.hpp"
#include "machine/cuda_support.hpp"

namespace stipple::bench {
namespace {

constexpr int block_size = 256;

__global__ void increment(unsigned* counters, int count) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) {
    ++counters[i];
  }
}

__global__ void add_checksum(const std::uint32_t* words, std::int64_t count,
                             unsigned long long* total) {
  const std::int64_t threads = std::int64_t{gridDim.x} * blockDim.x;
  unsigned long long sum = 0;
  for (std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count;
       i += threads) {
    sum += checksum_term(i, words[i]);
  }
  if (sum != 0) {
    atomicAdd(total, sum);
  }
}

__global__ void visit_rows(row_pass pass, int lanes, row_verdict* total) {
  const std::int64_t thread = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const std::int64_t groups = std::int64_t{gridDim.x} * blockDim.x / lanes;
  row_verdict verdict;
  for (std::int64_t row = thread / lanes; row < pass.a.rows; row += groups) {
    pass.visit(row, static_cast<int>(thread % lanes), lanes, verdict);
  }
  // Positive doubles are in the order of their bits.
  if (verdict.worst > 0) {
    atomicMax(reinterpret_cast<long long*>(&total->worst), __double_as_longlong(verdict.worst));
  }
  if (verdict.wrong_until > 0) {
    atomicMax(reinterpret_cast<long long*>(&total->wrong_until),
              static_cast<long long>(verdict.wrong_until));
  }
}

// One block for each slice. Values are moved as 32-bit words, whatever their type.
template <class I>
__global__ void fill_slices(slice_fill job) {
  const auto* offsets = static_cast<const I*>(job.offsets);
  const auto* slice_offsets = static_cast<const I*>(job.slice_offsets);
  const int words = job.value_bytes / 4;
  const std::int64_t first = slice_offsets[blockIdx.x];
  const std::int64_t size = slice_offsets[blockIdx.x + 1] - first;

  for (std::int64_t i = threadIdx.x; i < size; i += blockDim.x) {
    const std::int64_t row = std::int64_t{blockIdx.x} * slice_fill::height + i % slice_fill::height;
    const std::int64_t slot = i / slice_fill::height;
    const bool stored = row < job.rows && slot < offsets[row + 1] - offsets[row];
    const std::int64_t k = stored ? offsets[row] - job.base + slot : 0;
    static_cast<I*>(job.slice_columns)[first + i] =
        stored ? static_cast<const I*>(job.columns)[k] - job.base : -1;
    for (int word = 0; word < words; ++word) {
      static_cast<std::uint32_t*>(job.slice_values)[(first + i) * words + word] =
          stored ? static_cast<const std::uint32_t*>(job.values)[k * words + word] : 0;
    }
  }
}

template <class Step>
__global__ void step_each(int count, Step step) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) {
    step(i);
  }
}

template <class Step>
void launch_each(cudaStream_t stream, int count, Step step) {
  step_each<<<(count + block_size - 1) / block_size, block_size, 0, stream>>>(count, step);
  check_cuda(cudaGetLastError(), "launching a step of CG");
}

// Iterations that follow an exact solution leave it as it is.
__device__ double quotient_or_zero(double above, double below) {
  return above == 0 ? 0 : above / below;
}

}  // namespace

void launch_increment(cudaStream_t stream, unsigned* counters, int count) {
  increment<<<(count + block_size - 1) / block_size, block_size, 0, stream>>>(counters, count);
  check_cuda(cudaGetLastError(), "launching the unrelated kernel");
}

void launch_checksum(cudaStream_t stream, const void* words, std::int64_t count, void* total) {
  constexpr int blocks = 1024;
  add_checksum<<<blocks, block_size, 0, stream>>>(static_cast<const std::uint32_t*>(words), count,
                                                  static_cast<unsigned long long*>(total));
  check_cuda(cudaGetLastError(), "launching the checksum");
}

void launch_row_pass(cudaStream_t stream, const row_pass& pass, row_verdict* total) {
  constexpr int blocks = 1024;
  constexpr int warp = 32;
  const bool thread_per_row = pass.task == row_pass::compare_sums || pass.a.row_step == 1;
  visit_rows<<<blocks, block_size, 0, stream>>>(pass, thread_per_row ? 1 : warp, total);
  check_cuda(cudaGetLastError(), "launching a pass over rows");
}

void launch_slice_fill(cudaStream_t stream, const slice_fill& job) {
  const auto slices =
      static_cast<unsigned>((job.rows + slice_fill::height - 1) / slice_fill::height);
  const auto kernel = job.index_bytes == 8 ? fill_slices<std::int64_t> : fill_slices<std::int32_t>;
  kernel<<<slices, block_size, 0, stream>>>(job);
  check_cuda(cudaGetLastError(), "launching the fill of slices");
}

void launch_step_length(cudaStream_t stream, cg_scalars* scalars) {
  launch_each(stream, 1, [=] __device__(int) {
    scalars->alpha = quotient_or_zero(scalars->rho, scalars->curvature);
    scalars->minus_alpha = -scalars->alpha;
    scalars->old_rho = scalars->rho;
  });
}

void launch_next_direction(cudaStream_t stream, int rows, const cg_scalars* scalars,
                           const double* z, double* p) {
  launch_each(stream, rows, [=] __device__(int i) {
    const double own = z[i];
    const double last = p[i];
    p[i] = own + quotient_or_zero(scalars->rho, scalars->old_rho) * last;
  });
}

void launch_scaling(cudaStream_t stream, int rows, const double* factors, const double* r,
                    double* z) {
  launch_each(stream, rows, [=] __device__(int i) { z[i] = factors[i] * r[i]; });
}

void launch_inverse_diagonal(cudaStream_t stream, int rows, const int* offsets, const int* columns,
                             const double* values, double* inverses) {
  launch_each(stream, rows, [=] __device__(int i) {
    for (int k = offsets[i]; k < offsets[i + 1]; ++k) {
      if (columns[k] == i) {
        inverses[i] = 1 / values[k];
        return;
      }
    }
  });
}

}  // namespace stipple::bench
