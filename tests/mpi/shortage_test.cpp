// Each allocation of one rank fails in turn. All the ranks must throw, and go on together.
#include "reliability/shortage.hpp"

#include "mpi/fixture.hpp"

namespace {

class with_a_short_rank : public on_ranks {
 protected:
  /// The first rank has work of its own, such as scattering, and the last receives it.
  void fail_each_allocation(const auto& call) {
    for (const bool of_first : {true, false}) {
      fail_in_turn(call, of_first ? is_first() : is_last(),
                   of_first ? shortage::kind::brief : shortage::kind::lasting);
    }
  }

 private:
  void fail_in_turn(const auto& call, bool is_short, shortage::kind how) {
    double errors = 0;
    call();
    const std::size_t bytes = ranks().context().bytes_in_use();
    for (std::int64_t granted = 0;; ++granted) {
      shortage memory(how, is_short ? granted : INT64_MAX);
      double threw = 0;
      try {
        memory.during(call);
      } catch (const st::error& failure) {
        EXPECT_EQ(failure.code(), st::errc::out_of_memory) << failure.what();
        threw = 1;
      }
      const double throwers = ranks().sum(threw);
      ASSERT_EQ(throwers, threw * ranks().size()) << "after " << granted;
      errors += throwers;
      if (ranks().sum(memory.has_struck() ? 1 : 0) == 0) {
        break;
      }
    }
    EXPECT_GT(errors, 0);
    EXPECT_EQ(ranks().context().bytes_in_use(), bytes);
  }
};

ON_EACH_BACKEND_WITH(RankShortage, with_a_short_rank);

TEST_P(RankShortage, Connecting) {
  fail_each_allocation([] { mpi::connect(MPI_COMM_WORLD, mpi::device::cpu); });
}

TEST_P(RankShortage, Distributions) {
  const indices own{ranks().size() - 1 - ranks().rank()};
  const triplets<double> whole = grid<double>(3);
  fail_each_allocation([&] { mpi::distribution::from_indices(ranks(), own); });
  fail_each_allocation([&] { mpi::partition(ranks(), whole.view()); });
}

TEST_P(RankShortage, VectorsAndHalos) {
  const mpi::distribution layout = shuffled(9);
  const std::vector<double> whole = numbers<double>(9);
  const indices wanted{0, 8};
  mpi::vector<double> x(layout);
  fail_each_allocation([&] { x.scatter(whole); });
  fail_each_allocation([&] { std::ignore = x.gather(); });
  fail_each_allocation([&] { mpi::halo<double>(layout, wanted); });
  expect_equal(x, whole);
}

TEST_P(RankShortage, Matrices) {
  const triplets<double> whole = grid<double>(3);
  const mpi::distribution layout = shuffled(9);
  const mpi::matrix<double> a = spread(layout, whole);
  fail_each_allocation([&] { spread(layout, whole); });
  fail_each_allocation([&] { std::ignore = a.times(a, mpi::op::transpose); });
  fail_each_allocation([&] { std::ignore = a.gather(); });
  fail_each_allocation([&] {
    mpi::assembler<double> parts(layout, layout);
    parts.insert(whole.rows, whole.columns, whole.values);
    std::ignore = parts.freeze();
    std::ignore = parts.refill();
  });
  const mpi::vector<double> x(layout, 1);
  mpi::vector<double> y(layout);
  a.multiply(x, y);
  expect_equal(y, whole.times(std::vector<double>(9, 1)));
}

/// The setup of multigrid iterates, and a shortage there ends the job.
TEST_P(RankShortage, SettingUpSolvers) {
  const mpi::matrix<double> a = spread(evenly(16), grid<double>(4));
  const st::solve_options<double> by_default;
  fail_each_allocation([&] { mpi::solver<double>(a, by_default); });
  fail_each_allocation([&] { mpi::solver<double>(a, by_default, mpi::schwarz{1}); });
}

}  // namespace
