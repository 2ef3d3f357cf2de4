#include "solvers/choice.hpp"

#include <stipple/edit.hpp>
#include <stipple/vector_ops.hpp>

#include "core/types.hpp"
#include "exec/dispatch.hpp"
#include "portable/krylov/diagonals.hpp"

namespace stipple::detail {
namespace {

std::vector<method> methods_for(const matrix_traits& a) {
  using enum method;
  if (!a.square) {
    return {lsqr};
  }
  if (!a.has_entries) {
    return {gmres, lsqr};
  }
  if (a.hermitian) {
    return a.may_be_definite ? std::vector{cg, minres, gmres, lsqr}
                             : std::vector{minres, gmres, lsqr};
  }
  return a.symmetric ? std::vector{cocg, bicgstab, gmres, lsqr}
                     : std::vector{bicgstab, gmres, lsqr};
}

template <class T>
preconditioner<T> preconditioner_for(const matrix_traits& a, method kind) {
  using enum method;
  // Scaling the columns would change which of many solutions is the shortest, or would undo the
  // scaling of uneven rows.
  if (!a.has_entries || a.wide || (kind == lsqr && a.uneven)) {
    return no_preconditioner{};
  }
  if (kind == gmres || kind == flexible_gmres || kind == gcr) {
    return ilut{};
  }
  if (kind == minres || kind == lsqr || !a.full_diagonal) {
    return l1_jacobi{};
  }
  return needs_symmetry(kind) ? preconditioner<T>(jacobi{}) : ilu{};
}

/// Null if nothing speaks against it.
template <class T>
const char* objection_to(const attempt<T>& chosen, const matrix_traits& a) {
  const auto* const given = std::get_if<linear_operator<T>>(&chosen.preconditioner);
  const bool is_diagonal = std::holds_alternative<jacobi>(chosen.preconditioner) ||
                           std::holds_alternative<l1_jacobi>(chosen.preconditioner);
  const bool needs_entries =
      given == nullptr && !std::holds_alternative<no_preconditioner>(chosen.preconditioner);
  if (!a.square && chosen.method != method::lsqr) {
    return "only LSQR takes a matrix that is not square";
  }
  if (needs_entries && !a.has_entries) {
    return "that preconditioner needs the entries of a matrix, and A is an operator";
  }
  if (needs_entries && !is_diagonal && !a.square) {
    return "that preconditioner needs a square matrix";
  }
  if (needs_adjoint(chosen.method) &&
      (!a.has_adjoint || (given != nullptr && !given->apply_adjoint))) {
    return "that method needs apply_adjoint of the operator and of the preconditioner";
  }
  return nullptr;
}

}  // namespace

template <class T>
matrix_traits traits_of(context& ctx, const any_view<T>& a, const vector<T>& row_sums) {
  matrix_traits traits{.square = a.rows == a.cols, .wide = a.rows < a.cols, .has_entries = true};
  if (!traits.square) {
    return traits;
  }
  const vector<T> diagonal = extract_diagonal(ctx, a);
  vector<T> noise(unchecked, ctx, a.rows);
  dispatch(ctx, [&](auto& ex) {
    traits.full_diagonal = first_zero(ex, a.rows, native(diagonal.data())) == a.rows;
    traits.may_be_definite = has_one_sign(ex, a.rows, native(diagonal.data()));
    fill_with_noise(ex, a.rows, native(noise.data()));
  });
  // Assembly leaves rounding errors in a symmetric matrix, and the methods put up with those.
  vector<T> difference(unchecked, ctx, a.rows);
  const auto acts_like = [&](const auto& mirrored) {
    multiply(ctx, a, noise, difference);
    multiply(ctx, scaled(-1, mirrored), noise, difference, difference);
    divide_entrywise(ctx, difference, row_sums, difference);
    return infinity_norm(ctx, difference) <= 256 * std::numeric_limits<real_t<T>>::epsilon();
  };
  traits.hermitian = acts_like(adjoint(a));
  traits.symmetric = is_complex<T> ? acts_like(transposed(a)) : traits.hermitian;
  return traits;
}

template <class T>
std::vector<attempt<T>> attempts_for(const matrix_traits& a, const solve_options<T>& options) {
  const bool is_chosen = !std::holds_alternative<automatic_preconditioner>(options.preconditioner);
  std::vector<attempt<T>> attempts;
  const char* objection = nullptr;
  const auto offer = [&](attempt<T> each) {
    objection = objection_to(each, a);
    if (objection == nullptr) {
      attempts.push_back(std::move(each));
    }
  };
  for (const method kind :
       options.method == method::automatic ? methods_for(a) : std::vector{options.method}) {
    const preconditioner<T> with =
        is_chosen ? options.preconditioner : preconditioner_for<T>(a, kind);
    offer({kind, with, options.pivots});
    // A factorisation may meet a bad pivot, and a method that was asked for has no successor.
    if (!is_chosen && options.method != method::automatic &&
        (std::holds_alternative<ilu>(with) || std::holds_alternative<ilut>(with))) {
      offer({kind, l1_jacobi{}, options.pivots});
    }
  }
  if (attempts.empty()) {
    fail(errc::invalid_argument, "solve: {}", objection);
  }
  return attempts;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define INSTANTIATE(T)                                                              \
  template matrix_traits traits_of(context&, const any_view<T>&, const vector<T>&); \
  template std::vector<attempt<T>> attempts_for(const matrix_traits&, const solve_options<T>&);
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace stipple::detail
