// A rod with both ends at zero is heated evenly. Each rank has a stretch of it.
//
//   mpirun -np 4 distributed_rod
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <stipple/mpi.h>

enum { points_per_rank = 200 };

// All ranks get the same status, so all leave together.
static void check(stipple_status status) {
  if (status != stipple_status_success) {
    fprintf(stderr, "%s\n", stipple_get_last_error());
    MPI_Finalize();
    exit(1);
  }
}

int main(int argc, char** argv) {
  int support = 0;
  int ranks = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &support);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int64_t points = (int64_t)ranks * points_per_rank;

  stipple_mpi_world world = NULL;
  stipple_mpi_distribution stretch = NULL;
  stipple_mpi_matrix a = NULL;
  int64_t first = 0;
  check(stipple_mpi_create_world(&world, MPI_COMM_WORLD, "best"));
  check(stipple_mpi_create_distribution(world, &stretch, points_per_rank, NULL));
  check(stipple_mpi_global_index(stretch, 0, &first));
  check(stipple_mpi_create_matrix(&a, stretch, stretch, stipple_datatype_f64_r));

  double heat[points_per_rank];
  double temperature[points_per_rank];
  for (int i = 0; i < points_per_rank; ++i) {
    const int64_t point = first + i;
    // The last two link it to the next point, whose row may be another rank's.
    const int64_t rows[] = {point, point, point + 1};
    const int64_t columns[] = {point, point + 1, point};
    const double values[] = {2, -1, -1};
    check(stipple_mpi_insert(a, point + 1 < points ? 3 : 1, rows, columns, values));
    heat[i] = 2;
  }
  check(stipple_mpi_assemble(a));

  const stipple_solve_options options = {.preconditioner = "amg"};
  stipple_solve_report report;
  check(stipple_mpi_set_up(a, &options, -1));
  check(stipple_mpi_solve(a, heat, temperature, stipple_pointer_mode_host, &report));

  // The temperature is a parabola.
  const double exact = (double)((first + 1) * (points - first));
  if (first == 0) {
    printf("%s after %d iterations\n", report.outcome, (int)report.iterations);
  }
  stipple_mpi_destroy_matrix(a);
  stipple_mpi_destroy_distribution(stretch);
  stipple_mpi_destroy_world(world);
  MPI_Finalize();
  return report.converged && fabs(temperature[0] - exact) < 1e-6 * exact ? 0 : 1;
}
