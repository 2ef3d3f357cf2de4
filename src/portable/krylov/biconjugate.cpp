// BiCG, and the methods that come from it. Their shadow residual is the first residual.
#include "portable/krylov/scalars.hpp"

namespace stipple::detail {
namespace {

struct bicg_scalars {
  coefficient rho, next_rho, sigma, alpha, beta, omega;
  /// What a method derives from those.
  coefficient derived[2];
};

work_vector copy_of_residual(iteration& run) {
  work_vector copy = run.new_vector();
  run.form({{copy, {{run.r}}}});
  return copy;
}

void decide_alpha(this_executor& ex, iteration& run, bicg_scalars* s) {
  decide(ex, run, [=] STIPPLE_WORKER(monitor & m) {
    s->alpha = m.quotient(s->rho, s->sigma);
    m.require(!is_zero(s->rho));
    s->derived[0] = conjugate(s->alpha);
  });
}

/// Solves the normal equations of the polynomial that makes the first of degree + 1 vectors least.
/// Row j of `gram` has the dots of vectors 1 to degree with vector j. Directions that depend on
/// earlier ones are left out.
STIPPLE_SHARED void minimise(coefficient* gram, int degree, coefficient* factors) {
  const auto at = [&](int i, int j) -> coefficient& { return gram[j * degree + i]; };
  for (int k = 0; k < degree; ++k) {
    const coefficient pivot = at(k, k + 1);
    for (int i = k + 1; i < degree && pivot.real > 0; ++i) {
      const coefficient multiple = divided(at(i, k + 1), pivot);
      for (int j = 0; j <= degree; ++j) {
        at(i, j) = at(i, j) - multiple * at(k, j);
      }
    }
  }
  for (int k = degree - 1; k >= 0; --k) {
    coefficient rest = at(k, 0);
    for (int j = k + 1; j < degree; ++j) {
      rest = rest - at(k, j + 1) * factors[j];
    }
    factors[k] = at(k, k + 1).real > 0 ? divided(rest, at(k, k + 1)) : coefficient{};
  }
}

}  // namespace

template <class Executor>
void run_bicg(Executor& ex, iteration& run) {
  auto* const s = new_scalars<bicg_scalars>(run);
  work_vector shadow = copy_of_residual(run);
  work_vector p = run.new_vector();
  work_vector shadow_p = run.new_vector();
  work_vector q = run.new_vector();
  work_vector spare = run.new_vector();
  work_vector z = run.precondition(run.r, spare);
  run.dot(shadow, z, &s->rho);
  while (run.goes_on()) {
    work_vector shadow_z = run.precondition(shadow, q, true);
    run.form({{p, {{z}, {p, &s->beta}}}, {shadow_p, {{shadow_z}, {shadow_p, &s->derived[1]}}}});
    run.multiply(p, q);
    run.dot(shadow_p, q, &s->sigma);
    decide_alpha(ex, run, s);
    run.form_measured({run.r, {{run.r}, {q, &s->alpha, -1}}});
    run.multiply(shadow_p, q, true);
    run.form({{shadow, {{shadow}, {q, &s->derived[0], -1}}}});
    z = run.precondition(run.r, spare);
    run.dot(shadow, z, &s->next_rho);
    decide(ex, run, [=] STIPPLE_WORKER(monitor & m) {
      m.judge(m.measured());
      s->beta = m.quotient(s->next_rho, s->rho);
      s->derived[1] = conjugate(s->beta);
      s->rho = s->next_rho;
    });
    run.advance({{p, &s->alpha}});
  }
}

template <class Executor>
void run_cgs(Executor& ex, iteration& run) {
  auto* const s = new_scalars<bicg_scalars>(run);
  work_vector shadow = copy_of_residual(run);
  work_vector u = run.new_vector();
  work_vector p = run.new_vector();
  work_vector q = run.new_vector();
  work_vector v = run.new_vector();
  work_vector spare = run.new_vector();
  run.dot(shadow, run.r, &s->rho);
  while (run.goes_on()) {
    run.form({{u, {{run.r}, {q, &s->beta}}}, {p, {{u}, {q, &s->beta}, {p, &s->derived[1]}}}});
    run.multiply(run.precondition(p, spare), v);
    run.dot(shadow, v, &s->sigma);
    decide_alpha(ex, run, s);
    run.form({{q, {{u}, {v, &s->alpha, -1}}}, {u, {{u}, {q}}}});
    work_vector step = run.precondition(u, spare);
    run.multiply(step, v);
    run.form_measured({run.r, {{run.r}, {v, &s->alpha, -1}}});
    run.dot(shadow, run.r, &s->next_rho);
    decide(ex, run, [=] STIPPLE_WORKER(monitor & m) {
      m.judge(m.measured());
      s->beta = m.quotient(s->next_rho, s->rho);
      s->derived[1] = s->beta * s->beta;
      s->rho = s->next_rho;
    });
    run.advance({{step, &s->alpha}});
  }
}

template <class Executor>
void run_bicgstab(Executor& ex, iteration& run) {
  auto* const s = new_scalars<bicg_scalars>(run);
  work_vector shadow = copy_of_residual(run);
  work_vector p = copy_of_residual(run);
  work_vector v = run.new_vector();
  work_vector half = run.new_vector();
  work_vector t = run.new_vector();
  work_vector spares[]{run.new_vector(), run.new_vector()};
  work_vector half_and_t[]{half, t};
  run.dot(shadow, run.r, &s->rho);
  while (run.goes_on()) {
    work_vector first_step = run.precondition(p, spares[0]);
    run.multiply(first_step, v);
    run.dot(shadow, v, &s->sigma);
    decide_alpha(ex, run, s);
    run.form({{half, {{run.r}, {v, &s->alpha, -1}}}});
    work_vector second_step = run.precondition(half, spares[1]);
    run.multiply(second_step, t);
    run.dots(half_and_t, t, s->derived);
    decide(ex, run, [=] STIPPLE_WORKER(monitor & m) {
      // The first half of the step may have been exact.
      s->omega = is_zero(s->derived[1]) ? coefficient{}
                                        : m.quotient(conjugate(s->derived[0]), s->derived[1]);
    });
    run.form_measured({run.r, {{half}, {t, &s->omega, -1}}});
    run.dot(shadow, run.r, &s->next_rho);
    decide(ex, run, [=] STIPPLE_WORKER(monitor & m) {
      m.judge(m.measured());
      s->derived[1] = m.quotient(s->next_rho, s->sigma);
      s->beta = m.quotient(s->derived[1], s->omega);
      s->rho = s->next_rho;
    });
    run.advance({{first_step, &s->alpha}, {second_step, &s->omega}},
                {{p, {{run.r}, {p, &s->beta}, {v, &s->derived[1], -1}}}});
  }
}

// After Sleijpen and Fokkema. Each step of BiCG counts as an iteration.
template <class Executor>
void run_bicgstab_l(Executor& ex, iteration& run, int degree) {
  auto* const s = new_scalars<bicg_scalars>(run);
  coefficient* const gram = run.new_coefficients(int64_t{degree} * (degree + 1));
  coefficient* const factors = run.new_coefficients(degree);
  work_vector shadow = copy_of_residual(run);
  work_vector spare = run.new_vector();
  work_vector least = run.new_vector();
  // Element j is the operator to the power j, times element 0.
  std::vector<work_vector> r{run.r};
  std::vector<work_vector> u{run.new_vector()};
  for (int j = 0; j < degree; ++j) {
    r.push_back(run.new_vector());
    u.push_back(run.new_vector());
  }
  run.leaves_preconditioning = true;
  for (int j = 0; run.goes_on(); j = (j + 1) % degree) {
    run.dot(shadow, r[j], &s->next_rho);
    decide(ex, run, [=] STIPPLE_WORKER(monitor & m) {
      const coefficient below = j == 0 ? negated(s->omega) * s->sigma : s->sigma;
      s->beta = m.iterations == 0 ? coefficient{} : m.quotient(s->next_rho, below);
      s->rho = s->next_rho;
    });
    std::vector<gated_sum> sums;
    for (int i = 0; i <= j; ++i) {
      sums.push_back({u[i], {{r[i]}, {u[i], &s->beta, -1}}});
    }
    run.form(std::exchange(sums, {}));
    run.multiply(run.precondition(u[j], spare), u[j + 1]);
    run.dot(shadow, u[j + 1], &s->sigma);
    decide_alpha(ex, run, s);
    for (int i = 1; i <= j; ++i) {
      sums.push_back({r[i], {{r[i]}, {u[i + 1], &s->alpha, -1}}});
    }
    run.form_measured({r[0], {{r[0]}, {u[1], &s->alpha, -1}}});
    decide(ex, run, [=] STIPPLE_WORKER(monitor & m) { m.judge(m.measured()); });
    run.advance({{u[0], &s->alpha}}, sums);
    run.multiply(run.precondition(r[j], spare), r[j + 1]);
    if (j + 1 < degree) {
      continue;
    }

    const auto powers = std::span(r).subspan(1);
    for (int i = 0; i <= degree; ++i) {
      run.dots(powers, r[i], gram + int64_t{i} * degree);
    }
    decide(ex, run, [=] STIPPLE_WORKER(monitor& /*m*/) {
      minimise(gram, degree, factors);
      s->omega = factors[degree - 1];
    });
    sums = iteration::additions(least, terms_of(powers, factors, -1));
    sums.front().terms[0] = {r[0]};
    run.form(sums);
    run.form_measured({least, {{least}}});
    decide(ex, run, [=] STIPPLE_WORKER(monitor & m) { m.judge(m.measured(), true); });
    run.advance(terms_of(std::span(r).first(degree), factors),
                iteration::additions(u[0], terms_of(std::span(u).subspan(1), factors, -1)));
    std::swap(r[0], least);
  }
}

template void run_bicg(this_executor&, iteration&);
template void run_cgs(this_executor&, iteration&);
template void run_bicgstab(this_executor&, iteration&);
template void run_bicgstab_l(this_executor&, iteration&, int);

}  // namespace stipple::detail
