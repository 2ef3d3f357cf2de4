#include "factor/output.hpp"

#include <format>

namespace stipple::bench {
namespace {

template <class T>
class typed_output final : public checked_output {
  using exact = std::complex<double>;
  static constexpr double epsilon = std::numeric_limits<real_t<T>>::epsilon();

 public:
  typed_output(machine& device, const factor_task& task, const host_matrix& blocks)
      : device_(device),
        task_(task),
        blocks_(blocks),
        side_(task.a.block.rows),
        values_(task.a.value_count()),
        found_(task.a.value_count()) {
    download(task.a.values, values_);
  }

  void reset(bool /*poison*/) override {
    device_.fill({static_cast<std::byte*>(task_.factors), found_.size() * sizeof(T)},
                 std::byte{0x7f});
  }

  double check() override {
    download(task_.factors, found_);
    if (!first_.empty()) {
      compare();
      return error_;
    }
    constexpr std::int64_t samples = 20000;
    const auto count = std::ssize(found_);
    double worst = 0;
#pragma omp parallel for reduction(max : worst) schedule(dynamic, 64)
    for (std::int64_t n = 0; n < std::min(count, samples); ++n) {
      const auto position = count <= samples ? n : static_cast<std::int64_t>(scrambled(n) % count);
      const auto block_row = std::ranges::upper_bound(blocks_.offsets, position / (side_ * side_)) -
                             blocks_.offsets.begin() - 1;
      worst = std::max(worst, residual_at(block_row, position));
    }
    if (worst > 4 * epsilon) {
      throw std::runtime_error(std::format("the factors miss A by {:.1e} a term", worst));
    }
    first_ = found_;
    error_ = worst;
    return error_;
  }

  [[nodiscard]] bool is_heavy() const override { return true; }

 private:
  void download(const void* from, host_array<T>& to) {
    context& ctx = device_.ctx();
    copy(ctx, vector_view{static_cast<const T*>(from), std::ssize(to), ctx.space()}, to);
  }

  [[nodiscard]] std::pair<std::int64_t, std::int64_t> place_of(std::int64_t block_row,
                                                               std::int64_t position) const {
    return {block_row * side_ + position / side_ % side_,
            blocks_.columns[position / (side_ * side_)] * side_ + position % side_};
  }

  [[nodiscard]] exact element(std::int64_t row, std::int64_t column) const {
    const auto last = blocks_.columns.begin() + blocks_.offsets[row / side_ + 1];
    const auto at = std::lower_bound(blocks_.columns.begin() + blocks_.offsets[row / side_], last,
                                     column / side_);
    return at == last || *at != column / side_
               ? exact{}
               : exact(found_[((at - blocks_.columns.begin()) * side_ + row % side_) * side_ +
                              column % side_]);
  }

  /// Over the sizes and the number of its terms.
  [[nodiscard]] double residual_at(std::int64_t block_row, std::int64_t position) const {
    const auto [row, column] = place_of(block_row, position);
    if (task_.cholesky && column > row) {
      return 0;
    }
    exact rest = -exact(values_[position]);
    double size = std::abs(rest) + std::numeric_limits<real_t<T>>::min() / epsilon;
    int terms = 1;
    for (auto k = blocks_.offsets[block_row] * side_; k < blocks_.offsets[block_row + 1] * side_;
         ++k) {
      const std::int64_t middle = blocks_.columns[k / side_] * side_ + k % side_;
      if (middle > std::min(row, column)) {
        break;
      }
      const exact right =
          task_.cholesky ? std::conj(element(column, middle)) : element(middle, column);
      if (right != 0.0) {
        const exact term = middle == row && !task_.cholesky ? right : element(row, middle) * right;
        rest += term;
        size += std::abs(term);
        ++terms;
      }
    }
    const double relative = std::abs(rest) / size / terms;
    return std::isnan(relative) ? 1 : relative;
  }

  void compare() const {
    std::int64_t unlike = 0;
#pragma omp parallel for reduction(+ : unlike)
    for (std::int64_t block_row = 0; block_row < blocks_.rows; ++block_row) {
      const std::int64_t first = blocks_.offsets[block_row] * side_ * side_;
      const std::int64_t last = blocks_.offsets[block_row + 1] * side_ * side_;
      double size = 0;
      for (std::int64_t p = first; p < last; ++p) {
        size += std::abs(first_[p]);
      }
      for (std::int64_t p = first; p < last; ++p) {
        if (found_[p] != first_[p] && !(std::abs(found_[p] - first_[p]) <= 256 * epsilon * size)) {
          const auto [row, column] = place_of(block_row, p);
          unlike += task_.cholesky && column > row ? 0 : 1;
        }
      }
    }
    if (unlike > 0) {
      throw std::runtime_error(std::format("{} entries differ from the first factors", unlike));
    }
  }

  machine& device_;
  factor_task task_;
  const host_matrix& blocks_;
  std::int64_t side_;
  host_array<T> values_;
  host_array<T> found_;
  host_array<T> first_;
  double error_ = 0;
};

}  // namespace

std::unique_ptr<checked_output> factor_output(machine& device, const factor_task& task,
                                              const host_matrix& blocks) {
  return with_value_type(task.types.type, [&](auto zero) -> std::unique_ptr<checked_output> {
    return std::make_unique<typed_output<decltype(zero)>>(device, task, blocks);
  });
}

}  // namespace stipple::bench
