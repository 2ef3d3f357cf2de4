// `multiply` by a vector or a dense matrix.
#include <stipple/multiply.hpp>

#include "multiplication.hpp"
#include "ranks.hpp"

namespace stipple::cli {
namespace {

/// By row, on the host.
template <class T>
dense_matrix<T> read_factor(multiplication& work) {
  if (!work.factor) {
    return make_dense(work.host, work.inputs, 1, order::by_row, T(1));
  }
  progress_line line("reading");
  return read_dense<T>(work.host, std::move(*work.factor), order::by_row, reading_options(line));
}

template <class T, class I>
void multiply_matrix(multiplication& work, const csr_view<T, I>& a) {
  context& ctx = work.ctx;
  const std::int64_t width = work.width;
  const dense_matrix<T> factor = read_factor<T>(work);
  const std::span<const T> given(factor.values().data, factor.values().size);
  if (const auto found = std::ranges::find_if_not(given, is_finite<T>);
      found != given.end() && work.storage.fills()) {
    refuse_infinite(work, (found - given.begin()) / width, (found - given.begin()) % width);
  }
  const vector<T> x(ctx, given);
  // An element that the product leaves unwritten then fails the check.
  vector<T> y(ctx, work.outputs * width, T(std::numeric_limits<float>::quiet_NaN()));
  const dense_view<T> b{.rows = work.inputs, .cols = width, .values = x.data(), .space = x.space()};
  const dense_span<T> c{
      .rows = work.outputs, .cols = width, .values = y.data(), .space = y.space()};

  multiplication_outcome outcome{.entries = a.nnz};
  if (const other_ranks* const ranks = work.arguments.ranks) {
    outcome.seconds =
        ranks->of<T>().multiply(as_any(a), given, std::span(y.data(), y.size()), width);
  } else {
    outcome.seconds = time_in_format(work, a, [&](const auto& operand) {
      width == 1 ? multiply(ctx, operand, x, y) : multiply(ctx, operand, b, c);
    });
  }
  outcome.bytes = static_cast<double>(csr_bytes(a) + (x.size() + y.size()) * sizeof(T));
  outcome.check = during(
      "checking", [&] { return check_product<T>(a, work.op, given, to_host(ctx, y), width); });
  if (work.arguments.output) {
    write_with_progress("writing", [&](const write_options& options) {
      write_dense(ctx, *work.arguments.output, c, options);
    });
  }
  print_outcome(work, outcome);
}

template <class T>
void multiply_as(multiplication& work) {
  // B and the result, each with its copy for the check, and a column of the check's own product.
  const auto outputs = static_cast<double>(work.outputs);
  const double dense_bytes = (static_cast<double>(work.inputs) + outputs) *
                                 static_cast<double>(work.width) * 2 * sizeof(T) +
                             outputs * sizeof(reference_sum);
  with_matrix_from<T>(work.host, std::move(work.matrix), dense_bytes,
                      [&](const auto& a) { multiply_matrix(work, a); });
}

}  // namespace

void multiply_by_dense(multiplication& work) {
  constexpr std::array by_type{multiply_as<float>, multiply_as<double>,
                               multiply_as<std::complex<float>>, multiply_as<std::complex<double>>};
  member_for(by_type, work.type)(work);
}

}  // namespace stipple::cli
