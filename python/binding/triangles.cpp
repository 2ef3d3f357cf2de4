// Triangular solves, and incomplete factors.
#include "keywords.hpp"

namespace stipple::python {
namespace {

/// One column is a vector, which is quicker.
template <class T>
void with_sides(context& ctx, const dense_argument& b, const dense_argument& x, const auto& solve) {
  const dense_span<T> right = dense_in<T>(ctx, b);
  const dense_span<T> result = dense_in<T>(ctx, x);
  if (right.cols == 1 && right.pitch == 1 && result.pitch == 1) {
    solve(vector_view<const T>{right.values, right.rows, right.space},
          vector_view{result.values, result.rows, result.space});
  } else {
    solve(right, result);
  }
}

template <class T>
triangle_view<T> triangle_of(const any_pattern& a, address values, bool is_lower, bool unit) {
  return {view_with<T>(a, values), is_lower ? triangle::lower : triangle::upper,
          unit ? diagonal::unit : diagonal::stored};
}

void solve_once(place where, char type, const any_pattern& a, address values, bool is_lower,
                bool unit, const dense_argument& b, const dense_argument& x) {
  run(where, type, [&]<class T>(context& ctx) {
    with_sides<T>(ctx, b, x, [&](auto right, auto result) {
      solve_triangular(ctx, triangle_of<T>(a, values, is_lower, unit), right, result);
    });
  });
}

/// A plan, and the values for one solve with it.
template <class T>
struct planned_triangle {
  using value_type = T;

  [[nodiscard]] detail::prepared_triangle prepared() const { return {plan, values}; }

  const detail::triangle_plan* plan;
  const T* values;
};

/// The analysis of a pattern, which serves any values on it.
class triangle_analysis {
 public:
  triangle_analysis(place where, char type, const any_pattern& a, address values, bool is_lower,
                    bool unit)
      : type_(type) {
    run(where, type, [&]<class T>(context& ctx) {
      plan_ = detail::inspect_triangle(ctx, triangle_of<T>(a, values, is_lower, unit));
    });
  }

  void solve(place where, address values, const dense_argument& b, const dense_argument& x) const {
    run(where, type_, [&]<class T>(context& ctx) {
      const planned_triangle<T> a{plan_.get(), pointer_to<const T>(values)};
      with_sides<T>(ctx, b, x,
                    [&](auto right, auto result) { solve_triangular(ctx, a, right, result); });
      // Otherwise a GPU would leave a bad pivot for some later call to throw.
      ctx.synchronize();
    });
  }

 private:
  char type_;
  std::shared_ptr<const detail::triangle_plan> plan_;
};

class any_triangle {
 public:
  any_triangle(place where, char type, const any_pattern& a, address values, bool is_lower,
               bool unit, bool adjoint)
      : type_(type) {
    run(where, type, [&]<class T>(context& ctx) {
      triangle_view<T> part = triangle_of<T>(a, values, is_lower, unit);
      part.transposed = part.conjugated = adjoint;
      state_ = std::make_shared<optimized_triangle<T>>(ctx, part);
    });
  }

  void apply(place where, const dense_argument& b, const dense_argument& x) const {
    run(where, type_, [&]<class T>(context& ctx) {
      with_sides<T>(ctx, b, x, [&](auto right, auto result) {
        solve_triangular(ctx, typed<T>(), right, result);
      });
    });
  }

  void update(place where, vector_argument values) {
    run(where, type_, [&]<class T>(context& ctx) {
      typed<T>().update_values(ctx, vector_in<const T>(ctx, values));
    });
  }

 private:
  template <class T>
  [[nodiscard]] optimized_triangle<T>& typed() const {
    return *static_cast<optimized_triangle<T>*>(state_.get());
  }

  char type_;
  std::shared_ptr<void> state_;
};

class any_factors {
 public:
  /// With `adjoint`, it applies that.
  any_factors(place where, char type, const any_pattern& a, address values, std::string_view name,
              const nb::dict& options, bool adjoint)
      : type_(type), adjoint_(adjoint) {
    factor_options chosen{.adjoint = adjoint};
    const incomplete_method kind = std::visit(
        [&]<class Kind>(const Kind& named) -> incomplete_method {
          if constexpr (std::convertible_to<Kind, incomplete_method>) {
            return named;
          } else {
            throw nb::value_error(std::format("'{}' is no incomplete factorisation", name).c_str());
          }
        },
        preconditioner_from<double>(name, options, chosen.pivots));
    run(where, type, [&]<class T>(context& ctx) {
      state_ = std::make_shared<incomplete_factors<T>>(ctx, view_with<T>(a, values), kind, chosen);
    });
  }

  void apply(place where, const dense_argument& b, const dense_argument& x) const {
    run(where, type_, [&]<class T>(context& ctx) {
      with_sides<T>(ctx, b, x, [&](auto right, auto result) {
        adjoint_ ? typed<T>().apply_adjoint(ctx, right, result)
                 : typed<T>().apply(ctx, right, result);
      });
    });
  }

  void update(place where, vector_argument values) {
    run(where, type_, [&]<class T>(context& ctx) {
      typed<T>().update_values(ctx, vector_in<const T>(ctx, values));
    });
  }

  [[nodiscard]] nb::tuple triangle(place where, bool is_lower) const {
    return made(where, type_, [&]<class T>(context& ctx) {
      return is_lower ? typed<T>().lower(ctx) : typed<T>().upper(ctx);
    });
  }

 private:
  template <class T>
  [[nodiscard]] incomplete_factors<T>& typed() const {
    return *static_cast<incomplete_factors<T>*>(state_.get());
  }

  char type_;
  bool adjoint_;
  std::shared_ptr<void> state_;
};

}  // namespace

void bind_triangles(nb::module_& module) {
  module.def("solve_once", &solve_once);
  nb::class_<triangle_analysis>(module, "TrianglePlan")
      .def(nb::init<place, char, const any_pattern&, address, bool, bool>())
      .def("solve", &triangle_analysis::solve);
  nb::class_<any_triangle>(module, "Triangle")
      .def(nb::init<place, char, const any_pattern&, address, bool, bool, bool>())
      .def("apply", &any_triangle::apply)
      .def("update", &any_triangle::update);
  nb::class_<any_factors>(module, "Factors")
      .def(nb::init<place, char, const any_pattern&, address, std::string_view, const nb::dict&,
                    bool>())
      .def("apply", &any_factors::apply)
      .def("update", &any_factors::update)
      .def("triangle", &any_factors::triangle);
}

}  // namespace stipple::python
