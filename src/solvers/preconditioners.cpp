#include "solvers/preconditioners.hpp"

#include <stipple/vector_ops.hpp>

#include "solvers/multigrid/cycle.hpp"

namespace stipple::detail {
namespace {

template <class T>
ready_preconditioner<T> multiplying_by(vector<T> factors) {
  const auto inverses = std::make_shared<vector<T>>(std::move(factors));
  return {.apply =
              [inverses](context& own, const map_call<T>& call) {
                multiply_entrywise(own, *inverses, call.from, call.to,
                                   {.conjugate_x = call.adjoint});
              },
          .diagonal = never_null(*inverses)};
}

template <class T>
ready_preconditioner<T> dividing_by(context& ctx, const vector<T>& divisors) {
  vector<T> inverses(unchecked, ctx, divisors.size());
  invert_entrywise(ctx, divisors, inverses);
  return multiplying_by(std::move(inverses));
}

template <class T>
ready_preconditioner<T> factored(context& ctx, const shared_rows<T>& a,
                                 const incomplete_method& kind, const attempt<T>& chosen) {
  const auto factors = std::make_shared<incomplete_factors<T>>(
      ctx, a.view(), kind,
      factor_options{.pivots = chosen.pivots, .adjoint = needs_adjoint(chosen.method)});
  return {[factors](context& own, const map_call<T>& call) {
            const auto b = scaled(call.wanted, call.from);
            call.adjoint ? factors->apply_adjoint(own, b, call.to)
                         : factors->apply(own, b, call.to);
          },
          [factors, &a](context& own) { factors->update_values(own, a.own_values()); }};
}

template <class T>
ready_preconditioner<T> polynomial(context& ctx, const preconditioned_matrix<T>& a, int degree) {
  require_diagonal(a, "Chebyshev's preconditioner");
  const auto steps = std::make_shared<relaxation<T>>(ctx, a, degree);
  const auto weighted = std::make_shared<vector<T>>(unchecked, ctx, a.entries.rows());
  if (a.use == solver_use::repeated) {
    steps->step.pack(ctx, false);
  }
  return {[=](context& own, const map_call<T>& call) {
    const vector_view<T> b = degree == 1 ? call.to : weighted->view();
    multiply_entrywise(own, steps->weights, call.from, b);
    steps->relax(own, call.wanted, b, {}, call.to);
  }};
}

template <class T>
ready_preconditioner<T> multigrid(context& ctx, const preconditioned_matrix<T>& a,
                                  const amg& options) {
  const int64_t rows = a.entries.rows();
  unknowns<T> fine = a.modes;
  const bool has_whole_blocks = a.block_size && rows % *a.block_size == 0;
  fine.block_size =
      options.block_size.value_or((has_whole_blocks ? a.block_size : a.node_size).value_or(1));
  if (rows % fine.block_size != 0) {
    fail(errc::shape_mismatch, "multigrid: {} rows are no whole number of nodes of {}", rows,
         fine.block_size);
  }
  require_diagonal(a, "multigrid");
  const auto grids = std::make_shared<hierarchy<T>>(ctx, a, fine, options, a.use);
  return {.apply = [grids](context& own, const map_call<T>& call) { run_cycle(own, *grids, call); },
          .refresh =
              [grids, &a](context& own) {
                require_diagonal(a, "multigrid");
                grids->refresh(own, a);
              },
          .multigrid = grids->report};
}

/// For a distributed matrix.
template <class T>
bool needs_subdomains(const preconditioned_matrix<T>& a, const preconditioner<T>& kind) {
  return !is_one_of<no_preconditioner, linear_operator<T>>(kind) &&
         (a.overlap || !is_one_of<jacobi, l1_jacobi, chebyshev, amg>(kind));
}

}  // namespace

template <class T>
ready_preconditioner<T> prepare(context& ctx, const preconditioned_matrix<T>* a,
                                const attempt<T>& chosen) {
  constexpr int usual_block = 4;
  const auto of_kind = [&]<class Kind>(const Kind& kind) -> ready_preconditioner<T> {
    if constexpr (std::same_as<Kind, linear_operator<T>>) {
      return {map_of(kind)};
    } else if constexpr (std::convertible_to<Kind, incomplete_method>) {
      return factored(ctx, a->entries, kind, chosen);
    } else if constexpr (std::same_as<Kind, jacobi> || std::same_as<Kind, l1_jacobi>) {
      if (chosen.method == method::lsqr) {
        return multiplying_by(inverse_column_sums(ctx, a->entries));
      }
      if (std::same_as<Kind, l1_jacobi>) {
        return dividing_by(ctx, a->rows.magnitude_sums);
      }
      require_diagonal(*a, "Jacobi's preconditioner");
      return dividing_by(ctx, a->rows.diagonal);
    } else if constexpr (std::same_as<Kind, block_jacobi>) {
      return inverse_of_blocks(ctx, *a, kind.size.value_or(a->block_size.value_or(usual_block)),
                               needs_adjoint(chosen.method));
    } else if constexpr (std::same_as<Kind, chebyshev>) {
      return polynomial(ctx, *a, kind.degree);
    } else if constexpr (std::same_as<Kind, gauss_seidel>) {
      return sweeps_by_colour(ctx, *a, needs_adjoint(chosen.method));
    } else if constexpr (std::same_as<Kind, approximate_inverse>) {
      return factored_inverse(ctx, *a, needs_adjoint(chosen.method));
    } else if constexpr (std::same_as<Kind, amg>) {
      return multigrid(ctx, *a, kind);
    } else {
      return {};
    }
  };
  static_assert(preconditioner_names.size() == std::variant_size_v<preconditioner<T>>);
  if (a != nullptr && a->entries.all_cols() == 0) {
    return {};
  }
  if (a != nullptr && a->entries.outside && needs_subdomains(*a, chosen.preconditioner)) {
    return by_subdomains(ctx, *a, chosen);
  }
  return std::visit(of_kind, chosen.preconditioner);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define INSTANTIATE(T)                                                                \
  template ready_preconditioner<T> prepare(context&, const preconditioned_matrix<T>*, \
                                           const attempt<T>&);
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace stipple::detail
