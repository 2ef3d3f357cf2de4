
#include <algorithm>
#include <cmath>
#include <format>
#include <stipple/multiply.hpp>

#include "check.hpp"
#include "device.hpp"
#include "input.hpp"
#include "report.hpp"
#include "timing.hpp"

namespace stipple::cli {
namespace {

/// In the order of value_type.
constexpr std::array type_names{"float", "double", "complex float", "complex double"};

/// A product whose files are open and whose headers fit together.
struct job {
  job(const multiply_arguments& given, device_choice device)
      : arguments(given),
        op{given.transpose || given.adjoint, given.adjoint},
        ctx(open_context(device)),
        matrix(given.matrix),
        header(matrix.header()),
        inputs(op.transposed ? header.rows : header.cols),
        outputs(op.transposed ? header.cols : header.rows),
        type(natural_type(header)) {
    if (given.vector) {
      const file_header& of_vector = vector.emplace(*given.vector).header();
      check_vector_shape(of_vector.rows, of_vector.cols);
      type = std::max(type, natural_type(of_vector));
    }
    type = given.type.value_or(type);
  }

  void check_vector_shape(std::int64_t rows, std::int64_t cols) const {
    if (!(rows == inputs && cols == 1) && !(rows == 1 && cols == inputs)) {
      throw error(
          errc::shape_mismatch,
          std::format("{} is {} x {}, but {}{} is {} x {} and needs a vector of length {}",
                      *arguments.vector, rows, cols, op.transposed ? "the transpose of " : "",
                      arguments.matrix, outputs, inputs, inputs));
    }
  }

  const multiply_arguments& arguments;
  operation op;
  context ctx;
  context host = context::cpu();
  matrix_file matrix;
  file_header header;
  std::optional<matrix_file> vector;
  std::int64_t inputs;
  std::int64_t outputs;
  value_type type;
};

struct timings {
  double setup = 0;
  double product = 0;
};

/// Times prepare(), and then products by the matrix that it returns.
template <class T, class Prepare>
timings time_products(job& work, const Prepare& prepare, const vector<T>& x, vector<T>& y) {
  std::optional<decltype(prepare())> prepared;
  const double setup = during(
      "preparing", [&] { return seconds_for(work.ctx, [&] { prepared.emplace(prepare()); }); });
  const progress_line line("multiplying");
  const auto time = [&](const auto& operand) {
    return timings{setup, seconds_per_call(work.ctx, [&] { multiply(work.ctx, operand, x, y); })};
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

template <class T, class I>
timings time_in_format(job& work, const csr_view<T, I>& a, const vector<T>& x, vector<T>& y) {
  context& ctx = work.ctx;
  const storage_choice& storage = work.arguments.storage;
  const bool transpose = work.op.transposed;
  const auto time = [&](const auto& prepare) { return time_products(work, prepare, x, y); };
  if (!storage.format) {
    return time([&] { return optimize(ctx, a, {.transpose = transpose}); });
  }
  if (storage.format == format::csr) {
    return time([&] { return inspect(ctx, a, {.transpose = transpose}); });
  }
  return time([&] { return converted(ctx, a, storage); });
}

template <class T>
void check_finite(const multiply_arguments& arguments, const std::vector<T>& x) {
  const auto found = std::ranges::find_if(x, [](T number) {
    return !std::isfinite(std::real(number)) || !std::isfinite(std::imag(number));
  });
  if (found != x.end()) {
    throw error(errc::invalid_argument,
                std::format("element {} of {} is not finite, and the zeros that fill {} would "
                            "spread it; choose another --format",
                            found - x.begin() + 1, *arguments.vector, arguments.storage.name));
  }
}

template <class T>
vector<T> input_vector(job& work) {
  if (!work.vector) {
    return {work.ctx, work.inputs, T(1)};
  }
  progress_line line("reading");
  return read_vector<T>(work.ctx, std::move(*work.vector), reading_options(line));
}

std::string describe_check(const check_result& check) {
  std::string text = std::format("passed, largest relative error {:.2g}", check.largest_error);
  if (check.out_of_range > 0) {
    text += std::format("; {} not compared: infinite, NaN or near overflow",
                        counted(check.out_of_range, "element", "elements"));
  }
  return text;
}

const char* describe_operation(operation op) {
  if (op.transposed) {
    return op.conjugated ? "A^H" : "A^T";
  }
  return "A";
}

template <class T, class I>
void multiply_matrix(job& work, const csr_view<T, I>& a) {
  context& ctx = work.ctx;
  const multiply_arguments& arguments = work.arguments;
  const vector<T> x = input_vector<T>(work);
  if (arguments.storage.fills()) {
    check_finite(arguments, to_host(ctx, x));
  }
  // An element that the product leaves unwritten then fails the check.
  vector<T> y(ctx, work.outputs, T(std::numeric_limits<float>::quiet_NaN()));
  const timings seconds =
      with_matrix_in(ctx, a, [&](const auto& view) { return time_in_format(work, view, x, y); });
  const check_result check = during(
      "checking", [&] { return check_product<T>(a, work.op, to_host(ctx, x), to_host(ctx, y)); });
  if (arguments.output) {
    write_with_progress("writing", [&](const write_options& options) {
      write_vector(ctx, *arguments.output, y, options);
    });
  }
  const auto bytes = static_cast<double>(csr_bytes(a) + (a.rows + a.cols) * sizeof(T));
  print_report({{"file", describe_file(arguments.matrix, work.header)},
                {"matrix", describe_shape(a.rows, a.cols, a.nnz)},
                {"product",
                 std::format("{} times {}, in {}", describe_operation(work.op),
                             arguments.vector.value_or("ones"), member_for(type_names, work.type))},
                {"device", describe_device(ctx)},
                {"format", std::format("{}, prepared in {}", arguments.storage.name,
                                       describe_seconds(seconds.setup))},
                {"time", describe_seconds(seconds.product) + " per product"},
                {"bandwidth", std::format("{:.2f} GB/s, counting {} for A as CSR and both vectors",
                                          bytes / seconds.product / 1e9, describe_bytes(bytes))},
                {"check", describe_check(check)}},
               arguments.output);
}

template <class T>
void multiply_as(job& work) {
  // Each vector, its copy for the check, and the check's own product.
  const double vector_bytes =
      static_cast<double>(work.inputs) * 2 * sizeof(T) +
      static_cast<double>(work.outputs) * (2 * sizeof(T) + sizeof(reference_sum));
  with_matrix_from<T>(work.host, std::move(work.matrix), vector_bytes,
                      [&](const auto& a) { multiply_matrix(work, a); });
}

}  // namespace

void run(const multiply_arguments& arguments, device_choice device) {
  constexpr std::array by_type{multiply_as<float>, multiply_as<double>,
                               multiply_as<std::complex<float>>, multiply_as<std::complex<double>>};
  job work(arguments, device);
  member_for(by_type, work.type)(work);
}

}  // namespace stipple::cli
