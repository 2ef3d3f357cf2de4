// The command line's grammar, and the exit status.
#include "command_line.hpp"

#include <strings.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cctype>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <format>
#include <stipple/generate.hpp>

namespace stipple::cli {
namespace {

enum exit_status : std::uint8_t { done = 0, failed = 1, misused = 2, unconverged = 3 };

/// An option whose words stand, in order, for the members of an enumeration.
template <class Choice, class Target>
void add_choice(CLI::App& command, const std::string& name, Target& target,
                const std::vector<std::string>& words, const std::string& help) {
  const auto choose = [&target, words](const std::string& word) {
    target = static_cast<Choice>(std::ranges::find(words, word) - words.begin());
  };
  command.add_option_function<std::string>(name, choose, help)
      ->type_name("")
      ->check(CLI::IsMember(words));
}

/// A file, where - stands for `standard_stream`.
template <class Target>
CLI::Option* add_file(CLI::App& command, const std::string& name, Target& target,
                      const char* standard_stream, const std::string& help) {
  const auto assign = [&target, standard_stream](const std::string& path) {
    target = path == "-" ? standard_stream : path;
  };
  return command.add_option_function<std::string>(name, assign, help)->type_name("FILE");
}

/// CLI11 would take a number with a leading zero for octal.
std::string in_decimal(const std::string& number) {
  const std::size_t start = number.find_first_not_of('0');
  return start == std::string::npos || std::isdigit(static_cast<unsigned char>(number[start])) == 0
             ? number
             : number.substr(start);
}

constexpr const char* input = "/dev/stdin";
constexpr const char* output = "/dev/stdout";

void declare(CLI::App& command, info_arguments& arguments) {
  add_file(command, "A", arguments.matrix, input, "The matrix")->required();
  command.add_flag("--json", arguments.json, "Print one JSON object");
}

/// A name without an ending may be a pipe or a device.
std::string unless_svg(const std::string& name) {
  const std::string ending = std::filesystem::path(name).extension();
  return ending.empty() || strcasecmp(ending.c_str(), ".svg") == 0
             ? ""
             : "the picture is SVG, and cannot end in " + ending;
}

void declare(CLI::App& command, spy_arguments& arguments) {
  add_file(command, "A", arguments.matrix, input, "The matrix")->required();
  add_file(command, "-o,--output", arguments.output, output,
           "Where to write an SVG picture; without it, the terminal shows one")
      ->check(unless_svg);
  command.add_flag("--reorder{rcm}")
      ->description(
          "Draw it in reverse Cuthill-McKee order, or with --reorder=colour by the colours "
          "of its graph")
      ->check(CLI::IsMember({"rcm", "colour"}).description(""))
      ->each([&arguments](const std::string& name) {
        arguments.reorder = name == "rcm" ? ordering::rcm : ordering::colour;
      });
}

void declare(CLI::App& command, generate_arguments& arguments) {
  command.add_option("KIND", arguments.kind, "The kind of matrix")
      ->type_name("")
      ->check(CLI::IsMember(generator_kinds()))
      ->required();
  command
      .add_option("SIZE", arguments.size,
                  "A grid's edge; for cloud the number of points; for rmat log2 of the rows")
      ->transform(in_decimal)
      ->required();
  add_file(command, "-o,--output", arguments.output, output, "Where to write it")->required();
}

void declare(CLI::App& command, convert_arguments& arguments) {
  add_file(command, "IN", arguments.input, input, "The file to read")->required();
  add_file(command, "OUT", arguments.output, output,
           "The file to write: .mtx, .rb, .hb or a type such as .rsa, with or without .gz")
      ->required();
}

void refuse_two_inputs(const std::string& a, const std::optional<std::string>& b) {
  if (a == input && b == input) {
    throw CLI::ValidationError("A and B cannot both be standard input");
  }
}

void declare(CLI::App& command, multiply_arguments& arguments) {
  add_file(command, "A", arguments.matrix, input, "The matrix")->required();
  add_file(command, "B", arguments.factor, input,
           "A vector, or a dense or sparse matrix; ones if absent");
  add_file(command, "-o,--output", arguments.output, output, "Where to write the product");
  auto* transpose = command.add_flag("--transpose", arguments.transpose, "Use A's transpose");
  command.add_flag("--adjoint", arguments.adjoint, "Use A's conjugate transpose")
      ->excludes(transpose);
  add_choice<value_type>(command, "--type", arguments.type, {"s", "d", "c", "z"},
                         "Float, double or their complex types; by default d, or z if a file is "
                         "complex");
  const auto names = std::format("{:n:s}", storage_names());
  const auto choose_storage = [&arguments, names](const std::string& word) {
    const auto choice = storage_named(word);
    if (!choice) {
      throw CLI::ValidationError(std::format(
          "--format: {} is none of {}, with blocks as in bsr:3 or gebsr:3x2", word, names));
    }
    arguments.storage = *choice;
  };
  command
      .add_option_function<std::string>("--format", choose_storage,
                                        std::format("How A is stored: {}. Blocks are given as in "
                                                    "bsr:3 or gebsr:3x2. By default optimized",
                                                    names))
      ->type_name("NAME");
  command.parse_complete_callback(
      [&arguments] { refuse_two_inputs(arguments.matrix, arguments.factor); });
}

void declare(CLI::App& command, solve_arguments& arguments) {
  add_file(command, "A", arguments.matrix, input, "The matrix")->required();
  add_file(command, "B", arguments.right_side, input,
           "The right-hand side, or several as columns; ones if absent");
  add_file(command, "-o,--output", arguments.output, output, "Where to write the solution");
  std::vector<std::string> methods;
  for (int kind = 0; kind <= std::to_underlying(method::lsqr); ++kind) {
    methods.emplace_back(name_of(static_cast<method>(kind)));
  }
  add_choice<method>(command, "--method", arguments.method, methods, "By default automatic");
  add_choice<preconditioner_choice>(
      command, "--preconditioner", arguments.preconditioner,
      {preconditioner_names.begin(),
       std::ranges::find(preconditioner_names, std::string_view("operator"))},
      "By default automatic");
  command.add_option("--tolerance", arguments.tolerance, "For |b - A x| / |b|; by default 1e-8")
      ->check(CLI::Range(0.0, 1.0));
  command.add_option("--max-iterations", arguments.max_iterations, "For each right-hand side")
      ->capture_default_str()
      ->transform(in_decimal)
      ->check(CLI::NonNegativeNumber);
  add_file(command, "--plot", arguments.plot, output, "Where to draw the residuals, as SVG")
      ->check(unless_svg);
  command.add_flag("--json", arguments.json, "Print one JSON object");
  command.parse_complete_callback([&arguments] {
    refuse_two_inputs(arguments.matrix, arguments.right_side);
    if (arguments.plot && arguments.plot == arguments.output) {
      throw CLI::ValidationError("the solution and the plot cannot go to one file");
    }
  });
}

/// With `shared`, that runs it.
template <class Arguments>
void add_command(CLI::App& program, const std::string& name, const std::string& help,
                 void (*shared)(const Arguments&, const sharing_arguments&,
                                device_choice) = nullptr) {
  struct parsed_line {
    Arguments arguments;
    sharing_arguments sharing;
    device_choice device = device_choice::automatic;
  };
  const auto line = std::make_shared<parsed_line>();
  CLI::App& command = *program.add_subcommand(name, help);
  declare(command, line->arguments);
  add_choice<device_choice>(command, "--device", line->device, {"auto", "cpu", "cuda"},
                            "Where to work; by default auto");
  if (shared == nullptr) {
    command.callback([line] { run(line->arguments, line->device); });
    return;
  }
  add_choice<partition>(command, "--partition", line->sharing.partition, {"metis", "blocks"},
                        "How to share out a square matrix's rows; by default metis");
  if (std::same_as<Arguments, solve_arguments>) {
    command
        .add_option("--overlap", line->sharing.overlap, "Use additive Schwarz, with so many layers")
        ->transform(in_decimal)
        ->check(CLI::NonNegativeNumber);
  }
  command.callback([=] { shared(line->arguments, line->sharing, line->device); });
}

/// One line, even when a file's name holds control characters.
exit_status complain(exit_status status, std::string message) {
  std::ranges::replace_if(message, [](unsigned char c) { return c < ' '; }, '?');
  std::fprintf(stderr, "stipple: %s\n", message.c_str());
  return status;
}

exit_status parse_and_run(int argc, char** argv, const shared_commands* shared) {
  const std::string name = shared == nullptr ? "stipple" : "stipple-mpi";
  CLI::App program(
      "Sparse linear algebra on Matrix Market, Harwell-Boeing and Rutherford-Boeing files.", name);
  program.set_version_flag("--version", std::format("stipple {}", version()));
  program.require_subcommand(0, 1);
  if (shared == nullptr) {
    add_command<info_arguments>(program, "info", "Describe a matrix and advise on its format");
    add_command<spy_arguments>(program, "spy", "Draw where a matrix has its entries");
    add_command<generate_arguments>(program, "generate", "Write a test matrix of any size");
    add_command<convert_arguments>(program, "convert", "Check a file and write it in any format");
  }
  add_command<multiply_arguments>(program, "multiply",
                                  "Multiply a matrix by a vector or a matrix, and time it",
                                  shared == nullptr ? nullptr : shared->multiply);
  add_command<solve_arguments>(program, "solve",
                               "Solve A x = b, or find its least-squares solution",
                               shared == nullptr ? nullptr : shared->solve);
  try {
    program.parse(argc, argv);
  } catch (const not_converged& result) {
    return complain(unconverged, result.what());
  } catch (const CLI::Success& request) {
    program.exit(request);
    return done;
  } catch (const CLI::ParseError& mistake) {
    const auto chosen = program.get_subcommands();
    if (const auto words = program.remaining();
        chosen.empty() && !words.empty() && !words.front().starts_with('-')) {
      return complain(misused,
                      std::format("there is no subcommand {}; see {} --help", words.front(), name));
    }
    return complain(misused, std::format("{}; see {} {}--help", mistake.what(), name,
                                         chosen.empty() ? "" : chosen.front()->get_name() + " "));
  }
  if (program.get_subcommands().empty()) {
    std::fputs(program.help().c_str(), stderr);
    return misused;
  }
  return done;
}

}  // namespace

int run_command_line(int argc, char** argv, const shared_commands* shared) {
  // A write past the limit on file size then fails like any other, and is cleaned up.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const exit_status status = parse_and_run(argc, argv, shared);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      return complain(failed, "cannot write to standard output");
    }
    return status;
  } catch (const std::bad_alloc&) {
    return complain(failed, "out of host memory");
  } catch (const std::exception& failure) {
    return complain(failed, failure.what());
  }
}

}  // namespace stipple::cli
