#include "suite.hpp"

#include <algorithm>
#include <limits>
#include <stipple/generate.hpp>
#include <stipple/io.hpp>

#include "shapes.hpp"

namespace stipple::bench {
namespace {

namespace fs = std::filesystem;

std::vector<suite_member> generated_members() {
  return {{"poisson7", "generated", {}, 200, 160},
          {"box27", "generated", {}, 128, 96},
          {"elastic3", "generated", {}, 64, 48},
          {"cloud", "generated", {}, 2'900'000, 1'000'000},
          {"rmat", "generated", {}, 22, 20}};
}

fs::path without_gz(const fs::path& file) {
  return file.extension() == ".gz" ? file.stem() : file.filename();
}

std::vector<fs::path> list_files(const std::vector<std::string>& places) {
  std::vector<fs::path> files;
  for (const auto& place : places) {
    if (!fs::is_directory(place)) {
      files.emplace_back(place);
      continue;
    }
    const auto before = std::ssize(files);
    for (const auto& entry : fs::directory_iterator(place)) {
      if (without_gz(entry.path()).extension() == ".mtx") {
        files.push_back(entry.path());
      }
    }
    std::sort(files.begin() + before, files.end());
  }
  return files;
}

host_matrix load(const fs::path& path, context& host) {
  matrix_file file(path);
  const file_field field = file.header().field;
  if (field == file_field::complex) {
    return to_host_matrix(read_matrix<std::complex<double>>(host, std::move(file)));
  }
  auto a = to_host_matrix(read_matrix<double>(host, std::move(file), {.round_integers = true}));
  if (field == file_field::pattern) {
    // All ones would flatter a format that compresses values.
    a.real = random_array<double>(random_use::pattern_value, a.nnz());
  }
  return a;
}

std::int64_t count_copies(const host_matrix& a, const options& chosen, std::size_t memory_bytes) {
  // The source, two packed directions and a peer's copy; x and y, and what checks them.
  constexpr std::int64_t matrices = 4;
  constexpr std::int64_t vectors = 4;
  const std::int64_t value_bytes =
      with_value_type(chosen.type, [](auto zero) { return std::int64_t{sizeof(zero)}; });
  const std::int64_t copy_bytes = (matrices * a.nnz() + vectors * (a.rows + a.cols + 1)) *
                                  (value_bytes + chosen.index_bits / 8);
  const std::int64_t entries = std::max<std::int64_t>(a.nnz(), 1);

  const std::int64_t wanted = (chosen.tiled_entries + entries - 1) / entries;
  const std::int64_t fitting = static_cast<std::int64_t>(memory_bytes / 4) / copy_bytes;
  const std::int64_t indexable =
      (std::numeric_limits<std::int32_t>::max() - 1) / std::max({a.rows, a.cols, entries});
  return std::max<std::int64_t>(1, std::min({wanted, fitting, indexable}));
}

host_matrix tile(const host_matrix& a, std::int64_t copies) {
  const std::int64_t nnz = copies * a.nnz();
  host_matrix tiled{copies * a.rows,
                    copies * a.cols,
                    host_array<std::int32_t>(copies * a.rows + 1),
                    host_array<std::int32_t>(nnz),
                    host_array<double>(nnz),
                    host_array<double>(a.is_complex() ? nnz : 0),
                    copies};
  tiled.offsets.back() = static_cast<std::int32_t>(nnz);
#pragma omp parallel for
  for (std::int64_t copy = 0; copy < copies; ++copy) {
    const std::int64_t first = copy * a.nnz();
    const double factor = random_factor(random_use::tile_factor, copy);
    for (std::int64_t i = 0; i < a.rows; ++i) {
      tiled.offsets[copy * a.rows + i] = static_cast<std::int32_t>(first + a.offsets[i]);
    }
    for (std::int64_t k = 0; k < a.nnz(); ++k) {
      tiled.columns[first + k] = static_cast<std::int32_t>(copy * a.cols + a.columns[k]);
      tiled.real[first + k] = factor * a.real[k];
    }
    for (std::int64_t k = 0; k < std::ssize(a.imaginary); ++k) {
      tiled.imaginary[first + k] = factor * a.imaginary[k];
    }
  }
  return tiled;
}

}  // namespace

std::vector<suite_member> list_suite(const options& chosen) {
  std::vector<suite_member> suite;
  const auto files = list_files(chosen.matrices);
  for (const char* matrix_class : {"small", "tiled"}) {
    for (const auto& file : files) {
      suite.push_back({without_gz(file).stem(), matrix_class, file});
    }
  }
  std::ranges::move(generated_members(), std::back_inserter(suite));
  if (std::ranges::contains(chosen.classes, "shapes")) {
    for (const std::string& name : shape_names()) {
      suite.push_back({name, "shapes", {}, chosen.tiled_entries, chosen.tiled_entries});
    }
  }
  std::erase_if(suite,
                [&](const auto& member) { return !selects(chosen.classes, member.matrix_class); });

  for (const auto& name : chosen.only) {
    if (std::ranges::find(suite, name, &suite_member::name) == suite.end()) {
      throw std::runtime_error("--only: the chosen classes have no matrix named " + name);
    }
  }
  std::erase_if(suite, [&](const auto& member) { return !selects(chosen.only, member.name); });
  if (suite.empty()) {
    throw std::runtime_error("no matrix files: give --matrices, or set STIPPLE_MATRICES");
  }
  return suite;
}

host_matrix build_matrix(const suite_member& member, const options& chosen, context& host,
                         std::size_t memory_bytes) {
  if (member.matrix_class == "shapes") {
    return make_shape(member.name, member.size);
  }
  if (member.file.empty()) {
    return to_host_matrix(generate<double>(host, member.name, member.size));
  }
  auto a = load(member.file, host);
  if (member.matrix_class == "tiled") {
    return tile(a, count_copies(a, chosen, memory_bytes));
  }
  return a;
}

}  // namespace stipple::bench
