// The case that reads an uncompressed Matrix Market file into CSR, on the host.
#include <zlib.h>

#include <array>
#include <format>
#include <stipple/io.hpp>

#include "machine/timing.hpp"
#include "peers/scipy_read.hpp"
#include "spmv/reference.hpp"
#include "temporary_folder.hpp"
#include "trial.hpp"

namespace stipple::bench {
namespace {

namespace fs = std::filesystem;
using complex = std::complex<double>;

/// Keeps the file's own text, which decides what parsing costs.
void uncompress(const fs::path& from, const fs::path& to) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> input(gzopen(from.c_str(), "rb"), gzclose);
  std::ofstream output(to, std::ios::binary);
  std::array<char, 65'536> buffer{};
  int length = -1;
  while (input && (length = gzread(input.get(), buffer.data(), buffer.size())) > 0) {
    output.write(buffer.data(), length);
  }
  if (length < 0 || !output.flush()) {
    throw std::runtime_error(std::format("cannot copy {} to {}", from.string(), to.string()));
  }
}

template <class T>
void write_copy(context& host, const host_matrix& a, const fs::path& file) {
  const auto entries = a.entries<T>();
  write_matrix(
      host, file,
      csr_view<T>{a.rows, a.cols, a.nnz(), a.offsets.data(), a.columns.data(), entries.data()});
}

/// The two readers share nothing, so each checks the other. Throws if they disagree.
void compare_with_scipy(const workbench& bench, const fs::path& file, const host_matrix& ours,
                        row& result) {
  const auto x = random_array<complex>(random_use::x, ours.cols);
  scipy_outcome scipy;
  try {
    scipy =
        time_scipy_read(bench.chosen.python, file, x, ours.rows, bench.milliseconds_on(bench.host));
  } catch (const std::exception& failure) {
    result.notes.push_back(std::format("scipy: {}", failure.what()));
    return;
  }
  const reference_product<complex> reference(
      {.rows = ours.rows, .cols = ours.cols, .alpha = 1}, ours, ours.entries<complex>().data(),
      x.data(), random_array<complex>(random_use::y, ours.rows).data());
  try {
    result.figures["peer_error"] = reference.check(scipy.y.data());
  } catch (const std::runtime_error& failure) {
    throw std::runtime_error(std::format("SciPy reads another matrix: {}", failure.what()));
  }
  result.peer = "scipy";
  result.figures["peer_us"] = scipy.us;
}

template <class T>
void time_reading(const workbench& bench, row& result) {
  context& host = bench.host.ctx();
  const temporary_folder folder;
  const auto file = folder.path() / "copy.mtx";
  const auto read = [&](const fs::path& path) {
    return read_matrix<T>(host, path, {.round_integers = true});
  };

  // The suite gives a pattern file random values, so a given file is compared with its original.
  const bool is_given = bench.member.matrix_class == "small";
  if (is_given) {
    uncompress(bench.member.file, file);
  } else {
    write_copy<T>(host, bench.matrix, file);
  }
  const auto ours = to_host_matrix(read(file));
  if (is_given ? ours != to_host_matrix(read(bench.member.file)) : ours != bench.matrix) {
    throw std::runtime_error("the copy reads as another matrix");
  }

  result.figures["error"] = 0;
  result.figures["setup_us"] = 0;
  result.figures["us"] =
      median_us(bench.host, [&] { read(file); }, bench.milliseconds_on(bench.host));
  record_floor(bench.host, fs::file_size(file), result);
  if (bench.chosen.peers) {
    compare_with_scipy(bench, file, ours, result);
  }
}

void run_read(const workbench& bench, std::span<const std::string> cases) {
  bench.run_case(cases.front(), [&](row& result) {
    result.device = bench.host.device();
    result.hardware = bench.host.ctx().hardware();
    // SciPy reads doubles, whatever the benchmark's type.
    result.type = bench.matrix.is_complex() ? 'z' : 'd';
    if (bench.matrix.is_complex()) {
      time_reading<complex>(bench, result);
    } else {
      time_reading<double>(bench, result);
    }
  });
}

}  // namespace

family read_family() { return {{"read"}, run_read}; }

}  // namespace stipple::bench
