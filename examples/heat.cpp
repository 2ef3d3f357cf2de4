// Heat spreading along a rod: one matrix, built from the caller's arrays and multiplied many times.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numbers>
#include <stipple/stipple.hpp>
#include <vector>

namespace st = stipple;

namespace {

constexpr int points = 1000;
constexpr int steps = 500;
constexpr double rate = 0.25;

/// The second difference, with both ends of the rod held at zero.
st::csr_matrix<double> second_difference(st::context& ctx) {
  std::vector<int> offsets{0};
  std::vector<int> columns;
  std::vector<double> values;
  for (int i = 0; i < points; ++i) {
    for (int j = std::max(i - 1, 0); j <= std::min(i + 1, points - 1); ++j) {
      columns.push_back(j);
      values.push_back(j == i ? -2 : 1);
    }
    offsets.push_back(static_cast<int>(columns.size()));
  }
  // The owner copies the view's arrays to wherever the context works.
  return {ctx, st::csr_view<double>{points, points, std::ssize(values), offsets.data(),
                                    columns.data(), values.data()}};
}

/// Returns how far the result is from the exact one.
double simulate(st::context& ctx) {
  const auto a = st::optimize(ctx, second_difference(ctx));

  constexpr double angle = 10 * std::numbers::pi / (points + 1);
  std::vector<double> wave(points);
  for (int i = 0; i < points; ++i) {
    wave[i] = std::sin(angle * (i + 1));
  }

  st::vector<double> now(ctx, wave);
  st::vector<double> next(ctx, points);
  for (int step = 0; step < steps; ++step) {
    st::multiply(ctx, st::scaled(rate, a), now, now, next);  // next = rate * A * now + now
    std::swap(now, next);
  }

  // A sine wave keeps its shape, and fades by the same factor in every step.
  const double faded = std::pow(1 - 2 * rate * (1 - std::cos(angle)), steps);
  const std::vector<double> result = st::to_host(ctx, now);
  double squares = 0;
  for (int i = 0; i < points; ++i) {
    squares += std::pow(result[i] - faded * wave[i], 2);
  }
  return std::sqrt(squares);
}

}  // namespace

int main() {
  try {
    auto ctx = st::context::best();
    const double error = simulate(ctx);
    std::printf("%d steps on %s, error %.1e\n", steps, ctx.hardware().c_str(), error);
    return error < 1e-10 ? 0 : 1;
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "heat: %s\n", failure.what());
    return 1;
  }
}
