// Any sizes and indices, in any format, are refused by validate or else are safe to multiply by.
#include <algorithm>
#include <cstring>
#include <limits>
#include <span>
#include <stipple/stipple.hpp>

#include "fuzz/require.hpp"

namespace {

namespace st = stipple;
using std::int64_t;

/// Of an array, and of a vector.
constexpr int64_t longest = 512;

st::context ctx = st::context::cpu(1);

/// Gives zeros once the input is used up.
class number_source {
 public:
  explicit number_source(std::span<const std::uint8_t> bytes) : bytes_(bytes) {}

  int byte() { return bytes_.empty() ? 0 : std::exchange(bytes_, bytes_.subspan(1)).front(); }

  /// A byte is a small number, or one near an edge where arithmetic wraps.
  int64_t number() {
    constexpr int small = 192;
    constexpr std::array powers{0, 15, 16, 31, 32, 56, 62, 63};
    const int code = byte() - small;
    if (code < 0) {
      return (code + small) % 48;
    }
    const std::uint64_t magnitude = (std::uint64_t{1} << powers[code / 8]) + code % 4 - 2;
    return static_cast<int64_t>(code % 8 < 4 ? magnitude : -magnitude);
  }

 private:
  std::span<const std::uint8_t> bytes_;
};

st::any_view<double> header_from(number_source& source) {
  st::any_view<double> a;
  a.format = static_cast<st::format>(source.byte() % 16);
  const auto flags = static_cast<unsigned>(source.byte());
  const auto flag = [&](unsigned bit) { return (flags >> bit & 1U) != 0; };
  a.wide_indices = flag(0);
  a.wide_offsets = flag(0) != flag(1);
  a.base = flag(2) ? 1 : 0;
  a.sorted = flag(3);
  a.order = static_cast<st::order>(flag(4));
  a.block.order = static_cast<st::order>(flag(5));
  a.structure = static_cast<st::structure>(source.byte() % 6);
  for (int64_t* const size : {&a.rows, &a.cols, &a.nnz, &a.width, &a.pitch, &a.slice_rows,
                              &a.block.rows, &a.block.cols}) {
    *size = source.number();
  }
  a.slots = a.overflow = a.blocks = a.diagonal_count = a.nnz;
  return a;
}

/// Of the exact length, so that AddressSanitizer sees any step outside.
std::vector<std::byte> indices_from(number_source& source, int64_t count, bool wide) {
  const std::size_t each = wide ? 8 : 4;
  std::vector<std::byte> array(count * each);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t number = source.number();
    const auto narrow = static_cast<std::int32_t>(number);
    std::memcpy(&array[i * each], wide ? static_cast<const void*>(&number) : &narrow, each);
  }
  return array;
}

/// The sum of all the elements, which the transpose must share.
double sum_of(const auto& a, int64_t rows, int64_t cols) {
  const std::vector<double> x(cols, 1);
  std::vector<double> y(rows, std::numeric_limits<double>::quiet_NaN());
  st::multiply(ctx, a, x, y);
  return std::ranges::fold_left(y, 0.0, std::plus());
}

bool is_refused(const auto& call) {
  try {
    call();
    return false;
  } catch (const st::error&) {
    return true;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  number_source source({data, size});
  auto a = header_from(source);
  st::array_lengths n;
  if (is_refused([&] { n = st::lengths_of(a); }) ||
      std::max({n.offsets, n.row_indices, n.columns, n.indices, n.lengths, n.diagonals, n.values}) >
          longest) {
    return 0;
  }
  std::vector<std::vector<std::byte>> arrays;
  for (const auto& [array, count] : {std::pair{&a.offsets, n.offsets},
                                     {&a.lengths, n.lengths},
                                     {&a.diagonals, n.diagonals},
                                     {&a.row_indices, n.row_indices},
                                     {&a.columns, n.columns},
                                     {&a.indices, n.indices}}) {
    const bool wide = array == &a.offsets ? a.wide_offsets : a.wide_indices;
    *array = arrays.emplace_back(indices_from(source, count, wide)).data();
  }
  const std::vector<double> values(n.values, 1);
  a.values = values.data();
  if (!is_refused([&] { st::validate(ctx, a); }) && std::max(a.rows, a.cols) <= longest) {
    require(sum_of(a, a.rows, a.cols) == sum_of(st::transposed(a), a.cols, a.rows));
  }
  return 0;
}
