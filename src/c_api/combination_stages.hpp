// The stages of a sparse product or sum.
#pragma once

#include "c_api/stages.hpp"
#include "ops/combine/job.hpp"

namespace stipple::detail::c_api {

struct summand {
  stored matrix;
  stipple_operation op = stipple_operation_none;

  bool operator==(const summand&) const = default;
};

/// A, B and any D.
class summands {
 public:
  summands(std::initializer_list<summand> given = {}) {
    for (const summand& term : given) {
      add(term);
    }
  }

  void add(const summand& term) { terms_[count_++] = term; }
  [[nodiscard]] int size() const { return count_; }
  [[nodiscard]] const summand* begin() const { return terms_.data(); }
  [[nodiscard]] const summand* end() const { return begin() + count_; }
  const summand& operator[](int number) const { return terms_[number]; }
  bool operator==(const summands& other) const { return std::ranges::equal(*this, other); }

 private:
  std::array<summand, 3> terms_;
  int count_ = 0;
};

struct formula {
  combining kind = combining::sum;
  summands terms;
  coefficient alpha{};
  coefficient beta{};
};

struct counted_combination {
  counting_call origin;
  combining kind;
  summands terms;
  any_pattern asked;
  combination_job job;
  /// From the symbolic stage on, it takes the job's place.
  std::shared_ptr<const combination_steps> plan;
};

using combination_slot = std::shared_ptr<counted_combination>;

/// Writes the offsets, and returns the header. Waits.
any_pattern count_combination(call& c, combination_slot& slot, const formula& f,
                              const destination& to);

/// These write the columns and values, the columns, and the values. All but the last wait.
void fill_combination(call& c, combination_slot& slot, const formula& f, const destination& to);
void fill_symbolic(call& c, combination_slot& slot, const formula& f, const destination& to);
void fill_numeric(call& c, combination_slot& slot, const formula& f, const destination& to);

}  // namespace stipple::detail::c_api
