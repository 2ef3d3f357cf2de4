// Counting a file's entries by cell.
#include "io/fixture.hpp"

namespace stipple::test {
namespace {

class Count : public file_test {
 protected:
  entry_counts count(const std::string& rest, cell_shape cell) {
    return count_entries(ctx, matrix_file(folder.save("a.mtx", market(rest))), cell);
  }
};

TEST_F(Count, ExpandsSymmetryAndCountsZerosAndRepeats) {
  const auto grid = count("coordinate real symmetric\n3 3 4\n1 1 0\n3 1 1\n3 1 1\n3 3 1\n", {1, 2});
  EXPECT_EQ(std::tie(grid.down, grid.across), std::tuple(3, 2));
  EXPECT_THAT(grid.counts, ElementsAre(1, 2, 0, 0, 2, 1));
}

TEST_F(Count, RefusesAnEmptyCellAndAGridTooLargeForMemory) {
  const std::string vast = "coordinate pattern general\n9000000000000 9000000000000 0\n";
  EXPECT_THAT(message_of(errc::invalid_argument, [&] { count(vast, {0, 1}); }), HasSubstr("0 x 1"));
  EXPECT_THAT(message_of(errc::out_of_memory, [&] { count(vast, {}); }), HasSubstr("needs"));
}

}  // namespace
}  // namespace stipple::test
