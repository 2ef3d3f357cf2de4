// What goes wrong on the last rank is thrown on all, and the ranks go on together afterwards.
#include "mpi/fixture.hpp"

namespace {

using enum st::errc;

ON_EACH_BACKEND_WITH(Faults, on_ranks);

TEST_P(Faults, OfDistributions) {
  const std::int64_t own = ranks().rank();
  EXPECT_TRUE(fails_with(invalid_argument, "-1",
                         [&] { mpi::distribution::from_counts(ranks(), is_last() ? -1 : 3); }));
  EXPECT_TRUE(fails_with(over_limit, "2^31", [&] {
    mpi::distribution::from_counts(ranks(), is_last() ? 1LL << 40 : 3);
  }));
  EXPECT_TRUE(fails_with(invalid_argument, "an index is 99", [&] {
    mpi::distribution::from_indices(ranks(), indices{is_last() ? 99 : own});
  }));
  EXPECT_TRUE(fails_with(invalid_argument, "index 0 is listed by rank 0, and again", [&] {
    mpi::distribution::from_indices(ranks(), indices{2 * own, is_last() ? 0 : 2 * own + 1});
  }));
  EXPECT_TRUE(fails_with(invalid_argument, "the owner of index 1 is 9",
                         [&] { mpi::distribution::from_owners(ranks(), std::vector{0, 9}); }));
}

TEST_P(Faults, OfAssembly) {
  const mpi::distribution layout = shuffled(12);
  mpi::assembler<double> parts(layout, layout);
  const auto insert = [&](const indices& rows, const indices& columns) {
    if (is_last()) {
      parts.insert(rows, columns, std::vector<double>(rows.size(), 1));
    }
  };
  insert({0}, {12});
  EXPECT_TRUE(fails_with(invalid_argument, "a column index is 12",
                         [&] { std::ignore = parts.assemble(); }));
  insert({0}, {1, 2});
  EXPECT_TRUE(fails_with(shape_mismatch, "2 columns", [&] { std::ignore = parts.freeze(); }));
  EXPECT_TRUE(fails_with(invalid_argument, "freeze first", [&] { std::ignore = parts.refill(); }));
  insert({3, 4}, {4, 5});
  EXPECT_EQ(parts.freeze().nnz(), 2);
  for (std::int64_t column = 5; column < 12; ++column) {
    insert({4, 3}, {5, column});
    EXPECT_TRUE(fails_with(invalid_matrix, "row 3 and column " + std::to_string(column),
                           [&] { std::ignore = parts.refill(); }));
  }
  insert({3}, {4});
  EXPECT_EQ(parts.refill().nnz(), 2);
}

TEST_P(Faults, OfProducts) {
  const triplets<double> whole = grid<double>(4);
  const mpi::matrix<double> a = spread(evenly(16), whole);
  mpi::vector<double> x(a.cols(), 1);
  mpi::vector<double> y(a.rows());
  const mpi::vector<double> foreign(shuffled(16));
  // The first product also plans the messages.
  for (int round = 0; round < 2; ++round) {
    st::vector_view<double> cut = x.local();
    cut.size -= is_last() ? 1 : 0;
    EXPECT_TRUE(fails_with(shape_mismatch, "x has", [&] { a.multiply(cut, y); }));
    EXPECT_TRUE(
        fails_with(shape_mismatch, "another distribution", [&] { a.multiply(foreign, y); }));
    EXPECT_TRUE(fails_with(invalid_argument, "overlap", [&] { a.multiply(x, is_last() ? x : y); }));
    a.multiply(x, y);
    expect_equal(y, whole.times(std::vector<double>(16, 1)));
  }
}

TEST_P(Faults, OfRanksThatDisagree) {
  if (ranks().size() == 1) {
    GTEST_SKIP() << "one rank agrees with itself";
  }
  const mpi::matrix<double> a = spread(evenly(16), grid<double>(4));
  const mpi::vector<double> x(a.cols());
  mpi::vector<double> y(a.rows());
  EXPECT_TRUE(fails_with(invalid_argument, "the size must be the same",
                         [&] { evenly(is_last() ? 5 : 6); }));
  EXPECT_TRUE(fails_with(invalid_argument, "op must be the same", [&] {
    a.multiply(x, y, {is_last() ? mpi::op::transpose : mpi::op::adjoint});
  }));
  EXPECT_TRUE(fails_with(invalid_argument, "the stopping rule must be the same", [&] {
    std::ignore = mpi::solve(a, x, y, {.tolerance = is_last() ? 1e-3 : 1e-4});
  }));
}

TEST_P(Faults, OfAnotherCommunicatorAreOneRanks) {
  const mpi::communicator alone = mpi::connect(MPI_COMM_SELF, mpi::device::cpu);
  EXPECT_TRUE(fails_with(invalid_argument, "-1", [&] {
    ranks().together([&] { mpi::distribution::from_counts(alone, is_last() ? -1 : 3); });
  }));
}

TEST_P(Faults, OfPivotsNameTheGlobalRow) {
  triplets<double> whole = grid<double>(6);
  whole.add(17, 17, -4);
  const mpi::matrix<double> a = spread(shuffled(36), whole);
  try {
    const mpi::solver<double> solver(a, {.preconditioner = st::jacobi{}});
    ADD_FAILURE() << "nothing was thrown";
  } catch (const st::error& failure) {
    EXPECT_EQ(failure.code(), bad_pivot);
    EXPECT_EQ(failure.row(), 17);
  }
  // Given the choice, all the ranks move on to another preconditioner.
  const mpi::vector<double> b(a.rows(), 1);
  mpi::vector<double> x(a.cols());
  EXPECT_TRUE(mpi::solve(a, b, x, {.method = st::method::gmres}).converged());
}

TEST_P(Faults, WithinASolve) {
  const mpi::matrix<double> a = spread(evenly(100), grid<double>(10));
  mpi::vector<double> b = spread(a.rows(), numbers<double>(100));
  mpi::vector<double> x(a.cols());
  int calls = 0;
  const st::linear_operator<double> failing{a.rows().local_size(), a.rows().local_size(),
                                            [&](st::context& own, auto r, auto z) {
                                              if (is_last() && ++calls == 3) {
                                                throw std::runtime_error("the caller's fault");
                                              }
                                              st::copy(own, r, z);
                                            }};
  EXPECT_TRUE(fails_with(invalid_argument, "the caller's fault",
                         [&] { std::ignore = mpi::solve(a, b, x, {.preconditioner = failing}); }));

  st::solve_options<double> impatient;
  if (is_last()) {
    impatient.progress = [](const st::solve_progress& so_far) { return so_far.iterations < 5; };
  }
  const st::solve_report report = mpi::solve(a, b, x, impatient);
  EXPECT_EQ(report.outcome, st::outcome::cancelled);
  EXPECT_EQ(report.iterations, 5);

  b.add_at(indices{99}, std::vector{std::nan("")});
  EXPECT_EQ(mpi::solve(a, b, x).outcome, st::outcome::not_finite);
}

}  // namespace
