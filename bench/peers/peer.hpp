// Other libraries' versions of Stipple's operations.
#pragma once

#include <complex>
#include <vector>

#include "host_matrix.hpp"
#include "machine/machine.hpp"

namespace stipple::bench {

/// One algorithm of one library.
struct peer {
  std::string name;
  /// Loads the library, allocates and preprocesses. The call that it returns owns all of that.
  std::function<call()> prepare;
  /// In its place, for a peer in a process of its own: leaves the result in the output, and returns
  /// the microseconds of one call.
  std::function<double()> run_elsewhere;
};

/// y = alpha * op(A) * x + beta * y, on the very arrays that Stipple multiplies.
struct product {
  /// 's', 'd', 'c' or 'z'.
  char type = 'd';
  /// 'n', 't', or for complex types 'c'.
  char op = 'n';
  int index_bits = 32;
  int base = 0;
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  /// CSR or sorted COO, or for cuSPARSE also CSC or BSR, with the arrays that the format has.
  stipple::format format = format::csr;
  block_shape block;
  /// In BSR, the blocks.
  std::int64_t nnz = 0;
  const void* offsets = nullptr;
  const void* columns = nullptr;
  const void* values = nullptr;
  const void* row_indices = nullptr;
  const void* x = nullptr;
  void* y = nullptr;
  std::complex<double> alpha;
  std::complex<double> beta;

  [[nodiscard]] std::int64_t x_size() const { return op == 'n' ? cols : rows; }
  [[nodiscard]] std::int64_t y_size() const { return op == 'n' ? rows : cols; }
};

/// The same product with the matrix in another format.
inline product with_matrix(product job, const any_pattern& a, const void* values) {
  job.format = a.format;
  job.offsets = a.offsets;
  job.row_indices = a.row_indices;
  job.columns = a.columns;
  job.values = values;
  if (a.format == format::bsr) {
    // cuSPARSE works on whole blocks, for which x and y have room.
    job.block = a.block;
    job.nnz = a.blocks;
    job.rows = round_up(a.rows, a.block.rows);
    job.cols = round_up(a.cols, a.block.cols);
  }
  return job;
}

std::vector<peer> cusparse_peers(const product& job, void* stream);
/// `pattern` is the job's matrix in host memory, and must outlive the peer.
peer cusparse_sliced_ell_peer(const product& job, const host_matrix& pattern, void* stream);
std::vector<peer> mkl_peers(const product& job, int threads);
call prepare_eigen(const product& job, int threads);

}  // namespace stipple::bench
