#include <stipple/mpi.h>

#include "mpi/fixture.hpp"

namespace {

ON_EACH_BACKEND_WITH(FromC, on_ranks);

TEST_P(FromC, AMatrixIsAssembledMultipliedRefilledAndSolved) {
  constexpr auto ok = stipple_status_success;
  constexpr auto on_host = stipple_pointer_mode_host;
  const triplets<complex> whole = scattered<complex>(30, 30, 25);
  const mpi::distribution layout = with_idle_rank(30);
  indices all(30);
  std::ranges::iota(all, 0);
  const indices own = own_part(layout, all);

  stipple_mpi_world world = nullptr;
  stipple_mpi_distribution listed = nullptr;
  stipple_mpi_matrix a = nullptr;
  EXPECT_EQ(stipple_mpi_create_world(&world, MPI_COMM_WORLD, is_last() ? "gpu" : "cpu"),
            stipple_status_invalid_value);
  EXPECT_EQ(stipple_mpi_create_world(&world, MPI_COMM_WORLD,
                                     GetParam() == st::memory::host ? "cpu" : "cuda"),
            ok);
  int device = -2;
  EXPECT_EQ(stipple_mpi_get_device(world, &device), ok);
  EXPECT_EQ(device, ranks().context().device());
  EXPECT_EQ(stipple_mpi_create_distribution(world, &listed, std::ssize(own), own.data()), ok);
  EXPECT_EQ(stipple_mpi_create_matrix(&a, listed, listed, stipple_datatype_f64_c), ok);

  const std::vector<complex> x = own_part(layout, numbers<complex>(30));
  std::vector<complex> y(own.size());
  const complex one = 1;
  const complex zero = 0;
  const auto multiply = [&](stipple_operation op, const complex* alpha) {
    return stipple_mpi_multiply(a, op, alpha, x.data(), &zero, y.data(), on_host);
  };
  EXPECT_EQ(multiply(stipple_operation_none, &one), stipple_status_invalid_value);
  for (int round = 0; round < 2; ++round) {
    stipple_mpi_insert(a, is_last() ? -1 : 0, nullptr, nullptr, nullptr);
    EXPECT_EQ(stipple_mpi_assemble(a), stipple_status_invalid_value);
    stipple_mpi_insert(a, is_first() ? std::ssize(whole.values) : 0, whole.rows.data(),
                       whole.columns.data(), whole.values.data());
    EXPECT_EQ(stipple_mpi_assemble(a), ok);
  }
  EXPECT_EQ(multiply(stipple_operation_none, is_last() ? nullptr : &one),
            stipple_status_invalid_value);
  EXPECT_TRUE(std::string_view(stipple_get_last_error()).ends_with("alpha is null"));
  EXPECT_EQ(multiply(stipple_operation_conjugate_transpose, &one), ok);
  EXPECT_EQ(y, own_part(layout, whole.times(numbers<complex>(30), mpi::op::adjoint)));

  EXPECT_EQ(multiply(stipple_operation_none, &one), ok);
  std::vector<complex> found(own.size());
  stipple_solve_report report{};
  const stipple_solve_options misspelt{.method = "sg"};
  EXPECT_EQ(stipple_mpi_set_up(a, is_last() ? &misspelt : nullptr, 1),
            stipple_status_invalid_value);
  EXPECT_EQ(stipple_mpi_set_up(a, nullptr, 1), ok);
  EXPECT_EQ(stipple_mpi_solve(a, y.data(), found.data(), on_host, &report), ok);
  for (std::size_t i = 0; i < x.size(); ++i) {
    EXPECT_LT(std::abs(found[i] - x[i]), 1e-6);
  }
  stipple_mpi_destroy_matrix(a);
  stipple_mpi_destroy_distribution(listed);
  stipple_mpi_destroy_world(world);
}

}  // namespace
