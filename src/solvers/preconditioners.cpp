#include "solvers/preconditioners.hpp"

#include <stipple/edit.hpp>
#include <stipple/vector_ops.hpp>

#include "core/types.hpp"
#include "exec/dispatch.hpp"
#include "portable/krylov/diagonals.hpp"

namespace stipple::detail {
namespace {

template <class T>
ready_preconditioner<T> dividing_by(context& ctx, vector<T> divisors) {
  const auto inverses = std::make_shared<vector<T>>(std::move(divisors));
  invert_entrywise(ctx, *inverses, *inverses);
  return {[inverses](context& own, const map_call<T>& call) {
    multiply_entrywise(own, *inverses, call.from, call.to, {.conjugate_x = call.adjoint});
  }};
}

template <class T>
vector<T> diagonal_without_zeros(context& ctx, const any_view<T>& a) {
  vector<T> diagonal = extract_diagonal(ctx, a);
  const int64_t row =
      dispatch(ctx, [&](auto& ex) { return first_zero(ex, a.rows, native(diagonal.data())); });
  if (row < a.rows) {
    throw error(errc::bad_pivot,
                std::format("Jacobi's preconditioner: the diagonal of row {} is missing or zero",
                            row + a.base),
                row + a.base);
  }
  return diagonal;
}

template <class T>
ready_preconditioner<T> factored(context& ctx, const any_view<T>& a, const incomplete_method& kind,
                                 const attempt<T>& chosen) {
  const auto factors = std::make_shared<incomplete_factors<T>>(
      ctx, a, kind,
      factor_options{.pivots = chosen.pivots, .adjoint = needs_adjoint(chosen.method)});
  return {[factors](context& own, const map_call<T>& call) {
            const auto b = scaled(call.wanted, call.from);
            call.adjoint ? factors->apply_adjoint(own, b, call.to)
                         : factors->apply(own, b, call.to);
          },
          [factors](context& own, vector_view<const T> values) {
            factors->update_values(own, values);
          }};
}

}  // namespace

template <class T>
vector<T> without_zeros(context& ctx, const vector<real_t<T>>& numbers) {
  vector<T> result(unchecked, ctx, numbers.size());
  dispatch(ctx, [&](auto& ex) {
    widen_without_zeros(ex, numbers.size(), numbers.data(), native(result.data()));
  });
  return result;
}

template <class T>
ready_preconditioner<T> prepare(context& ctx, const any_view<T>* a, const attempt<T>& chosen) {
  const auto of_kind = [&]<class Kind>(const Kind& kind) -> ready_preconditioner<T> {
    if constexpr (std::same_as<Kind, linear_operator<T>>) {
      return {map_of(kind)};
    } else if constexpr (std::convertible_to<Kind, incomplete_method>) {
      return factored(ctx, *a, kind, chosen);
    } else if constexpr (std::same_as<Kind, jacobi> || std::same_as<Kind, l1_jacobi>) {
      if (chosen.method == method::lsqr) {
        return dividing_by(ctx, without_zeros<T>(ctx, column_magnitude_sums(ctx, *a)));
      }
      return dividing_by(ctx, std::same_as<Kind, jacobi>
                                  ? diagonal_without_zeros(ctx, *a)
                                  : without_zeros<T>(ctx, row_magnitude_sums(ctx, *a)));
    } else {
      return {};
    }
  };
  return std::visit(of_kind, chosen.preconditioner);
}

template <class T>
std::string name_of(const preconditioner<T>& kind) {
  constexpr std::array names{"automatic", "none", "jacobi",         "l1-jacobi", "ilu",
                             "ilut",      "ic0",  "iterative-ilu0", "operator"};
  static_assert(names.size() == std::variant_size_v<preconditioner<T>>);
  return names[kind.index()];
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define INSTANTIATE(T)                                                                       \
  template ready_preconditioner<T> prepare(context&, const any_view<T>*, const attempt<T>&); \
  template std::string name_of<T>(const preconditioner<T>&);                                 \
  template vector<T> without_zeros<T>(context&, const vector<real_t<T>>&);
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace stipple::detail
