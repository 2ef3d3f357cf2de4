#include <stipple/distributed/solve.hpp>

#include "core/types.hpp"
#include "distributed/state.hpp"
#include "solvers/system.hpp"

namespace stipple {
namespace detail {
namespace {

/// Those that decide which calls the ranks make together.
template <class T>
void check_same_options(team& ranks, const solve_options<T>& options, std::optional<int> overlap,
                        solver_use use) {
  const auto same = [&](const char* what, auto... numbers) {
    ranks.check_same(what, {static_cast<double>(numbers)...});
  };
  same("the method", options.method, options.restart, options.degree);
  same("the stopping rule", options.tolerance.value_or(-1), options.absolute_tolerance,
       options.criterion, options.max_iterations, options.has_guess);
  same("the size of a null space", options.null_space.size(), options.near_null_space.size());
  const auto* const given = std::get_if<linear_operator<T>>(&options.preconditioner);
  const auto* const steps = std::get_if<chebyshev>(&options.preconditioner);
  const auto* const named = std::get_if<amg>(&options.preconditioner);
  const amg grids = named == nullptr ? amg{} : *named;
  same("the preconditioner", options.preconditioner.index(), overlap.value_or(-1), use,
       given != nullptr && given->apply_adjoint, steps == nullptr ? 0 : steps->degree, grids.cycle,
       grids.degree, grids.block_size.value_or(0));
}

/// The caller's functions may throw, or give up, on one rank alone.
template <class T>
solve_options<T> with_joint_calls(team& ranks, solve_options<T> options) {
  if (auto* const given = std::get_if<linear_operator<T>>(&options.preconditioner)) {
    for (auto* const function : {&given->apply, &given->apply_adjoint}) {
      if (*function) {
        *function = [&ranks, own = *function](context& ctx, vector_view<const T> x,
                                              vector_view<T> y) {
          ranks.together([&] { own(ctx, x, y); });
        };
      }
    }
  }
  if (ranks.any(options.progress != nullptr)) {
    options.progress = [&ranks, own = options.progress](const solve_progress& so_far) {
      bool goes_on = true;
      ranks.together([&] { goes_on = !own || own(so_far); });
      return !ranks.any(!goes_on);
    };
  }
  return options;
}

/// Gives the row of a bad pivot its global index.
void run_on_rows(const mpi::distribution& rows, const auto& work) {
  team& ranks = rows.state().all();
  try {
    ranks.together(work);
  } catch (const joint_error& failure) {
    if (failure.code() != errc::bad_pivot || failure.row() < 0) {
      throw;
    }
    const bool is_own = failure.rank == ranks.rank && failure.row() < rows.local_size();
    const auto row = static_cast<int64_t>(ranks.largest(
        is_own ? static_cast<double>(rows.global_index(static_cast<int32_t>(failure.row()))) : -1));
    const std::string which =
        row < 0 ? "in the rank's overlap" : formatted("global row {}, from 0", row);
    throw joint_error({failure.code(), formatted("{} (that is {})", failure.what(), which), row},
                      &ranks, failure.rank);
  }
}

}  // namespace
}  // namespace detail

namespace mpi {

template <value T>
solver<T>::solver(const matrix<T>& a, const solve_options<T>& options,
                  std::optional<schwarz> subdomains, solver_use use)
    : a_(a) {
  detail::team& all = a.rows().state().all();
  detail::run_on_rows(a.rows(), [&] {
    const std::optional<int> overlap = subdomains.transform([](schwarz given) {
      return static_cast<int>(detail::check_size("the overlap", given.overlap));
    });
    detail::check_same_options(all, options, overlap, use);
    if ((a.rows().size() == a.cols().size() || overlap) &&
        !a.rows().state().is_like(a.cols().state())) {
      detail::fail(errc::invalid_argument,
                   "solve: a square matrix, or additive Schwarz, needs one distribution for the "
                   "rows and the columns");
    }
    local_.emplace(all.ctx, detail::distributed_system<T>{a.state().entries, overlap},
                   detail::with_joint_calls(all, options), use);
  });
}

template <value T>
solve_report solver<T>::solve(part<const T> b, part<T> x) {
  solve_report report;
  detail::run_on_rows(a_.rows(), [&] {
    detail::check_part("b", b, a_.rows());
    detail::check_part("x", x, a_.cols());
    report = local_->solve(a_.rows().ranks().context(), b.view, x.view);
  });
  return report;
}

#define INSTANTIATE(T) template class solver<T>;
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace mpi
}  // namespace stipple
