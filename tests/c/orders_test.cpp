// Routines that sort, colour and check.
#include "c/fixture.hpp"

namespace {

WITH_EACH_HANDLE(c_orders);

TEST_P(c_orders, sorts_carry_the_callers_permutation) {
  const auto columns = hold(ints{3, 1, 2, 2, 1});
  const auto moves = room<int>(5);
  OK(stipple_create_identity_permutation(handle, 5, moves));
  OK(stipple_csrsort(handle, 2, 3, 5, describe(1), hold(ints{1, 4, 6}), columns, moves, buffer));
  EXPECT_EQ(columns.get(), (ints{1, 2, 3, 1, 2}));
  EXPECT_EQ(moves.get(), (ints{1, 2, 0, 4, 3}));
  const auto rows = hold(ints{1, 1, 1, 2, 2});
  OK(stipple_coosort_by_column(handle, 2, 3, 5, rows, columns, moves, buffer));
  EXPECT_EQ(rows.get(), (ints{1, 2, 1, 2, 1}));
  EXPECT_EQ(moves.get(), (ints{1, 4, 2, 3, 0}));
  OK(stipple_coosort_by_row(handle, 2, 3, 5, rows, columns, nullptr, buffer));
  EXPECT_EQ(columns.get(), (ints{1, 2, 3, 1, 2}));

  const auto inverse = room<int>(3);
  OK(stipple_inverse_permutation(handle, 3, hold(ints{2, 3, 1}), inverse, one_based));
  EXPECT_EQ(inverse.get(), (ints{3, 1, 2}));
  EXPECT_EQ(stipple_inverse_permutation(handle, 3, hold(ints{2, 2, 1}), inverse, one_based),
            stipple_status_invalid_value);

  const table a = table::random(14, 14, 1, 20);
  const block_rows graph(a, 1);
  const held_rows s = hold(graph);
  const auto colours = room<int>(14);
  const auto order = room<int>(14);
  int count = 0;
  OK(stipple_zcsrcolor(handle, 14, s.count, describe(1), s.values, s.offsets, s.columns,
                       scalar(1.0), &count, colours, order, new_info()));
  const ints colour = colours.get();
  EXPECT_EQ(std::ranges::max(colour), count - 1);
  for (const auto [row, column] : std::views::zip(graph.rows, graph.columns)) {
    EXPECT_TRUE(row == column || colour[row - 1] != colour[column - 1]);
  }
  EXPECT_TRUE(std::ranges::is_permutation(order.get(), std::views::iota(0, 14)));
  EXPECT_TRUE(std::ranges::is_sorted(order.get(), {}, [&](int row) { return colour[row]; }));
}

TEST_P(c_orders, each_defect_has_its_data_status) {
  const auto judge = [&](const ints& offsets, const ints& columns, double last,
                         stipple_matrix_type type = stipple_matrix_type_general,
                         stipple_storage_mode storage = stipple_storage_mode_sorted) {
    auto status = static_cast<stipple_data_status>(-1);
    must(stipple_dcheck_matrix_csr(handle, 2, 2, 3, hold(std::vector<double>{1, 2, last}),
                                   hold(offsets), hold(columns), zero_based, type,
                                   stipple_fill_mode_lower, storage, &status, buffer));
    return status;
  };
  const auto triangular = stipple_matrix_type_triangular;
  EXPECT_EQ(judge({0, 1, 3}, {0, 0, 1}, 3, triangular), stipple_data_status_success);
  EXPECT_EQ(judge({0, 1, 3}, {0, 0, 1}, INFINITY), stipple_data_status_inf);
  EXPECT_EQ(judge({0, 1, 3}, {0, 0, 1}, NAN), stipple_data_status_nan);
  EXPECT_EQ(judge({0, 4, 3}, {0, 0, 1}, 3), stipple_data_status_invalid_offset_ptr);
  EXPECT_EQ(judge({0, 1, 3}, {0, 0, 2}, 3), stipple_data_status_invalid_index);
  EXPECT_EQ(judge({0, 3, 3}, {0, 1, 0}, 3, {}, stipple_storage_mode_unsorted),
            stipple_data_status_duplicate_entry);
  EXPECT_EQ(judge({0, 1, 3}, {0, 1, 0}, 3), stipple_data_status_invalid_sorting);
  EXPECT_EQ(judge({0, 1, 3}, {0, 1, 0}, 3, {}, stipple_storage_mode_unsorted),
            stipple_data_status_success);
  EXPECT_EQ(judge({0, 1, 3}, {1, 0, 1}, 3, triangular), stipple_data_status_invalid_fill);

  auto status = stipple_data_status_nan;
  OK(stipple_dcheck_matrix_ell(handle, 2, 2, 1, hold(std::vector<double>{1, NAN}),
                               hold(ints{1, -1}), zero_based, {}, {}, {}, &status, buffer));
  EXPECT_EQ(status, stipple_data_status_success);
  OK(stipple_dcheck_matrix_coo(handle, 2, 2, 2, hold(std::vector<double>{1, 2}), hold(ints{1, 0}),
                               hold(ints{0, 0}), zero_based, {}, {}, {}, &status, buffer));
  EXPECT_EQ(status, stipple_data_status_invalid_sorting);
  OK(stipple_dcheck_matrix_gebsc(handle, {}, 1, 1, 1, 1, 2, hold(std::vector<double>{1, INFINITY}),
                                 hold(ints{0, 1}), hold(ints{0}), zero_based, {}, {}, {}, &status,
                                 buffer));
  EXPECT_EQ(status, stipple_data_status_inf);
}

}  // namespace
