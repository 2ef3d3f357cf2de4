#include "options.hpp"

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <sstream>

#include "cases.hpp"

namespace stipple::bench {
namespace {

constexpr int usage_status = 2;

void add_factor(CLI::App& app, const std::string& name, std::complex<double>& factor,
                const std::string& help) {
  const auto parse = [name, &factor](const std::string& text) {
    std::istringstream input(text);
    if (char rest = 0; !(input >> factor) || input >> rest) {
      throw CLI::ValidationError(name, "'" + text + "' is neither a number nor (real,imaginary)");
    }
  };
  app.add_option_function<std::string>(name, parse, help);
}

void add_letter(CLI::App& app, const std::string& name, char& letter,
                const std::vector<std::string>& allowed, const std::string& help) {
  app.add_option_function<std::string>(
         name, [&letter](const std::string& text) { letter = text.front(); }, help)
      ->check(CLI::IsMember(allowed));
}

void add_block(CLI::App& app, block_shape& block) {
  const auto parse = [&block](const std::string& text) {
    constexpr std::int64_t most = 32'768;
    std::istringstream input(text);
    char cross = 0;
    if (char rest = 0; !(input >> block.rows >> cross >> block.cols) || input >> rest ||
                       cross != 'x' || std::min(block.rows, block.cols) < 1 ||
                       std::max(block.rows, block.cols) > most) {
      throw CLI::ValidationError("--block", "'" + text + "' is not RxC, each from 1 to 32768");
    }
  };
  app.add_option_function<std::string>("--block", parse, "Rows and columns of a block [3x3]");
}

void add_options(CLI::App& app, options& chosen) {
  std::string names;
  for (const auto& family : families()) {
    for (const auto& name : family.cases) {
      names += " " + name;
    }
  }
  app.footer("Cases:" + names);
  app.add_option("CASE", chosen.cases, "A case, or the part before a slash for all under it")
      ->required()
      ->check([](const std::string& name) { return is_case(name) ? "" : "no case " + name; });
  app.add_option("--matrices", chosen.matrices, "Files or folders [$STIPPLE_MATRICES/real]")
      ->check(CLI::ExistingPath);
  app.add_option("--class", chosen.classes, "Classes of matrices [all but shapes]")
      ->check(CLI::IsMember({"small", "tiled", "generated", "shapes"}));
  app.add_option("--only", chosen.only, "Names of the matrices to run [all]");
  app.add_option("--device", chosen.device, "Where to run [auto]")
      ->check(CLI::IsMember({"auto", "cpu", "cuda"}));
  add_letter(app, "--type", chosen.type, {"s", "d", "c", "z"}, "Value type [d]");
  app.add_option("--json", chosen.json, "File for one JSON object per row");
  add_factor(app, "--alpha", chosen.alpha, "Factor of the product: 2.5 or (1,-2) [1]");
  add_factor(app, "--beta", chosen.beta, "Factor of the old y [0]");
  add_letter(app, "--op", chosen.op, {"n", "t", "c"}, "A, its transpose or its adjoint [n]");
  app.add_option("--base", chosen.base, "Index base [0]")->check(CLI::IsMember({0, 1}));
  app.add_option("--index", chosen.index_bits, "Index bits [32]")->check(CLI::IsMember({32, 64}));
  add_block(app, chosen.block);
  app.add_option_function<std::string>(
         "--order",
         [&chosen](const std::string& text) {
           chosen.dense_order = text == "by-row" ? order::by_row : order::by_column;
         },
         "How dense matrices are stored [by-row]")
      ->check(CLI::IsMember({"by-row", "by-column"}));
  app.add_flag("--misalign", chosen.misaligned, "Start the arrays of spmv one element late");
  app.add_flag_callback("--no-peers", [&chosen] { chosen.peers = false; }, "Time Stipple alone");
  app.add_option("--entries", chosen.tiled_entries,
                 "Entries of a tiled matrix or a shape [30000000]")
      ->check(CLI::Range(1, 1'000'000'000));
  app.add_option_function<double>(
         "--milliseconds", [&chosen](double time) { chosen.milliseconds = time; },
         "Timed calls per measurement [14 on a GPU, 100 on a CPU]")
      ->check(CLI::PositiveNumber);
  app.add_option("--python", chosen.python, "Interpreter that has SciPy [python3]")
      ->envname("STIPPLE_PYTHON");
}

}  // namespace

std::optional<int> parse_command_line(int argc, const char* const* argv, options& chosen) {
  CLI::App app("Times Stipple beside its peers, and checks both sides' results.", "stipple-bench");
  add_options(app, chosen);
  try {
    app.parse(argc, argv);
    if (!chosen.is_complex() && (chosen.alpha.imag() != 0 || chosen.beta.imag() != 0)) {
      throw CLI::ValidationError("--type", "a complex alpha or beta needs type c or z");
    }
  } catch (const CLI::ParseError& failure) {
    return app.exit(failure) == 0 ? 0 : usage_status;
  }
  const char* folder = std::getenv("STIPPLE_MATRICES");
  if (chosen.matrices.empty() && folder != nullptr && *folder != '\0') {
    chosen.matrices.push_back(std::string(folder) + "/real");
  }
  return std::nullopt;
}

}  // namespace stipple::bench
