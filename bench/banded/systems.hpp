// Diagonally dominant banded systems, and the check of their solutions.
#pragma once

#include <format>
#include <stipple/banded.hpp>

#include "peers/banded.hpp"
#include "trial.hpp"

namespace stipple::bench {

template <class T>
class banded_systems final : public checked_output {
 public:
  banded_systems(machine& device, const banded_problem& shape)
      : device_(device),
        shape_(shape),
        unknowns_(std::int64_t{shape.rows} * shape.systems),
        right_(random_array<T>(random_use::x, unknowns_)),
        solution_(unknowns_),
        b_(device.ctx(), right_),
        x_(device.ctx(), unknowns_) {
    const std::int64_t size = shares_matrix() ? shape.rows : unknowns_;
    for (int offset = -shape.reach; offset <= shape.reach; ++offset) {
      entries_.push_back(tabulate<T>(size, [&](std::int64_t i) {
        const std::int64_t at = 2 * (i + (offset + shape.reach) * size);
        const std::complex<double> entry(random_value(random_use::pattern_value, at),
                                         random_value(random_use::pattern_value, at + 1));
        const double weight = offset == 0 ? 3 * shape.reach + 1 : 0;
        return is_inside(row_of(i) + offset) ? rounded<T>(entry + weight) : T{};
      }));
      diagonals_.emplace_back(device.ctx(), entries_.back());
    }
  }

  /// One reading of the matrices and of b, and one writing of x.
  [[nodiscard]] std::size_t compulsory_bytes() const {
    return (entries_.size() * entries_[0].size() + 2 * unknowns_) * sizeof(T);
  }

  void solve(pivoting rule) {
    banded_view<T> a{shape_.reach};
    for (std::size_t i = 0; i < diagonals_.size(); ++i) {
      a.diagonals.at(i) = diagonals_[i].view();
    }
    if (shares_matrix()) {
      const auto columns = [&](vector<T>& array) {
        return dense_span<T>{shape_.rows, shape_.systems, order::by_column,
                             0,           array.data(),   array.space()};
      };
      solve_banded(device_.ctx(), a, columns(b_), columns(x_), rule);
    } else {
      const banded_batch<T> batch{a, {shape_.rows, shape_.systems}, is_interleaved()};
      solve_banded(device_.ctx(), batch, b_, x_, rule);
    }
  }

  /// The peers' job. `restore` must come before each of their calls.
  banded_problem for_peers(bool pivots) {
    banded_problem job = shape_;
    job.pivots = pivots;
    job.x = x_.data();
    for (std::size_t i = 0; i < diagonals_.size(); ++i) {
      if (copies_.size() == i) {
        copies_.emplace_back(device_.ctx(), diagonals_[i]);
      }
      job.diagonals.at(i) = copies_[i].data();
    }
    return job;
  }

  void restore() {
    // Of cuSPARSE's routines, only those for interleaved batches overwrite the matrices.
    for (std::size_t i = 0; i < copies_.size() && (is_interleaved() || !device_.is_gpu()); ++i) {
      copy(device_.ctx(), diagonals_[i], copies_[i]);
    }
    copy(device_.ctx(), b_, x_);
  }

  void reset(bool /*poison*/) override {
    device_.fill(std::as_writable_bytes(std::span(x_.data(), unknowns_)), std::byte{0xff});
  }

  /// The largest residual, over a bound on the terms of a row: no entry of x or b is far above one.
  double check() override {
    using wide = std::conditional_t<is_complex<T>, std::complex<double>, double>;
    copy(device_.ctx(), x_, solution_);
    const std::int64_t step = is_interleaved() ? shape_.systems : 1;
    const double scale = 5.0 * shape_.reach + 2;
    double worst = 0;
#pragma omp parallel for reduction(max : worst)
    for (std::int64_t i = 0; i < unknowns_; ++i) {
      const std::int64_t row = row_of(i);
      wide left = right_[i];
      for (int offset = -shape_.reach; offset <= shape_.reach; ++offset) {
        if (is_inside(row + offset)) {
          left -= wide{entries_[offset + shape_.reach][shares_matrix() ? row : i]} *
                  wide{solution_[i + offset * step]};
        }
      }
      const double size = (std::abs(std::real(left)) + std::abs(std::imag(left))) / scale;
      worst = std::isnan(size) ? HUGE_VAL : std::max(worst, size);
    }
    if (worst > 16 * std::numeric_limits<real_t<T>>::epsilon()) {
      throw std::runtime_error(std::format("the backward error is {:.2g}", worst));
    }
    return worst;
  }

 private:
  [[nodiscard]] bool shares_matrix() const { return shape_.layout == banded_layout::columns; }
  [[nodiscard]] bool is_interleaved() const { return shape_.layout == banded_layout::interleaved; }
  [[nodiscard]] bool is_inside(std::int64_t row) const { return row >= 0 && row < shape_.rows; }
  [[nodiscard]] std::int64_t row_of(std::int64_t i) const {
    return is_interleaved() ? i / shape_.systems : i % shape_.rows;
  }

  machine& device_;
  banded_problem shape_;
  std::int64_t unknowns_;
  std::vector<host_array<T>> entries_;
  host_array<T> right_;
  host_array<T> solution_;
  std::vector<vector<T>> diagonals_;
  std::vector<vector<T>> copies_;
  vector<T> b_;
  vector<T> x_;
};

}  // namespace stipple::bench
