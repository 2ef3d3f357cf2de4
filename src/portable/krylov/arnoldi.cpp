// The methods that keep all their directions, and make each new one orthogonal to them.
#include "portable/krylov/scalars.hpp"

namespace stipple::detail {
namespace {

struct gcr_scalars {
  coefficient dot, scale, alpha;
};

/// The triangle R of GMRES's least-squares problem, and the rotations that make it.
struct rotated_columns {
  coefficient* packed;
  coefficient* cosines;
  coefficient* sines;
  coefficient* right_side;

  [[nodiscard]] STIPPLE_SHARED coefficient* column(int64_t j) const {
    return packed + j * (j + 1) / 2;
  }

  /// Column j holds its elements down to the diagonal, and `below` is the one under that.
  STIPPLE_SHARED void rotate_in(monitor& m, int j, double below) const {
    coefficient* const h = column(j);
    for (int i = 0; i < j; ++i) {
      const coefficient upper = conjugate(cosines[i]) * h[i] + sines[i] * h[i + 1];
      h[i + 1] = cosines[i] * h[i + 1] - sines[i] * h[i];
      h[i] = upper;
    }
    const coefficient length = real_coefficient(magnitude(coefficient{magnitude(h[j]), below}));
    cosines[j] = m.quotient(h[j], length);
    sines[j] = real_coefficient(smaller(below / length.real, 1.0));
    h[j] = length;
    const coefficient rest = j == 0 ? real_coefficient(1) : right_side[j];
    right_side[j] = conjugate(cosines[j]) * rest;
    right_side[j + 1] = negated(sines[j]) * rest;
    m.judge(magnitude(right_side[j + 1]));
  }

  /// Leaves the solution in place of the right side.
  STIPPLE_SHARED void solve(int64_t count) const {
    for (int64_t j = count - 1; j >= 0; --j) {
      right_side[j] = divided(right_side[j], column(j)[j]);
      for (int64_t i = 0; i < j; ++i) {
        right_side[i] = right_side[i] - column(j)[i] * right_side[j];
      }
    }
  }
};

/// One round of classical Gram-Schmidt, whose dots go to `factors`.
void project_out(iteration& run, std::span<const work_vector> basis, work_vector w,
                 coefficient* factors) {
  run.dots(basis, w, factors);
  run.form(iteration::additions(w, terms_of(basis, factors, -1)));
}

}  // namespace

template <class Executor>
void run_gmres(Executor& ex, iteration& run, int directions, bool flexible) {
  const rotated_columns h{run.new_coefficients(int64_t{directions} * (directions + 1) / 2),
                          run.new_coefficients(directions), run.new_coefficients(directions),
                          run.new_coefficients(directions + 1)};
  coefficient* const corrections = run.new_coefficients(directions);
  coefficient* const scale = run.new_coefficients(1);
  work_vector spare = run.new_vector();
  std::vector<work_vector> basis{run.r};
  std::vector<work_vector> steps;
  run.leaves_preconditioning = !flexible;
  for (int j = 0; j < directions && run.goes_on(); ++j) {
    work_vector w = run.new_vector();
    work_vector z = run.precondition(basis[j], flexible ? run.new_vector() : spare);
    steps.push_back(flexible ? z : basis[j]);
    run.multiply(z, w);
    // Twice is as stable as the modified method, with two reductions in place of j.
    project_out(run, basis, w, h.column(j));
    project_out(run, basis, w, corrections);
    run.form_measured({w, {{w}}});
    decide(ex, run, [=] STIPPLE_WORKER(monitor & m) {
      for (int i = 0; i <= j; ++i) {
        h.column(j)[i] += corrections[i];
      }
      *scale = inverse_of(m.measured());
      h.rotate_in(m, j, m.measured());
    });
    run.form({{w, {{w, scale}}}});
    basis.push_back(w);
  }
  const int64_t count = run.end();
  for_each(ex, 1, [=] STIPPLE_WORKER(int64_t /*only*/) { h.solve(count); });
  run.form(iteration::additions(run.x, terms_of(std::span(steps).first(count), h.right_side)));
}

template <class Executor>
void run_gcr(Executor& ex, iteration& run, int directions) {
  auto* const s = new_scalars<gcr_scalars>(run);
  coefficient* const factors = run.new_coefficients(directions);
  // Each image is A times its step, and the images are orthonormal.
  std::vector<work_vector> steps;
  std::vector<work_vector> images;
  for (int j = 0; j < directions && run.goes_on(); ++j) {
    work_vector step = run.new_vector();
    work_vector image = run.new_vector();
    work_vector z = run.precondition(run.r, step);
    run.multiply(z, image);
    project_out(run, images, image, factors);
    std::vector<gated_sum> sums = iteration::additions(step, terms_of(steps, factors, -1));
    sums.insert(sums.begin(), {step, {{z}}});
    run.form(sums);
    run.form_measured({image, {{image}}});
    run.dot(image, run.r, &s->dot);
    decide(ex, run, [=] STIPPLE_WORKER(monitor & m) {
      s->scale = m.quotient(real_coefficient(1), real_coefficient(m.measured()));
      s->alpha = s->dot * s->scale;
    });
    run.form({{image, {{image, &s->scale}}}, {step, {{step, &s->scale}}}});
    run.form_measured({run.r, {{run.r}, {image, &s->alpha, -1}}});
    decide(ex, run, [=] STIPPLE_WORKER(monitor & m) { m.judge(m.measured()); });
    run.advance({{step, &s->alpha}});
    steps.push_back(step);
    images.push_back(image);
  }
}

template void run_gmres(this_executor&, iteration&, int, bool);
template void run_gcr(this_executor&, iteration&, int);

}  // namespace stipple::detail
