// Heat flows in a square plate whose edge is held at zero. Each rank assembles some of the links
// between its points, some of which reach into another rank's rows.
//
//   mpirun -np 4 distributed_heat
#include <cstdio>
#include <stipple/mpi.hpp>

namespace mpi = stipple::mpi;

constexpr std::int64_t side = 101;

/// Inserts the conduction between each of this rank's points and the next ones to its right and
/// below.
void insert_links(mpi::assembler<double>& parts, const mpi::distribution& points,
                  double conductivity) {
  const std::array link{conductivity, -conductivity, -conductivity, conductivity};
  for (std::int32_t local = 0; local < points.local_size(); ++local) {
    const std::int64_t point = points.global_index(local);
    for (const std::int64_t step : {std::int64_t{1}, side}) {
      const std::int64_t place = point / step % side;
      if (place + 1 < side) {
        const std::array ends{point, point + step};
        parts.insert_blocks({2, 2}, ends, ends, link);
      }
      if (place == 0 || place + 1 == side) {
        parts.insert(std::array{point}, std::array{point}, std::array{conductivity});
      }
    }
  }
}

/// Heats every point alike, and returns the centre's temperature on rank 0.
double centre_of(const mpi::matrix<double>& a) {
  const mpi::vector<double> heat(a.rows(), 1.0 / ((side + 1) * (side + 1)));
  mpi::vector<double> temperature(a.cols());
  const stipple::solve_report report = mpi::solve(a, heat, temperature);
  const std::vector<double> whole = temperature.gather();
  if (whole.empty()) {
    return 0;
  }
  std::printf("%s after %ld iterations with %s: %.5f at the centre\n", name_of(report.outcome),
              report.iterations, report.preconditioner.c_str(), whole[side * side / 2]);
  return whole[side * side / 2];
}

bool run() {
  const mpi::communicator ranks = mpi::connect(MPI_COMM_WORLD);
  const auto points = mpi::distribution::evenly(ranks, side * side);
  mpi::assembler<double> parts(points, points);
  insert_links(parts, points, 1);
  const double first = centre_of(parts.freeze());
  insert_links(parts, points, 2);
  const double second = centre_of(parts.refill());
  // The series for the unit square gives 0.07367.
  return ranks.rank() > 0 ||
         (std::abs(first - 0.07367) < 1e-4 && std::abs(first - 2 * second) < 1e-6);
}

int main(int argc, char** argv) {
  int support = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &support);
  bool is_right = false;
  try {
    is_right = run();
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
  }
  MPI_Finalize();
  return is_right ? 0 : 1;
}
