// The cases under convert, assemble and refill.

#include <format>

#include "convert/operands.hpp"
#include "convert/stipple_calls.hpp"
#include "machine/timing.hpp"
#include "peers/available.hpp"

namespace stipple::bench {
namespace {

/// The entries of a few hundred neighbouring mesh elements.
constexpr std::int64_t local_window = 4096;

std::vector<peer> peers_for(const workbench& bench, const conversion_task& task) {
  if constexpr (has_cuda) {
    if (bench.device.is_gpu()) {
      return cusparse_peers(task, bench.device.ctx().stream());
    }
  }
  auto peers = scipy_peers(task, bench.chosen.python, bench.milliseconds_on(bench.device));
  if (task.kind == conversion_kind::assemble || task.to.format == format::csc) {
    peers.push_back(eigen_peer(task));
  }
  return peers;
}

class conversion_runner {
 public:
  explicit conversion_runner(const workbench& bench)
      : bench_(bench),
        ctx_(bench.device.ctx()),
        types_{bench.chosen.type, bench.chosen.index_bits, bench.chosen.base},
        reference_(bench.matrix, types_),
        expected_csr_(reference_.in(format::csr)) {}

  [[nodiscard]] block_shape chosen_block() const { return bench_.chosen.block; }

  void csr_to_blocks(row& result) {
    const auto to =
        regroup(reference_.pattern(), format::bsr, chosen_block(), beside(expected_csr_.shape));
    convert(csr(), reference_.in(to), result);
  }

  /// Both sides take the source to be as large as its whole blocks.
  void from_blocks(block_shape old_block, format target, block_shape block, row& result) {
    const auto from = regroup(reference_.pattern(), format::bsr, old_block, beside({}));
    const auto to = regroup(from, target, block, beside(from.shape));
    convert(from_csr(from.shape), reference_.in(to), result);
  }

  void csr_to(format target, row& result) {
    beside(expected_csr_.shape)(reference_.shape_in(target));
    convert(csr(), reference_.in(target), result);
  }

  void ell_to_csr(row& result) {
    const auto ell = reference_.shape_in(format::ell);
    beside(expected_csr_.shape)(ell);
    const auto task = task_for(conversion_kind::convert, from_csr(ell), expected_csr_.shape);
    // Nothing has to read the padding.
    run(task, expected_csr_, conversion_call(ctx_, task), true,
        per_entry(1, 1) + task.to.bytes(types_), result);
  }

  void change_rows(conversion_kind kind, row& result) {
    beside(expected_csr_.shape)(reference_.shape_in(format::coo));
    const bool expands = kind == conversion_kind::expand;
    const auto expected = expands ? reference_.in(format::coo) : expected_csr_;
    const auto task = task_for(kind, expands ? csr() : triplets(1), expected.shape);
    run(task, expected, conversion_call(ctx_, task), false,
        task.from.sizes(types_)[0] + task.to.sizes(types_)[0], result);
  }

  void assemble(row& result) {
    const auto task = assembly_task(conversion_kind::assemble, bench_.matrix.nnz());
    run(task, expected_csr_, conversion_call(ctx_, task), true, bytes_of(task), result);
  }

  void refill(bool local, bool inserts, row& result) {
    const auto task =
        assembly_task(conversion_kind::refill, local ? local_window : bench_.matrix.nnz());
    call work;
    const double setup_us = wall_us(ctx_, [&] { work = refill_call(ctx_, task, inserts); });
    run(task, expected_csr_, work, inserts, per_entry(2, inserts ? 3 : 1), result);
    result.figures["setup_us"] = setup_us;
  }

 private:
  [[nodiscard]] std::int64_t per_entry(int values, int indices) const {
    return bench_.matrix.nnz() * (values * types_.value_bytes() + indices * types_.index_bytes());
  }

  [[nodiscard]] std::int64_t bytes_of(const conversion_task& task) const {
    return task.from.bytes(types_) + task.to.bytes(types_);
  }

  /// Refuses a matrix that does not fit together with `other`.
  [[nodiscard]] admission beside(const sparse_arrays& other) const {
    return [this, taken = other.bytes(types_)](const sparse_arrays& shape) {
      bench_.refuse_unless_fits(taken + shape.bytes(types_));
    };
  }

  const sparse_arrays& csr() {
    if (!csr_.owner) {
      csr_ = upload_csr(ctx_, types_, reference_);
    }
    return csr_;
  }

  /// The last ones are kept, since a shuffle is slow.
  const sparse_arrays& triplets(std::int64_t window) {
    if (!triplets_.owner || window != window_) {
      triplets_ = {};
      triplets_ = upload_triplets(ctx_, types_, reference_, window);
      window_ = window;
    }
    return triplets_;
  }

  /// A source that Stipple makes. A fault in it shows in the result, whose reference is the CSR.
  sparse_arrays from_csr(const sparse_arrays& shape) {
    const auto task = task_for(conversion_kind::convert, csr(), shape);
    conversion_call(ctx_, task)();
    return task.to;
  }

  conversion_task task_for(conversion_kind kind, const sparse_arrays& from,
                           const sparse_arrays& shape) {
    const auto to = allocate(ctx_, types_, shape);
    return {kind, types_, from, to, std::make_shared<sparse_arrays>(to)};
  }

  conversion_task assembly_task(conversion_kind kind, std::int64_t window) {
    beside(expected_csr_.shape)(reference_.shape_in(format::coo));
    return task_for(kind, triplets(window), expected_csr_.shape);
  }

  void convert(const sparse_arrays& from, const expected_matrix& expected, row& result) {
    const auto task = task_for(conversion_kind::convert, from, expected.shape);
    run(task, expected, conversion_call(ctx_, task), true, bytes_of(task), result);
  }

  /// `bytes` are those of the input and the output.
  void run(const conversion_task& task, const expected_matrix& expected, const call& work,
           bool waits, std::int64_t bytes, row& result) {
    conversion_output output(bench_.device, task, expected, waits);
    ctx_.take_peak_bytes();
    measure(bench_, output, work, result);
    result.figures["scratch_share"] = quotient(ctx_.take_peak_bytes() - ctx_.bytes_in_use(), bytes);
    result.figures["setup_us"] = 0;
    record_floor(bench_.device, bytes, result);
    if (bench_.chosen.peers) {
      record_peer(measure_peers(bench_, output, peers_for(bench_, task)), result);
    }
  }

  const workbench& bench_;
  context& ctx_;
  element_types types_;
  conversion_reference reference_;
  expected_matrix expected_csr_;
  sparse_arrays csr_;
  sparse_arrays triplets_;
  std::int64_t window_ = 0;
};

struct conversion_case {
  std::string name;
  std::function<void(conversion_runner&, row&)> run;
};

conversion_case between_blocks(block_shape from, block_shape to, order direction) {
  from.order = to.order = direction;
  return {std::format("convert/gebsr-gebsr/{}x{}-{}x{}/by-{}", from.rows, from.cols, to.rows,
                      to.cols, direction == order::by_row ? "row" : "column"),
          [=](conversion_runner& on, row& out) { on.from_blocks(from, format::bsr, to, out); }};
}

std::vector<conversion_case> conversion_cases() {
  using runner = conversion_runner;
  return {
      {"convert/csr-csc", [](runner& on, row& out) { on.csr_to(format::csc, out); }},
      {"convert/coo-csr",
       [](runner& on, row& out) { on.change_rows(conversion_kind::compress, out); }},
      {"convert/csr-coo",
       [](runner& on, row& out) { on.change_rows(conversion_kind::expand, out); }},
      {"convert/ell-csr", &runner::ell_to_csr},
      {"convert/csr-ell", [](runner& on, row& out) { on.csr_to(format::ell, out); }},
      {"convert/csr-gebsr", &runner::csr_to_blocks},
      {"convert/gebsr-csr",
       [](runner& on, row& out) { on.from_blocks(on.chosen_block(), format::csr, {1, 1}, out); }},
      between_blocks({3, 3}, {2, 4}, order::by_row),
      between_blocks({3, 3}, {2, 4}, order::by_column),
      between_blocks({2, 2}, {5, 3}, order::by_row),
      between_blocks({2, 2}, {5, 3}, order::by_column),
      between_blocks({8, 8}, {33, 33}, order::by_row),
      between_blocks({8, 8}, {33, 33}, order::by_column),
      {"assemble", &runner::assemble},
      {"refill/shuffled", [](runner& on, row& out) { on.refill(false, false, out); }},
      {"refill/inserted", [](runner& on, row& out) { on.refill(false, true, out); }},
      {"refill/local", [](runner& on, row& out) { on.refill(true, false, out); }}};
}

void run_conversions(const workbench& bench, std::span<const std::string> cases) {
  std::optional<conversion_runner> runner;
  for (const auto& entry : conversion_cases()) {
    if (std::ranges::find(cases, entry.name) == cases.end()) {
      continue;
    }
    bench.run_case(entry.name, [&](row& result) {
      if (!runner) {
        runner.emplace(bench);
      }
      entry.run(*runner, result);
    });
  }
}

}  // namespace

family conversion_family() {
  family group{.run = run_conversions, .heavy = true};
  for (const auto& entry : conversion_cases()) {
    group.cases.push_back(entry.name);
  }
  return group;
}

}  // namespace stipple::bench
