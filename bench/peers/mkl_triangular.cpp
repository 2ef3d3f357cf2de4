// MKL's inspector-executor triangular solves.
#include "peers/mkl_library.hpp"
#include "peers/substitution.hpp"

namespace stipple::bench {
namespace {

constexpr general_matrix lower_triangle{.type = 23, .mode = 40};
constexpr int row_major = 101;

template <class I>
std::shared_ptr<void> analysed(const substitution& job, bool optimized) {
  const sparse_arrays& a = job.a;
  auto matrix =
      mkl_csr<I>(job.types.type, job.types.base, a.rows, a.cols, a.outer, a.inner, a.values);
  if (!optimized) {
    return matrix;
  }
  const int op = mkl_operation(job.op);
  using vector_hint = int(void*, int, general_matrix, I);
  using matrix_hint = int(void*, int, general_matrix, int, I, I);
  check_mkl(job.width == 1 ? sparse_function<vector_hint, I>("set_sv_hint")(
                                 matrix.get(), op, lower_triangle, expected_calls)
                           : sparse_function<matrix_hint, I>("set_sm_hint")(
                                 matrix.get(), op, lower_triangle, row_major,
                                 static_cast<I>(job.width), expected_calls),
            "the hint");
  optimize_hinted<I>(matrix.get());
  return matrix;
}

template <class T, class I>
substitution_calls prepare(const substitution& job, bool optimized) {
  const auto matrix = std::make_shared<std::shared_ptr<void>>(analysed<I>(job, optimized));
  const std::string prefix(1, job.types.type);
  using for_vector = int(int, T, void*, general_matrix, const void*, void*);
  using for_matrix = int(int, T, void*, general_matrix, int, const void*, I, I, void*, I);
  return {
      [=] { *matrix = analysed<I>(job, optimized); },
      [=, op = mkl_operation(job.op), alpha = rounded<T>(job.alpha),
       width = static_cast<I>(job.width), trsv = sparse_function<for_vector, I>(prefix + "_trsv"),
       trsm = sparse_function<for_matrix, I>(prefix + "_trsm")] {
        check_mkl(width == 1 ? trsv(op, alpha, matrix->get(), lower_triangle, job.b, job.x)
                             : trsm(op, alpha, matrix->get(), lower_triangle, row_major, job.b,
                                    width, width, job.x, width),
                  "the solve");
      }};
}

}  // namespace

substitution_calls prepare_mkl(const substitution& job, int variant, int threads) {
  set_mkl_threads(threads);
  return with_types(job.types.type, job.types.index_bits, [&](auto zero, auto position) {
    return prepare<decltype(zero), decltype(position)>(job, variant == 1);
  });
}

}  // namespace stipple::bench
