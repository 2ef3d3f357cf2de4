// The preconditioners that are made of parts of the matrix: blocks, triangles, or their inverses.
#include <stipple/edit.hpp>
#include <stipple/vector_ops.hpp>

#include "exec/dispatch.hpp"
#include "portable/convert/targets.hpp"
#include "portable/gather.hpp"
#include "portable/precondition/inverses.hpp"
#include "portable/reorder/reorder.hpp"
#include "solvers/preconditioners.hpp"

namespace stipple::detail {
namespace {

template <class T>
void gather_by(context& ctx, const index_buffer& sources, vector_view<const T> from,
               vector_view<T> to) {
  dispatch(ctx, [&](auto& ex) {
    gather_values(ex, summed_source<native_t<T>>{{native(from.data), {sources.array()}}}, to.size,
                  native(to.data));
  });
}

/// (D + L) D^-1 (D + U), for the matrix in the order of its colours. Each triangle then has only
/// as many levels as there are colours.
template <class T>
class coloured_sweeps {
 public:
  coloured_sweeps(context& ctx, const surveyed_matrix<T>& a, bool with_adjoint)
      : diagonal_(unchecked, ctx, a.entries.rows()), work_(unchecked, ctx, a.entries.rows()) {
    const int64_t rows = a.entries.rows();
    vector<int32_t> with_base(unchecked, ctx, rows);
    dispatch(ctx, [&](auto& ex) {
      order_ = colour_graph(ex, graph_of(ex, a.entries.pattern())).members;
      places_ = invert_permutation(ex, order_.reader(), rows);
      copy_indices(ex, order_.reader(), rows, {with_base.data(), false, a.entries.view().base});
    });
    const auto counted = count_permute(ctx, a.entries.view(), with_base);
    const any_matrix<T> ordered = counted.make(ctx);
    values_ = counted.plan(ctx);
    for (const triangle_view<T>& part : {lower(ordered), upper(ordered)}) {
      triangles_.emplace_back(ctx, part);
    }
    for (const triangle_view<T>& part : {upper(ordered), lower(ordered)}) {
      if (with_adjoint) {
        triangles_.emplace_back(ctx, adjoint(part));
      }
    }
    gather_by<T>(ctx, order_, a.rows.diagonal.view(), diagonal_.view());
  }

  void refresh(context& ctx, const surveyed_matrix<T>& a) {
    vector<T> ordered(unchecked, ctx, a.entries.nnz());
    values_.apply(ctx, a.entries.own_values(), ordered);
    for (optimized_triangle<T>& each : triangles_) {
      each.update_values(ctx, ordered);
    }
    gather_by<T>(ctx, order_, a.rows.diagonal.view(), diagonal_.view());
  }

  void apply(context& ctx, const map_call<T>& call) {
    const std::size_t first = call.adjoint ? 2 : 0;
    gather_by(ctx, order_, call.from, work_.view());
    solve_triangular(ctx, triangles_[first], scaled(call.wanted, work_), work_);
    multiply_entrywise(ctx, diagonal_, work_, work_, {.conjugate_x = call.adjoint});
    solve_triangular(ctx, triangles_[first + 1], scaled(call.wanted, work_), work_);
    gather_by<T>(ctx, places_, work_.view(), call.to);
  }

 private:
  index_buffer order_;
  index_buffer places_;
  value_plan values_{nullptr};
  std::vector<optimized_triangle<T>> triangles_;
  vector<T> diagonal_;
  vector<T> work_;
};

}  // namespace

template <class T>
ready_preconditioner<T> inverse_of_blocks(context& ctx, const surveyed_matrix<T>& a, int size,
                                          bool with_adjoint) {
  const int64_t rows = a.entries.rows();
  const int64_t blocks = ceil_div<int64_t>(rows, size);
  vector<T> inverses(unchecked, ctx, blocks * size * size);
  const index_buffer counting = ctx.state().allocate_indices(blocks + 1, true);
  dispatch(ctx, [&](auto& ex) {
    refuse_row(a.entries.view(),
               invert_blocks(ex, a.entries.pattern(), a.entries.values(), size, false,
                             native(inverses.data())),
               "block Jacobi", "is in a singular block");
    count_up(ex, blocks + 1, counting.writer());
  });
  const auto* const numbers = static_cast<const int64_t*>(counting.array().data);
  const bsr_view<T, int64_t> diagonal{
      rows, rows, {size, size}, blocks, numbers, numbers, inverses.data(), 0, ctx.space()};
  const auto inverse =
      std::make_shared<optimized_matrix<T>>(optimize(ctx, diagonal, {.transpose = with_adjoint}));
  return {[inverse](context& own, const map_call<T>& call) {
    multiply(own, scaled(call.wanted, call.adjoint ? adjoint(*inverse) : operand_of(*inverse)),
             call.from, call.to);
  }};
}

template <class T>
ready_preconditioner<T> sweeps_by_colour(context& ctx, const surveyed_matrix<T>& a,
                                         bool with_adjoint) {
  constexpr const char* name = "Gauss-Seidel's preconditioner";
  require_diagonal(a, name);
  const auto sweeps = std::make_shared<coloured_sweeps<T>>(ctx, a, with_adjoint);
  return {[sweeps](context& own, const map_call<T>& call) { sweeps->apply(own, call); },
          [sweeps, &a](context& own) {
            require_diagonal(a, name);
            sweeps->refresh(own, a);
          }};
}

template <class T>
ready_preconditioner<T> factored_inverse(context& ctx, const surveyed_matrix<T>& a,
                                         bool with_adjoint) {
  shared_rows<T> l(
      ctx, dispatch(ctx, [&](auto& ex) { return near_lower_entries(ex, a.entries.pattern()); }));
  const shared_rows<T> u_transposed = l.with_own_values(ctx);
  dispatch(ctx, [&](auto& ex) {
    refuse_row(a.entries.view(),
               invert_on_pattern(ex, a.entries.pattern(), a.entries.values(), l.pattern(),
                                 a.may_be_definite, native(l.own_values().data),
                                 native(u_transposed.own_values().data)),
               "the approximate inverse", "and its neighbours make a singular matrix");
  });
  shared_rows<T> u = u_transposed.transpose(ctx);
  if (with_adjoint) {
    l.pack(ctx, true);
    u.pack(ctx, true);
  }
  const auto between = std::make_shared<vector<T>>(unchecked, ctx, a.entries.rows());
  return {[=](context& own, const map_call<T>& call) {
    multiply(own, scaled(call.wanted, call.adjoint ? adjoint(u.quickest()) : l.quickest()),
             call.from, *between);
    multiply(own, scaled(call.wanted, call.adjoint ? adjoint(l.quickest()) : u.quickest()),
             *between, call.to);
  }};
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define INSTANTIATE(T)                                                                          \
  template ready_preconditioner<T> inverse_of_blocks(context&, const surveyed_matrix<T>&, int,  \
                                                     bool);                                     \
  template ready_preconditioner<T> sweeps_by_colour(context&, const surveyed_matrix<T>&, bool); \
  template ready_preconditioner<T> factored_inverse(context&, const surveyed_matrix<T>&, bool);
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace stipple::detail
