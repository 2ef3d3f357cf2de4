// The sums of a Krylov method that have yet to be added across ranks. They wait until one of them
// is needed, and then share a reduction.
#pragma once

#include "portable/krylov/passes.hpp"
#include "solvers/spread/team.hpp"

namespace stipple::detail {

class owed_sums {
 public:
  /// More than any method asks for at once.
  static constexpr int room = 1024;

  /// `parts` has that much room, in the executor's memory.
  owed_sums(team& ranks, executor& ex, coefficient* parts, bool is_complex)
      : ranks_(ranks), ex_(ex), parts_(parts), is_complex_(is_complex) {}

  /// Where this rank's parts are to go, whose sums then go to `to`.
  coefficient* parts_for(coefficient* to, int64_t count);
  double* part_for(double* to);
  /// The sums replace the parts, and `use` is called in its turn.
  coefficient* parts_for(int64_t count, std::function<void(coefficient*)> use);

  /// Waits, unless nothing is owed.
  void settle();
  /// The same, if the sum has a factor that is owed.
  void settle_for(const gated_sum& sum);

 private:
  struct debt {
    int64_t first;
    void* to;
    std::size_t bytes;
    std::function<void(coefficient*)> use{};
  };

  coefficient* add(int64_t count, void* to, std::size_t bytes);

  team& ranks_;
  executor& ex_;
  coefficient* parts_;
  bool is_complex_;
  int64_t used_ = 0;
  std::vector<debt> debts_;
};

}  // namespace stipple::detail
