// MKL's inspector-executor products with a vector and with a dense matrix.
#include "peers/dense_product.hpp"
#include "peers/mkl_library.hpp"

namespace stipple::bench {
namespace {

template <class I>
std::shared_ptr<void> matrix_of(const product& job) {
  if (job.format == format::csr) {
    return mkl_csr<I>(job.type, job.base, job.rows, job.cols, job.offsets, job.columns, job.values);
  }
  using create = int(void**, int, I, I, I, const void*, const void*, const void*);
  void* handle = nullptr;
  check_mkl(sparse_function<create, I>(job.type + std::string("_create_coo"))(
                &handle, job.base, static_cast<I>(job.rows), static_cast<I>(job.cols),
                static_cast<I>(job.nnz), job.row_indices, job.columns, job.values),
            "mkl_sparse_create_coo");
  return mkl_owner<I>(handle);
}

template <class T, class I>
call prepare(const product& job, bool optimized) {
  const int op = mkl_operation(job.op);
  const auto matrix = matrix_of<I>(job);
  if (optimized) {
    using hint = int(void*, int, general_matrix, I);
    check_mkl(sparse_function<hint, I>("set_mv_hint")(matrix.get(), op, {}, expected_calls),
              "mkl_sparse_set_mv_hint");
    optimize_hinted<I>(matrix.get());
  }
  using function = int(int, T, void*, general_matrix, const void*, T, void*);
  return [job, op, matrix, multiply = sparse_function<function, I>(job.type + std::string("_mv"))] {
    check_mkl(
        multiply(op, rounded<T>(job.alpha), matrix.get(), {}, job.x, rounded<T>(job.beta), job.y),
        "mkl_sparse_mv");
  };
}

template <class T, class I>
call prepare(const dense_product& job, bool optimized) {
  constexpr int row_major = 101;
  const int layout = job.order == order::by_row ? row_major : row_major + 1;
  const int op = mkl_operation(job.op);
  const auto width = static_cast<I>(job.width);
  const auto matrix = matrix_of<I>(job);
  if (optimized) {
    using hint = int(void*, int, general_matrix, int, I, I);
    check_mkl(sparse_function<hint, I>("set_mm_hint")(matrix.get(), op, {}, layout, width,
                                                      expected_calls),
              "mkl_sparse_set_mm_hint");
    optimize_hinted<I>(matrix.get());
  }
  using function = int(int, T, void*, general_matrix, int, const void*, I, I, T, void*, I);
  return [=, multiply = sparse_function<function, I>(job.type + std::string("_mm"))] {
    check_mkl(multiply(op, rounded<T>(job.alpha), matrix.get(), {}, layout, job.x, width,
                       static_cast<I>(job.x_pitch), rounded<T>(job.beta), job.y,
                       static_cast<I>(job.y_pitch)),
              "mkl_sparse_mm");
  };
}

// Optimizing makes MKL slower on some matrices, so it is also timed without.
template <class Job>
std::vector<peer> both_ways(const Job& job, int threads) {
  const auto with = [&](const char* name, bool optimized) -> peer {
    return {name, [=] {
              set_mkl_threads(threads);
              return with_types(job.type, job.index_bits, [&](auto zero, auto position) {
                return prepare<decltype(zero), decltype(position)>(job, optimized);
              });
            }};
  };
  if (job.format == format::coo) {
    return {with("mkl_coo", false)};
  }
  return {with("mkl_optimized", true), with("mkl_plain", false)};
}

}  // namespace

std::vector<peer> mkl_peers(const product& job, int threads) { return both_ways(job, threads); }

std::vector<peer> mkl_spmm_peers(const dense_product& job, int threads) {
  return both_ways(job, threads);
}

}  // namespace stipple::bench
