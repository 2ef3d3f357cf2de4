// `solve`: the system from its files, and the report.
#include <nlohmann/json.hpp>
#include <print>
#include <stipple/convert.hpp>
#include <stipple/solve.hpp>

#include "device.hpp"
#include "input.hpp"
#include "ranks.hpp"
#include "report.hpp"
#include "svg.hpp"
#include "timing.hpp"

namespace stipple::cli {
namespace {

struct solved_system {
  std::int64_t entries = 0;
  /// Of the first column that did not converge, or else of that with the largest residual.
  solve_report worst;
  /// Of all columns.
  std::int64_t iterations = 0;
  double setup_seconds = 0;
  double solve_seconds = 0;
};

/// The columns of B, which may also be one row. Throws unless it fits A.
std::int64_t sides_in(const solve_arguments& arguments, const file_header& a,
                      const file_header& b) {
  if (b.rows != a.rows && (b.rows != 1 || b.cols != a.rows)) {
    throw error(
        errc::shape_mismatch,
        std::format("{} is {} x {}, but {} is {} x {} and needs {}", *arguments.right_side, b.rows,
                    b.cols, arguments.matrix, a.rows, a.cols, counted(a.rows, "row", "rows")));
  }
  return b.rows == a.rows ? b.cols : 1;
}

template <class T>
solved_system solve_as(context& ctx, const solve_arguments& arguments, matrix_file matrix,
                       std::optional<matrix_file> right_side) {
  const file_header header = matrix.header();
  const std::int64_t sides = right_side ? sides_in(arguments, header, right_side->header()) : 1;
  context host = context::cpu();
  solved_system result;
  // With base 1, errors name rows as the file does.
  const auto a = with_matrix_from<T>(host, std::move(matrix), 0, [&](const auto& read) {
    return with_matrix_in(ctx, read, [&](const auto& placed) {
      return convert(ctx, as_any(placed), {format::csr, as_any(placed).wide_indices}, {.base = 1});
    });
  });
  result.entries = a.nnz();
  const auto b = right_side ? read_dense<T>(ctx, *std::move(right_side), order::by_column,
                                            {.round_integers = true})
                            : make_dense<T>(ctx, header.rows, 1, order::by_column, T{1});
  auto x = make_dense<T>(ctx, header.cols, sides, order::by_column);

  std::optional<progress_line> line;
  const auto show = [&](const solve_progress& so_far) {
    line->show(std::format("iteration {}, residual {:.1e}", so_far.iterations, so_far.residual));
    return true;
  };
  constexpr std::int64_t few_sides = 8;
  solve_options<T> options = options_of<T>(arguments);
  options.progress = show;
  column_solver<T> solve_column;
  line.emplace("setting up");
  result.setup_seconds = seconds_for(ctx, [&] {
    if (arguments.ranks != nullptr) {
      solve_column = arguments.ranks->of<T>().set_up(a.view(), options);
      return;
    }
    const auto own = std::make_shared<solver<T>>(
        make_solver(ctx, a, options, sides > few_sides ? solver_use::repeated : solver_use::brief));
    solve_column = [&ctx, own](auto right, auto solution) {
      return own->solve(ctx, right, solution);
    };
  });
  line.emplace("solving");
  result.solve_seconds = seconds_for(ctx, [&] {
    for (std::int64_t k = 0; k < sides; ++k) {
      solve_report report =
          solve_column(vector_view{b.values().data + k * header.rows, header.rows, ctx.space()},
                       vector_view{x.values().data + k * header.cols, header.cols, ctx.space()});
      result.iterations += report.iterations;
      if (result.worst.converged() &&
          (!report.converged() || report.residual >= result.worst.residual)) {
        result.worst = std::move(report);
      }
    }
  });
  line.reset();
  if (arguments.output) {
    write_with_progress("writing", [&](const write_options& writing) {
      write_dense(ctx, *arguments.output, x, writing);
    });
  }
  return result;
}

std::string describe_method(const solve_report& report) {
  return std::format("{}, preconditioner {}", name_of(report.method), report.preconditioner);
}

void print_json(const solve_arguments& arguments, const solved_system& solved, const context& own) {
  const context& ctx = arguments.ranks == nullptr ? own : *arguments.ranks->device;
  using json = nlohmann::ordered_json;
  const solve_report& worst = solved.worst;
  const json report{{"file", arguments.matrix},
                    {"converged", worst.converged()},
                    {"outcome", name_of(worst.outcome)},
                    {"method", name_of(worst.method)},
                    {"preconditioner", worst.preconditioner},
                    {"iterations", solved.iterations},
                    {"residual", worst.residual},
                    {"condition", worst.condition ? json(*worst.condition) : json()},
                    {"setup_s", solved.setup_seconds},
                    {"solve_s", solved.solve_seconds},
                    {"device", device_name(ctx)},
                    {"hardware", ctx.hardware()},
                    {"ranks", arguments.ranks == nullptr ? 1 : arguments.ranks->count}};
  std::println(report_stream({arguments.output, arguments.plot}), "{}",
               report.dump(-1, ' ', false, json::error_handler_t::replace));
}

void print_text(const solve_arguments& arguments, const file_header& header,
                const solved_system& solved, const context& ctx) {
  const solve_report& worst = solved.worst;
  std::vector<report_line> lines{
      {"file", describe_file(arguments.matrix, header)},
      {"matrix", describe_shape(header.rows, header.cols, solved.entries)},
      {"right side", arguments.right_side.value_or("ones")},
      {"device", describe_device(ctx, arguments.ranks)},
      {"method", describe_method(worst)},
      {"outcome", std::format("{} after {}", name_of(worst.outcome),
                              counted(solved.iterations, "iteration", "iterations"))},
      {"residual", std::format("{:.2g}, recomputed", worst.residual)},
      {"time", std::format("{} to set up, {} to solve", describe_seconds(solved.setup_seconds),
                           describe_seconds(solved.solve_seconds))}};
  if (worst.condition) {
    lines.push_back(
        {"condition", std::format("at least {:.3g}, once preconditioned", *worst.condition)});
  }
  if (worst.multigrid) {
    lines.push_back({"multigrid", std::format("{}, with {:.2f} times the matrix's entries",
                                              counted(worst.multigrid->levels, "level", "levels"),
                                              worst.multigrid->operator_complexity)});
  }
  print_report(std::move(lines), arguments.output, arguments.plot);
}

}  // namespace

void run(const solve_arguments& arguments, device_choice device) {
  context ctx = open_context(device);
  matrix_file matrix(arguments.matrix);
  const file_header header = matrix.header();
  std::optional<matrix_file> right_side;
  value_type type = natural_type(header);
  if (arguments.right_side) {
    type = std::max(type, natural_type(right_side.emplace(*arguments.right_side).header()));
  }
  const solved_system solved =
      (type == value_type::z
           ? solve_as<std::complex<double>>
           : solve_as<double>)(ctx, arguments, std::move(matrix), std::move(right_side));
  if (arguments.plot) {
    write_text(*arguments.plot,
               draw_history(solved.worst.history, arguments.matrix, describe_method(solved.worst)));
  }
  arguments.json ? print_json(arguments, solved, ctx) : print_text(arguments, header, solved, ctx);
  if (!solved.worst.converged()) {
    throw not_converged(std::format("not converged: {}, at a residual of {:.2g}",
                                    name_of(solved.worst.outcome), solved.worst.residual));
  }
}

}  // namespace stipple::cli
