#include "solvers/referee.hpp"

#include <stipple/vector_ops.hpp>

#include "core/types.hpp"
#include "solvers/spread/reductions.hpp"

namespace stipple::detail {

template <class T>
referee<T>::referee(context& ctx, const linear_system<T>& system, const solve_options<T>& options,
                    vector_view<const T> b)
    : system_(system),
      options_(options),
      tolerance_(options.tolerance.value_or(sizeof(real_t<T>) == sizeof(double) ? 1e-8 : 1e-5)),
      b_(b),
      spare_(unchecked, ctx, system.traits.is_tall() ? system.rows : system.weights().size()),
      normal_(unchecked, ctx, system.traits.is_tall() ? system.cols : 0),
      of_b_(norms_of(ctx, b)) {
  if (system.traits.is_tall()) {
    adjoint_of_b_ = adjoint_norm_of(ctx, b, of_b_[0].two);
    // A penalty row's element of b also reaches the columns of its other entries.
    if (system.traits.uneven) {
      adjoint_of_b_ = std::fmin(adjoint_of_b_, of_b_[1].two / of_b_[0].two);
    }
  }
}

template <class T>
auto referee<T>::norms_of(context& ctx, vector_view<const T> v) -> std::array<norms, 2> {
  const auto both = [&](vector_view<const T> x) -> norms {
    const bool wanted = options_.criterion == criterion::backward_error;
    return {two_norm_across(ctx, system_.ranks, x),
            wanted ? infinity_norm_across(ctx, system_.ranks, x) : 0};
  };
  const norms plain = both(v);
  if (!system_.traits.uneven) {
    return {plain, plain};
  }
  multiply_entrywise(ctx, system_.weights(), v, spare_);
  return {plain, both(spare_.view())};
}

template <class T>
double referee<T>::adjoint_norm_of(context& ctx, vector_view<const T> v, double norm) {
  scale(ctx, norm == 0 ? 0 : 1 / norm, v, spare_);
  system_.product()(ctx, {spare_.view(), normal_.view(), true});
  // Twice, which nearly divides the normal equations by their diagonal.
  for (int side = 0; side < (system_.column_weights().size() > 0 ? 2 : 0); ++side) {
    multiply_entrywise(ctx, system_.column_weights(), normal_, normal_);
  }
  return two_norm_across(ctx, system_.ranks, normal_);
}

template <class T>
verdict referee<T>::judge(context& ctx, vector_view<const T> x, vector_view<T> r) {
  system_.product()(ctx, {x, r});
  add(ctx, b_, scaled(-1, r), r);
  const std::array<norms, 2> of_r = norms_of(ctx, r);
  of_first_ = of_first_.value_or(of_r);
  const auto ratio = [](double above, double below) { return above == 0 ? 0 : above / below; };
  const double of_x = options_.criterion == criterion::backward_error
                          ? infinity_norm_across(ctx, system_.ranks, x)
                          : 0;
  const auto quantity = [&](std::size_t scaling, double of_a) {
    if (options_.criterion == criterion::backward_error) {
      return ratio(of_r[scaling].infinity, of_a * of_x + of_b_[scaling].infinity);
    }
    const bool by_b = options_.criterion == criterion::right_side;
    return ratio(of_r[scaling].two, (by_b ? of_b_ : *of_first_)[scaling].two);
  };
  verdict result{.residual = quantity(0, system_.norm.value_or(0)),
                 .size = of_r[system_.traits.is_tall() ? 0 : 1].two};
  if (system_.traits.uneven) {
    result.residual = std::max(result.residual, quantity(1, 1));
  }
  result.excess =
      std::min(ratio(result.residual, tolerance_), ratio(of_r[0].two, options_.absolute_tolerance));
  if (system_.traits.is_tall()) {
    result.normal_excess = ratio(ratio(adjoint_norm_of(ctx, r, of_r[0].two), adjoint_of_b_) *
                                     ratio(of_r[0].two, of_b_[0].two),
                                 tolerance_);
  }
  return result;
}

#define INSTANTIATE(T) template class referee<T>;
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple::detail
