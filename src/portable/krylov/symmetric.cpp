// The methods that rest on the short recurrence of a symmetric operator.
#include "portable/krylov/scalars.hpp"

namespace stipple::detail {
namespace {

struct minres_scalars {
  coefficient dot;
  coefficient beta, cosine, sine, delta_bar, epsilon, phi_bar;
  /// Factors of vectors.
  coefficient over_beta, of_older, alpha, of_old, phi, of_residual, of_newest, of_v, of_w,
      of_older_w;
};

struct lsqr_scalars {
  coefficient alpha, beta, first_alpha, rho_bar, phi_bar;
  /// Factors of vectors.
  coefficient over_alpha, over_beta, of_u, of_v, step, of_w;
};

}  // namespace

template <class Executor>
void run_cg(Executor& /*ex*/, iteration& run, cg_kind kind) {
  auto* const s = new_scalars<cg_scalars>(run);
  cg_state cg{.x = run.x,
              .best = run.best,
              .r = run.r,
              .p = run.new_vector(),
              .q = run.new_vector(),
              .scalars = s,
              .watch = run.watch,
              .hermitian = kind != cg_kind::orthogonal,
              .flexible = kind == cg_kind::flexible};
  cg.diagonal = cg.flexible ? nullptr : run.diagonal;
  work_vector spare = cg.diagonal == nullptr ? run.new_vector() : cg.q;
  work_vector others[]{cg.r, cg.q};
  work_vector z = run.precondition(cg.r, spare);
  run.dot(cg.r, z, s->dots, cg.hermitian);
  run.form({{cg.p, {{z}}}});
  run.run_resident(cg);
  while (run.goes_on()) {
    run.multiply_and_dot(cg.p, cg.q, &s->sigma, cg.hermitian);
    run.descend(cg);
    if (cg.diagonal == nullptr) {
      z = run.precondition(cg.r, spare);
      run.dots({others, cg.flexible ? 2U : 1U}, z, s->dots, cg.hermitian);
    }
    run.turn(cg, cg.diagonal == nullptr ? z : cg.r);
  }
}

// After Paige and Saunders, with the residual updated beside x, since the norm that the method
// minimises is the preconditioner's.
template <class Executor>
void run_minres(Executor& ex, iteration& run) {
  auto* const s = new_scalars<minres_scalars>(run);
  work_vector older = run.new_vector();
  work_vector old = run.new_vector();
  work_vector older_w = run.new_vector();
  work_vector w = run.new_vector();
  work_vector v = run.new_vector();
  work_vector product = run.new_vector();
  work_vector spare = run.new_vector();
  run.form({{old, {{run.r}}}});
  work_vector y = run.precondition(old, spare);
  run.dot(old, y, &s->dot);
  decide(ex, run, [=] STIPPLE_WORKER(monitor & m) {
    m.require(!(s->dot.real <= 0));
    s->beta = s->phi_bar = real_coefficient(std::sqrt(s->dot.real));
    s->over_beta = inverse_of(s->beta.real);
    s->cosine = real_coefficient(-1);
  });
  while (run.goes_on()) {
    run.form({{v, {{y, &s->over_beta}}}});
    run.multiply(v, product);
    run.form({{older, {{product}, {older, &s->of_older, -1}}}});
    run.dot(v, older, &s->alpha);
    decide(ex, run, [=] STIPPLE_WORKER(monitor& /*m*/) {
      s->of_old = real_coefficient(s->alpha.real) * s->over_beta;
    });
    run.form({{older, {{older}, {old, &s->of_old, -1}}}});
    std::swap(older, old);
    y = run.precondition(old, spare);
    run.dot(old, y, &s->dot);
    decide(ex, run, [=] STIPPLE_WORKER(monitor & m) {
      m.require(!(s->dot.real < 0));
      const double beta = std::sqrt(s->dot.real);
      const double cosine = s->cosine.real;
      const double sine = s->sine.real;
      const double delta = cosine * s->delta_bar.real + sine * s->alpha.real;
      const double gamma_bar = sine * s->delta_bar.real - cosine * s->alpha.real;
      s->of_v = m.quotient(real_coefficient(1),
                           real_coefficient(magnitude(coefficient{gamma_bar, beta})));
      s->of_w = real_coefficient(delta) * s->of_v;
      s->of_older_w = s->epsilon * s->of_v;
      s->epsilon = real_coefficient(sine * beta);
      s->delta_bar = real_coefficient(-cosine * beta);
      s->cosine = real_coefficient(gamma_bar) * s->of_v;
      s->sine = real_coefficient(beta) * s->of_v;
      s->phi = s->cosine * s->phi_bar;
      s->phi_bar = s->sine * s->phi_bar;
      s->of_residual = s->sine * s->sine;
      s->of_newest = s->phi * s->of_v;
      s->of_older = real_coefficient(beta) * s->over_beta;
      s->over_beta = inverse_of(beta);
    });
    run.form({{older_w, {{v, &s->of_v}, {w, &s->of_w, -1}, {older_w, &s->of_older_w, -1}}}});
    std::swap(older_w, w);
    run.form_measured({run.r, {{run.r, &s->of_residual}, {old, &s->of_newest, -1}}});
    decide(ex, run, [=] STIPPLE_WORKER(monitor & m) { m.judge(m.measured()); });
    run.advance({{w, &s->phi}});
  }
}

// After Paige and Saunders. u and v are kept at their lengths beta and alpha, which saves a pass
// over each.
template <class Executor>
void run_lsqr(Executor& ex, iteration& run) {
  using enum vector_side;
  auto* const s = new_scalars<lsqr_scalars>(run);
  work_vector u = run.r;
  work_vector product = run.new_vector(range);
  work_vector v = run.new_vector(domain);
  work_vector w = run.new_vector(domain);
  work_vector back = run.new_vector(domain);
  work_vector spare = run.new_vector(domain);
  const auto adjoint_of_u = [&] {
    run.multiply(u, back, true);
    return run.precondition(back, spare, true);
  };
  run.leaves_preconditioning = true;
  run.form_measured({v, {{adjoint_of_u()}}}, domain);
  decide(ex, run, [=] STIPPLE_WORKER(monitor & m) {
    s->first_alpha = s->rho_bar = s->of_u = real_coefficient(m.measured());
    s->over_alpha = m.quotient(real_coefficient(1), s->first_alpha);
    s->phi_bar = real_coefficient(1);
  });
  run.form({{w, {{v, &s->over_alpha}}}}, domain);
  while (run.goes_on()) {
    run.multiply(run.precondition(v, spare), product);
    run.form_measured({u, {{product, &s->over_alpha}, {u, &s->of_u, -1}}});
    decide(ex, run, [=] STIPPLE_WORKER(monitor & m) {
      s->beta = real_coefficient(m.measured());
      s->over_beta = inverse_of(s->beta.real);
      s->of_v = s->beta * s->over_alpha;
    });
    run.form_measured({v, {{adjoint_of_u(), &s->over_beta}, {v, &s->of_v, -1}}}, domain);
    decide(ex, run, [=] STIPPLE_WORKER(monitor & m) {
      s->alpha = real_coefficient(m.measured());
      s->over_alpha = inverse_of(s->alpha.real);
      s->of_u = s->alpha * s->over_beta;
      const coefficient over_rho =
          m.quotient(real_coefficient(1),
                     real_coefficient(magnitude(coefficient{s->rho_bar.real, s->beta.real})));
      const coefficient cosine = s->rho_bar * over_rho;
      const coefficient sine = real_coefficient(smaller((s->beta * over_rho).real, 1.0));
      s->step = cosine * s->phi_bar * over_rho;
      s->of_w = sine * s->alpha * over_rho;
      s->rho_bar = negated(cosine * s->alpha);
      s->phi_bar = sine * s->phi_bar;
      m.judge(s->phi_bar.real);
      if (magnitude(s->phi_bar * s->rho_bar) <= m.normal_target * s->first_alpha.real) {
        m.stop(iteration_state::reached);
      }
    });
    run.advance({{w, &s->step}}, {{w, {{v, &s->over_alpha}, {w, &s->of_w, -1}}}});
  }
}

template void run_cg(this_executor&, iteration&, cg_kind);
template void run_minres(this_executor&, iteration&);
template void run_lsqr(this_executor&, iteration&);

}  // namespace stipple::detail
