// The work that stipple-mpi shares out. Its rank 0 runs the ordinary command, and calls these where
// that would use its own device. All their arrays are whole, and on the host.
#pragma once

#include "check.hpp"
#include "commands.hpp"
#include "timing.hpp"

namespace stipple::cli {

template <class T>
using column_solver = std::function<solve_report(vector_view<const T> b, vector_view<T> x)>;

/// Wide indices hold any.
template <class T>
struct shared_product {
  csr_matrix<T, std::int64_t> result;
  timings seconds;
};

template <class T>
struct shared_work {
  std::function<column_solver<T>(const any_view<T>&, const solve_options<T>&)> set_up;
  /// x and y have `width` columns, and are stored by row.
  std::function<timings(const any_view<T>&, std::span<const T> x, std::span<T> y,
                        std::int64_t width)>
      multiply;
  std::function<shared_product<T>(const any_view<T>& a, const any_view<T>& b)> multiply_sparse;
};

struct other_ranks : shared_work<float>,
                     shared_work<double>,
                     shared_work<std::complex<float>>,
                     shared_work<std::complex<double>> {
  /// Rank 0's.
  const context* device = nullptr;
  int count = 1;

  template <class T>
  [[nodiscard]] const shared_work<T>& of() const {
    return *this;
  }
};

/// All but `progress`.
template <class T>
solve_options<T> options_of(const solve_arguments& arguments) {
  return {.method = arguments.method,
          .preconditioner =
              *preconditioner_named<T>(member_for(preconditioner_names, arguments.preconditioner)),
          .tolerance = arguments.tolerance,
          .max_iterations = arguments.max_iterations};
}

}  // namespace stipple::cli
