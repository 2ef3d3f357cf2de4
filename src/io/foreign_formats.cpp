#include "io/foreign_formats.hpp"

#include <algorithm>
#include <array>

#include "io/numbers.hpp"

namespace stipple::detail::io {
namespace {

using namespace std::string_view_literals;

struct signature {
  std::size_t position;
  std::string_view bytes;
  std::string_view description;
};

constexpr std::array<signature, 13> signatures{{
    {257, "ustar", "a tar archive; unpack it and give the .mtx file inside"},
    {0, "PK\3\4", "a zip archive; unpack it and give the .mtx file inside"},
    {0, "BZh", "compressed with bzip2; decompress it first"},
    {0, "\3757zXZ", "compressed with xz; decompress it first"},
    {0, "\x28\xb5\x2f\xfd", "compressed with zstd; decompress it first"},
    {0, "\x1f\x8b", "gzipped twice; decompress it once"},
    {0, "\xff\xfe", "UTF-16 text; save it as UTF-8"},
    {0, "\xfe\xff", "UTF-16 text; save it as UTF-8"},
    {0, "MATLAB ", "a MATLAB file; export the matrix as Matrix Market"},
    {0, "\x89HDF", "an HDF5 file; export the matrix as Matrix Market"},
    {0, "\x93NUMPY", "a NumPy file; export the matrix with scipy.io.mmwrite"},
    {0, "version https://git-lfs", "a Git LFS pointer; run git lfs pull"},
    {0, "<!DOCTYPE", "a web page; download the matrix itself"},
}};

/// Its third line starts with a type such as RUA or psa.
bool is_harwell_boeing(std::string_view head) {
  for (int line = 1; line < 3; ++line) {
    head.remove_prefix(std::min(head.find('\n'), head.size() - 1) + 1);
    if (head.size() < 4) {
      return false;
    }
  }
  const std::string type = lower_case(head.substr(0, 4));
  const auto one_of = [](std::string_view letters, char c) {
    return letters.find(c) != std::string_view::npos;
  };
  return one_of("rcipq", type[0]) && one_of("suhzr", type[1]) && one_of("ae", type[2]) &&
         type[3] == ' ';
}

}  // namespace

std::optional<std::string_view> recognize_foreign(std::string_view head) {
  for (const auto& [position, bytes, description] : signatures) {
    if (head.size() > position && head.substr(position).starts_with(bytes)) {
      return description;
    }
  }
  if (!head.empty() && is_harwell_boeing(head)) {
    return "a Harwell-Boeing or Rutherford-Boeing file; only Matrix Market is read";
  }
  return std::nullopt;
}

bool has_gzip_ending(const std::filesystem::path& path) {
  return lower_case(path.extension().native()) == ".gz";
}

bool has_foreign_ending(std::filesystem::path path) {
  constexpr std::array endings{".bz2"sv,  ".xz"sv,      ".zst"sv,   ".lz4"sv, ".7z"sv,  ".zip"sv,
                               ".tar"sv,  ".tgz"sv,     ".npy"sv,   ".npz"sv, ".mat"sv, ".h5"sv,
                               ".hdf5"sv, ".bin"sv,     ".petsc"sv, ".csv"sv, ".tsv"sv, ".json"sv,
                               ".xlsx"sv, ".parquet"sv, ".hb"sv,    ".rb"sv,  ".rua"sv, ".rsa"sv,
                               ".cua"sv,  ".csa"sv,     ".pua"sv,   ".psa"sv};
  if (has_gzip_ending(path)) {
    path.replace_extension();
  }
  return std::ranges::count(endings, lower_case(path.extension().native())) > 0;
}

}  // namespace stipple::detail::io
