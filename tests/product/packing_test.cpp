// Packs on the CPU with the shapes that a GPU asks for, and decodes with the GPU kernel's readers,
// so that the GPU's format is checked where there is no GPU.
#include <algorithm>
#include <numeric>
#include <set>

#include "core/packed_lane.hpp"
#include "exec/cpu/executor.hpp"
#include "portable/pack/pack.hpp"
#include "support/shapes.hpp"

namespace {

using namespace stipple::detail;
using packed::code_layout;

template <class T>
using entry = std::tuple<int64_t, int64_t, std::array<uint32_t, packed::words_in<T>>>;

template <class T, class Value>
entry<T> entry_of(int64_t row, int64_t column, Value value) {
  return {row, column, bits_as<std::tuple_element_t<2, entry<T>>>(value)};
}

/// Returns the codings that tiles used.
template <class T>
std::set<packed::value_coding> expect_round_trip(sparsity a, const packed::shape& sizes) {
  std::ranges::sort(a.entries, {}, [](position at) { return std::pair(at.row, at.column); });
  auto values = patchwork_values<T>(a.nnz());
  std::vector<int64_t> offsets(a.rows + 1);
  std::vector<int64_t> columns;
  std::vector<entry<T>> expected;
  for (int64_t i = 0; i < a.nnz(); ++i) {
    const std::array<T, 3> specials{not_a_number<T>, -T{0},
                                    std::numeric_limits<real_of<T>>::infinity()};
    values[i] = i % 30011 == 5 ? specials[i % specials.size()] : values[i];
    ++offsets[a.entries[i].row + 1];
    columns.push_back(a.entries[i].column);
    expected.push_back(entry_of<T>(a.entries[i].row, columns[i], values[i]));
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());

  cpu_executor ex(3);
  const csr_pattern csr{{a.rows, a.cols, a.nnz()}, erase(offsets.data()), erase(columns.data())};
  const auto pattern = packed::encode_pattern(ex, csr, sizes);
  const auto encoded =
      packed::encode_values(ex, pattern, value_source<native_t<T>>{native(values.data())}, false);

  std::vector<entry<T>> decoded;
  std::set<packed::value_coding> codings;
  for (int64_t tile = 0; tile < pattern.tile_count; ++tile) {
    const auto& indices = pattern.tiles.view().at<packed::pattern_tile>(tile);
    const auto& numbers = encoded.tiles.view().template at<packed::value_tile>(tile);
    codings.insert(numbers.coding);
    for (int i = 0; i < indices.slice_count * packed::lanes; ++i) {
      packed::for_each_in_lane<native_t<T>, code_layout::by_lane>(
          indices, numbers, indices.slices()[i / packed::lanes], i % packed::lanes,
          [&](int64_t row, int64_t column, auto value) {
            decoded.push_back(entry_of<T>(row, column, value));
          });
    }
  }
  std::ranges::sort(expected);
  std::ranges::sort(decoded);
  EXPECT_TRUE(decoded == expected) << a.name << ", slices of " << sizes.slice_slots;
  return codings;
}

template <class T>
class Packing : public testing::Test {};

using value_types = testing::Types<float, double, std::complex<float>, std::complex<double>>;
TYPED_TEST_SUITE(Packing, value_types, );

template <class T>
packed::shape shape_with(int slice_slots) {
  return {.slice_slots = slice_slots,
          .piece_slots = larger(slice_slots, 16),
          .tile_slots = smaller(4 * slice_slots, packed::most_tile_slots<T>),
          .tile_step = 4};
}

TYPED_TEST(Packing, GivesBackEveryEntryOfAwkwardShapes) {
  for (const sparsity& a : awkward_shapes()) {
    for (const int slice_slots : {8, 32}) {
      if (a.nnz() > 0) {
        expect_round_trip<TypeParam>(a, shape_with<TypeParam>(slice_slots));
      }
    }
  }
}

TYPED_TEST(Packing, GivesBackEveryBitOfEveryCoding) {
  using enum packed::value_coding;
  EXPECT_EQ(expect_round_trip<TypeParam>(patchwork(250'000), shape_with<TypeParam>(16)),
            (std::set{plain, raw, table, uniform}));
}

}  // namespace
