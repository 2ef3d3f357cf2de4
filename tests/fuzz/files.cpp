// Any bytes are a matrix that every route reads alike, or get an error that names the file.
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <filesystem>
#include <format>
#include <fstream>
#include <numeric>
#include <optional>
#include <stipple/stipple.hpp>

#include "fuzz/require.hpp"

namespace {

namespace fs = std::filesystem;
namespace st = stipple;
using std::int64_t;
using complex = std::complex<double>;

struct scratch_folder {
  scratch_folder() { fs::create_directory(path); }
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  /// Replacing a file would wait for the disk.
  [[nodiscard]] fs::path fresh(const char* name) const {
    fs::remove(path / name);
    return path / name;
  }

  fs::path path = fs::temp_directory_path() / std::format("stipple-fuzz-{}", getpid());
};

const scratch_folder folder;
st::context ctx = st::context::cpu(1);

/// Leaves little of the memory, so that the reader's own limit stops what would be slow.
const st::read_options small_only{
    .reserved_bytes =
        static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE) - (1 << 16))};

template <class Call>
auto unless_refused(const Call& call) -> std::optional<decltype(call())> {
  try {
    return call();
  } catch (const st::error& refusal) {
    const std::string_view message = refusal.what();
    require(message.starts_with(folder.path.native()), refusal.what());
    require(std::ranges::all_of(message.substr(folder.path.native().size()),
                                [](char c) { return c == '\t' || (c >= ' ' && c <= '~'); }),
            refusal.what());
    return std::nullopt;
  }
}

struct element {
  int64_t row;
  int64_t column;
  complex value;

  bool operator==(const element& other) const {
    const auto same = [](double a, double b) { return a == b || (a != a && b != b); };
    return row == other.row && column == other.column && same(value.real(), other.value.real()) &&
           same(value.imag(), other.value.imag());
  }
};

template <class T = complex, class I = std::int32_t>
std::optional<std::vector<element>> elements_in(const fs::path& path) {
  const auto matrix = unless_refused([&] { return st::read_matrix<T, I>(ctx, path, small_only); });
  if (!matrix) {
    return std::nullopt;
  }
  st::validate(ctx, *matrix);
  const auto a = matrix->view();
  std::vector<element> elements;
  for (int64_t row = 0; row < a.rows; ++row) {
    for (int64_t k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
      require(k == a.offsets[row] || a.columns[k - 1] < a.columns[k]);
      elements.push_back({row, a.columns[k], complex(a.values[k])});
    }
  }
  return elements;
}

void check_compressed(std::string_view text, const std::optional<std::vector<element>>& plain) {
  const fs::path path = folder.fresh("compressed");
  gzFile file = gzopen(path.c_str(), "wb1");
  gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
  require(gzclose(file) == Z_OK);
  const auto found = elements_in(path);
  require(found == plain || text.starts_with("\x1f\x8b"));
}

void check_dense(const fs::path& path, const std::optional<std::vector<element>>& sparse) {
  const auto dense = unless_refused(
      [&] { return st::read_dense<complex>(ctx, path, st::order::by_column, small_only); });
  if (dense && sparse) {
    for (const element& e : *sparse) {
      require(e ==
              element{e.row, e.column, dense->values().data[e.column * dense->rows() + e.row]});
    }
  }
}

void check_counts(const fs::path& path, const std::optional<std::vector<element>>& sparse) {
  const auto grid = unless_refused([&] {
    st::matrix_file file(path);
    const st::cell_shape cell{file.header().rows / 8 + 1, file.header().cols / 8 + 1};
    return st::count_entries(ctx, std::move(file), cell);
  });
  if (grid && sparse) {
    require(std::reduce(grid->counts.begin(), grid->counts.end()) >= std::ssize(*sparse));
  }
}

void check_converted(const fs::path& path, const std::vector<element>& original, const char* name) {
  const fs::path copy = folder.fresh(name);
  const auto convert = [&] {
    st::convert_file(ctx, st::matrix_file(path), copy);
    return true;
  };
  // Compressed columns take room for each column, where the original took none.
  if (st::read_header(path).cols < 1000 && original.size() < 500 && unless_refused(convert)) {
    require(elements_in(copy) == original);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const fs::path path = folder.fresh("input");
  std::ofstream(path, std::ios::binary) << text;
  const auto elements = elements_in(path);
  // The length chooses, so that every input is an ordinary file.
  const std::size_t choice = size % 6;
  if (choice == 0) {
    elements_in<float, int64_t>(path);
  } else if (choice == 1) {
    check_compressed(text, elements);
  } else if (choice == 2) {
    check_dense(path, elements);
  } else if (choice == 3) {
    check_counts(path, elements);
  } else if (elements) {
    check_converted(path, *elements, choice == 4 ? "copy.mtx" : "copy.rb");
  }
  return 0;
}
