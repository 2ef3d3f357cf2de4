// Krylov solvers, which call back for operators, for progress and for signals.
#include <chrono>

#include "keywords.hpp"

namespace stipple::python {
namespace {

/// `function(x, y, adjoint)` gets two DLPack objects, which last only for the call.
template <class T>
linear_operator<T> operator_from(const nb::object& given, char type, int device) {
  const auto [rows, cols, function, has_adjoint] =
      nb::cast<std::tuple<int64_t, int64_t, nb::object, bool>>(given);
  // The library copies these without the GIL, so they must not count references.
  const auto caller = [type, device, borrowed = nb::handle(function)](bool adjoint) {
    return [=](context& /*ctx*/, vector_view<const T> x, vector_view<T> y) {
      const nb::gil_scoped_acquire acquire;
      borrowed(exported(x.data, x.size, type, device, {}),
               exported(y.data, y.size, type, device, {}), adjoint);
    };
  };
  linear_operator<T> result{rows, cols, caller(false)};
  if (has_adjoint) {
    result.apply_adjoint = caller(true);
  }
  return result;
}

/// Takes the GIL seldom, unless there is a callback: another thread may hold it for long.
class progress_watch {
 public:
  explicit progress_watch(nb::handle callback) : callback_(callback) {}

  bool operator()(const solve_progress& so_far) {
    using namespace std::chrono_literals;
    const auto now = std::chrono::steady_clock::now();
    if (callback_.is_none() && now - last_look_ < 50ms) {
      return true;
    }
    last_look_ = now;
    const nb::gil_scoped_acquire acquire;
    if (PyErr_CheckSignals() != 0) {
      throw nb::python_error();
    }
    return callback_.is_none() || nb::cast<bool>(callback_(so_far.iterations, so_far.residual));
  }

 private:
  nb::handle callback_;
  std::chrono::steady_clock::time_point last_look_ = std::chrono::steady_clock::now();
};

/// From the settings that _solve.py gathers.
template <class T>
solve_options<T> options_from(const nb::object& given, char type, place where) {
  const auto vectors = [&](const char* name) {
    std::vector<vector_view<const T>> views;
    for (const auto [first, size] : nb::cast<std::vector<vector_argument>>(given.attr(name))) {
      views.push_back(
          {pointer_to<const T>(first), size, where.first < 0 ? memory::host : memory::device});
    }
    return views;
  };
  solve_options<T> options{.has_guess = true,
                           .null_space = vectors("null_space"),
                           .near_null_space = vectors("near_null_space"),
                           .progress = progress_watch(given.attr("progress"))};
  keywords plain("a solver", nb::cast<nb::dict>(given.attr("given")));
  std::string method_name = name_of(options.method);
  std::string criterion_name = "right-side";
  plain.take("method", method_name);
  plain.take("criterion", criterion_name);
  plain.take("tolerance", options.tolerance);
  plain.take("absolute_tolerance", options.absolute_tolerance);
  plain.take("max_iterations", options.max_iterations);
  plain.take("restart", options.restart);
  plain.take("degree", options.degree);
  options.method = enumerator_named("the method", method_name, method::lsqr);
  options.criterion = enumerator_among<criterion>(
      "the criterion", criterion_name,
      std::to_array<std::string_view>({"right-side", "initial-residual", "backward-error"}));
  if (nb::isinstance<nb::str>(given.attr("preconditioner"))) {
    options.preconditioner =
        preconditioner_from<T>(nb::cast<std::string>(given.attr("preconditioner")),
                               nb::cast<nb::dict>(given.attr("options")), options.pivots);
  } else {
    options.preconditioner = operator_from<T>(given.attr("preconditioner"), type, where.first);
  }
  return options;
}

class any_solver {
 public:
  /// `a` is a pattern and its values, or an operator. The callables must outlive the solver.
  any_solver(place where, char type, const nb::tuple& a, const nb::object& settings, bool is_brief)
      : type_(type) {
    with_value(type, [&]<class T> {
      const solve_options<T> options = options_from<T>(settings, type, where);
      const auto set_up = [&](const auto& system) {
        state_ = released(where, [&](context& ctx) {
          auto result = std::make_shared<solver<T>>(make_solver(
              ctx, system, options, is_brief ? solver_use::brief : solver_use::repeated));
          ctx.synchronize();
          return result;
        });
      };
      nb::isinstance<any_pattern>(a[0])
          ? set_up(view_with<T>(nb::cast<any_pattern>(a[0]), nb::cast<address>(a[1])))
          : set_up(operator_from<T>(a, type, where.first));
    });
  }

  /// Starts from x. Returns the fields of the Python class Report.
  nb::tuple solve(place where, vector_argument b, vector_argument x) {
    solve_report report;
    run(where, type_, [&]<class T>(context& ctx) {
      report = typed<T>().solve(ctx, vector_in<const T>(ctx, b), vector_in<T>(ctx, x));
    });
    return nb::make_tuple(name_of(report.outcome), name_of(report.method), report.preconditioner,
                          report.iterations, report.residual, report.history, report.condition);
  }

  void precondition(place where, vector_argument r, vector_argument z) {
    run(where, type_, [&]<class T>(context& ctx) {
      typed<T>().precondition(ctx, vector_in<const T>(ctx, r), vector_in<T>(ctx, z));
    });
  }

  void update(place where, vector_argument values) {
    run(where, type_, [&]<class T>(context& ctx) {
      typed<T>().update_values(ctx, vector_in<const T>(ctx, values));
      ctx.synchronize();
    });
  }

 private:
  template <class T>
  solver<T>& typed() {
    return *static_cast<solver<T>*>(state_.get());
  }

  char type_;
  std::shared_ptr<void> state_;
};

}  // namespace

void bind_solvers(nb::module_& module) {
  nb::class_<any_solver>(module, "Solver")
      .def(nb::init<place, char, const nb::tuple&, const nb::object&, bool>())
      .def("solve", &any_solver::solve)
      .def("precondition", &any_solver::precondition)
      .def("update", &any_solver::update);
}

}  // namespace stipple::python
