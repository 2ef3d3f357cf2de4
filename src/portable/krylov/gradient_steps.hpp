// The arithmetic of the passes in gradients.hpp, as exec/passes.hpp takes it.
#pragma once

#include "exec/parallel.hpp"
#include "portable/krylov/gradients.hpp"
#include "portable/vectors/terms.hpp"

namespace stipple::detail {

/// Takes the squares of the residual that the step has left, and with a diagonal its r z.
STIPPLE_WORKER inline void judge_descent(const cg_state& cg, double squares, coefficient next_rho) {
  cg_scalars& s = *cg.scalars;
  monitor& m = *cg.watch;
  m.advances = false;
  m.saves = false;
  if (!m.running) {
    return;
  }
  const double beta = m.iterations == 0 ? 0 : m.quotient(s.dots[0], s.rho).real;
  s.first_sigma = m.iterations == 0 ? s.sigma : s.first_sigma;
  s.rho = s.dots[0];
  s.alpha = m.quotient(conjugate_if(cg.flexible, s.rho), s.sigma);
  // A definite matrix keeps its sign.
  m.require(!is_zero(s.rho) && (!cg.hermitian || (s.sigma.real > 0) == (s.first_sigma.real > 0)));
  m.judge(std::sqrt(squares));
  if (m.advances) {
    m.latest().alpha = s.alpha.real;
    m.latest().beta = beta;
  }
  if (cg.diagonal != nullptr) {
    s.dots[0] = next_rho;
  }
}

/// Once the method has stopped, a GPU's steps all read the first element and store nothing. The CPU
/// has seen that before it comes here.
struct pass_gate {
  bool works;

  [[nodiscard]] STIPPLE_WORKER bool is_open() const { return this_executor::is_serial || works; }
  [[nodiscard]] STIPPLE_WORKER int64_t operator()(int64_t i) const { return is_open() ? i : 0; }
};

template <class T>
struct cg_elements {
  T first, second, third;
};

template <class T, bool Weighted, bool Diagonal>
struct cg_descent {
  static constexpr int parts = Diagonal ? dot_terms<T>::type::count : 0;
  using sums = numbers<1 + parts>;

  STIPPLE_WORKER static auto open(const cg_state& cg, const T* weights) {
    const pass_gate gate{cg.watch->running};
    const T minus_alpha = negated(
        rounded_to<T>(ratio_of(conjugate_if(cg.flexible, cg.scalars->dots[0]), cg.scalars->sigma)));
    auto* const r = static_cast<T*>(cg.r);
    const auto* const q = static_cast<const T*>(cg.q);
    const auto* const diagonal = static_cast<const T*>(cg.diagonal);
    const dot_terms<T> rho_terms{{}, cg.hermitian};
    return staged{[=](int64_t i) {
                    i = gate(i);
                    return cg_elements<T>{multiply_add(r[i], minus_alpha, q[i]),
                                          Weighted ? T(weights[i]) : T{},
                                          Diagonal ? T(diagonal[i]) : T{}};
                  },
                  [=](int64_t i, cg_elements<T> loaded) {
                    const auto [residual, weight, factor] = loaded;
                    if (gate.is_open()) {
                      r[i] = residual;
                    }
                    const T measured = Weighted ? residual * weight : residual;
                    sums terms{{dot_terms<T>{{}, true}.of(measured, measured).at[0]}};
                    const auto of_rho = rho_terms.of(residual, factor * residual);
                    for (int part = 1; part <= parts; ++part) {
                      terms.at[part] = of_rho.at[part - 1];
                    }
                    return terms;
                  }};
  }

  STIPPLE_WORKER static void finish(const cg_state& cg, const sums& totals) {
    const coefficient rho{totals.at[smaller(parts, 1)], parts == 2 ? totals.at[parts] : 0};
    if (cg.unjudged == nullptr) {
      judge_descent(cg, totals.at[0], rho);
    } else {
      cg.unjudged[0] = {totals.at[0], 0};
      cg.unjudged[1] = rho;
    }
  }
};

template <class T, bool Diagonal>
STIPPLE_WORKER auto open_turn(const cg_state& cg, const T* z) {
  const cg_scalars& s = *cg.scalars;
  const pass_gate gate{cg.watch->advances};
  const bool saves = cg.watch->saves;
  const T alpha = rounded_to<T>(s.alpha);
  const T beta = rounded_to<T>(cg.flexible ? ratio_of(negated(s.dots[1]), s.sigma)
                                           : ratio_of(s.dots[0], s.rho));
  auto* const x = static_cast<T*>(cg.x);
  auto* const p = static_cast<T*>(cg.p);
  // Storing x twice spares the CPU a branch.
  T* const old_x = saves ? static_cast<T*>(cg.best) : x;
  const auto* const diagonal = static_cast<const T*>(cg.diagonal);
  return staged{[=](int64_t i) {
                  i = gate(i);
                  return cg_elements<T>{x[i], p[i], Diagonal ? diagonal[i] * z[i] : T(z[i])};
                },
                [=](int64_t i, cg_elements<T> loaded) {
                  const auto [old, direction, towards] = loaded;
                  if (this_executor::is_serial || saves) {
                    old_x[i] = old;
                  }
                  if (gate.is_open()) {
                    x[i] = multiply_add(old, alpha, direction);
                    p[i] = multiply_add(towards, beta, direction);
                  }
                }};
}

}  // namespace stipple::detail
