// The cases under spmv and spmv-t.
#include <cmath>

#include "machine/timing.hpp"
#include "spmv/operands.hpp"
#include "spmv/product_peers.hpp"

namespace stipple::bench {
namespace {

/// What is multiplied: an owner or a plain view in the case's format, or prepared CSR.
enum class form : std::uint8_t { owner, bare, inspected, optimized };

struct product_case {
  const char* name;
  format storage;
  form kind = form::owner;
  /// Within a block.
  order direction = order::by_row;
};

constexpr auto product_cases =
    std::to_array<product_case>({{"spmv/optimized", format::csr, form::optimized},
                                 {"spmv/csr", format::csr, form::inspected},
                                 {"spmv/csr-bare", format::csr, form::bare},
                                 {"spmv/coo", format::coo},
                                 {"spmv/coo-bare", format::coo, form::bare},
                                 {"spmv/interleaved-coo", format::interleaved_coo},
                                 {"spmv/csc", format::csc},
                                 {"spmv/ell", format::ell},
                                 {"spmv/pitched-ell", format::pitched_ell},
                                 {"spmv/sliced-ell", format::sliced_ell},
                                 {"spmv/hacked-ell", format::hacked_ell},
                                 {"spmv/hyb", format::hyb},
                                 {"spmv/bsr/by-row", format::bsr},
                                 {"spmv/bsr/by-column", format::bsr, form::owner, order::by_column},
                                 {"spmv/bsc", format::bsc},
                                 {"spmv/blocked-ell", format::blocked_ell},
                                 {"spmv/dia", format::dia},
                                 {"spmv/sliced-dia", format::sliced_dia},
                                 {"spmv/dense", format::dense},
                                 {"spmv-t/optimized", format::csr, form::optimized},
                                 {"spmv-t/csr", format::csr, form::bare},
                                 {"spmv-t/csc", format::csc},
                                 {"spmv-t/ell", format::ell},
                                 {"spmv-t/bsr", format::bsr},
                                 {"spmv-t/bsc", format::bsc},
                                 {"spmv-t/dia", format::dia},
                                 {"spmv-t/dense", format::dense}});

template <class T, class I>
class product_runner {
 public:
  product_runner(const workbench& bench, const product_variant& variant)
      : bench_(bench),
        ctx_(bench.device.ctx()),
        data_(bench, variant),
        pattern_(bench),
        csr_{bench.matrix.rows,       bench.matrix.cols,
             bench.matrix.nnz(),      pattern_.offsets.data(),
             pattern_.columns.data(), data_.entries().data,
             bench.chosen.base,       ctx_.space()},
        peers_(bench, data_, csr_job()) {}

  void run(const product_case& entry, row& result) {
    if (entry.storage != format::csr) {
      run_converted(entry, result);
    } else if (entry.kind == form::optimized) {
      run_optimized(result);
    } else if (entry.kind == form::inspected) {
      run_inspected(result);
    } else {
      result.figures["setup_us"] = 0;
      time_product(data_.product_with(csr_), csr_bytes(), result);
      peers_.record_csr(result);
    }
  }

 private:
  void run_optimized(row& result) {
    const auto pack = [&] { return optimize(ctx_, csr_, {.transpose = is_transposed()}); };
    // The first call also loads code and grows the pool.
    set_up(ctx_, pack, result);
    result.figures["first_setup_us"] = result.figures["setup_us"];
    ctx_.take_peak_bytes();
    auto packed = set_up(ctx_, pack, result);
    const std::size_t scratch = ctx_.take_peak_bytes() - ctx_.bytes_in_use();

    const std::size_t bytes = bytes_of_direction(ctx_, as_any(csr_), packed, is_transposed());
    result.figures["packed_share"] = quotient(bytes, csr_bytes());
    result.figures["update_share"] = quotient(packed.update_bytes(), csr_bytes());
    result.figures["scratch_share"] = quotient(scratch, csr_bytes());
    time_product(data_.product_with(packed), bytes, result);

    const call update = [&] { packed.update_values(ctx_, data_.entries()); };
    result.figures["first_update_us"] = wall_us(ctx_, update);
    result.figures["update_us"] = wall_us(ctx_, update);
    check_once(data_, data_.product_with(packed));

    peers_.record_csr(result);
    peers_.record_sliced_ell(result);
  }

  void run_inspected(row& result) {
    const auto planned =
        set_up(ctx_, [&] { return inspect(ctx_, csr_, {.transpose = is_transposed()}); }, result);
    time_product(data_.product_with(planned), csr_bytes(), result);
    peers_.record_csr(result);
  }

  void run_converted(const product_case& entry, row& result) {
    block_shape block = bench_.chosen.block;
    block.order = entry.direction;
    const auto owner =
        set_up(ctx_, [&] { return converted(bench_, as_any(csr_), entry.storage, block); }, result);
    const any_view<T> view = owner.view();
    result.figures["slots_per_entry"] = quotient(lengths_of(view).values, csr_.nnz);
    if (entry.kind == form::bare) {
      time_product(data_.product_with(view), bytes_of(view, sizeof(T)), result);
    } else {
      // An owner of sorted COO keeps row offsets, and reads those in place of its rows.
      time_product(data_.product_with(owner),
                   view.format == format::coo ? csr_bytes() : bytes_of(view, sizeof(T)), result);
    }
    peers_.record_for(view, view.values, result);
    if (view.format == format::ell) {
      peers_.record_sliced_ell(result);
    }
  }

  void time_product(const call& work, std::size_t matrix_bytes, row& result) {
    measure(bench_, data_, work, result);
    record_floor(bench_.device, matrix_bytes + data_.vector_bytes(), result);
  }

  [[nodiscard]] bool is_transposed() const { return data_.job().op != 'n'; }

  [[nodiscard]] std::size_t csr_bytes() const {
    return csr_.nnz * (sizeof(T) + sizeof(I)) + (csr_.rows + 1) * sizeof(I);
  }

  [[nodiscard]] product csr_job() const {
    product job = data_.job();
    job.offsets = csr_.offsets;
    job.columns = csr_.columns;
    return job;
  }

  const workbench& bench_;
  context& ctx_;
  product_values<T> data_;
  product_pattern<I> pattern_;
  csr_view<T, I> csr_;
  product_peers peers_;
};

void run_on_matrix(const workbench& bench, std::span<const product_case> cases,
                   const product_variant& variant) {
  using case_runner = std::function<void(const product_case&, row&)>;
  const auto make_runner = [&](auto zero, auto position) -> case_runner {
    using runner = product_runner<decltype(zero), decltype(position)>;
    return std::bind_front(&runner::run, std::make_shared<runner>(bench, variant));
  };
  case_runner run;
  for (const auto& entry : cases) {
    bench.run_case(entry.name, [&](row& result) {
      // Made inside the first case, so that operands which do not fit fail a row and not the run.
      if (!run) {
        run = with_types(bench.chosen.type, bench.chosen.index_bits, make_runner);
      }
      run(entry, result);
    });
  }
}

/// The largest square without zeros that has at most `entries`.
host_matrix full_matrix(std::int64_t entries) {
  const auto side = static_cast<std::int64_t>(std::sqrt(entries));
  return {side, side, tabulate<std::int32_t>(side + 1, [side](auto i) { return i * side; }),
          tabulate<std::int32_t>(side * side, [side](auto k) { return k % side; }),
          random_array<double>(random_use::pattern_value, side * side)};
}

void run_products(const workbench& bench, std::span<const std::string> cases,
                  const product_variant& variant) {
  std::vector<product_case> sparse;
  std::vector<product_case> dense;
  for (const auto& entry : product_cases) {
    if (std::ranges::find(cases, entry.name) != cases.end()) {
      (entry.storage == format::dense ? dense : sparse).push_back(entry);
    }
  }
  run_on_matrix(bench, sparse, variant);
  if (!dense.empty()) {
    const host_matrix full = full_matrix(bench.matrix.nnz());
    run_on_matrix({bench.chosen, bench.device, bench.host, bench.member, full, bench.output}, dense,
                  variant);
  }
}

std::vector<std::string> cases_under(std::string_view prefix) {
  std::vector<std::string> names;
  for (const auto& entry : product_cases) {
    if (std::string_view(entry.name).starts_with(prefix)) {
      names.emplace_back(entry.name);
    }
  }
  return names;
}

}  // namespace

family spmv_family() {
  return {cases_under("spmv/"), [](const workbench& bench, std::span<const std::string> cases) {
            run_products(bench, cases, {.op = bench.chosen.op});
          }};
}

family transposed_spmv_family() {
  return {cases_under("spmv-t/"), [](const workbench& bench, std::span<const std::string> cases) {
            run_products(bench, cases,
                         {.op = bench.chosen.op == 'c' ? 'c' : 't', .unsymmetric = true});
          }};
}

}  // namespace stipple::bench
