#include "solvers/spread/owed_sums.hpp"

#include <algorithm>

#include "ops/checks.hpp"

namespace stipple::detail {

coefficient* owed_sums::add(int64_t count, void* to, std::size_t bytes) {
  if (used_ + count > room) {
    settle();
  }
  debts_.push_back({used_, to == nullptr ? parts_ + used_ : to, bytes});
  return parts_ + std::exchange(used_, used_ + count);
}

coefficient* owed_sums::parts_for(coefficient* to, int64_t count) {
  return add(count, to, count * sizeof *to);
}

double* owed_sums::part_for(double* to) { return &add(1, to, sizeof *to)->real; }

coefficient* owed_sums::parts_for(int64_t count, std::function<void(coefficient*)> use) {
  coefficient* const parts = parts_for(nullptr, count);
  debts_.back().use = std::move(use);
  return parts;
}

void owed_sums::settle() {
  if (used_ == 0) {
    debts_.clear();
    return;
  }
  std::vector<coefficient> sums(std::exchange(used_, 0));
  ex_.copy({parts_, sums.size() * sizeof(coefficient), ex_.space()}, sums.data(), memory::host);
  std::vector<double> numbers;
  for (const coefficient part : sums) {
    numbers.push_back(part.real);
    numbers.resize(numbers.size() + (is_complex_ ? 1 : 0), part.imag);
  }
  ranks_.sum(numbers);
  for (const double* next = numbers.data(); coefficient& sum : sums) {
    sum.real = *next++;
    sum.imag = is_complex_ ? *next++ : 0;
  }
  for (const debt& each : std::exchange(debts_, {})) {
    if (each.bytes > 0) {
      ex_.copy({&sums[each.first], each.bytes, memory::host}, each.to, ex_.space());
    }
    if (each.use) {
      each.use(parts_ + each.first);
    }
  }
}

void owed_sums::settle_for(const gated_sum& sum) {
  for (const vector_term_at& term : sum.terms) {
    const auto is_its_factor = [&](const debt& each) {
      return overlap({term.factor, sizeof *term.factor, ex_.space()},
                     {each.to, each.bytes, ex_.space()});
    };
    if (term.factor != nullptr && std::ranges::any_of(debts_, is_its_factor)) {
      settle();
    }
  }
}

}  // namespace stipple::detail
