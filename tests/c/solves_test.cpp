#include "c/fixture.hpp"

namespace {

WITH_EACH_HANDLE(c_solves);

constexpr auto reuse = stipple_analysis_policy_reuse;
constexpr complex scale(2, 1);

table diagonal(int rows, complex value) {
  return table::of(rows, rows, [&](int i, int j) { return i == j ? value : 0; });
}

table dominant(int rows, unsigned seed, unsigned percent = 40) {
  return table::random(rows, rows, seed, percent) + diagonal(rows, 60);
}

table triangle_in(const table& a, stipple_fill_mode fill, stipple_diag_type kind) {
  const table rest =
      a.where([&](int i, int j) { return fill == stipple_fill_mode_lower ? i > j : i < j; });
  return rest + (kind == stipple_diag_type_unit ? diagonal(a.rows, 1) : a.where(std::equal_to()));
}

TEST_P(c_solves, one_info_serves_each_triangle_of_csr_and_bsr) {
  const table a = dominant(6, 1);
  const held_rows s = hold(block_rows(a, 1));
  const held_rows b = hold(block_rows(a, 1, 2, 2, directions[1]));
  auto* const info = new_info();
  auto* const block_info = new_info();
  for (const auto fill : {stipple_fill_mode_lower, stipple_fill_mode_upper}) {
    for (const auto kind : {stipple_diag_type_non_unit, stipple_diag_type_unit}) {
      for (const stipple_operation op : operations) {
        auto* const descr = describe(1, fill, kind);
        const table t = triangle_in(a, fill, kind).under(op);
        const table x = table::random(6, 1, 2);
        const auto y = room<complex>(6);
        OK(stipple_zcsrsv_analysis(handle, op, 6, s.count, descr, s.values, s.offsets, s.columns,
                                   info, reuse, policy, buffer));
        OK(stipple_zcsrsv_solve(handle, op, 6, s.count, scalar(scale), descr, s.values, s.offsets,
                                s.columns, info, hold((t * x).cells), y, policy, buffer));
        expect_near(y.get(), (scale * x).cells);
        y.set(numbers(6));
        OK(stipple_zbsrsv_solve(handle, directions[1], op, 3, b.count, scalar(scale), descr,
                                b.values, b.offsets, b.columns, 2, block_info, hold((t * x).cells),
                                y, policy, buffer));
        expect_near(y.get(), (scale * x).cells);

        for (const stipple_operation op_b : operations) {
          const table wide = table::random(6, 3, 3);
          const table sides = (t * wide).under(op_b);
          const auto cells = hold(sides.cells);
          const auto apart = room<complex>(18);
          OK(stipple_zbsrsm_solve(handle, directions[1], op, op_b, 3, 3, b.count, scalar(scale),
                                  descr, b.values, b.offsets, b.columns, 2, block_info, cells,
                                  sides.rows, apart, sides.rows, policy, buffer));
          expect_near(apart.get(), (scale * wide).under(op_b).cells);
          OK(stipple_zcsrsm_solve(handle, op, op_b, 6, 3, s.count, scalar(scale), descr, s.values,
                                  s.offsets, s.columns, cells, sides.rows, info, policy, buffer));
          expect_near(cells.get(), (scale * wide).under(op_b).cells);
        }
      }
    }
  }
}

TEST_P(c_solves, bad_pivots_wait_for_their_query) {
  table a = diagonal(4, 2);
  a[3, 1] = 1;
  const table pattern = a;
  const held_rows s = hold(block_rows(a, 1));
  auto* const descr = describe(1);
  auto* const info = new_info();
  const auto position = scalar(0);
  const auto x = hold(numbers{2, 4, 6, 8});
  const auto y = room<complex>(4);
  const auto solve = [&](const held_rows& with) {
    return stipple_zcsrsv_solve(handle, plain, 4, with.count, scalar<complex>(1), descr,
                                with.values, with.offsets, with.columns, info, x, y, policy,
                                buffer);
  };
  const auto query = [&] {
    const stipple_status status = stipple_csrsv_zero_pivot(handle, descr, info, position);
    EXPECT_EQ(status, *position < 0 ? stipple_status_success : stipple_status_zero_pivot);
    return *position;
  };

  // Analysis looks at no value.
  s.values.set(numbers(s.count));
  OK(stipple_zcsrsv_analysis(handle, plain, 4, s.count, descr, s.values, s.offsets, s.columns, info,
                             reuse, policy, buffer));
  EXPECT_EQ(query(), -1);

  a[1, 1] = a[2, 2] = 0;
  s.values.set(block_rows(a, 1, 1, 1, directions[0], &pattern).values);
  OK(solve(s));
  OK(stipple_synchronize(handle));
  EXPECT_EQ(y.get(), (numbers{1, 4, 6, 2}));
  EXPECT_EQ(query(), 2);
  EXPECT_EQ(query(), 2);
  s.values.set(block_rows(pattern, 1).values);
  OK(solve(s));
  EXPECT_EQ(query(), -1);

  const held_rows lacking = hold(block_rows(a, 1));
  OK(stipple_zcsrsv_analysis(handle, plain, 4, lacking.count, descr, lacking.values,
                             lacking.offsets, lacking.columns, info, reuse, policy, buffer));
  EXPECT_EQ(query(), 2);
  OK(solve(lacking));
  EXPECT_EQ(y.get(), (numbers{1, 4, 6, 2}));
  EXPECT_EQ(query(), 2);
  OK(stipple_zcsrsv_analysis(
      handle, plain, 4, lacking.count, describe(1, stipple_fill_mode_lower, stipple_diag_type_unit),
      lacking.values, lacking.offsets, lacking.columns, info, reuse, policy, buffer));
  EXPECT_EQ(query(), -1);

  // A solve that analyses for itself keeps what an earlier one found.
  s.values.set(block_rows(a, 1, 1, 1, directions[0], &pattern).values);
  OK(solve(s));
  OK(stipple_zcsrsv_solve(handle, plain, 4, s.count, scalar<complex>(1),
                          describe(1, stipple_fill_mode_upper, stipple_diag_type_unit), s.values,
                          s.offsets, s.columns, info, x, y, policy, buffer));
  EXPECT_EQ(query(), 2);
  OK(stipple_csrsm_clear(handle, info));
  EXPECT_EQ(query(), -1);

  a[1, 1] = 2;
  const held_rows b = hold(block_rows(a, 1, 2, 2));
  OK(stipple_zbsrsv_solve(handle, directions[0], plain, 2, b.count, scalar<complex>(1), descr,
                          b.values, b.offsets, b.columns, 2, info, x, y, policy, buffer));
  EXPECT_EQ(stipple_bsrsv_zero_pivot(handle, info, position), stipple_status_zero_pivot);
  EXPECT_EQ(*position, 2);

  EXPECT_EQ(stipple_spsv(handle, plain, scalar<complex>(1), csr_of(a, lacking), vector_of(x),
                         vector_of(y), z64, stipple_spsv_alg_default, stipple_spsv_stage_preprocess,
                         &bytes, buffer),
            stipple_status_zero_pivot);
}

TEST_P(c_solves, descriptors_name_their_triangle) {
  const table a = dominant(7, 4);
  const held_rows s = hold(block_rows(a, 1));
  auto* const descr = make(stipple_create_coo_descr, stipple_destroy_spmat_descr, 7, 7, s.count,
                           s.rows, s.columns, s.values, i32, one_based, z64);
  const auto fill = stipple_fill_mode_upper;
  OK(stipple_spmat_set_attribute(descr, stipple_spmat_fill_mode, &fill, sizeof fill));
  const table t = triangle_in(a, fill, stipple_diag_type_non_unit);
  const table x = table::random(7, 1, 5);
  const table wide = table::random(7, 2, 6);
  const table sides = (t * wide).under(operations[1]);
  const auto y = room<complex>(7);
  const auto swept = room<complex>(7);
  const auto cells = room<complex>(14);
  int sweeps = 20;
  for (const int stage : {1, 2, 3}) {
    OK(stipple_spsv(handle, plain, scalar(scale), descr, vector_of(hold((t * x).cells)),
                    vector_of(y), z64, {}, stipple_spsv_stage{stage}, &bytes, buffer));
    OK(stipple_spitsv(handle, &sweeps, nullptr, nullptr, plain, scalar(scale), descr,
                      vector_of(hold((t * x).cells)), vector_of(swept), z64, {},
                      stipple_spitsv_stage{stage}, &bytes, buffer));
    OK(stipple_spsm(handle, plain, operations[1], scalar(scale), descr,
                    columns_of(sides, hold(sides.cells)), columns_of(wide, cells), z64, {},
                    stipple_spsm_stage{stage}, &bytes, buffer));
  }
  expect_near(y.get(), (scale * x).cells);
  expect_near(swept.get(), (scale * x).cells);
  expect_near(cells.get(), (scale * wide).cells);
}

TEST_P(c_solves, sweeps_stop_by_the_plain_residual) {
  const table a = table::of(5, 5, [](int i, int j) { return i == j ? 10 : i == j + 1 ? 1 : 0; });
  const held_rows s = hold(block_rows(a, 0));
  auto* const descr = describe(0);
  auto* const info = new_info();
  const auto y = hold(numbers(5));
  int sweeps = 9;
  const double tolerance = 2;
  std::vector<double> history(9, -1);
  const auto solve = [&] {
    return stipple_zcsritsv_solve(handle, &sweeps, &tolerance, history.data(), plain, 5, s.count,
                                  scalar<complex>(1), descr, s.values, s.offsets, s.columns, info,
                                  hold(numbers{1000, 0, 0, 0, 0}), y, policy, buffer);
  };
  OK(solve());
  EXPECT_EQ(sweeps, 4);
  EXPECT_EQ(history, (std::vector<double>{1000, 100, 10, 1, -1, -1, -1, -1, -1}));
  expect_near(y.get(), {100, -10, 1, -0.1, 0});

  s.values.set({10, 1, 0});
  OK(solve());
  const auto position = scalar(0);
  EXPECT_EQ(stipple_csritsv_zero_pivot(handle, descr, info, position), stipple_status_zero_pivot);
  EXPECT_EQ(*position, 1);
}

TEST_P(c_solves, factors_of_a_full_matrix_are_exact) {
  const table l =
      triangle_in(0.125 * table::random(6, 6, 7), stipple_fill_mode_lower, stipple_diag_type_unit);
  const table u = dominant(6, 8, 100).where(std::less_equal());
  const table definite = l * l.under(operations[2]);
  const table both = l.where(std::greater()) + u;
  const table root = l + definite.where(std::less());
  auto* const descr = describe(1);
  auto* const info = new_info();
  const auto position = scalar(0);

  const held_rows s = hold(block_rows(l * u, 1));
  const auto swept = room<complex>(36);
  int sweeps = 40;
  const int options =
      stipple_itilu0_option_stopping_criteria | stipple_itilu0_option_compute_nrm_residual;
  OK(stipple_csritilu0_preprocess(handle, {}, options, sweeps, 6, 36, s.offsets, s.columns,
                                  one_based, z64, bytes, buffer));
  OK(stipple_zcsritilu0_compute(handle, {}, options, &sweeps, 1e-14, 6, 36, s.offsets, s.columns,
                                s.values, swept, one_based, bytes, buffer));
  expect_near(swept.get(), block_rows(both, 1).values);
  EXPECT_LT(sweeps, 40);
  std::vector<double> history(80);
  int recorded = 0;
  OK(stipple_zcsritilu0_history(handle, {}, &recorded, history.data(), bytes, buffer));
  EXPECT_EQ(recorded, sweeps);
  EXPECT_GT(history[sweeps], 1e-3);
  EXPECT_LE(history[2 * sweeps - 1], 1e-14);

  OK(stipple_zcsrilu0_analysis(handle, 6, 36, descr, s.values, s.offsets, s.columns, info, reuse,
                               policy, buffer));
  OK(stipple_zcsrilu0(handle, 6, 36, descr, s.values, s.offsets, s.columns, info, policy, buffer));
  OK(stipple_csrilu0_zero_pivot(handle, info, position));
  expect_near(s.values.get(), block_rows(both, 1).values);
  s.values.set(block_rows(definite, 1).values);
  OK(stipple_zcsric0(handle, 6, 36, descr, s.values, s.offsets, s.columns, info, policy, buffer));
  expect_near(s.values.get(), block_rows(root, 1).values);

  for (const stipple_direction dir : directions) {
    const held_rows b = hold(block_rows(l * u, 1, 3, 3, dir));
    OK(stipple_zbsrilu0(handle, dir, 2, 4, descr, b.values, b.offsets, b.columns, 3, info, policy,
                        buffer));
    expect_near(b.values.get(), block_rows(both, 1, 3, 3, dir).values);
    b.values.set(block_rows(definite, 1, 3, 3, dir).values);
    OK(stipple_zbsric0(handle, dir, 2, 4, descr, b.values, b.offsets, b.columns, 3, info, policy,
                       buffer));
    expect_near(b.values.get(), block_rows(root, 1, 3, 3, dir).values);
  }
}

TEST_P(c_solves, a_factorisation_reports_boosts_and_keeps_its_input) {
  const numbers singular{1, 1, 1, 1};
  const held_rows s = hold(block_rows({2, 2, singular}, 1));
  auto* const descr = describe(1);
  auto* const info = new_info();
  const auto position = scalar(0);
  const auto factor = [&] {
    return stipple_zcsrilu0(handle, 2, 4, descr, s.values, s.offsets, s.columns, info, policy,
                            buffer);
  };
  OK(factor());
  EXPECT_EQ(stipple_csrilu0_zero_pivot(handle, info, position), stipple_status_zero_pivot);
  EXPECT_EQ(*position, 2);
  EXPECT_EQ(s.values.get(), singular);

  OK(stipple_zcsrilu0_numeric_boost(handle, info, 1, scalar(1e-9), scalar<complex>({0, 0.25})));
  OK(stipple_csrilu0_set_tolerance(handle, info, 0.5));
  OK(factor());
  OK(stipple_csrilu0_zero_pivot(handle, info, position));
  EXPECT_EQ(*position, -1);
  EXPECT_EQ(s.values.get(), (numbers{1, 1, 1, {0, 0.25}}));
  OK(stipple_csrilu0_singular_pivot(handle, info, position));
  EXPECT_EQ(*position, 2);

  const held_rows lacking = hold(block_rows({2, 2, {0, 1, 1, 1}}, 1));
  OK(stipple_zcsric0_analysis(handle, 2, 3, descr, lacking.values, lacking.offsets, lacking.columns,
                              info, reuse, policy, buffer));
  OK(stipple_zcsric0(handle, 2, 3, descr, lacking.values, lacking.offsets, lacking.columns, info,
                     policy, buffer));
  EXPECT_EQ(stipple_csric0_zero_pivot(handle, info, position), stipple_status_zero_pivot);
  EXPECT_EQ(*position, 1);
}

TEST_P(c_solves, banded_systems_in_each_layout) {
  constexpr int m = 9;
  const table full = dominant(m, 9, 100);
  const table x = table::random(m, 2, 10);
  // Two systems with one matrix, whose elements are `row` and `system` apart.
  const auto laid_out = [&](int row, int system, const auto& element) {
    numbers cells(static_cast<std::size_t>(m - 1) * row + system + 1, 7);
    for (int i = 0; i < 2 * m; ++i) {
      cells[i % m * row + i / m * system] = element(i % m, i / m);
    }
    return cells;
  };
  for (const auto& [row, system] : {std::pair{1, m + 2}, {3, 1}}) {
    const auto band = [&](int offset) {
      return hold(laid_out(
          row, system, [&](int i, int /*s*/) { return i + offset < 0 ? 0 : full[i, i + offset]; }));
    };
    const auto sides = [&](int reach) {
      const table b = full.where([&](int i, int j) { return std::abs(i - j) <= reach; }) * x;
      return hold(laid_out(row, system, [&](int i, int s) { return b[i, s]; }));
    };
    const std::array found{sides(1), sides(1), sides(row == 1 ? 1 : 2)};
    if (row == 1) {
      OK(stipple_zgtsv(handle, m, 2, band(-1), band(0), band(1), found[0], system, buffer));
      OK(stipple_zgtsv_no_pivot(handle, m, 2, band(-1), band(0), band(1), found[1], system,
                                buffer));
      OK(stipple_zgtsv_no_pivot_strided_batch(handle, m, band(-1), band(0), band(1), found[2], 2,
                                              system, buffer));
    } else {
      OK(stipple_zgtsv_interleaved_batch(handle, stipple_gtsv_interleaved_alg_thomas, m, band(-1),
                                         band(0), band(1), found[0], 2, row, buffer));
      OK(stipple_zgtsv_interleaved_batch(handle, stipple_gtsv_interleaved_alg_qr, m, band(-1),
                                         band(0), band(1), found[1], 2, row, buffer));
      OK(stipple_zgpsv_interleaved_batch(handle, {}, m, band(-2), band(-1), band(0), band(1),
                                         band(2), found[2], 2, row, buffer));
    }
    for (const auto& each : found) {
      expect_near(each.get(), laid_out(row, system, [&](int i, int s) { return x[i, s]; }));
    }
  }
}

TEST_P(c_solves, an_assembled_matrix_is_solved_refilled_and_written) {
  const table a = dominant(12, 11);
  const table x = table::random(12, 1, 12);
  const block_rows triplets(a, 1);
  for (const char* const format : {"csr", "hacked-ell", "bsr"}) {
    stipple_assembler parts = nullptr;
    OK(stipple_create_assembler(handle, &parts, 12, 12, 0, one_based, z64));
    keep(parts, stipple_destroy_assembler);
    const auto insert = [&] {
      return stipple_insert(handle, parts, triplets.count(), triplets.rows.data(),
                            triplets.columns.data(), triplets.values.data(), i32,
                            stipple_pointer_mode_host);
    };
    OK(insert());
    stipple_spmat_descr matrix = nullptr;
    EXPECT_EQ(stipple_assemble(handle, parts, "CRS", 0, 0, stipple_repeats_add, i32, &matrix),
              stipple_status_invalid_value);
    const int side = format[0] == 'b' ? 3 : 0;
    OK(stipple_assemble(handle, parts, format, side, side, stipple_repeats_add, i32, &matrix));
    keep(matrix, stipple_destroy_spmat_descr);

    auto* const b = vector_of(hold((a * x).cells));
    const auto found = room<complex>(12);
    stipple_solve_report report{};
    const stipple_solve_options options{
        .method = "gmres", .preconditioner = "jacobi", .tolerance = 1e-13};
    OK(stipple_solve(handle, matrix, b, vector_of(found), &options, &report));
    EXPECT_TRUE(report.converged);
    EXPECT_STREQ(report.method, "gmres");
    EXPECT_STREQ(report.preconditioner, "jacobi");
    expect_near(found.get(), x.cells);

    stipple_solver solver = nullptr;
    OK(stipple_create_solver(handle, &solver, matrix, &options));
    keep(solver, stipple_destroy_solver);
    OK(insert());
    OK(insert());
    OK(stipple_refill(handle, parts, matrix));
    OK(stipple_solver_update_values(handle, solver, matrix));
    OK(stipple_solver_solve(handle, solver, b, vector_of(found), &report));
    expect_near(found.get(), (0.5 * x).cells);

    const std::string path = testing::TempDir() + std::format("stipple-c-{}.mtx.gz", getpid());
    OK(stipple_write_matrix(handle, path.c_str(), matrix));
    stipple_spmat_descr read = nullptr;
    OK(stipple_read_matrix(handle, path.c_str(), stipple_indextype_i64, z64, &read));
    keep(read, stipple_destroy_spmat_descr);
    std::remove(path.c_str());
    const stipple_solve_options hurried{.preconditioner = "none", .max_iterations = 1};
    OK(stipple_solve(handle, read, b, vector_of(found), &hurried, &report));
    EXPECT_STREQ(report.outcome, "iteration-cap");
    OK(stipple_solve(handle, read, b, vector_of(found), nullptr, &report));
    expect_near(found.get(), (0.5 * x).cells, 1e-6);
    EXPECT_EQ(stipple_refill(handle, parts, read), stipple_status_invalid_value);
    EXPECT_EQ(stipple_read_matrix(handle, path.c_str(), i32, z64, &read),
              stipple_status_invalid_value);
    EXPECT_TRUE(std::string_view(stipple_get_last_error()).contains(path));
  }
}

}  // namespace
