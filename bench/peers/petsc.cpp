// Runs PETSc's CG with algebraic multigrid, through stipple-bench-petsc.
#include <cmath>
#include <format>
#include <ranges>

#include "peers/elsewhere.hpp"
#include "peers/krylov.hpp"
#include "peers/petsc_outcome.hpp"
#include "temporary_folder.hpp"

namespace stipple::bench {
namespace {

/// The first line of a log that says something.
std::string first_complaint(const std::filesystem::path& log) {
  std::ifstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    if (!line.empty() && !line.contains("-----")) {
      return line;
    }
  }
  return "mpiexec failed";
}

/// One system in a folder, for all the variants.
class petsc_runner {
 public:
  petsc_runner(const krylov_task& task, int ranks, row& result, int& outrun)
      : task_(task), ranks_(ranks), result_(result), outrun_(outrun) {}

  double run(const std::string& name, std::string_view options) {
    if (!std::filesystem::exists(program_)) {
      throw std::runtime_error("PETSc was not found when the benchmark was built");
    }
    if (!std::filesystem::exists(file("b"))) {
      write_system();
    }
    const int status = run_program(command(options), file("log"));
    if (status == petsc_late_status) {
      outrun_ += seconds_ < most_seconds ? 1 : 0;
      throw std::runtime_error(std::format("stopped at {} s", seconds_));
    }
    if (status != 0) {
      throw std::runtime_error(first_complaint(file("log")));
    }
    petsc_outcome outcome;
    read_file(file("outcome"), std::as_writable_bytes(std::span(&outcome, 1)));
    read_file(file("x"), std::as_writable_bytes(std::span(task_.x, task_.a.rows)));
    result_.figures[name + "_setup_us"] = outcome.setup_us;
    result_.figures[name + "_iterations"] = outcome.iterations;
    seconds_ = std::min(seconds_, 1 + static_cast<int>(std::ceil(outcome.us / 1e6)));
    return outcome.us;
  }

 private:
  static constexpr int most_seconds = 120;

  [[nodiscard]] std::filesystem::path file(const char* name) const { return folder_.path() / name; }

  void write_system() const {
    const csr_view<double>& a = task_.a;
    write_file(file("offsets"), std::as_bytes(std::span(a.offsets, a.rows + 1)));
    write_file(file("columns"), std::as_bytes(std::span(a.columns, a.nnz)));
    write_file(file("values"), std::as_bytes(std::span(a.values, a.nnz)));
    write_file(file("b"), std::as_bytes(std::span(task_.b, a.rows)));
  }

  [[nodiscard]] std::vector<std::string> command(std::string_view options) const {
    // A rank takes the place of one of Stipple's threads, which may be a hardware thread, and gets
    // huge pages as they do.
    std::vector<std::string> words{"env",
                                   "OMP_NUM_THREADS=1",
                                   "GLIBC_TUNABLES=glibc.malloc.hugetlb=1",
                                   "OMPI_MCA_hwloc_base_use_hwthreads_as_cpus=1",
                                   "mpiexec",
                                   "-n",
                                   std::to_string(ranks_),
                                   program_,
                                   folder_.path()};
    const auto rest = std::format("{} -ksp_rtol {} -ksp_max_it {} {}", seconds_, task_.tolerance,
                                  task_.max_iterations, options);
    words.append_range(rest | std::views::split(' ') | std::ranges::to<std::vector<std::string>>());
    return words;
  }

  const krylov_task& task_;
  int ranks_;
  row& result_;
  int& outrun_;
  /// For one setup and solve. It falls to just over the fastest so far.
  int seconds_ = most_seconds;
  temporary_folder folder_;
  std::filesystem::path program_ =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("stipple-bench-petsc");
};

}  // namespace

std::vector<peer> petsc_peers(const krylov_task& task, int ranks, row& result, int& outrun) {
  const auto runner = std::make_shared<petsc_runner>(task, ranks, result, outrun);
  std::vector<peer> peers;
  for (const petsc_variant& variant : petsc_variants()) {
    peers.push_back({.name = variant.name,
                     .run_elsewhere = [=] { return runner->run(variant.name, variant.options); }});
  }
  return peers;
}

}  // namespace stipple::bench
