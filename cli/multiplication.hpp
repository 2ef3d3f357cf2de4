// What `multiply` does alike for a dense B and a sparse one.
#pragma once

#include <stipple/modifiers.hpp>

#include "check.hpp"
#include "device.hpp"
#include "input.hpp"
#include "timing.hpp"

namespace stipple::cli {

enum class factor_kind : std::uint8_t { ones, vector, dense, sparse };

/// A product whose files are open and whose headers fit together.
struct multiplication {
  multiplication(const multiply_arguments& given, device_choice device);

  const multiply_arguments& arguments;
  operation op;
  context ctx;
  context host = context::cpu();
  matrix_file matrix;
  file_header header;
  std::optional<matrix_file> factor;
  factor_kind kind = factor_kind::ones;
  storage_choice storage;
  /// op(A) is outputs x inputs, and B is inputs x width.
  std::int64_t inputs;
  std::int64_t outputs;
  std::int64_t width = 1;
  value_type type;
};

void multiply_by_dense(multiplication& work);
void multiply_by_sparse(multiplication& work);

struct multiplication_outcome {
  std::int64_t entries = 0;
  /// Of the result, if it is sparse.
  std::optional<std::int64_t> result_entries;
  timings seconds;
  double bytes = 0;
  check_result check;
};

void print_outcome(const multiplication& work, const multiplication_outcome& outcome);

/// For a number of B that zeros in A's format would meet. The place counts from 0.
[[noreturn]] void refuse_infinite(const multiplication& work, std::int64_t row,
                                  std::int64_t column);

template <class T>
bool is_finite(T number) {
  return std::isfinite(std::real(number)) && std::isfinite(std::imag(number));
}

/// Times prepare(), and then product(op(A)) with the matrix that it returns.
template <class Prepare, class Product>
timings time_products(multiplication& work, const Prepare& prepare, const Product& product) {
  std::optional<decltype(prepare())> prepared;
  const double setup = during(
      "preparing", [&] { return seconds_for(work.ctx, [&] { prepared.emplace(prepare()); }); });
  const progress_line line("multiplying");
  const auto time = [&](const auto& operand) {
    return timings{setup, seconds_per_call(work.ctx, [&] { product(operand); })};
  };
  if (!work.op.transposed) {
    return time(*prepared);
  }
  return time(work.op.conjugated ? adjoint(*prepared) : transposed(*prepared));
}

template <class T, class I>
any_matrix<T> converted(context& ctx, const csr_view<T, I>& a, const storage_choice& storage) {
  try {
    return storage.count(ctx, a).make(ctx);
  } catch (const error& refusal) {
    throw error(refusal.code(), std::format("{}; choose another --format", refusal.what()));
  }
}

/// `on_host` is A.
template <class T, class I, class Product>
timings time_in_format(multiplication& work, const csr_view<T, I>& on_host,
                       const Product& product) {
  context& ctx = work.ctx;
  // A sparse product makes no use of a planned transpose.
  const bool transpose = work.op.transposed && work.kind != factor_kind::sparse;
  return with_matrix_in(ctx, on_host, [&](const csr_view<T, I>& a) {
    const auto time = [&](const auto& prepare) { return time_products(work, prepare, product); };
    if (!work.storage.format) {
      return time([&] { return optimize(ctx, a, {.transpose = transpose}); });
    }
    if (work.storage.format == format::csr) {
      return time([&] { return inspect(ctx, a, {.transpose = transpose}); });
    }
    return time([&] { return converted(ctx, a, work.storage); });
  });
}

}  // namespace stipple::cli
