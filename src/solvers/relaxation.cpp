#include "solvers/relaxation.hpp"

#include <stipple/vector_ops.hpp>

#include "exec/dispatch.hpp"
#include "portable/precondition/transfers.hpp"
#include "solvers/iterate.hpp"
#include "solvers/spectrum.hpp"

namespace stipple::detail {
namespace {

/// Of A over its diagonal: a little more than some steps of CG find, or else Gershgorin's bound.
template <class T>
double spectral_radius(context& ctx, const surveyed_matrix<T>& a, const vector<T>& inverse_diagonal,
                       int steps) {
  constexpr double margin = 1.1;
  const double bound = a.rows.summary.radius;
  if (!a.may_be_definite) {
    return bound;
  }
  const int64_t rows = a.entries.rows();
  vector<T> noise(unchecked, ctx, rows);
  dispatch(ctx, [&](auto& ex) {
    fill_with_noise(ex, a.entries.first_row(), rows, native(a.rows.diagonal.data()),
                    native(noise.data()));
  });
  const round_system<T> system{
      .rows = rows,
      .cols = rows,
      .a = [&](context& own,
               const map_call<T>& call) { a.entries.apply(own, {T{1}}, call.from, call.to); },
      .preconditioner =
          [&](context& own, const map_call<T>& call) {
            multiply_entrywise(own, inverse_diagonal, call.from, call.to);
          },
      .diagonal = never_null(inverse_diagonal),
      .ranks = a.entries.ranks()};
  std::vector<monitor::entry> found;
  workspace memory;
  const round_end end = run_round(ctx, memory, system,
                                  {.method = method::cg,
                                   .max_iterations = steps,
                                   .observe =
                                       [&](std::span<const monitor::entry> fresh) {
                                         found.append_range(fresh);
                                         return true;
                                       }},
                                  noise.view())
                            .end;
  return end == round_end::iteration_cap ? std::fmin(bound, margin * spectrum_from(found).largest)
                                         : bound;
}

}  // namespace

template <class T>
relaxation<T>::relaxation(context& ctx, const surveyed_matrix<T>& a, int degree)
    : weights(unchecked, ctx, a.entries.rows()),
      step(a.entries.with_own_values(ctx)),
      degree_(degree) {
  for (int i = 0; i < smaller(degree - 1, 2); ++i) {
    iterates_[i] = {unchecked, ctx, a.entries.rows()};
  }
  refresh(ctx, a);
}

template <class T>
void relaxation<T>::refresh(context& ctx, const surveyed_matrix<T>& a) {
  invert_entrywise(ctx, a.rows.diagonal, weights);
  // The higher the degree, the less the polynomial forgives an eigenvalue past the estimate. With a
  // dominant diagonal none lies far from the others, and fewer steps do.
  const int steps = smaller((a.rows.summary.radius <= 2.001 ? 1 : 7) + 3 * degree_, 24);
  const double radius = spectral_radius(ctx, a, weights, steps);
  scale(ctx, 4 / (3 * larger(radius, 1.0)), weights, weights);
  dispatch(ctx, [&](auto& ex) {
    write_jacobi_step(ex, a.entries.pattern(), a.entries.values(), native(weights.data()),
                      native(step.own_values().data));
  });
  step.repack(ctx);
  if (a.entries.outside) {
    step.outside = rescaled<T>(ctx, *a.entries.outside, false, -1, weights.view());
  }
}

template <class T>
vector_view<const T> relaxation<T>::relax(context& ctx, scalar<T> wanted, vector_view<const T> b,
                                          std::optional<vector_view<const T>> start,
                                          vector_view<T> to) {
  const std::array turns{to, iterates_[0].view(), iterates_[1].view()};
  vector_view<const T> older{};
  vector_view<const T> x = start.value_or(b);
  for (int k = start ? 0 : 1; k < degree_; ++k) {
    const vector_view<T> next = turns[(degree_ - 1 - k) % 3];
    step.apply(ctx, wanted, x, next, b);
    if (k > 0) {
      const double inertia = (2.0 * k - 1) / (2 * k + 3);
      const double stride = (6.0 * k + 3) / (2 * k + 3);
      const gated_sum sum{next.data,
                          {{next.data, nullptr, stride},
                           {x.data, nullptr, 1 + inertia - stride},
                           {older.data, nullptr, -inertia}}};
      dispatch(ctx, [&](auto& ex) { form_sums<native_t<T>>(ex, b.size, {&sum, 1}); });
    }
    older = std::exchange(x, next);
  }
  return x;
}

template <class T>
void relaxation<T>::residual(context& ctx, scalar<T> wanted, vector_view<const T> b,
                             vector_view<const T> x, vector_view<T> to) const {
  if (x.data == b.data) {
    step.apply(ctx, wanted, x, to);
  } else {
    add(ctx, b, scaled(-1, x), to);
    step.apply(ctx, wanted, x, to, to);
  }
}

#define INSTANTIATE(T) template class relaxation<T>;
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple::detail
