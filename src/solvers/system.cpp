#include "solvers/system.hpp"

#include <stipple/norms.hpp>
#include <stipple/vector_ops.hpp>

#include "core/types.hpp"
#include "exec/dispatch.hpp"
#include "portable/krylov/diagonals.hpp"

namespace stipple::detail {

template <class T>
linear_system<T>::linear_system(context& ctx, const any_view<T>& a, const solve_options<T>& options)
    : rows(a.rows),
      cols(a.cols),
      may_be_singular_(options.method == method::lsqr || !options.null_space.empty()) {
  take_null_space(ctx, options);
  survey(ctx, a);
  source_.emplace(ctx, a);
}

template <class T>
linear_system<T>::linear_system(context& ctx, const linear_operator<T>& a,
                                const solve_options<T>& options)
    : rows(check_size("the operator's rows", a.rows)),
      cols(check_size("the operator's cols", a.cols)),
      traits{.square = rows == cols, .has_adjoint = a.apply_adjoint != nullptr},
      norm(a.norm),
      given_(a) {
  if (!a.apply) {
    fail(errc::invalid_argument, "solve: the operator has no apply");
  }
  if (options.criterion == criterion::backward_error && !(a.norm >= 0)) {
    fail(errc::invalid_argument, "solve: a backward error needs the operator's norm");
  }
  // Only its caller can know.
  traits.hermitian = needs_symmetry(options.method) && options.method != method::cocg;
  take_null_space(ctx, options);
}

template <class T>
void linear_system<T>::take_null_space(context& ctx, const solve_options<T>& options) {
  overlap_.emplace(ctx);
  for (const vector_view<const T> given : options.null_space) {
    check_vector(ctx, "a vector of the null space", given, cols);
    vector<T> own(ctx, given);
    const double length = two_norm(ctx, own);
    remove_null_space(ctx, own.view());
    remove_null_space(ctx, own.view());
    const double rest = two_norm(ctx, own);
    if (!(rest > 64 * std::numeric_limits<real_t<T>>::epsilon() * length)) {
      fail(errc::invalid_argument,
           "solve: vector {} of the null space is zero, not finite, or depends on earlier ones",
           null_basis_.size());
    }
    scale(ctx, 1 / rest, own, own);
    null_basis_.push_back(std::move(own));
  }
}

template <class T>
void linear_system<T>::remove_null_space(context& ctx, vector_view<T> x) const {
  for (const vector<T>& direction : null_basis_) {
    conjugated_dot(ctx, direction, x, *overlap_);
    add(ctx, x, scaled(-*overlap_, direction), x);
  }
}

template <class T>
void linear_system<T>::survey(context& ctx, const any_view<T>& a) {
  // Past this, a residual that is small as a whole says little about the smaller rows.
  constexpr double widest_spread = 1e4;
  const vector<real_t<T>> magnitudes = stipple::row_magnitude_sums(ctx, a);
  const int64_t empty =
      dispatch(ctx, [&](auto& ex) { return first_zero(ex, rows, magnitudes.data()); });
  if (empty < rows && rows == cols && !may_be_singular_) {
    throw error(errc::bad_pivot,
                std::format("solve: row {} is empty or all zeros, so the matrix is singular; give "
                            "its null space, or choose LSQR",
                            empty + a.base),
                empty + a.base);
  }
  vector<T> sums = without_zeros<T>(ctx, magnitudes);
  matrix_traits found = traits_of(ctx, a, sums);
  const double largest = infinity_norm(ctx, magnitudes);
  invert_entrywise(ctx, sums, sums);
  found.uneven = rows == cols && largest * infinity_norm(ctx, sums) > widest_spread;
  traits = found;
  norm = largest;
  weights_ = found.uneven ? std::move(sums) : vector<T>();
}

template <class T>
void linear_system<T>::update_values(context& ctx, vector_view<const T> values) {
  if (!source_) {
    fail(errc::invalid_argument, "the solver of an operator has no values to update");
  }
  check_vector(ctx, "values", values, source_->values().size);
  any_view<T> updated = source_->view();
  updated.values = values.data;
  survey(ctx, updated);
  copy(ctx, values, source_->values());
  // If the update fails, the next solve packs the matrix anew.
  if (auto packed = std::exchange(packed_, std::nullopt)) {
    packed->update_values(ctx, values);
    packed_ = std::move(packed);
  }
}

template <class T>
void linear_system<T>::prepare_for(context& ctx, method kind) {
  if (source_ && (!packed_ || (needs_adjoint(kind) && !packed_both_ways_))) {
    packed_.reset();
    packed_both_ways_ = needs_adjoint(kind);
    packed_ = optimize(ctx, *source_, {.transpose = packed_both_ways_});
  }
}

template <class T>
std::optional<any_view<T>> linear_system<T>::entries() const {
  return source_.transform([](const any_matrix<T>& a) { return a.view(); });
}

template <class T>
linear_map<T> linear_system<T>::product() const {
  if (!source_) {
    return map_of(given_);
  }
  return [this](context& ctx, const map_call<T>& call) {
    const auto a = operand_of(*packed_);
    multiply(ctx, scaled(call.wanted, call.adjoint ? adjoint(a) : a), call.from, call.to);
  };
}

template <class T>
referee<T>::referee(context& ctx, const linear_system<T>& system, const solve_options<T>& options,
                    vector_view<const T> b)
    : system_(system),
      options_(options),
      tolerance_(options.tolerance.value_or(sizeof(real_t<T>) == sizeof(double) ? 1e-8 : 1e-5)),
      b_(b),
      spare_(unchecked, ctx, system.rows > system.cols ? system.cols : system.weights().size()),
      of_b_(norms_of(ctx, b)) {
  if (system.rows > system.cols) {
    adjoint_of_b_ = adjoint_norm_of(ctx, b);
  }
}

template <class T>
auto referee<T>::norms_of(context& ctx, vector_view<const T> v) -> std::array<norms, 2> {
  const auto both = [&](vector_view<const T> x) -> norms {
    const bool wanted = options_.criterion == criterion::backward_error;
    return {two_norm(ctx, x), wanted ? infinity_norm(ctx, x) : 0};
  };
  const norms plain = both(v);
  if (system_.weights().size() == 0) {
    return {plain, plain};
  }
  multiply_entrywise(ctx, system_.weights(), v, spare_);
  return {plain, both(spare_.view())};
}

template <class T>
double referee<T>::adjoint_norm_of(context& ctx, vector_view<const T> v) {
  system_.product()(ctx, {v, spare_.view(), true});
  return two_norm(ctx, spare_);
}

template <class T>
verdict referee<T>::judge(context& ctx, vector_view<const T> x, vector_view<T> r) {
  system_.product()(ctx, {x, r});
  add(ctx, b_, scaled(-1, r), r);
  const std::array<norms, 2> of_r = norms_of(ctx, r);
  of_first_ = of_first_.value_or(of_r);
  const auto ratio = [](double above, double below) { return above == 0 ? 0 : above / below; };
  const double of_x = options_.criterion == criterion::backward_error ? infinity_norm(ctx, x) : 0;
  const auto quantity = [&](std::size_t scaling, double of_a) {
    if (options_.criterion == criterion::backward_error) {
      return ratio(of_r[scaling].infinity, of_a * of_x + of_b_[scaling].infinity);
    }
    const bool by_b = options_.criterion == criterion::right_side;
    return ratio(of_r[scaling].two, (by_b ? of_b_ : *of_first_)[scaling].two);
  };
  verdict result{.residual = quantity(0, system_.norm.value_or(0)), .size = of_r[1].two};
  if (system_.weights().size() > 0) {
    result.residual = std::max(result.residual, quantity(1, 1));
  }
  result.excess =
      std::min(ratio(result.residual, tolerance_), ratio(of_r[0].two, options_.absolute_tolerance));
  if (system_.rows > system_.cols) {
    result.normal_excess = ratio(adjoint_norm_of(ctx, r), tolerance_ * adjoint_of_b_);
  }
  return result;
}

#define INSTANTIATE(T)             \
  template class linear_system<T>; \
  template class referee<T>;
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple::detail
