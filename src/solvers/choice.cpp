#include "solvers/choice.hpp"

#include "core/types.hpp"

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
  if (a.is.hermitian) {
    return a.may_be_definite ? std::vector{cg, minres, gmres, lsqr}
                             : std::vector{minres, gmres, lsqr};
  }
  return a.is.symmetric ? std::vector{cocg, bicgstab, gmres, lsqr}
                        : std::vector{bicgstab, gmres, lsqr};
}

template <class T>
preconditioner<T> preconditioner_for(const matrix_traits& a, method kind) {
  using enum method;
  // Scaling the columns would change which of many solutions is the shortest, or would undo the
  // scaling of uneven rows.
  if (!a.has_entries || a.wide || (kind == lsqr && a.square && a.uneven)) {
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

template <class T>
bool varies(const preconditioner<T>& given) {
  const auto* const grids = std::get_if<amg>(&given);
  return grids != nullptr && grids->cycle == cycle::k;
}

bool is_flexible(method kind) {
  return kind == method::flexible_cg || kind == method::flexible_gmres || kind == method::gcr;
}

/// Null if nothing speaks against it.
template <class T>
const char* objection_to(const attempt<T>& chosen, const matrix_traits& a) {
  const auto* const given = std::get_if<linear_operator<T>>(&chosen.preconditioner);
  const bool is_diagonal = is_one_of<jacobi, l1_jacobi>(chosen.preconditioner);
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
  if (needs_entries && !is_diagonal && a.huge) {
    return "that preconditioner takes fewer than 2^31 - 1 rows";
  }
  if (needs_adjoint(chosen.method) &&
      (!a.has_adjoint || (given != nullptr && !given->apply_adjoint))) {
    return "that method needs apply_adjoint of the operator and of the preconditioner";
  }
  if (needs_adjoint(chosen.method) && !a.is.hermitian &&
      is_one_of<chebyshev, amg>(chosen.preconditioner)) {
    return "that method needs the preconditioner's adjoint, which only a Hermitian matrix gives";
  }
  if (varies(chosen.preconditioner) && !is_flexible(chosen.method)) {
    return "a K cycle needs flexible CG, flexible GMRES or GCR";
  }
  return nullptr;
}

}  // namespace

matrix_traits traits_of(const any_pattern& a, const row_summary& rows, symmetries is,
                        bool has_modes, std::optional<int> node_size) {
  // Past this, a residual that is small as a whole says little about the smaller rows.
  constexpr double widest_spread = 1e4;
  // A hierarchy costs about a hundred of Jacobi's iterations, and more on a GPU, which takes so
  // little for each. It also gains less on elasticity, without its rotations.
  const int64_t fewest_rows = a.space == memory::device || node_size != 1 ? 50'000 : 10'000;
  const bool square = a.rows == a.cols;
  return {.square = square,
          .wide = a.rows < a.cols,
          .huge = a.rows >= narrow_max,
          .has_entries = true,
          .is = is,
          .full_diagonal = square && rows.full_diagonal,
          .may_be_definite = is.hermitian && (rows.all_positive || rows.all_negative),
          .suits_multigrid = has_modes || (a.rows >= fewest_rows && node_size),
          .uneven = rows.largest_sum > widest_spread * rows.least_sum};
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
  const std::vector<method> open = !varies(options.preconditioner) ? methods_for(a)
                                   : a.may_be_definite
                                       ? std::vector{method::flexible_cg, method::flexible_gmres}
                                       : std::vector{method::flexible_gmres};
  for (const method kind :
       options.method == method::automatic ? open : std::vector{options.method}) {
    if (!is_chosen && a.may_be_definite && a.suits_multigrid &&
        (kind == method::cg || kind == method::flexible_cg)) {
      offer({kind, amg{}, options.pivots});
    }
    const preconditioner<T> with =
        is_chosen ? options.preconditioner : preconditioner_for<T>(a, kind);
    offer({kind, with, options.pivots});
    // A factorisation may meet a bad pivot, and a method that was asked for has no successor.
    if (!is_chosen && options.method != method::automatic && is_one_of<ilu, ilut>(with)) {
      offer({kind, l1_jacobi{}, options.pivots});
    }
  }
  if (attempts.empty()) {
    fail(errc::invalid_argument, "solve: {}", objection);
  }
  return attempts;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define INSTANTIATE(T) \
  template std::vector<attempt<T>> attempts_for(const matrix_traits&, const solve_options<T>&);
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace stipple::detail
