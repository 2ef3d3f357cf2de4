// Runs some work again and again, with each of its allocations failing in turn.
#pragma once

#include <format>

#include "reliability/shortage.hpp"
#include "support/backends.hpp"
#include "support/forms.hpp"
#include "support/layouts.hpp"
#include "support/shapes.hpp"

/// What the work may read. Sums of these numbers are exact, in whatever order atomics take them.
struct given_operands {
  given_operands(st::context& ctx, int64_t width, int64_t height)
      : shape(grid(width, height)),
        a(as_csr(ctx, shape, stencil(4.5, -1, -1))),
        shuffled(as_coo(ctx, shape, stencil(4.5, -1, -1), 0, true)),
        heavier(ctx, stencil(9, -1.5, -1.5)),
        leaning(ctx, stencil(7, -2, -0.5)),
        b(ctx, summable_values<double>(shape.rows, 1)) {}

  [[nodiscard]] std::vector<double> stencil(double diagonal, double below, double above) const {
    std::vector<double> values;
    values.reserve(shape.entries.size());
    for (const auto [row, column] : shape.entries) {
      values.push_back(row == column ? diagonal : row > column ? below : above);
    }
    return values;
  }

  [[nodiscard]] auto contents(st::context& ctx) const {
    const auto of = [&](const auto& array) { return st::to_host(ctx, array); };
    return std::pair{
        std::array{of(a.offsets()), of(a.columns()), of(shuffled.row_indices()),
                   of(shuffled.columns())},
        std::array{of(a.values()), of(shuffled.values()), of(heavier), of(leaning), of(b)}};
  }

  sparsity shape;
  /// Symmetric and positive definite.
  st::csr_matrix<double> a;
  /// The same matrix.
  st::coo_matrix<double> shuffled;
  /// Other values for `a`: symmetric ones, and not.
  st::vector<double> heavier;
  st::vector<double> leaning;
  st::vector<double> b;
};

/// One run of the work, on a new context so that its scratch must grow too.
struct trial {
  /// Makes the call in the shortage. If that fails it, checks the error, calls `check`, and makes
  /// the call again.
  template <class Call>
  auto attempt(const Call& call, const std::function<void()>& check = [] {}) {
    try {
      return memory.during(call);
    } catch (const st::error& failure) {
      EXPECT_TRUE(memory.has_struck() && failure.code() == st::errc::out_of_memory &&
                  std::string_view(failure.what()).contains("memory"))
          << failure.what();
    }
    ++errors;
    check();
    return call();
  }

  /// Adds to what must be the same as without a shortage.
  void note(st::vector_view<const double> result) {
    results.append_range(st::to_host(ctx, result));
  }
  void note(const st::vector<double>& result) { note(result.view()); }
  void note(const st::vector<int>& result) { results.append_range(st::to_host(ctx, result)); }

  [[nodiscard]] st::vector<double> new_vector() {
    return {ctx, in.shape.rows, not_a_number<double>};
  }

  [[nodiscard]] st::vector<double> times(const auto& matrix) {
    auto y = new_vector();
    st::multiply(ctx, matrix, in.b, y);
    return y;
  }

  st::context ctx;
  const given_operands& in;
  shortage memory;
  /// A solver recovers by another route, which needs other scratch. A block that it leaked would
  /// still show, since it would keep the pool alive.
  bool keeps_its_route = true;
  int errors = 0;
  std::vector<double> results{};
};

class with_shortages : public on_each_backend {
 protected:
  using work = std::function<void(trial&)>;

  /// `width` and `height` are those of a grid.
  void fail_each_allocation(const work& steps, int64_t width = 9, int64_t height = 8) {
    const given_operands small(ctx(), width, height);
    EXPECT_GT(errors_in_turn(steps, small, shortage::kind::brief), 0);
    EXPECT_GT(errors_in_turn(steps, small, shortage::kind::lasting), 0);
    // Only past 4,096 rows is every loop shared out.
    errors_in_turn(steps, given_operands(ctx(), 70, 60), shortage::kind::in_team);
  }

 private:
  struct trial_outcome {
    bool was_short = false;
    int errors = 0;
    /// The scratch, which is all that the context may still hold.
    std::optional<std::size_t> bytes_left;
    std::vector<double> results;
  };

  static trial_outcome run(const work& steps, const given_operands& in, shortage memory) {
    trial t{new_context(), in, memory};
    steps(t);
    t.ctx.synchronize();
    return {t.memory.has_struck(), t.errors,
            t.keeps_its_route ? std::optional(t.ctx.bytes_in_use()) : std::nullopt,
            std::move(t.results)};
  }

  int errors_in_turn(const work& steps, const given_operands& in, shortage::kind how) {
    const auto inputs = in.contents(ctx());
    const trial_outcome wanted = run(steps, in, {how, INT64_MAX});
    int errors = 0;
    // A team's trials are long, and its threads all allocate alike.
    const bool skips = how == shortage::kind::in_team;
    for (int64_t granted = 0; !HasFailure(); granted += skips ? granted + 1 : 1) {
      SCOPED_TRACE(std::format("shortage {} after {}", std::to_underlying(how), granted));
      const int64_t blocks = live_blocks();
      bool was_short = false;
      {
        const trial_outcome found = run(steps, in, {how, granted});
        EXPECT_TRUE(found.results == wanted.results);
        EXPECT_TRUE(!found.bytes_left || found.bytes_left == wanted.bytes_left);
        errors += found.errors;
        was_short = found.was_short;
      }
      const int64_t leaked = live_blocks() - blocks;
      EXPECT_EQ(leaked, 0);
      if (!was_short) {
        break;
      }
    }
    EXPECT_TRUE(in.contents(ctx()) == inputs);
    return errors;
  }
};
