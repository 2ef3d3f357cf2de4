// `multiply` by a sparse matrix.
#include <stipple/combine.hpp>

#include "check_sparse.hpp"
#include "multiplication.hpp"
#include "ranks.hpp"

namespace stipple::cli {
namespace {

template <class T, class I>
void check_finite(const multiplication& work, const csr_view<T, I>& b) {
  const std::int64_t at = std::find_if_not(b.values, b.values + b.nnz, is_finite<T>) - b.values;
  if (at < b.nnz) {
    const I* const next_row = std::upper_bound(b.offsets, b.offsets + b.rows + 1, at);
    refuse_infinite(work, next_row - b.offsets - 1, b.columns[at]);
  }
}

template <class T, class I>
void multiply_matrices(multiplication& work) {
  context& ctx = work.ctx;
  // The offsets of the result, of its copy for the check, and of the check's transpose.
  const double offset_bytes = static_cast<double>(work.outputs) * 3 * sizeof(std::int64_t);
  const auto left = read_on_host<T, I>(work.host, std::move(work.matrix), offset_bytes);
  const auto right = read_on_host<T, I>(work.host, std::move(*work.factor), offset_bytes);
  const auto a = left.view();
  const auto b = right.view();
  if (work.storage.fills()) {
    check_finite(work, b);
  }

  // Wide offsets hold any result.
  using result = csr_matrix<T, I, std::int64_t>;
  std::optional<result> c;
  multiplication_outcome outcome{.entries = a.nnz};
  if (const other_ranks* const ranks = work.arguments.ranks) {
    // As in one process, the product takes the rows of A's format, with any zeros that fill it.
    const auto formatted = work.storage.format == format::csr
                               ? std::nullopt
                               : std::optional(converted(work.host, a, work.storage));
    const shared_product<T> shared =
        ranks->of<T>().multiply_sparse(formatted ? formatted->view() : as_any(a), as_any(b));
    outcome.seconds = shared.seconds;
    c = convert<result>(work.host, shared.result);
  } else {
    outcome.seconds = with_matrix_in(ctx, b, [&](const csr_view<T, I>& factor) {
      return time_in_format(work, a, [&](const auto& operand) {
        c.reset();
        c = multiply<result>(ctx, operand, factor);
      });
    });
  }
  if (ctx.space() != memory::host) {
    c = copy_to_host(ctx, *c);
  }
  outcome.result_entries = c->nnz();
  outcome.bytes = static_cast<double>(csr_bytes(a) + csr_bytes(b) + csr_bytes(c->view()));
  outcome.check = during("checking", [&] { return check_product(a, work.op, b, c->view()); });
  if (work.arguments.output) {
    write_with_progress("writing", [&](const write_options& options) {
      write_matrix(work.host, *work.arguments.output, *c, options);
    });
  }
  print_outcome(work, outcome);
}

template <class T>
void multiply_sparse_as(multiplication& work) {
  const bool wide = needs_wide_indices(work.header) || needs_wide_indices(work.factor->header());
  (wide ? multiply_matrices<T, std::int64_t> : multiply_matrices<T, std::int32_t>)(work);
}

}  // namespace

void multiply_by_sparse(multiplication& work) {
  constexpr std::array by_type{multiply_sparse_as<float>, multiply_sparse_as<double>,
                               multiply_sparse_as<std::complex<float>>,
                               multiply_sparse_as<std::complex<double>>};
  member_for(by_type, work.type)(work);
}

}  // namespace stipple::cli
