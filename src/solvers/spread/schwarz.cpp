// Additive Schwarz: any preconditioner, for each rank's part of the matrix.
#include <numeric>
#include <stipple/vector_ops.hpp>

#include "core/types.hpp"
#include "solvers/preconditioners.hpp"
#include "solvers/spread/joining.hpp"

namespace stipple::detail {
namespace {

template <class T>
struct subdomain {
  subdomain(context& ctx, const preconditioned_matrix<T>& a, const attempt<T>& chosen) {
    const shared_numbering& unknowns = a.entries.outside->cols;
    const int overlap = a.overlap.value_or(0);
    const std::vector<int64_t> ghosts = ghosts_within(ctx, a.entries, overlap);
    matrix.entries = joined_rows(ctx, a.entries, border_and_rows(ctx, a.entries, ghosts),
                                 std::ssize(ghosts), ghosts);
    matrix.rows = measure_rows(ctx, matrix.entries);
    matrix.is = a.is;
    matrix.may_be_definite = a.may_be_definite;
    matrix.use = a.use;
    matrix.modes = a.modes;
    const int64_t size = matrix.entries.rows();
    matrix.node_size = size % a.node_size.value_or(1) == 0 ? a.node_size : 1;
    if (overlap > 0) {
      std::vector<int64_t> numbers(unknowns->count());
      std::ranges::iota(numbers, unknowns->first());
      numbers.append_range(ghosts);
      selection = selection_of<T>(ctx, numbers, unknowns);
      r = {unchecked, ctx, size};
      z = {unchecked, ctx, size};
      const auto modes = std::make_shared<vector<T>>(unchecked, ctx, a.modes.mode_count * size);
      for (int k = 0; k < a.modes.mode_count; ++k) {
        selection->apply(
            ctx, {T{1}},
            {a.modes.modes->data() + k * unknowns->count(), unknowns->count(), ctx.space()},
            {modes->data() + k * size, size, ctx.space()});
      }
      matrix.modes.modes = modes;
    }
    inverse = prepare(ctx, &matrix, chosen).apply;
  }

  void apply_inverse(context& ctx, const map_call<T>& call) const {
    inverse ? inverse(ctx, call) : copy(ctx, call.from, call.to);
  }

  preconditioned_matrix<T> matrix;
  linear_map<T> inverse;
  /// These three are for an overlap.
  std::optional<shared_rows<T>> selection;
  vector<T> r;
  vector<T> z;
};

}  // namespace

template <class T>
ready_preconditioner<T> by_subdomains(context& ctx, const preconditioned_matrix<T>& a,
                                      const attempt<T>& chosen) {
  const auto part = std::make_shared<subdomain<T>>(ctx, a, chosen);
  // Dropping what the overlap adds takes fewer iterations and half the messages, but is
  // unsymmetric.
  const bool is_restricted = !needs_symmetry(chosen.method) && !needs_adjoint(chosen.method);
  return {[=](context& own, const map_call<T>& call) {
    if (!part->selection) {
      return part->apply_inverse(own, call);
    }
    part->selection->apply(own, {T{1}}, call.from, part->r.view());
    part->apply_inverse(own, {part->r.view(), part->z.view(), call.adjoint, call.wanted});
    if (is_restricted) {
      copy(own, vector_view{part->z.data(), call.to.size, own.space()}, call.to);
    } else {
      part->selection->multiply_by(own, {{T{1}}, transposed(part->selection->quickest())},
                                   part->z.view(), call.to);
    }
  }};
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define INSTANTIATE(T)                                                                      \
  template ready_preconditioner<T> by_subdomains(context&, const preconditioned_matrix<T>&, \
                                                 const attempt<T>&);
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace stipple::detail
