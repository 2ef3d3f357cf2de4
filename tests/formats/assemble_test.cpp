// Assembly from batches, and refilling a frozen pattern.
#include <algorithm>

#include "support/backends.hpp"
#include "support/layouts.hpp"

namespace {

using st::errc;
using indices = std::vector<std::int32_t>;
using doubles = std::vector<double>;

ON_EACH_BACKEND(Assemble);

struct triplets {
  std::vector<int64_t> rows;
  std::vector<int64_t> columns;
  doubles values;

  triplets(int64_t size, int64_t count, std::uint64_t seed)
      : values(random_values<double>(count, seed)) {
    std::mt19937_64 random(seed);
    for (int64_t i = 0; i < count; ++i) {
      rows.push_back(static_cast<int64_t>(random() % size));
      columns.push_back((rows.back() + static_cast<int64_t>(random() % 5)) % size);
    }
  }

  /// In batches of many sizes, from the host's memory, the context's and both in turn.
  void insert_into(st::context& ctx, st::assembler<double>& parts) const {
    for (std::size_t first = 0, size = 1; first < values.size();
         first += size, size = 3 * size + 1) {
      const auto batch = [&](const auto& all) {
        return std::span(all).subspan(first, std::min(size, all.size() - first));
      };
      if (size % 2 == 0) {
        parts.insert(ctx, batch(rows), batch(columns), batch(values));
      } else if (size == 13) {
        parts.insert(ctx, batch(rows), batch(columns), st::vector<double>(ctx, batch(values)));
      } else if (size == 121) {
        parts.insert(ctx, st::vector<int64_t>(ctx, batch(rows)), batch(columns), batch(values));
      } else {
        parts.insert(ctx, st::vector<int64_t>(ctx, batch(rows)),
                     st::vector<int64_t>(ctx, batch(columns)),
                     st::vector<double>(ctx, batch(values)));
      }
    }
  }

  [[nodiscard]] element_map<double> merged(st::repeats policy = st::repeats::add) const {
    element_map<double> result;
    for (std::size_t i = 0; i < values.size(); ++i) {
      double& element = result[{rows[i], columns[i]}];
      element = policy == st::repeats::add ? element + values[i] : values[i];
    }
    return result;
  }
};

TEST_P(Assemble, UnsortedTripletsWithARepeat) {
  st::assembler<double> parts(ctx(), 3, 3);
  parts.insert(ctx(), indices{2, 0, 2, 1, 0}, indices{0, 2, 0, 1, 0}, doubles{1, 2, 4, 3, 6});
  const auto a = parts.assemble<st::csr_matrix>(ctx());
  EXPECT_EQ(st::to_host(ctx(), a.offsets()), (indices{0, 2, 3, 4}));
  EXPECT_EQ(st::to_host(ctx(), a.columns()), (indices{0, 2, 1, 0}));
  EXPECT_EQ(st::to_host(ctx(), a.values()), (doubles{6, 2, 3, 5}));
  EXPECT_TRUE(fails_with(errc::invalid_matrix, "row 2, column 0 has more than one", [&] {
    parts.assemble<st::csr_matrix>(ctx(), {.repeats = st::repeats::refuse});
  }));
  EXPECT_EQ(parts.inserted(), 5);
}

TEST_P(Assemble, EachFormatIsFrozenAndRefilledToTheBit) {
  for (const auto policy : {st::repeats::add, st::repeats::overwrite}) {
    for (const layout_choice& layout : every_layout()) {
      SCOPED_TRACE(layout.name);
      st::convert_options options = layout.options;
      options.repeats = policy;
      triplets step(50, 600, 1);
      st::assembler<double> parts(ctx(), 50, 50, {.expected_entries = 100});
      step.insert_into(ctx(), parts);
      auto a = parts.freeze(ctx(), {layout.format}, options);
      EXPECT_EQ(elements_of(ctx(), a), step.merged(policy));

      const auto expect_refill = [&] {
        step.insert_into(ctx(), parts);
        parts.refill(ctx(), a.values());
        EXPECT_EQ(elements_of(ctx(), a), step.merged(policy));
        step.values = random_values<double>(std::ssize(step.values), step.rows.front());
        parts.refill(ctx(), st::vector<double>(ctx(), step.values), a.values());
        EXPECT_EQ(elements_of(ctx(), a), step.merged(policy));
      };
      step.values = random_values<double>(600, 2);
      expect_refill();
      std::ranges::reverse(step.rows);
      std::ranges::reverse(step.columns);
      expect_refill();
      step = triplets(50, 90, 1);
      expect_refill();
    }
  }
}

TEST_P(Assemble, ManyTriplets) {
  const triplets all(20'000, 1'300'000, 3);
  st::assembler<double> parts(ctx(), 20'000, 20'000, {.skip_negative = true});
  all.insert_into(ctx(), parts);
  EXPECT_TRUE(elements_of(ctx(), parts.assemble<st::csr_matrix>(ctx())) == all.merged());
}

/// A GPU refills these in two passes. ELL has padding, and repeats make sums.
TEST_P(Assemble, LargeShapesAreRefilledFromShuffledTriplets) {
  if (GetParam() == st::memory::host) {
    GTEST_SKIP() << "the CPU takes one pass";
  }
  const triplets all(4'000'000, 14'000'000, 4);
  for (const st::repeats policy : {st::repeats::add, st::repeats::overwrite}) {
    st::assembler<double> parts(ctx(), 4'000'000, 4'000'000);
    parts.insert(ctx(), all.rows, all.columns, all.values);
    auto a = parts.freeze<st::ell_matrix>(ctx(), {.repeats = policy});
    const doubles assembled = st::to_host(ctx(), a.values());
    const st::vector<double> values(ctx(), all.values);
    st::fill(ctx(), 7.0, a.values());
    ctx().take_peak_bytes();
    parts.refill(ctx(), values, a.values());
    EXPECT_EQ(ctx().take_peak_bytes(), ctx().bytes_in_use());
    EXPECT_TRUE(st::to_host(ctx(), a.values()) == assembled);
  }
}

TEST_P(Assemble, ElementBlocksInEitherOrder) {
  for (const auto order : {st::order::by_row, st::order::by_column}) {
    st::assembler<double> parts(ctx(), 3, 4, {.base = 1, .skip_negative = true});
    const doubles values = order == st::order::by_row
                               ? doubles{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}
                               : doubles{1, 4, 2, 5, 3, 6, 7, 10, 8, 11, 9, 12};
    const auto insert = [&] {
      parts.insert_blocks(ctx(), {2, 3, order}, indices{3, 1, -1, 3}, indices{4, -5, 1, 1, 2, 3},
                          values);
    };
    const doubles expected{6, 0, 0, 4, 0, 0, 0, 0, 13, 11, 12, 1};
    insert();
    auto a = parts.freeze<st::dense_matrix>(ctx());
    EXPECT_EQ(st::to_host(ctx(), a.values()), expected);
    parts.insert(ctx(), indices{-1}, indices{1}, doubles{9});
    insert();
    parts.refill(ctx(), a.values());
    EXPECT_EQ(st::to_host(ctx(), a.values()), expected);
  }
}

TEST_P(Assemble, BadInsertionsAreNamedAndLoseNothing) {
  st::assembler<double> parts(ctx(), 2, 3);
  parts.insert(ctx(), indices{0, 1}, indices{2, 0}, doubles{1, 2});
  EXPECT_TRUE(fails_with(errc::invalid_matrix, "position 1 of the batch has row 2, column 0", [&] {
    parts.insert(ctx(), indices{0, 2}, indices{0, 0}, doubles{5, 5});
  }));
  EXPECT_TRUE(fails_with(errc::invalid_matrix, "row 0, column -1", [&] {
    parts.insert(ctx(), st::vector<int64_t>(ctx(), 1, 0), st::vector<int64_t>(ctx(), 1, -1),
                 st::vector<double>(ctx(), 1));
  }));
  EXPECT_TRUE(fails_with(errc::shape_mismatch, "1 rows, 2 columns and 1 values",
                         [&] { parts.insert(ctx(), indices{0}, indices{0, 0}, doubles{5}); }));
  EXPECT_TRUE(fails_with(errc::invalid_argument, "freeze first", [&] { parts.refill(ctx(), {}); }));
  auto a = parts.freeze<st::csc_matrix>(ctx(), {.repeats = st::repeats::refuse});

  const auto refilling = [&](const indices& rows, const indices& columns) {
    return [&, rows, columns] {
      parts.discard();
      parts.insert(ctx(), rows, columns, doubles{7, 8});
      parts.refill(ctx(), a.values());
    };
  };
  EXPECT_TRUE(fails_with(errc::invalid_matrix,
                         "insertion 1 has row 1, column 2, outside the frozen",
                         refilling({0, 1}, {2, 2})));
  EXPECT_TRUE(fails_with(errc::invalid_matrix, "row 1, column 0 has more than one",
                         refilling({1, 1}, {0, 0})));
  EXPECT_EQ(st::to_host(ctx(), a.values()), (doubles{2, 1}));
  refilling({0, 1}, {2, 0})();
  EXPECT_EQ(st::to_host(ctx(), a.values()), (doubles{8, 7}));
  parts.refill(ctx(), a.values());
  EXPECT_EQ(st::to_host(ctx(), a.values()), (doubles{0, 0}));
}

TEST_P(Assemble, NoRowsAndNoEntriesAreOrdinary) {
  for (const int64_t rows : {0, 4}) {
    for (const layout_choice& layout : every_layout()) {
      st::assembler<std::complex<float>> parts(ctx(), rows, 5, {.skip_negative = true});
      auto a = parts.freeze(ctx(), {layout.format}, layout.options);
      parts.insert(ctx(), indices{-1}, indices{0}, std::vector<std::complex<float>>{1});
      EXPECT_TRUE(
          elements_of(ctx(), parts.assemble(ctx(), {layout.format}, layout.options)).empty());
      parts.refill(ctx(), a.values());
      EXPECT_EQ(a.rows(), rows);
      EXPECT_TRUE(elements_of(ctx(), a).empty()) << layout.name;
    }
  }
}

}  // namespace
