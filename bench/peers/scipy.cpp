// Runs SciPy in a process of its own, and passes arrays through files.
#include <format>
#include <fstream>

#include "peers/conversion.hpp"
#include "peers/elsewhere.hpp"
#include "peers/ordering.hpp"
#include "peers/scipy_read.hpp"
#include "temporary_folder.hpp"

namespace stipple::bench {
namespace {

namespace fs = std::filesystem;

// The build wraps scipy_peer.py in a string literal, so that the program needs no file beside it.
constexpr const char* script =
#include "scipy_peer.py.inc"
    ;

/// Runs a job of the script, and returns its microseconds.
double run_script(const std::string& python, const fs::path& folder, double milliseconds,
                  const std::vector<std::string>& job) {
  std::vector<std::string> words{python, "-c", script, folder, std::to_string(milliseconds)};
  words.insert(words.end(), job.begin(), job.end());
  if (run_program(words) != 0) {
    std::ifstream outcome(folder / "outcome");
    std::string reason;
    throw std::runtime_error(std::getline(outcome, reason) ? reason : python + " failed");
  }
  double us = 0;
  read_file(folder / "outcome", std::as_writable_bytes(std::span(&us, 1)));
  return us;
}

std::string layout_word(const sparse_arrays& a) {
  return std::format("{},{},{},{},{},{:d}", name_of(a.format), a.rows, a.cols, a.block.rows,
                     a.block.cols, a.block.order == order::by_column);
}

double time_conversion(const conversion_task& task, const std::string& method,
                       const std::string& python, double milliseconds) {
  constexpr std::array names{"outer", "inner", "values"};
  const temporary_folder folder;
  for (std::size_t i = 0; i < names.size(); ++i) {
    write_file(folder.path() / names[i], task.from.arrays(task.types)[i]);
  }
  const double us = run_script(
      python, folder.path(), milliseconds,
      {"convert", method, std::string(1, task.types.type), std::to_string(task.types.index_bits),
       std::to_string(task.types.base), layout_word(task.from), layout_word(task.to)});
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (task.written()[i]) {
      read_file(folder.path() / names[i], task.to.arrays(task.types)[i]);
    }
  }
  return us;
}

}  // namespace

scipy_outcome time_scipy_read(const std::string& python, const fs::path& matrix,
                              const host_array<std::complex<double>>& x, std::int64_t rows,
                              double milliseconds) {
  const auto folder = matrix.parent_path();
  write_file(folder / "x", std::as_bytes(std::span(x)));
  scipy_outcome outcome{run_script(python, folder, milliseconds, {"read", matrix}),
                        host_array<std::complex<double>>(rows)};
  read_file(folder / "y", std::as_writable_bytes(std::span(outcome.y)));
  return outcome;
}

peer scipy_rcm_peer(const ordering_task& task, const std::string& python, double milliseconds) {
  return {.name = "scipy", .run_elsewhere = [=] {
            const temporary_folder folder;
            const auto& a = task.matrix;
            write_file(folder.path() / "outer", std::as_bytes(std::span(a.offsets, a.rows + 1)));
            write_file(folder.path() / "inner", std::as_bytes(std::span(a.columns, a.nnz)));
            const double us = run_script(python, folder.path(), milliseconds, {"rcm"});
            read_file(folder.path() / "permutation",
                      std::as_writable_bytes(std::span(task.permutation, a.rows)));
            return us;
          }};
}

std::vector<peer> scipy_peers(const conversion_task& task, const std::string& python,
                              double milliseconds) {
  if (task.kind == conversion_kind::refill || task.from.format == format::ell ||
      task.to.format == format::ell) {
    return {};
  }
  const auto with = [&](const std::string& library, const std::string& method) -> peer {
    return {.name = library + "_" + method,
            .run_elsewhere = [=] { return time_conversion(task, method, python, milliseconds); }};
  };
  std::vector peers{with("scipy", std::string("to") + name_of(task.to.format))};
  // SciPy's own methods do more than the rows.
  if (task.kind == conversion_kind::compress) {
    peers.push_back(with("numpy", "searchsorted"));
  } else if (task.kind == conversion_kind::expand) {
    peers.push_back(with("numpy", "repeat"));
  }
  return peers;
}

}  // namespace stipple::bench
