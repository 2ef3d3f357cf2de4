#include "solvers/iterate.hpp"

#include "core/types.hpp"
#include "exec/dispatch.hpp"
#include "portable/krylov/methods.hpp"
#include "solvers/spread/owed_sums.hpp"

namespace stipple::detail {
namespace {

/// The host's side of an iteration, whatever its value type.
class watched_iteration : public iteration {
 public:
  watched_iteration(executor& ex, workspace& memory, const round_rules& rules, team* ranks,
                    int64_t unknowns, bool is_complex)
      : ex_(ex),
        ranks_(ranks),
        trust_(ranks),
        memory_(memory),
        rules_(rules),
        unknowns_(static_cast<int64_t>(sum_across(ranks, unknowns))),
        seen_{.target = rules.target, .normal_target = rules.normal_target} {
    memory.start_over();
    watch = static_cast<monitor*>(take(1, sizeof(monitor)));
    ex.copy({&seen_, sizeof seen_, memory::host}, watch, ex.space());
    if (ranks != nullptr) {
      owed.emplace(*ranks, ex, new_coefficients(owed_sums::room), is_complex);
    }
  }

  void settle() final {
    if (owed) {
      owed->settle();
    }
  }

  coefficient* new_coefficients(int64_t count) final {
    return static_cast<coefficient*>(take(count, sizeof(coefficient)));
  }

  bool goes_on() final { return admit(1, queued_ - seen_.iterations >= interval()) > 0; }

  int64_t end() final {
    if (!end_) {
      look();
    }
    end_ = end_.value_or(round_end::restart);
    return seen_.iterations;
  }

  [[nodiscard]] round_end how_it_ended() const { return *end_; }
  [[nodiscard]] work_vector best_iterate() const { return seen_.best_is_current ? x : best; }

 protected:
  /// For work that stops by itself at the end: how many iterations to queue as one, if any.
  int64_t next_batch() {
    const int shown = queued_ == 0 ? first_look : most_between_looks;
    return admit(rules_.shows_progress ? shown : monitor::remembered, queued_ > 0);
  }

  /// Null once the iteration has ended.
  [[nodiscard]] const bool* gate() const { return end_ ? nullptr : &watch->running; }

  [[nodiscard]] void* take(int64_t count, std::size_t item_bytes) {
    void* block = nullptr;
    together(ranks_, [&] { block = memory_.take(ex_, count, item_bytes); });
    return block;
  }

  /// Only with ranks.
  std::optional<owed_sums> owed;

 private:
  static constexpr int first_look = 4;
  static constexpr int most_between_looks = 32;

  int64_t admit(int64_t wanted, bool looks) {
    if (!end_ && (looks || queued_ == rules_.max_iterations)) {
      look();
    }
    if (!end_ && queued_ == rules_.max_iterations) {
      end_ = round_end::iteration_cap;
    }
    const int64_t admitted = end_ ? 0 : smaller(wanted, rules_.max_iterations - queued_);
    queued_ += admitted;
    return admitted;
  }

  /// A look idles a GPU, and so do iterations that are queued past the end. So the host looks again
  /// halfway to where the residual's fall so far would meet the target.
  [[nodiscard]] int64_t interval() const {
    if (ex_.space() == memory::host || ranks_ != nullptr) {
      return 1;
    }
    const auto done = static_cast<double>(seen_.iterations);
    const double longest = std::clamp<double>(2 * done, first_look, most_between_looks);
    const double to_go = seen_.best < 1 ? done * (std::log(seen_.target) / std::log(seen_.best) - 1)
                                        : std::numeric_limits<double>::infinity();
    return static_cast<int64_t>(std::fmin(1 + to_go / 2, longest));
  }

  void look() {
    const int64_t known = seen_.iterations;
    const double best_known = seen_.best;
    seen_ = ex_.read(watch);
    std::vector<monitor::entry> fresh;
    for (int64_t i = known; i < seen_.iterations; ++i) {
      fresh.push_back(seen_.recent[i % monitor::remembered]);
    }
    const bool wanted = rules_.observe(fresh);
    last_gain_ = seen_.best < best_known ? seen_.iterations : last_gain_;
    // Residuals that are not minimised can rise for about as many steps as there are unknowns. CG's
    // error falls all the while, and its residual stays under the root of the condition number.
    constexpr double most_growth = 1e8;
    const bool descends = (rules_.method == method::cg || rules_.method == method::flexible_cg) &&
                          (fresh.empty() || fresh.back().residual < most_growth);
    const int64_t patience =
        larger(descends ? 100 + 10 * unknowns_ : std::clamp<int64_t>(2 * unknowns_, 100, 2000),
               last_gain_);
    using enum iteration_state;
    if (seen_.state != running) {
      end_ = seen_.state == reached     ? round_end::reached
             : seen_.state == breakdown ? round_end::breakdown
                                        : round_end::not_finite;
    } else if (!wanted) {
      end_ = round_end::cancelled;
    } else if (seen_.iterations - last_gain_ > patience) {
      end_ = round_end::stagnation;
    }
  }

  executor& ex_;
  team* ranks_;
  team::trusted trust_;
  workspace& memory_;
  const round_rules& rules_;
  int64_t unknowns_;
  monitor seen_;
  int64_t queued_ = 0;
  int64_t last_gain_ = 0;
  std::optional<round_end> end_;
};

template <class T>
class typed_iteration final : public watched_iteration {
  using N = native_t<T>;

 public:
  typed_iteration(context& ctx, workspace& memory, const round_system<T>& system,
                  const round_rules& rules, T* residual)
      : watched_iteration(ctx.state(), memory, rules, system.ranks, system.cols, is_complex<T>),
        ctx_(ctx),
        system_(system) {
    r = residual;
    x = take(system.cols, sizeof(T));
    best = take(system.cols, sizeof(T));
    diagonal = system.diagonal;
  }

  work_vector new_vector(vector_side side) override { return take(size_of(side), sizeof(T)); }

  void multiply(work_vector from, work_vector to, bool adjoint) override {
    apply(system_.a, {view(from, adjoint ? vector_side::range : vector_side::domain),
                      view(to, adjoint ? vector_side::domain : vector_side::range), adjoint});
  }

  void multiply_and_dot(work_vector from, work_vector to, coefficient* result,
                        bool conjugated) override {
    const map_call<T> call{view(from, vector_side::domain), view(to, vector_side::range), false,
                           wanted()};
    if (!system_.a_with_dot || !system_.a_with_dot(ctx_, call, {result, conjugated})) {
      apply(system_.a, call);
      dot(from, to, result, conjugated);
    }
  }

  void descend(const cg_state& given) override {
    settle();
    cg_state cg = given;
    if (owed) {
      cg.unjudged = owed->parts_for(2, [this, given](coefficient* sums) {
        cg_state summed = given;
        summed.unjudged = sums;
        dispatch(ctx_, [&](auto& ex) { judge_cg(ex, summed); });
      });
    }
    dispatch(ctx_, [&](auto& ex) { descend_cg(ex, system_.rows, cg, native(system_.weights)); });
  }

  void turn(const cg_state& cg, work_vector z) override {
    settle();
    dispatch(ctx_, [&](auto& ex) { turn_cg(ex, system_.rows, cg, static_cast<const N*>(z)); });
  }

  void run_resident(const cg_state& cg) override {
    dispatch(ctx_, [&]<class Executor>(Executor& ex) {
      if constexpr (!Executor::is_serial) {
        if (system_.resident != nullptr && cg.diagonal != nullptr) {
          while (const int64_t count = next_batch()) {
            iterate_resident(ex, *system_.resident, cg, native(system_.weights), count);
          }
        }
      }
    });
  }

  work_vector precondition(work_vector from, work_vector to, bool adjoint) override {
    if (!system_.preconditioner) {
      return from;
    }
    apply(system_.preconditioner,
          {view(from, vector_side::domain), view(to, vector_side::domain), adjoint});
    return to;
  }

  void form(std::vector<gated_sum> sums, vector_side side) override {
    for (gated_sum& sum : sums) {
      sum.gate = sum.gate == nullptr ? gate() : sum.gate;
      if (owed) {
        owed->settle_for(sum);
      }
    }
    dispatch(ctx_, [&](auto& ex) { form_sums<N>(ex, size_of(side), sums); });
  }

  void form_measured(gated_sum sum, vector_side side) override {
    sum.gate = gate();
    double* squares = &watch->squares;
    if (owed) {
      owed->settle_for(sum);
      squares = owed->part_for(squares);
    }
    dispatch(ctx_, [&](auto& ex) {
      form_and_measure(ex, size_of(side), sum, native(system_.weights), squares);
    });
  }

  void dots(std::span<const work_vector> others, work_vector with, coefficient* to,
            bool conjugated) override {
    to = owed ? owed->parts_for(to, std::ssize(others)) : to;
    dispatch(ctx_, [&](auto& ex) {
      form_dots(ex, system_.rows, others, static_cast<const N*>(with), conjugated, to);
    });
  }

  [[nodiscard]] vector_view<T> view(work_vector vector, vector_side side) const {
    return {static_cast<T*>(vector), size_of(side), ctx_.space()};
  }

 private:
  [[nodiscard]] int64_t size_of(vector_side side) const {
    return side == vector_side::range ? system_.rows : system_.cols;
  }

  [[nodiscard]] scalar<T> wanted() const {
    if (gate() == nullptr || ctx_.space() == memory::host) {
      return {T{1}};
    }
    const void* const factor = sizeof(real_t<T>) == sizeof(double)
                                   ? static_cast<const void*>(&watch->double_factor)
                                   : &watch->float_factor;
    return scalar_at(static_cast<const T*>(factor));
  }

  void apply(const linear_map<T>& map, map_call<T> call) {
    if (gate() == nullptr || ctx_.space() == memory::device || *gate()) {
      call.wanted = wanted();
      map(ctx_, call);
    }
  }

  context& ctx_;
  const round_system<T>& system_;
};

void run_method(context& ctx, iteration& run, const round_rules& rules) {
  dispatch(ctx, [&](auto& ex) {
    switch (rules.method) {
      using enum method;
      case cg:
        return run_cg(ex, run, cg_kind::plain);
      case flexible_cg:
        return run_cg(ex, run, cg_kind::flexible);
      case cocg:
        return run_cg(ex, run, cg_kind::orthogonal);
      case minres:
        return run_minres(ex, run);
      case lsqr:
        return run_lsqr(ex, run);
      case bicg:
        return run_bicg(ex, run);
      case cgs:
        return run_cgs(ex, run);
      case bicgstab:
        return run_bicgstab(ex, run);
      case bicgstab_l:
        return run_bicgstab_l(ex, run, rules.degree);
      case gcr:
        return run_gcr(ex, run, rules.restart);
      default:
        return run_gmres(ex, run, rules.restart, rules.method == flexible_gmres);
    }
  });
}

}  // namespace

void* workspace::take(executor& ex, int64_t count, std::size_t item_bytes) {
  const std::size_t bytes = static_cast<std::size_t>(count) * item_bytes;
  blocks_.resize(larger(blocks_.size(), taken_ + 1));
  buffer<std::byte>& block = blocks_[taken_++];
  if (block.bytes() < bytes) {
    block = {};
    block = buffer<std::byte>(ex.allocate_bytes(count, item_bytes));
  }
  ex.clear(block.data(), bytes);
  return block.data();
}

template <class T>
round_result<T> run_round(context& ctx, workspace& memory, const round_system<T>& system,
                          const round_rules& rules, vector_view<T> r) {
  typed_iteration<T> run(ctx, memory, system, rules, r.data);
  run_method(ctx, run, rules);
  run.end();
  work_vector x = run.best_iterate();
  if (run.leaves_preconditioning) {
    x = run.precondition(x, x == run.x ? run.best : run.x, false);
  }
  return {run.how_it_ended(), run.view(x, vector_side::domain)};
}

#define INSTANTIATE(T)                                                             \
  template round_result<T> run_round(context&, workspace&, const round_system<T>&, \
                                     const round_rules&, vector_view<T>);
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple::detail
