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
    {257, "ustar", "a tar archive; unpack it and give the matrix file inside"},
    {0, "PK\3\4", "a zip archive; unpack it and give the matrix file inside"},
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

}  // namespace

std::optional<std::string_view> recognize_foreign(std::string_view head) {
  for (const auto& [position, bytes, description] : signatures) {
    if (head.size() > position && head.substr(position).starts_with(bytes)) {
      return description;
    }
  }
  return std::nullopt;
}

bool has_gzip_ending(const std::filesystem::path& path) {
  return lower_case(path.extension().native()) == ".gz";
}

std::string format_ending(std::filesystem::path path) {
  if (has_gzip_ending(path)) {
    path.replace_extension();
  }
  return lower_case(path.extension().native()).erase(0, 1);
}

bool has_foreign_ending(const std::filesystem::path& path) {
  constexpr std::array endings{"bz2"sv,  "xz"sv,      "zst"sv,   "lz4"sv, "7z"sv,  "zip"sv,
                               "tar"sv,  "tgz"sv,     "npy"sv,   "npz"sv, "mat"sv, "h5"sv,
                               "hdf5"sv, "bin"sv,     "petsc"sv, "csv"sv, "tsv"sv, "json"sv,
                               "xlsx"sv, "parquet"sv, "svg"sv};
  return std::ranges::count(endings, format_ending(path)) > 0;
}

}  // namespace stipple::detail::io
