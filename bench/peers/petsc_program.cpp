// Solves one system by PETSc's CG, on the ranks that mpiexec starts. It is a program of its own, so
// that stipple-bench needs neither PETSc nor MPI.
//
// Usage: stipple-bench-petsc FOLDER SECONDS [PETSC_OPTION...]
// Reads offsets, columns, values and b in FOLDER, and writes x and outcome there.
#include <algorithm>
#include <csignal>

#include "peers/elsewhere.hpp"
#include "peers/petsc_calls.hpp"

namespace stipple::bench {
namespace {

namespace fs = std::filesystem;

/// The elements of a file from `first` up to `last`.
template <class T>
std::vector<T> read_part(const fs::path& file, std::int64_t first, std::int64_t last) {
  constexpr std::int64_t bytes = sizeof(T);
  std::vector<T> part(last - first);
  if (!std::ifstream(file, std::ios::binary)
           .seekg(first * bytes)
           .read(reinterpret_cast<char*>(part.data()), (last - first) * bytes)) {
    throw std::runtime_error("cannot read " + file.string());
  }
  return part;
}

/// Each rank takes an equal share of the rows.
PetscErrorCode load(const fs::path& folder, Mat* a, Vec* b, Vec* x) {
  auto size = static_cast<PetscInt>(fs::file_size(folder / "b") / sizeof(double));
  PetscInt rows = PETSC_DECIDE;
  PetscInt last = 0;
  PetscCall(PetscSplitOwnership(PETSC_COMM_WORLD, &rows, &size));
  PetscCallMPI(MPI_Scan(&rows, &last, 1, MPIU_INT, MPI_SUM, PETSC_COMM_WORLD));
  auto offsets = read_part<std::int32_t>(folder / "offsets", last - rows, last + 1);
  const std::int32_t start = offsets.front();
  const auto columns = read_part<std::int32_t>(folder / "columns", start, offsets.back());
  const auto values = read_part<double>(folder / "values", start, offsets.back());
  for (std::int32_t& offset : offsets) {
    offset -= start;
  }
  PetscCall(create_matrix(rows, rows, offsets.data(), columns.data(), values.data(), a));
  PetscCall(MatSetOption(*a, MAT_SPD, PETSC_TRUE));
  PetscCall(MatCreateVecs(*a, x, b));
  PetscScalar* own = nullptr;
  PetscCall(VecGetArray(*b, &own));
  std::ranges::copy(read_part<double>(folder / "b", last - rows, last), own);
  return VecRestoreArray(*b, &own);
}

PetscErrorCode save(const fs::path& folder, Vec x, const petsc_outcome& outcome) {
  VecScatter gather = nullptr;
  Vec whole = nullptr;
  PetscCall(VecScatterCreateToZero(x, &gather, &whole));
  PetscCall(VecScatterBegin(gather, x, whole, INSERT_VALUES, SCATTER_FORWARD));
  PetscCall(VecScatterEnd(gather, x, whole, INSERT_VALUES, SCATTER_FORWARD));
  PetscInt size = 0;
  const PetscScalar* elements = nullptr;
  PetscCall(VecGetSize(whole, &size));
  PetscCall(VecGetArrayRead(whole, &elements));
  if (size > 0) {
    write_file(folder / "x", std::as_bytes(std::span(elements, size)));
    write_file(folder / "outcome", std::as_bytes(std::span(&outcome, 1)));
  }
  return VecRestoreArrayRead(whole, &elements);
}

PetscErrorCode run(const fs::path& folder, unsigned seconds) {
  Mat a = nullptr;
  Vec b = nullptr;
  Vec x = nullptr;
  PetscCall(load(folder, &a, &b, &x));
  std::signal(SIGALRM, [](int /*signal*/) { _exit(petsc_late_status); });

  // The fastest of a few runs counts, and a slow run is the only one.
  constexpr int most_runs = 5;
  constexpr double enough_us = 2e6;
  petsc_outcome fastest;
  double spent_us = 0;
  for (int i = 0; i < most_runs && spent_us < enough_us; ++i) {
    petsc_outcome outcome;
    alarm(seconds);
    PetscCall(set_up_and_solve(a, b, x, outcome));
    alarm(0);
    fastest = i == 0 || outcome.us < fastest.us ? outcome : fastest;
    spent_us += outcome.us;
    PetscCallMPI(MPI_Bcast(&spent_us, 1, MPI_DOUBLE, 0, PETSC_COMM_WORLD));
  }
  return save(folder, x, fastest);
}

}  // namespace
}  // namespace stipple::bench

int main(int argc, char** argv) {
  try {
    if (argc < 3) {
      throw std::runtime_error("usage: stipple-bench-petsc FOLDER SECONDS [PETSC_OPTION...]");
    }
    PetscCall(PetscInitialize(&argc, &argv, nullptr, nullptr));
    PetscCall(stipple::bench::run(argv[1], std::stoi(argv[2])));
    return PetscFinalize();
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
  }
}
