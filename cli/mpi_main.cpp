// stipple-mpi. Rank 0 runs the command, and the other ranks do as it says.
#include <any>
#include <cstdio>
#include <stipple/mpi.hpp>

#include "command_line.hpp"
#include "ranks.hpp"

namespace stipple::cli {
namespace {

/// What rank 0 says, and the others hear.
template <class Word>
Word told(Word word = {}) {
  MPI_Bcast(&word, sizeof word, MPI_BYTE, 0, MPI_COMM_WORLD);
  return word;
}

template <class T>
mpi::matrix<T> shared_out(const mpi::communicator& ranks, const any_view<T>& a,
                          const sharing_arguments& sharing,
                          const mpi::matrix_options& options = {}) {
  const auto [rows, cols] = told(std::array{a.rows, a.cols});
  const mpi::distribution of_rows =
      rows == cols && sharing.partition == partition::metis
          ? mpi::partition(ranks, a)
          : mpi::distribution::evenly(ranks, rows, mpi::node_size_of(ranks, a));
  return mpi::matrix<T>::scatter(
      of_rows, rows == cols ? of_rows : mpi::distribution::evenly(ranks, cols), a, options);
}

mpi::op op_of(const multiply_arguments& arguments) {
  if (arguments.adjoint) {
    return mpi::op::adjoint;
  }
  return arguments.transpose ? mpi::op::transpose : mpi::op::none;
}

// The functions of shared_work, which all ranks run. Only rank 0 has arrays to give them.

template <class T>
column_solver<T> set_up(const mpi::communicator& ranks, const sharing_arguments& sharing,
                        const any_view<T>& whole, const solve_options<T>& options) {
  const mpi::matrix<T> a = shared_out(ranks, whole, sharing);
  std::shared_ptr<mpi::solver<T>> solver;
  try {
    solver = std::make_shared<mpi::solver<T>>(
        a, options, sharing.overlap.transform([](int layers) { return mpi::schwarz{layers}; }),
        solver_use::brief);
  } catch (const error& failure) {
    if (failure.row() < 0) {
      throw;
    }
    throw error(failure.code(),
                std::format("row {} of the file: {}", failure.row() + 1, failure.what()));
  }
  return [=](vector_view<const T> whole_b, vector_view<T> whole_x) {
    mpi::vector<T> b(a.rows());
    mpi::vector<T> x(a.cols());
    b.scatter({whole_b.data, static_cast<std::size_t>(whole_b.size)});
    solve_report report = solver->solve(b, x);
    std::ranges::copy(x.gather(), whole_x.data);
    return report;
  };
}

template <class T>
timings multiply(const mpi::communicator& ranks, const multiply_arguments& arguments,
                 const sharing_arguments& sharing, const any_view<T>& whole,
                 std::span<const T> whole_x, std::span<T> whole_y, std::int64_t width) {
  const mpi::op op = op_of(arguments);
  const mpi::matrix_options options{op != mpi::op::none && !arguments.storage.format,
                                    arguments.storage.format, arguments.storage.block};
  const auto slowest = [&](double seconds) { return ranks.largest(seconds); };
  std::optional<mpi::matrix<T>> a;
  timings seconds{slowest(
      seconds_for(ranks.context(), [&] { a = shared_out(ranks, whole, sharing, options); }))};
  mpi::vector<T> x(op == mpi::op::none ? a->cols() : a->rows());
  mpi::vector<T> y(op == mpi::op::none ? a->rows() : a->cols());
  const auto product = [&] { a->multiply(x, y, {op}); };
  width = told(width);
  for (std::int64_t column = 0; column < width; ++column) {
    std::vector<T> elements(whole_x.size() / width);
    for (std::size_t i = 0; i < elements.size(); ++i) {
      elements[i] = whole_x[i * width + column];
    }
    x.scatter(elements);
    product();
    for (std::size_t i = 0; const T element : y.gather()) {
      whole_y[i++ * width + column] = element;
    }
  }
  seconds.product =
      static_cast<double>(width) * seconds_per_call(ranks.context(), product, slowest);
  return seconds;
}

template <class T>
shared_product<T> multiply_sparse(const mpi::communicator& ranks,
                                  const multiply_arguments& arguments,
                                  const sharing_arguments& sharing, const any_view<T>& whole_a,
                                  const any_view<T>& whole_b) {
  const mpi::op op = op_of(arguments);
  const mpi::matrix_options as_rows{.format = format::csr};
  const auto slowest = [&](double seconds) { return ranks.largest(seconds); };
  std::optional<mpi::matrix<T>> a;
  std::optional<mpi::matrix<T>> b;
  std::optional<mpi::matrix<T>> c;
  const double setup = slowest(seconds_for(ranks.context(), [&] {
    a = shared_out(ranks, whole_a, sharing, as_rows);
    b = mpi::matrix<T>::scatter(op == mpi::op::none ? a->cols() : a->rows(),
                                mpi::distribution::evenly(ranks, told(whole_b.cols)), whole_b,
                                as_rows);
  }));
  const double product = seconds_per_call(
      ranks.context(),
      [&] {
        c.reset();
        c = a->times(*b, op, as_rows);
      },
      slowest);
  return {c.value().gather(), {setup, product}};
}

/// Calls visit(T{}, its value_type) for each.
void for_each_type(const auto& visit) {
  visit(float{}, value_type::s);
  visit(double{}, value_type::d);
  visit(std::complex<float>{}, value_type::c);
  visit(std::complex<double>{}, value_type::z);
}

/// On rank 0, `offer` fills in its shared_work. On the others, `serve` does its part.
template <class Arguments>
void run_on_ranks(Arguments arguments, device_choice device, const auto& offer, const auto& serve) {
  const mpi::communicator ranks = mpi::connect(MPI_COMM_WORLD, static_cast<mpi::device>(device));
  if (ranks.rank() > 0) {
    for (auto type = told<std::optional<value_type>>(); type;
         type = told<std::optional<value_type>>()) {
      try {
        for_each_type([&](auto zero, value_type each) {
          if (each == type) {
            serve(ranks, zero);
          }
        });
      } catch (const error&) {  // NOLINT(bugprone-empty-catch): rank 0 has it too, and reports it
      }
    }
    return;
  }
  other_ranks others{.device = &ranks.context(), .count = ranks.size()};
  for_each_type([&]<class T>(T /*zero*/, value_type type) {
    offer(ranks, static_cast<shared_work<T>&>(others), [type] { told(std::optional(type)); });
  });
  arguments.ranks = &others;
  const std::shared_ptr<void> dismissal(nullptr,
                                        [](void* /*none*/) { told<std::optional<value_type>>(); });
  run(arguments, device_choice::cpu);
}

void solve_on_ranks(const solve_arguments& arguments, const sharing_arguments& sharing,
                    device_choice device) {
  std::any kept;
  run_on_ranks(
      arguments, device,
      [&]<class T>(const mpi::communicator& ranks, shared_work<T>& work, auto summon) {
        work.set_up = [&, summon](const any_view<T>& a, const solve_options<T>& options) {
          summon();
          return [summon, solve = set_up(ranks, sharing, a, options)](vector_view<const T> b,
                                                                      vector_view<T> x) {
            summon();
            return solve(b, x);
          };
        };
      },
      [&]<class T>(const mpi::communicator& ranks, T /*zero*/) {
        if (kept.has_value()) {
          std::any_cast<column_solver<T>&>(kept)({}, {});
        } else {
          kept = set_up<T>(ranks, sharing, {}, options_of<T>(arguments));
        }
      });
}

void multiply_on_ranks(const multiply_arguments& arguments, const sharing_arguments& sharing,
                       device_choice device) {
  run_on_ranks(
      arguments, device,
      [&]<class T>(const mpi::communicator& ranks, shared_work<T>& work, auto summon) {
        work.multiply = [&, summon](const auto&... operands) {
          summon();
          told(false);
          return multiply<T>(ranks, arguments, sharing, operands...);
        };
        work.multiply_sparse = [&, summon](const any_view<T>& a, const any_view<T>& b) {
          summon();
          told(true);
          return multiply_sparse<T>(ranks, arguments, sharing, a, b);
        };
      },
      [&]<class T>(const mpi::communicator& ranks, T /*zero*/) {
        if (const bool is_sparse = told<bool>(); is_sparse) {
          multiply_sparse<T>(ranks, arguments, sharing, {}, {});
        } else {
          multiply<T>(ranks, arguments, sharing, {}, {}, {}, 0);
        }
      });
}

}  // namespace
}  // namespace stipple::cli

int main(int argc, char** argv) {
  int support = 0;
  int rank = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &support);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank > 0 && (std::freopen("/dev/null", "w", stdout) == nullptr ||
                   std::freopen("/dev/null", "w", stderr) == nullptr)) {
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  using namespace stipple::cli;
  const shared_commands commands{multiply_on_ranks, solve_on_ranks};
  const int status = told(run_command_line(argc, argv, &commands));
  MPI_Finalize();
  return status;
}
