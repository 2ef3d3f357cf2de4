// Solving A x = b.
#include <stipple/solve.hpp>

#include "c_api/for_mpi.hpp"
#include "c_api/logging.hpp"
#include "c_api/operands.hpp"
#include "core/types.hpp"

namespace stipple::detail::c_api {
namespace {

/// A stipple_solver.
struct any_solver {
  of_any_value<solver> prepared;
  /// The header of its matrix.
  stored matrix;
};

template <class T>
solve_options<T> options_from(checks& c, const stipple_solve_options* pointer) {
  const stipple_solve_options given = pointer == nullptr ? stipple_solve_options{} : *pointer;
  solve_options<T> options{.absolute_tolerance = given.absolute_tolerance,
                           .has_guess = given.has_guess != 0};
  if (given.method != nullptr) {
    options.method = enumerator_named(c, "the method", given.method, method::lsqr);
  }
  if (given.preconditioner != nullptr) {
    const auto named = preconditioner_named<T>(given.preconditioner);
    if (named) {
      options.preconditioner = *named;
    } else {
      c.complain(complaint::enumerator, "the preconditioner {:?} is none of {}",
                 std::string_view(given.preconditioner),
                 std::span(preconditioner_names).first(preconditioner_names.size() - 1));
    }
  }
  if (given.tolerance != 0) {
    options.tolerance = given.tolerance;
  }
  if (given.max_iterations != 0) {
    options.max_iterations = given.max_iterations;
  }
  if (given.restart != 0) {
    options.restart = given.restart;
  }
  return options;
}

any_solver prepare_solver(call& c, const sparse_matrix_descr& descr,
                          const stipple_solve_options* options, solver_use use) {
  stored a = matrix_of(c, descr);
  a.sorted = false;
  return with_value(a.type, [&]<class T> {
    const solve_options<T> chosen = options_from<T>(c, options);
    return any_solver{solver<T>(c.ready(), a.as<T>(), chosen, use), a};
  });
}

void need_vectors(checks& c, const stored& a, const dense_vector_descr& b,
                  const dense_vector_descr& x) {
  need_length(c, b, a.rows);
  need_length(c, x, a.cols);
  need_type(c, &b, b.type, a.type);
  need_type(c, &x, x.type, a.type);
}

void solver_solve(call& c, any_solver& with, const dense_vector_descr& b,
                  const dense_vector_descr& x, stipple_solve_report& report) {
  need_vectors(c, with.matrix, b, x);
  log_bench(c, "solve", with.matrix);
  report = for_mpi::report_of(std::visit(
      [&]<class T>(solver<T>& prepared) {
        return prepared.solve(c.ready(), b.as<const T>(c), x.as<T>(c));
      },
      with.prepared));
}

void solve(call& c, const sparse_matrix_descr& a, const dense_vector_descr& b,
           const dense_vector_descr& x, const stipple_solve_options* options,
           stipple_solve_report& report) {
  need_vectors(c, a.matrix, b, x);
  any_solver once = prepare_solver(c, a, options, solver_use::brief);
  solver_solve(c, once, b, x, report);
}

void create_solver(call& c, created<any_solver> to, const sparse_matrix_descr& a,
                   const stipple_solve_options* options) {
  to.set(std::make_unique<any_solver>(prepare_solver(c, a, options, solver_use::repeated)));
}

constexpr auto destroy_solver = destroy<any_solver>;

void solver_update_values(call& c, any_solver& with, const sparse_matrix_descr& descr) {
  const stored a = arrays_of(c, descr);
  need_shape(c, &descr, extents_of(a), extents_of(with.matrix));
  need_type(c, &descr, a.type, with.matrix.type);
  if (a.format != with.matrix.format) {
    c.complain(complaint::value, "mat is {}, and the solver's matrix was {}", name_of(a.format),
               name_of(with.matrix.format));
  }
  std::visit(
      [&]<class T>(solver<T>& prepared) {
        prepared.update_values(c.ready(), a.values_as<const T>());
      },
      with.prepared);
}

}  // namespace
}  // namespace stipple::detail::c_api

namespace stipple::detail::for_mpi {

template <class T>
solve_options<T> checked_options(const stipple_solve_options* given) {
  static constexpr c_api::routine unnamed{"", ""};
  c_api::checks c(unnamed, {}, nullptr);
  solve_options<T> options = c_api::options_from<T>(c, given);
  c.pass();
  return options;
}

#define INSTANTIATE(T) template solve_options<T> checked_options(const stipple_solve_options*);
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

stipple_solve_report report_of(const solve_report& found) {
  stipple_solve_report report{found.converged() ? 1 : 0, found.iterations, found.residual};
  const auto put = [](auto& field, std::string_view text) { text.copy(field, sizeof field - 1); };
  put(report.outcome, name_of(found.outcome));
  put(report.method, name_of(found.method));
  put(report.preconditioner, found.preconditioner);
  return report;
}

}  // namespace stipple::detail::for_mpi

#include "c_api/solve_entries.inc"
