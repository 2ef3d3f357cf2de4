// The cases spgemm, spgemm-reuse and add.
#include <stipple/combine.hpp>

#include "combine/output.hpp"
#include "peers/available.hpp"

namespace stipple::bench {
namespace {

struct combination_case {
  const char* name;
  combination_kind kind;
};

constexpr auto combination_cases =
    std::to_array<combination_case>({{"spgemm", combination_kind::product},
                                     {"spgemm-reuse", combination_kind::product_values},
                                     {"add", combination_kind::sum}});

/// Of a tiled matrix's result, for each entry that --entries asks for.
constexpr std::int64_t most_terms = 8;

/// For values alone, this writes the pattern and makes the plan.
template <class T, class I>
call stipple_call(context& ctx, const combination_task& task) {
  const auto view = [&](const sparse_arrays& a) {
    return view_as<csr_view<T, I>>(
        any_view<T>{pattern_of(a, task.types, ctx.space()), static_cast<const T*>(a.values)});
  };
  const auto a = view(task.a);
  const auto b = view(task.b);
  const typed_arrays<T, I> to(task.to, ctx.space());
  const auto fill = [&ctx, to](const auto& counted) {
    counted.fill(ctx, {.offsets = to.outer, .columns = to.inner, .values = to.values});
  };
  if (task.kind == combination_kind::sum) {
    return [=, &ctx] { fill(count_sum(ctx, a, b)); };
  }
  if (task.kind == combination_kind::product) {
    return [=, &ctx] { fill(count_product(ctx, a, b)); };
  }
  const auto counted = count_product(ctx, a, b);
  fill(counted);
  return [&ctx, to, plan = counted.plan(ctx), left = typed_arrays<T, I>(task.a, ctx.space()),
          right = typed_arrays<T, I>(task.b, ctx.space())] {
    plan.apply(ctx, left.values, right.values, to.values);
  };
}

std::vector<peer> peers_on(machine& device, const combination_task& task) {
  if constexpr (has_cuda) {
    if (device.is_gpu()) {
      return cusparse_peers(task, device.ctx().stream());
    }
  }
  return mkl_peers(task, device.ctx().threads());
}

/// Either the products or the sum of one matrix.
class combination_runner {
 public:
  combination_runner(const workbench& bench, bool is_sum)
      : bench_(bench), ctx_(bench.device.ctx()), is_sum_(is_sum) {
    task_.types = {bench.chosen.type, bench.chosen.index_bits, bench.chosen.base};
    const auto operands = make_operands(bench.matrix, count_copies(), is_sum, task_.types.type);
    const auto expected = admitted(operands);
    terms_ = operands.terms();
    bytes_ = bytes_of(operands, expected.shape);
    task_.a = upload(operands.a);
    task_.b = operands.other ? upload(*operands.other) : task_.a;
    task_.to = allocate(ctx_, task_.types, expected.shape);
    task_.result = std::make_shared<sparse_arrays>(task_.to);
    output_.emplace(bench.device, task_, expected);
  }

  [[nodiscard]] bool is_sum() const { return is_sum_; }

  void run(combination_kind kind, row& result) {
    task_.kind = kind;
    result.nnz = task_.a.count;
    result.figures["result_nnz"] = static_cast<double>(task_.to.count);
    result.figures["terms"] = static_cast<double>(terms_);
    measure_stipple(result);
    record_floor(bench_.device, bytes_, result);
    if (bench_.chosen.peers) {
      record_peer(measure_peers(bench_, *output_, peers_on(bench_.device, task_)), result);
    }
  }

 private:
  void measure_stipple(row& result) {
    const std::size_t before = ctx_.bytes_in_use();
    const std::size_t result_bytes = task_.to.bytes(task_.types);
    ctx_.take_peak_bytes();
    const auto prepare = [&] {
      return with_types(task_.types.type, task_.types.index_bits, [&](auto zero, auto position) {
        return stipple_call<decltype(zero), decltype(position)>(ctx_, task_);
      });
    };
    const call work = set_up(ctx_, prepare, result);
    if (task_.kind == combination_kind::product_values) {
      result.figures["plan_share"] = quotient(ctx_.bytes_in_use() - before, result_bytes);
    } else {
      result.figures["setup_us"] = 0;
    }
    measure(bench_, *output_, work, result);
    result.figures["scratch_share"] = quotient(ctx_.take_peak_bytes() - before, result_bytes);
  }

  /// Of the operands and the result.
  [[nodiscard]] std::size_t bytes_of(const operand_pair& operands, const sparse_arrays& to) const {
    const auto bytes = [&](const host_matrix& a) {
      return sparse_arrays{.rows = a.rows, .count = a.nnz()}.bytes(task_.types);
    };
    return bytes(operands.a) + (operands.other ? bytes(*operands.other) : 0) +
           to.bytes(task_.types);
  }

  [[nodiscard]] expected_combination admitted(const operand_pair& operands) const {
    // The host goes through every term to know what is right.
    if (operands.terms() > 100'000'000'000) {
      throw error(errc::over_limit, "the product has over 10^11 terms");
    }
    return expect(operands, task_.types.type, [&](const sparse_arrays& to) {
      bench_.refuse_unless_fits(bytes_of(operands, to));
      if (task_.types.index_bits == 32 && to.count >= std::numeric_limits<std::int32_t>::max()) {
        throw error(errc::over_limit, "the result is too large for 32-bit offsets");
      }
    });
  }

  [[nodiscard]] std::int64_t count_copies() const {
    if (bench_.matrix.copies == 1) {
      return 1;
    }
    const auto one = make_operands(bench_.matrix, 1, is_sum_, task_.types.type);
    return bench_.copies_within(bytes_of(one, admitted(one).shape), one.terms() / most_terms);
  }

  sparse_arrays upload(const host_matrix& a) {
    auto csr = upload_pattern(ctx_, task_.types, a);
    with_value_type(task_.types.type, [&](auto zero) {
      using T = decltype(zero);
      copy(ctx_, a.entries<T>(), vector_view{static_cast<T*>(csr.values), csr.count, ctx_.space()});
    });
    return csr;
  }

  const workbench& bench_;
  context& ctx_;
  bool is_sum_;
  combination_task task_;
  std::int64_t terms_ = 0;
  std::size_t bytes_ = 0;
  std::optional<combination_output> output_;
};

void run_combinations(const workbench& bench, std::span<const std::string> cases) {
  std::optional<combination_runner> runner;
  for (const auto& entry : combination_cases) {
    if (!std::ranges::contains(cases, entry.name)) {
      continue;
    }
    bench.run_case(entry.name, [&](row& result) {
      const bool is_sum = entry.kind == combination_kind::sum;
      if (!runner || runner->is_sum() != is_sum) {
        runner.emplace(bench, is_sum);
      }
      runner->run(entry.kind, result);
    });
  }
}

}  // namespace

family combination_family() {
  family group{.run = run_combinations, .heavy = true};
  for (const auto& entry : combination_cases) {
    group.cases.emplace_back(entry.name);
  }
  return group;
}

}  // namespace stipple::bench
