// What a Krylov method sees of its problem: an operator, a preconditioner and a space of vectors,
// all without their value type.
#pragma once

#include <vector>

#include "portable/krylov/gradients.hpp"

namespace stipple::detail {

/// Vectors are as long as A has rows, or columns.
enum class vector_side : std::uint8_t { range, domain };

/// One run of a method, which is to bring `x` from zero towards the solution of A x = r. The
/// residual that it measures starts at one. Only `goes_on` and `end` wait, unless there are ranks.
class iteration {
 public:
  virtual ~iteration() = default;

  /// Zeros.
  virtual work_vector new_vector(vector_side side = vector_side::range) = 0;
  virtual coefficient* new_coefficients(int64_t count) = 0;

  virtual void multiply(work_vector from, work_vector to, bool adjoint = false) = 0;
  /// Also takes the dot of `from` with the product.
  virtual void multiply_and_dot(work_vector from, work_vector to, coefficient* dot,
                                bool conjugated) = 0;
  /// Returns `to`, or `from` if there is no preconditioner.
  virtual work_vector precondition(work_vector from, work_vector to, bool adjoint = false) = 0;

  /// A sum without a gate of its own is left out once the method has stopped.
  virtual void form(std::vector<gated_sum> sums, vector_side side = vector_side::range) = 0;
  /// Leaves the squares in the monitor.
  virtual void form_measured(gated_sum sum, vector_side side = vector_side::range) = 0;
  virtual void dots(std::span<const work_vector> others, work_vector with, coefficient* to,
                    bool conjugated = true) = 0;

  /// Across ranks, the results of those two are in place only after this, or once a sum needs them.
  virtual void settle() = 0;

  /// The passes of gradients.hpp.
  virtual void descend(const cg_state& cg) = 0;
  virtual void turn(const cg_state& cg, work_vector z) = 0;
  /// May make all the iterations of these and the product in a quicker way, and so end the run.
  virtual void run_resident(const cg_state& cg) = 0;

  /// Whether to queue one more iteration.
  virtual bool goes_on() = 0;
  /// Returns how many iterations were completed. Work after it is never left out.
  virtual int64_t end() = 0;

  void dot(work_vector other, work_vector with, coefficient* to, bool conjugated = true) {
    dots({&other, 1}, with, to, conjugated);
  }

  /// The sums that add any number of terms to a vector.
  static std::vector<gated_sum> additions(work_vector to, std::span<const vector_term_at> terms,
                                          const bool* gate = nullptr) {
    std::vector<gated_sum> sums;
    for (std::size_t k = 0; k < terms.size(); k += 2) {
      sums.push_back(
          {to, {{to}, terms[k], k + 1 < terms.size() ? terms[k + 1] : vector_term_at{}}, gate});
    }
    return sums;
  }

  /// Adds the terms to x as the judgement just before says, and then forms some more sums.
  void advance(const std::vector<vector_term_at>& terms, const std::vector<gated_sum>& more = {}) {
    std::vector<gated_sum> sums = additions(x, terms, &watch->advances);
    sums.insert(sums.begin(), {best, {{x}}, &watch->saves});
    sums.insert(sums.end(), more.begin(), more.end());
    form(std::move(sums), vector_side::domain);
  }

  /// The method may overwrite it.
  work_vector r = nullptr;
  work_vector x = nullptr;
  work_vector best = nullptr;
  monitor* watch = nullptr;
  /// The preconditioner's factors, if it only multiplies each element by one.
  const void* diagonal = nullptr;
  /// Set by a method whose x has yet to be preconditioned.
  bool leaves_preconditioning = false;
};

/// Each of `vectors` times its own number.
inline std::vector<vector_term_at> terms_of(std::span<const work_vector> vectors,
                                            const coefficient* factors, double sign = 1) {
  std::vector<vector_term_at> terms;
  terms.reserve(vectors.size());
  for (work_vector each : vectors) {
    terms.push_back({each, factors++, sign});
  }
  return terms;
}

}  // namespace stipple::detail
