// MKL's tridiagonal solvers. They are serial, so OpenMP shares out the systems or the columns.
#include "peers/banded.hpp"
#include "peers/mkl_library.hpp"

namespace stipple::bench {
namespace {

/// LAPACK's arguments for one system. Its lower diagonal begins in the second row.
struct system_arrays {
  void* lower;
  void* diagonal;
  void* upper;
  void* x;
};

std::int64_t value_bytes(const banded_problem& job) {
  return with_value_type(job.type, [](auto zero) { return std::int64_t{sizeof zero}; });
}

system_arrays arrays_of(const banded_problem& job, std::int64_t system) {
  const auto at = [&](void* array, std::int64_t element) -> void* {
    return static_cast<std::byte*>(array) + element * value_bytes(job);
  };
  const std::int64_t top = job.layout == banded_layout::columns ? 0 : system * job.rows;
  return {at(job.diagonals[0], top + 1), at(job.diagonals[1], top), at(job.diagonals[2], top),
          at(job.x, system * job.rows)};
}

/// Runs step(arrays), which returns LAPACK's status, on each system.
template <class Step>
void for_each_system(const banded_problem& job, int threads, const Step& step) {
  int status = 0;
#pragma omp parallel for num_threads(threads) reduction(| : status) if (job.systems > 1)
  for (int system = 0; system < job.systems; ++system) {
    status |= step(arrays_of(job, system));
  }
  check_mkl(status, "solving");
}

template <class Function>
Function* lapack(const banded_problem& job, const char* name) {
  set_mkl_threads(1);
  return mkl().find<Function>(job.type + std::string(name));
}

constexpr int one_column = 1;

call prepare_driver(const banded_problem& job, int threads, const char* name) {
  using driver = void(const int*, const int*, void*, void*, void*, void*, const int*, int*);
  return [=, solve = lapack<driver>(job, name)] {
    for_each_system(job, threads, [&](const system_arrays& a) {
      int status = 0;
      solve(&job.rows, &one_column, a.lower, a.diagonal, a.upper, a.x, &job.rows, &status);
      return status;
    });
  };
}

/// Factors once, for all the columns.
call prepare_factors(const banded_problem& job, int threads, bool pivots) {
  const auto fill = std::make_shared<std::vector<std::byte>>(job.rows * value_bytes(job));
  const auto exchanges = std::make_shared<std::vector<int>>(job.rows);
  const auto run = [=](auto* factor, auto* solve, auto... more) -> call {
    return [=, kept = std::pair{fill, exchanges}] {
      const system_arrays first = arrays_of(job, 0);
      int factored = 0;
      factor(&job.rows, first.lower, first.diagonal, first.upper, more..., &factored);
      check_mkl(factored, "factoring");
      for_each_system(job, threads, [&](const system_arrays& a) {
        int status = 0;
        solve("N", &job.rows, &one_column, a.lower, a.diagonal, a.upper, more..., a.x, &job.rows,
              &status);
        return status;
      });
    };
  };
  const auto routines = [&]<class... More>(const char* factor, const char* solve, More... more) {
    return run(lapack<void(const int*, void*, void*, void*, More..., int*)>(job, factor),
               lapack<void(const char*, const int*, const int*, void*, void*, void*, More..., void*,
                           const int*, int*)>(job, solve),
               more...);
  };
  return pivots ? routines("gttrf", "gttrs", fill->data(), exchanges->data())
                : routines("dttrfb", "dttrsb");
}

}  // namespace

std::vector<peer> mkl_banded_peers(const banded_problem& job, int threads) {
  if (job.reach != 1 || job.layout == banded_layout::interleaved) {
    return {};
  }
  const auto way = [&](bool pivots) -> peer {
    if (job.layout == banded_layout::columns) {
      return {pivots ? "mkl_gttrs" : "mkl_dttrsb",
              [=] { return prepare_factors(job, threads, pivots); }};
    }
    return {pivots ? "mkl_gtsv" : "mkl_dtsvb",
            [=] { return prepare_driver(job, threads, pivots ? "gtsv" : "dtsvb"); }};
  };
  return job.pivots ? std::vector{way(true)} : std::vector{way(false), way(true)};
}

}  // namespace stipple::bench
