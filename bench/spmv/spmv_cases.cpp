// The cases under spmv and spmv-t.
#include <stipple/convert.hpp>

#include "machine/timing.hpp"
#include "spmv/operands.hpp"
#include "spmv/product_peers.hpp"

namespace stipple::bench {
namespace {

enum class format : std::uint8_t { optimized, inspected_csr, bare_csr, coo, ell };

struct product_case {
  const char* name;
  format storage;
};

constexpr std::array<product_case, 8> product_cases{{{"spmv/optimized", format::optimized},
                                                     {"spmv/csr", format::inspected_csr},
                                                     {"spmv/csr-bare", format::bare_csr},
                                                     {"spmv/coo", format::coo},
                                                     {"spmv/ell", format::ell},
                                                     {"spmv-t/optimized", format::optimized},
                                                     {"spmv-t/csr", format::bare_csr},
                                                     {"spmv-t/ell", format::ell}}};

double quotient(std::size_t above, std::size_t below) {
  return static_cast<double>(above) / static_cast<double>(std::max<std::size_t>(below, 1));
}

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
             pattern_.columns.data(), data_.entries().data(),
             bench.chosen.base,       ctx_.space()},
        peers_(bench, data_, csr_job()) {}

  void run(format storage, row& result) {
    switch (storage) {
      case format::optimized:
        return run_optimized(result);
      case format::inspected_csr:
        return run_inspected(result);
      case format::bare_csr:
        result.figures["setup_us"] = 0;
        time_product(data_.product_with(csr_), csr_bytes(), result);
        return peers_.record_csr(result);
      case format::coo:
        return run_coo(result);
      case format::ell:
        return run_ell(result);
    }
  }

 private:
  void run_optimized(row& result) {
    const auto pack = [&] { return optimize(ctx_, csr_, {.transpose = is_transposed()}); };
    // The first call also loads code and grows the pool.
    set_up(pack, result);
    result.figures["first_setup_us"] = result.figures["setup_us"];
    ctx_.take_peak_bytes();
    auto packed = set_up(pack, result);
    const std::size_t scratch = ctx_.take_peak_bytes() - ctx_.bytes_in_use();

    const std::size_t bytes = bytes_of_direction(packed);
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
        set_up([&] { return inspect(ctx_, csr_, {.transpose = is_transposed()}); }, result);
    time_product(data_.product_with(planned), csr_bytes(), result);
    peers_.record_csr(result);
  }

  void run_coo(row& result) {
    const auto coo = set_up([&] { return convert<coo_matrix>(ctx_, csr_); }, result);
    time_product(data_.product_with(coo), csr_.nnz * (sizeof(T) + 2 * sizeof(I)), result);
    peers_.record_coo(coo.row_indices().data, coo.columns().data, coo.values().data, result);
  }

  void run_ell(row& result) {
    if (bench_.matrix.longest_row(0, csr_.rows) * csr_.rows * (sizeof(T) + sizeof(I)) >
        bench_.device.memory_bytes() / 4) {
      throw error(errc::over_limit, "with padding it takes over a quarter of memory");
    }
    const auto ell = set_up([&] { return convert<ell_matrix>(ctx_, csr_); }, result);
    const std::size_t slots = ell.rows() * ell.width();
    result.figures["slots_per_entry"] = quotient(slots, csr_.nnz);
    time_product(data_.product_with(ell), slots * (sizeof(T) + sizeof(I)), result);
    peers_.record_csr(result);
    peers_.record_sliced_ell(result);
  }

  template <class Make>
  auto set_up(const Make& make, row& result) {
    std::optional<decltype(make())> made;
    result.figures["setup_us"] = wall_us(ctx_, [&] { made.emplace(make()); });
    return std::move(*made);
  }

  void time_product(const call& work, std::size_t matrix_bytes, row& result) {
    measure(bench_, data_, work, result);
    record_floor(bench_.device, matrix_bytes + data_.vector_bytes(), result);
  }

  /// The copy that the product reads: the transpose, unless it is shared with the plain one.
  std::size_t bytes_of_direction(const optimized_matrix<T>& packed) {
    if (!is_transposed()) {
      return packed.bytes();
    }
    const std::size_t plain = optimize(ctx_, csr_).bytes();
    return packed.bytes() > plain ? packed.bytes() - plain : packed.bytes();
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

void run_products(const workbench& bench, std::span<const std::string> cases,
                  const product_variant& variant) {
  const auto make_runner = [&](auto zero, auto position) -> std::function<void(format, row&)> {
    using runner = product_runner<decltype(zero), decltype(position)>;
    return std::bind_front(&runner::run, std::make_shared<runner>(bench, variant));
  };
  std::function<void(format, row&)> run;
  for (const auto& entry : product_cases) {
    if (std::ranges::find(cases, entry.name) == cases.end()) {
      continue;
    }
    bench.run_case(entry.name, [&](row& result) {
      // Made inside the first case, so that operands which do not fit fail a row and not the run.
      if (!run) {
        run = with_types(bench.chosen.type, bench.chosen.index_bits, make_runner);
      }
      run(entry.storage, result);
    });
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
