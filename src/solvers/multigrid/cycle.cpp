#include "solvers/multigrid/cycle.hpp"

#include "solvers/spread/reductions.hpp"

namespace stipple::detail {
namespace {

// NOLINTBEGIN(misc-no-recursion): as deep as there are levels
template <class T>
struct cycle_run {
  context& ctx;
  hierarchy<T>& grids;
  scalar<T> wanted;

  void visit(std::size_t number, vector_view<const T> b, vector_view<T> x) const {
    grid_level<T>& level = grids.levels[number];
    if (level.is_direct) {
      const dense_view<T> inverse{
          .rows = b.size, .cols = b.size, .values = level.inverse.data(), .space = b.space};
      multiply(ctx, scaled(wanted, inverse), b, x);
      return;
    }
    vector_view<const T> rough = level.smoother.relax(ctx, wanted, b, {}, level.rough.view());
    if (number + 1 < grids.levels.size()) {
      grid_level<T>& next = grids.levels[number + 1];
      level.smoother.residual(ctx, wanted, b, rough, x);
      level.to_next.restriction.apply(ctx, wanted, x, next.b.view());
      correct(number + 1);
      level.to_next.prolongator.apply(ctx, wanted, next.x.view(), level.rough.view(), rough);
      rough = level.rough.view();
    }
    level.smoother.relax(ctx, wanted, b, rough, x);
  }

  /// From a coarse level's b to its x.
  void correct(std::size_t number) const {
    grid_level<T>& level = grids.levels[number];
    visit(number, level.b.view(), level.x.view());
    if (level.krylov) {
      take_two_steps(number);
    } else if (level.is_visited_twice) {
      vector<T>& r = level.second_visit[0];
      vector<T>& d = level.second_visit[1];
      level.smoother.residual(ctx, wanted, level.b.view(), level.x.view(), r.view());
      visit(number, r.view(), d.view());
      add(ctx, level.x, d, level.x);
    }
  }

  /// Minimises the error's energy if the matrix is definite, and else the weighted residual. The
  /// first direction is in x.
  void take_two_steps(std::size_t number) const {
    grid_level<T>& level = grids.levels[number];
    vector<T>& c = level.x;
    vector<T>& r = level.second_visit[0];
    vector<T>& d = level.second_visit[1];
    auto& [a_c, a_d, spare, rho, alpha, gamma, second_rho, second_alpha] = *level.krylov;
    const auto multiply_by_a = [&](const vector<T>& from, vector<T>& to) {
      level.smoother.step.apply(ctx, {T{-1}}, from.view(), to.view(), from.view());
    };
    const auto tester = [&](const vector<T>& direction, const vector<T>& product) {
      if (grids.is_definite) {
        divide_entrywise(ctx, direction, level.smoother.weights, spare);
      }
      return grids.is_definite ? std::as_const(spare).view() : product.view();
    };
    team* const ranks = level.smoother.step.ranks();
    multiply_by_a(c, a_c);
    const auto first = tester(c, a_c);
    conjugated_dot_across(ctx, ranks, first, a_c, rho);
    conjugated_dot_across(ctx, ranks, first, level.b, alpha);
    add(ctx, level.b, scaled(-alpha / rho, a_c), r);
    visit(number, r.view(), d.view());
    multiply_by_a(d, a_d);
    conjugated_dot_across(ctx, ranks, first, a_d, gamma);
    add_fused(ctx, sum_into(d, scaled(-gamma / rho, c), d),
              sum_into(a_d, scaled(-gamma / rho, a_c), a_d));
    const auto second = tester(d, a_d);
    conjugated_dot_across(ctx, ranks, second, a_d, second_rho);
    conjugated_dot_across(ctx, ranks, second, r, second_alpha);
    add(ctx, scaled(alpha / rho, c), scaled(second_alpha / second_rho, d), c);
  }
};
// NOLINTEND(misc-no-recursion)

}  // namespace

template <class T>
void run_cycle(context& ctx, hierarchy<T>& grids, const map_call<T>& call) {
  grid_level<T>& finest = grids.levels.front();
  multiply_entrywise(ctx, finest.smoother.weights, call.from, finest.b);
  cycle_run<T>{ctx, grids, call.wanted}.visit(0, finest.b.view(), call.to);
}

#define INSTANTIATE(T) template void run_cycle(context&, hierarchy<T>&, const map_call<T>&);
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple::detail
