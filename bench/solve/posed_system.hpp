// A system on the device under test, and the check of its solution.
#pragma once

#include <format>

#include "peers/krylov.hpp"
#include "trial.hpp"

namespace stipple::bench {

class posed_system final : public checked_output {
 public:
  using error_measure = std::function<double(std::span<const double> x)>;

  /// `matrix` must outlive it.
  posed_system(machine& device, const host_matrix& matrix, const host_array<double>& right_side,
               error_measure error_of, double most_error)
      : a(device.ctx(),
          csr_view<double>{matrix.rows, matrix.cols, matrix.nnz(), matrix.offsets.data(),
                           matrix.columns.data(), matrix.real.data()}),
        b(device.ctx(), right_side),
        x(device.ctx(), matrix.rows),
        task{matrix, a.view(), b.data(), x.data()},
        bound(most_error),
        device_(device),
        error_of_(std::move(error_of)) {}

  void reset(bool /*poison*/) override {
    device_.fill(std::as_writable_bytes(std::span(x.data(), x.size())), std::byte{0xff});
  }

  double check() override {
    const double found = error_of_(to_host(device_.ctx(), x));
    // Written so that a NaN fails.
    if (!(found <= bound)) {
      throw std::runtime_error(
          std::format("x is wrong: its error is {:.2e}, and over {:.2e}", found, bound));
    }
    return found;
  }

  [[nodiscard]] bool is_heavy() const override { return true; }

  csr_matrix<double> a;
  vector<double> b;
  vector<double> x;
  krylov_task task;
  double bound;

 private:
  machine& device_;
  error_measure error_of_;
};

}  // namespace stipple::bench
