// The cases ilu0 and ic0.
#include <format>
#include <stipple/convert.hpp>
#include <stipple/factor_plan.hpp>

#include "convert/operands.hpp"
#include "factor/output.hpp"
#include "peers/available.hpp"
#include "triangular/systems.hpp"

namespace stipple::bench {
namespace {

/// Blocks that hold mostly zeros are not what BSR is for.
constexpr std::int64_t most_fill = 4;

template <class T>
call stipple_call(context& ctx, const factor_task& task, row& result) {
  const any_view<T> a{pattern_of(task.a, task.types, ctx.space()),
                      static_cast<const T*>(task.a.values)};
  const vector_view values{a.values, task.a.value_count(), ctx.space()};
  const vector_view factors{static_cast<T*>(task.factors), values.size, ctx.space()};
  const auto analyse = [=, &ctx] { return task.cholesky ? plan_ic0(ctx, a) : plan_ilu0(ctx, a); };
  if (task.numeric_only) {
    return
        [=, &ctx, plan = set_up(ctx, analyse, result)] { plan.queue_factor(ctx, values, factors); };
  }
  result.figures["setup_us"] = 0;
  return [=, &ctx] { analyse().factor(ctx, values, factors); };
}

/// One matrix, in CSR or in blocks.
class factor_runner {
 public:
  factor_runner(const workbench& bench, bool blocked)
      : bench_(bench), ctx_(bench.device.ctx()), blocked_(blocked) {
    task_.types = {bench.chosen.type, bench.chosen.index_bits, bench.chosen.base};
    const std::int64_t side = blocked ? bench.chosen.block.rows : 1;
    blocks_ = dominant_system(bench.matrix, false, side);
    with_value_type(task_.types.type, [&]<class T>(T /*zero*/) {
      const auto entries = blocks_.entries<T>();
      blocked ? upload_blocks(entries, side) : upload(view_of(entries), side);
    });
    factors_ = vector<std::uint32_t>(ctx_, task_.a.sizes(task_.types)[2] / 4);
    task_.factors = factors_.data();
  }

  [[nodiscard]] bool is_blocked() const { return blocked_; }

  void run(bool cholesky, bool numeric_only, row& result) {
    if (!output_ || task_.cholesky != cholesky) {
      task_.cholesky = cholesky;
      output_ = factor_output(bench_.device, task_, blocks_);
    }
    task_.numeric_only = numeric_only;
    result.nnz = task_.a.value_count();
    const call work = with_value_type(task_.types.type, [&]<class T>(T /*zero*/) {
      return stipple_call<T>(ctx_, task_, result);
    });
    measure(bench_, *output_, work, result);
    record_floor(bench_.device, task_.a.bytes(task_.types) + task_.a.sizes(task_.types)[2], result);
    if (bench_.chosen.peers) {
      record_peer(time_peers(), result);
    }
  }

 private:
  peer_timing time_peers() {
    if constexpr (has_cuda) {
      if (bench_.device.is_gpu()) {
        return measure_peers(bench_, *output_, cusparse_peers(task_, ctx_.stream()));
      }
    }
    factor_task lu = task_;
    lu.cholesky = false;
    const auto own_output = task_.cholesky ? factor_output(bench_.device, lu, blocks_) : nullptr;
    return measure_peers(bench_, own_output ? *own_output : *output_,
                         mkl_peers(lu, ctx_.threads()));
  }

  template <class T>
  void upload_blocks(const host_array<T>& entries, std::int64_t side) {
    const csr_view<T> scalars{blocks_.rows,           blocks_.cols,           blocks_.nnz(),
                              blocks_.offsets.data(), blocks_.columns.data(), entries.data()};
    const auto a = convert<bsr_matrix>(bench_.host.ctx(), scalars, {.block = {side, side}});
    if (a.values().size > most_fill * scalars.nnz) {
      throw error(errc::over_limit,
                  std::format("blocks would hold over {} times its entries", most_fill));
    }
    const auto copied = [](vector_view<const std::int32_t> indices) {
      return tabulate<std::int32_t>(indices.size, [&](auto i) { return indices.data[i]; });
    };
    blocks_ = {a.rows() / side, a.rows() / side, copied(a.offsets()), copied(a.columns())};
    upload(a.values(), side);
  }

  template <class T>
  void upload(vector_view<const T> values, std::int64_t side) {
    bench_.refuse_unless_fits(3 * values.size * sizeof(T));
    const sparse_arrays indices = upload_pattern(ctx_, task_.types, blocks_);
    const auto owner =
        std::make_shared<std::pair<sparse_arrays, vector<T>>>(indices, vector<T>(ctx_, values));
    task_.a = {blocked_ ? format::bsr : format::csr,
               indices.rows * side,
               indices.cols * side,
               indices.count,
               {side, side},
               indices.outer,
               indices.inner,
               owner->second.data(),
               owner};
  }

  const workbench& bench_;
  context& ctx_;
  bool blocked_;
  host_matrix blocks_;
  factor_task task_;
  vector<std::uint32_t> factors_;
  std::unique_ptr<checked_output> output_;
};

void run_factorisations(const workbench& bench, std::span<const std::string> cases) {
  if (bench.member.matrix_class == "tiled") {
    return;
  }
  std::optional<factor_runner> runner;
  for (const std::string& name : cases) {
    bench.run_case(name, [&](row& result) {
      const bool blocked = name.contains("bsr");
      if (!runner || runner->is_blocked() != blocked) {
        runner.emplace(bench, blocked);
      }
      runner->run(name.starts_with("ic0"), name.ends_with("numeric"), result);
    });
  }
}

}  // namespace

family factor_family() {
  return {{"ilu0/csr", "ilu0/csr-numeric", "ic0/csr", "ic0/csr-numeric", "ilu0/bsr",
           "ilu0/bsr-numeric", "ic0/bsr", "ic0/bsr-numeric"},
          run_factorisations,
          true};
}

}  // namespace stipple::bench
