// Eigen's product. It uses threads only on row-major matrices, so a transpose is stored as one.
#include <Eigen/SparseCore>

#include "host_data.hpp"
#include "peers/peer.hpp"

namespace stipple::bench {
namespace {

template <class T, class I>
class eigen_product {
 public:
  explicit eigen_product(const product& job)
      : job_(job),
        offsets_(zero_based(job.offsets, job.rows + 1, shifted_offsets_)),
        columns_(zero_based(job.columns, job.nnz, shifted_columns_)),
        values_(static_cast<const T*>(job.values)) {
    if (job.op != 'n') {
      transpose_ = mapped(job.rows, job.cols, job.nnz, offsets_, columns_, values_).transpose();
      if (job.op == 'c') {
        transpose_.coeffs() = transpose_.coeffs().conjugate();
      }
      offsets_ = transpose_.outerIndexPtr();
      columns_ = transpose_.innerIndexPtr();
      values_ = transpose_.valuePtr();
    }
  }

  void run() const {
    const mapped a(job_.y_size(), job_.x_size(), job_.nnz, offsets_, columns_, values_);
    const Eigen::Map<const dense> x(static_cast<const T*>(job_.x), job_.x_size());
    Eigen::Map<dense> y(static_cast<T*>(job_.y), job_.y_size());
    if (job_.beta == 0.0) {
      y.setZero();
    } else if (job_.beta != 1.0) {
      y *= rounded<T>(job_.beta);
    }
    // What `y.noalias() += a * x` calls. An expression with alpha would scale every entry.
    Eigen::internal::sparse_time_dense_product(a, x, y, rounded<T>(job_.alpha));
  }

 private:
  using sparse = Eigen::SparseMatrix<T, Eigen::RowMajor, I>;
  using mapped = Eigen::Map<const sparse>;
  using dense = Eigen::Matrix<T, Eigen::Dynamic, 1>;

  const I* zero_based(const void* indices, std::int64_t size, host_array<I>& storage) const {
    const auto* typed = static_cast<const I*>(indices);
    if (job_.base == 0) {
      return typed;
    }
    storage = tabulate<I>(size, [typed](auto i) { return typed[i] - 1; });
    return storage.data();
  }

  product job_;
  host_array<I> shifted_offsets_;
  host_array<I> shifted_columns_;
  sparse transpose_;
  const I* offsets_;
  const I* columns_;
  const T* values_;
};

}  // namespace

call prepare_eigen(const product& job, int threads) {
  Eigen::setNbThreads(threads);
  return with_types(job.type, job.index_bits, [&](auto zero, auto position) -> call {
    return [state = std::make_shared<eigen_product<decltype(zero), decltype(position)>>(job)] {
      state->run();
    };
  });
}

}  // namespace stipple::bench
