// Packs on the CPU with the shapes that a GPU asks for, and decodes with the GPU kernel's readers,
// so that the GPU's format is checked where there is no GPU.
#include <algorithm>
#include <numeric>
#include <set>

#include "core/packed_lane.hpp"
#include "exec/cpu/executor.hpp"
#include "portable/pack/pack.hpp"
#include "portable/strips/strips.hpp"
#include "support/bits.hpp"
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

/// A matrix as sorted CSR, with values of every kind.
template <class T>
struct source {
  explicit source(sparsity given)
      : a(std::move(given)), values(patchwork_values<T>(a.nnz())), offsets(a.rows + 1) {
    std::ranges::sort(a.entries, {}, [](position at) { return std::pair(at.row, at.column); });
    for (int64_t i = 0; i < a.nnz(); ++i) {
      const std::array<T, 3> specials{not_a_number<T>, -T{0},
                                      std::numeric_limits<real_of<T>>::infinity()};
      values[i] = i % 30011 == 5 ? specials[i % specials.size()] : values[i];
      ++offsets[a.entries[i].row + 1];
      columns.push_back(a.entries[i].column);
    }
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  }

  [[nodiscard]] csr_pattern pattern() const {
    return {{a.rows, a.cols, a.nnz()}, erase(offsets.data()), erase(columns.data())};
  }
  [[nodiscard]] value_source<native_t<T>> numbers() const { return {native(values.data())}; }

  [[nodiscard]] bool has_exactly(std::vector<entry<T>> decoded) const {
    std::vector<entry<T>> expected;
    expected.reserve(a.nnz());
    for (int64_t i = 0; i < a.nnz(); ++i) {
      expected.push_back(entry_of<T>(a.entries[i].row, columns[i], values[i]));
    }
    std::ranges::sort(expected);
    std::ranges::sort(decoded);
    return decoded == expected;
  }

  sparsity a;
  std::vector<T> values;
  std::vector<int64_t> offsets;
  std::vector<int64_t> columns;
};

/// Returns the codings that tiles used.
template <class T>
std::set<packed::value_coding> expect_round_trip(const sparsity& a, const packed::shape& sizes) {
  const source<T> given(a);
  cpu_executor ex(3);
  const auto pattern = packed::encode_pattern(ex, given.pattern(), sizes);
  const auto encoded = packed::encode_values(ex, pattern, given.numbers(), false);

  std::vector<entry<T>> decoded;
  std::set<packed::value_coding> codings;
  for (int64_t tile = 0; tile < pattern.tile_count; ++tile) {
    const auto& indices = pattern.tiles.view().template at<packed::pattern_tile>(tile);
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
  EXPECT_TRUE(given.has_exactly(decoded)) << a.name << ", slices of " << sizes.slice_slots;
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

/// The row of each of a strip's sums. Counts the strips that end each row.
std::vector<int64_t> rows_of_sums(const strips::indices& a, int64_t number,
                                  std::vector<int>& endings) {
  const strips::strip& own = a.strips[number];
  std::vector<int64_t> rows;
  const auto add = [&](int64_t row, strips::sum_range sums) {
    EXPECT_EQ(sums.first, std::ssize(rows));
    rows.resize(sums.last, row);
  };
  const auto add_cut = [&](const strips::cut_row& cut) {
    if (cut.row >= 0) {
      add(cut.row, cut.sums);
      endings[cut.row] += number == cut.last_strip ? 1 : 0;
      EXPECT_EQ(a.strips[cut.first_strip].tail.row, cut.row);
      for (int64_t other = cut.first_strip + 1; other <= cut.last_strip; ++other) {
        EXPECT_EQ(a.strips[other].head.row, cut.row);
      }
    }
  };
  add_cut(own.head);
  for (int64_t row = own.first_row; row < own.first_row + own.rows; ++row) {
    add(row, a.sums_of(own.first_sum, row));
    ++endings[row];
  }
  add_cut(own.tail);
  EXPECT_EQ(std::ssize(rows), own.sums);
  return rows;
}

void expect_strips(const sparsity& shape, const strips::shape& sizes) {
  SCOPED_TRACE(shape.name);
  const source<double> given(shape);
  cpu_executor ex(3);
  const auto pattern = strips::encode_pattern(ex, given.pattern(), sizes);
  const auto encoded = strips::encode_values(ex, pattern, given.numbers(), false);
  const auto a = strips::view_of<double>(pattern, encoded);
  EXPECT_LE(a.most_sums, sizes.most_sums);
  std::vector<entry<double>> decoded;
  std::vector<int> endings(shape.rows);
  for (int64_t number = 0; number < a.strip_count; ++number) {
    const std::vector<int64_t> rows = rows_of_sums(a, number, endings);
    std::vector<uint32_t> last_rounds(rows.size(), 0);
    uint32_t rounds = 0;
    for (int i = a.first_steps[number] * strips::step_size;
         i < a.first_steps[number + 1] * strips::step_size; ++i) {
      const strips::group_header header = a.groups[i / strips::group_size];
      const int32_t column = a.column_at(i);
      ASSERT_TRUE(is_inside(column, 0, shape.cols));
      ASSERT_EQ(header.last_round(),
                a.groups[i / strips::group_size | (strips::step_groups - 1)].own_round());
      if (const uint32_t sum = a.codes[i].sum(); sum != strips::entry_code::padding) {
        const uint32_t round = rounds + header.own_round();
        ASSERT_LT(std::exchange(last_rounds.at(sum), round), round);
        decoded.push_back(entry_of<double>(rows[sum], column, a.values[a.is_uniform ? 0 : i]));
      }
      rounds += (i + 1) % strips::step_size == 0 ? header.last_round() : 0;
    }
  }
  EXPECT_EQ(endings, std::vector(shape.rows, 1));
  EXPECT_TRUE(given.has_exactly(decoded));

  std::vector<int64_t> columns(shape.nnz());
  std::vector<double> values(shape.nnz());
  strips::unpack(ex, pattern, encoded, {columns.data(), true}, values.data());
  EXPECT_EQ(columns, given.columns);
  EXPECT_TRUE(same_bits(values, given.values));
}

TEST(Strips, EndEachRowOnceAndKeepTheTermsOfASumApart) {
  std::vector<sparsity> shapes = awkward_shapes();
  shapes.push_back(patchwork(100'000));
  shapes.push_back({"far columns", 3, narrow_max, {{0, 0}, {0, narrow_max - 1}, {2, 1 << 20}}});
  for (const sparsity& a : shapes) {
    if (a.nnz() > 0) {
      expect_strips(a, {.at_once = 3, .most_sums = 300, .round_entries = 60});
      expect_strips(a, {.at_once = 16, .most_sums = 20'000, .round_entries = 500});
    }
  }
}

}  // namespace
