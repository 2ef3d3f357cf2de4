// The arguments and the report of `multiply`.
#include "multiplication.hpp"
#include "report.hpp"

namespace stipple::cli {
namespace {

/// In the order of value_type.
constexpr std::array type_names{"float", "double", "complex float", "complex double"};

/// Throws unless B fits op(A).
factor_kind kind_of(const file_header& b, const multiplication& work) {
  if (b.rows == work.inputs && b.cols != 1) {
    return b.layout == file_layout::array ? factor_kind::dense : factor_kind::sparse;
  }
  const bool is_vector = b.rows == 1 || b.cols == 1;
  if (is_vector && b.rows * b.cols == work.inputs) {
    return factor_kind::vector;
  }
  throw error(errc::shape_mismatch,
              std::format("{} is {} x {}, but {}{} is {} x {} and needs {}", *work.arguments.factor,
                          b.rows, b.cols, work.op.transposed ? "the transpose of " : "",
                          work.arguments.matrix, work.outputs, work.inputs,
                          is_vector ? std::format("a vector of length {}", work.inputs)
                                    : "a matrix of " + counted(work.inputs, "row", "rows")));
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

const char* describe_counted(factor_kind kind) {
  if (kind == factor_kind::sparse) {
    return "A, B and the result as CSR";
  }
  return kind == factor_kind::dense ? "A as CSR, B and the result" : "A as CSR and both vectors";
}

}  // namespace

multiplication::multiplication(const multiply_arguments& given, device_choice device)
    : arguments(given),
      op{given.transpose || given.adjoint, given.adjoint},
      ctx(open_context(device)),
      matrix(given.matrix),
      header(matrix.header()),
      storage(given.storage),
      inputs(op.transposed ? header.rows : header.cols),
      outputs(op.transposed ? header.cols : header.rows),
      type(natural_type(header)) {
  if (given.factor) {
    const file_header& of_factor = factor.emplace(*given.factor).header();
    kind = kind_of(of_factor, *this);
    width = kind == factor_kind::vector ? 1 : of_factor.cols;
    type = std::max(type, natural_type(of_factor));
  }
  type = given.type.value_or(type);
  // Packing pays only in products with a vector.
  const bool goes_by_columns = kind == factor_kind::dense && given.ranks != nullptr;
  if ((kind == factor_kind::dense || kind == factor_kind::sparse) && !goes_by_columns &&
      !storage.format) {
    storage = {name_of(format::csr), format::csr};
  }
}

void refuse_infinite(const multiplication& work, std::int64_t row, std::int64_t column) {
  throw error(errc::invalid_argument,
              std::format("{} of {} is not finite, and the zeros that fill {} would spread it; "
                          "choose another --format",
                          element_place{row, column, work.width}.name(), *work.arguments.factor,
                          work.storage.name));
}

void print_outcome(const multiplication& work, const multiplication_outcome& outcome) {
  const multiply_arguments& arguments = work.arguments;
  const timings& seconds = outcome.seconds;
  std::vector<report_line> lines{
      {"file", describe_file(arguments.matrix, work.header)},
      {"matrix", describe_shape(work.header.rows, work.header.cols, outcome.entries)},
      {"product",
       std::format("{} times {}, in {}", describe_operation(work.op),
                   arguments.factor.value_or("ones"), member_for(type_names, work.type))}};
  if (outcome.result_entries) {
    lines.push_back({"result", describe_shape(work.outputs, work.width, *outcome.result_entries)});
  } else if (work.kind == factor_kind::dense) {
    lines.push_back({"result", std::format("{} x {}, dense", work.outputs, work.width)});
  }
  lines.insert(
      lines.end(),
      {{"device", describe_device(work.ctx, arguments.ranks)},
       {"format",
        std::format("{}, prepared in {}", work.storage.name, describe_seconds(seconds.setup))},
       {"time", describe_seconds(seconds.product) + " per product"},
       {"bandwidth",
        std::format("{:.2f} GB/s, counting {} for {}", outcome.bytes / seconds.product / 1e9,
                    describe_bytes(outcome.bytes), describe_counted(work.kind))},
       {"check", describe_check(outcome.check)}});
  print_report(std::move(lines), arguments.output);
}

void run(const multiply_arguments& arguments, device_choice device) {
  multiplication work(arguments, device);
  (work.kind == factor_kind::sparse ? multiply_by_sparse : multiply_by_dense)(work);
}

}  // namespace stipple::cli
