// Usage: mpirun -np N stipple-bench-mpi mpi-spmv|mpi-solve [CLASS or MATRIX...]
//        mpirun -np N stipple-bench-mpi mpi-scaling [ROWS_PER_RANK]
#include <print>

#include "mpi/cases.hpp"

namespace stipple::bench {
namespace {

int run(std::span<char*> words) {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const std::string_view name = words.size() > 1 ? words[1] : "";
  try {
    if (name == "mpi-scaling") {
      run_scaling(rank, size, words.size() > 2 ? std::stoll(words[2]) : 262'144);
    } else {
      require(name == "mpi-spmv" || name == "mpi-solve",
              "the cases are mpi-spmv, mpi-solve and mpi-scaling");
      run_suite(mpi::connect(MPI_COMM_WORLD), name == "mpi-solve", words.subspan(2));
    }
    return 0;
  } catch (const std::exception& failure) {
    std::println(stderr, "stipple-bench-mpi: {}", failure.what());
    return MPI_Abort(MPI_COMM_WORLD, 1);
  }
}

}  // namespace
}  // namespace stipple::bench

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only if printing fails
  int support = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &support);
  const int status = stipple::bench::run({argv, static_cast<std::size_t>(argc)});
  MPI_Finalize();
  return status;
}
