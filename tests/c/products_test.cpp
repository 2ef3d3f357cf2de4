#include "c/fixture.hpp"

namespace {

WITH_EACH_HANDLE(c_products);

constexpr complex alpha(2, -1);
constexpr complex beta(-1, 3);

/// Calls multiply(op, alpha, x, beta, y) for each operation.
void expect_products(with_handle& test, const table& a, const auto& multiply) {
  for (const stipple_operation op : operations) {
    const table turned = a.under(op);
    const table x = table::random(turned.cols, 1, 2);
    const table old = table::random(turned.rows, 1, 3);
    const auto y = test.hold(old.cells);
    OK(multiply(op, test.scalar(alpha), test.hold(x.cells), test.scalar(beta), y));
    EXPECT_EQ(y.get(), (alpha * turned * x + beta * old).cells) << op;

    y.set(numbers(y.size, NAN));
    OK(multiply(op, test.scalar(alpha), test.hold(x.cells), test.scalar<complex>(0), y));
    EXPECT_EQ(y.get(), (alpha * turned * x).cells) << op;
  }
}

TEST_P(c_products, each_format_multiplies_a_vector) {
  for (const table& a : {table::random(12, 18, 1, 30), table{6, 6}, table{0, 6}, table{6, 0}}) {
    for (const int base : {0, 1}) {
      const held_rows s = hold(block_rows(a, base));
      auto* const descr = describe(base);
      auto* const info = new_info();
      for (int pass = 0; pass < 2; ++pass) {
        expect_products(*this, a, [&](auto op, auto f, auto x, auto g, auto y) {
          return stipple_zcsrmv(handle, op, a.rows, a.cols, s.count, f, descr, s.values, s.offsets,
                                s.columns, info, x, g, y);
        });
        OK(stipple_zcsrmv_analysis(handle, plain, a.rows, a.cols, s.count, descr, s.values,
                                   s.offsets, s.columns, info));
      }
      expect_products(*this, a, [&](auto op, auto f, auto x, auto g, auto y) {
        return stipple_zcoomv(handle, op, a.rows, a.cols, s.count, f, descr, s.values, s.rows,
                              s.columns, x, g, y);
      });

      const auto width = scalar(-1);
      OK(stipple_csr2ell_width(handle, a.rows, descr, s.offsets, descr, width));
      const auto slots = room<complex>(static_cast<std::size_t>(*width) * a.rows);
      const auto columns = room<int>(slots.size);
      OK(stipple_zcsr2ell(handle, a.rows, descr, s.values, s.offsets, s.columns, descr, *width,
                          slots, columns));
      expect_products(*this, a, [&](auto op, auto f, auto x, auto g, auto y) {
        return stipple_zellmv(handle, op, a.rows, a.cols, f, descr, slots, columns, *width, x, g,
                              y);
      });

      auto* const hyb = make(stipple_create_hyb_mat, stipple_destroy_hyb_mat);
      OK(stipple_zcsr2hyb(handle, a.rows, a.cols, descr, s.values, s.offsets, s.columns, hyb, 2,
                          stipple_hyb_partition_user));
      expect_products(*this, a, [&](auto op, auto f, auto x, auto g, auto y) {
        return stipple_zhybmv(handle, op, f, descr, hyb, x, g, y);
      });

      for (const stipple_direction dir : directions) {
        const held_rows b = hold(block_rows(a, base, 2, 3, dir));
        expect_products(*this, a, [&](auto op, auto f, auto x, auto g, auto y) {
          return stipple_zgebsrmv(handle, dir, op, a.rows / 2, a.cols / 3, b.count, f, descr,
                                  b.values, b.offsets, b.columns, 2, 3, x, g, y);
        });
        // The analysis in `info` is of another matrix.
        const held_rows q = hold(block_rows(a, base, 3, 3, dir));
        expect_products(*this, a, [&](auto op, auto f, auto x, auto g, auto y) {
          return stipple_zbsrmv(handle, dir, op, a.rows / 3, a.cols / 3, q.count, f, descr,
                                q.values, q.offsets, q.columns, 3, info, x, g, y);
        });
      }
    }
  }
}

TEST_P(c_products, an_analysis_keeps_no_values_and_one_triangle_stands_for_both) {
  const table upper = table::random(9, 9, 4, 50).where(std::less_equal());
  const block_rows rows(upper, 0);
  const held_rows s = hold(rows);
  auto* const descr = describe(0, stipple_fill_mode_upper);
  auto* const info = new_info();
  OK(stipple_set_mat_type(descr, stipple_matrix_type_symmetric));
  s.values.set(numbers(s.count, NAN));
  OK(stipple_zcsrmv_analysis(handle, plain, 9, 9, s.count, descr, s.values, s.offsets, s.columns,
                             info));
  s.values.set(rows.values);
  expect_products(*this, upper + upper.where(std::less()).under(stipple_operation_transpose),
                  [&](auto op, auto f, auto x, auto g, auto y) {
                    return stipple_zcsrmv(handle, op, 9, 9, s.count, f, descr, s.values, s.offsets,
                                          s.columns, info, x, g, y);
                  });
}

TEST_P(c_products, a_mask_writes_its_block_rows_up_to_their_own_ends) {
  const table a = table::random(8, 8, 5);
  const held_rows b = hold(block_rows(a, 1, 2, 2));
  const table x = table::random(8, 1, 6);
  const table old = table::random(8, 1, 7);
  const auto y = hold(old.cells);
  OK(stipple_zbsrxmv(handle, stipple_direction_row, plain, 3, 4, 4, b.count, scalar(alpha),
                     describe(1), b.values, hold(ints{4, 1, 2}), hold(ints{2, 5, 9, 13}),
                     hold(ints{4, 5, 13, 17}), b.columns, 2, hold(x.cells), scalar(beta), y));
  const table used = a.where([](int i, int j) { return i >= 6 || (i < 2 && j >= 2 && j < 6); });
  table wanted = alpha * used * x + beta * old;
  std::copy_n(&old.cells[4], 2, &wanted.cells[4]);
  EXPECT_EQ(y.get(), wanted.cells);
}

TEST_P(c_products, dense_matrices_have_a_leading_dimension) {
  const table a = table::random(6, 12, 8, 40);
  const held_rows s = hold(block_rows(a, 1));
  const held_rows g = hold(block_rows(a, 1, 3, 2, stipple_direction_column));
  const auto padded = [](const table& m) {
    return table::of(m.rows + 2, m.cols, [&](int i, int j) { return i < m.rows ? m[i, j] : 7; })
        .cells;
  };
  for (const stipple_operation op_a : operations) {
    for (const stipple_operation op_b : operations) {
      const table turned = a.under(op_a);
      const table b = table::random(turned.cols, 5, 9).under(op_b);
      const table old = table::random(turned.rows, 5, 10);
      const table wanted = alpha * turned * b.under(op_b) + beta * old;
      const auto c = hold(padded(old));
      OK(stipple_zcsrmm(handle, op_a, op_b, 6, 5, 12, s.count, scalar(alpha), describe(1), s.values,
                        s.offsets, s.columns, hold(padded(b)), b.rows + 2, scalar(beta), c,
                        old.rows + 2));
      EXPECT_EQ(c.get(), padded(wanted));
      c.set(padded(old));
      OK(stipple_zgebsrmm(handle, stipple_direction_column, op_a, op_b, 2, 5, 6, g.count,
                          scalar(alpha), describe(1), g.values, g.offsets, g.columns, 3, 2,
                          hold(padded(b)), b.rows + 2, scalar(beta), c, old.rows + 2));
      EXPECT_EQ(c.get(), padded(wanted));

      const table left = table::random(5, turned.rows, 11).under(op_b);
      const table before = table::random(5, turned.cols, 12);
      const auto after = hold(before.cells);
      OK(stipple_zgemmi(handle, op_b, op_a, 5, turned.cols, turned.rows, s.count, scalar(alpha),
                        hold(left.cells), left.rows, describe(1), s.values, s.offsets, s.columns,
                        scalar(beta), after, 5));
      EXPECT_EQ(after.get(), (alpha * left.under(op_b) * turned + beta * before).cells);
    }
  }
}

stipple_status multiply_described(with_handle& test, stipple_spmat_descr a, stipple_operation op,
                                  held<complex> f, held<complex> x, held<complex> g,
                                  held<complex> y,
                                  stipple_spmv_stage stage = stipple_spmv_stage_compute) {
  return stipple_spmv(test.handle, op, f, a, test.vector_of(x), g, test.vector_of(y), z64,
                      stipple_spmv_alg_default, stage, &test.bytes, test.buffer);
}

TEST_P(c_products, descriptors_multiply_at_each_level_of_preparation) {
  const table a = table::random(12, 8, 13, 40);
  const held_rows s = hold(block_rows(a, 1));
  const held_rows t = hold(block_rows(a.under(stipple_operation_transpose), 1));
  const held_rows b = hold(block_rows(a, 1, 2, 2));
  // One slot of 4 x 4 blocks for each block column.
  const block_rows slots(a.under(stipple_operation_transpose), 1, 4, 4);
  const auto destroy = stipple_destroy_spmat_descr;
  for (auto* const descr :
       {csr_of(a, s),
        make(stipple_create_csc_descr, destroy, 12, 8, s.count, t.offsets, t.columns, t.values, i32,
             i32, one_based, z64),
        make(stipple_create_coo_descr, destroy, 12, 8, s.count, s.rows, s.columns, s.values, i32,
             one_based, z64),
        make(stipple_create_bsr_descr, destroy, 6, 4, b.count, stipple_direction_row, 2, b.offsets,
             b.columns, b.values, i32, i32, one_based, z64),
        make(stipple_create_bell_descr, destroy, 12, 8, stipple_direction_column, 4, 8,
             hold(slots.rows), hold(slots.values), i32, one_based, z64)}) {
    const auto multiply = [&](auto... operands) {
      return multiply_described(*this, descr, operands...);
    };
    expect_products(*this, a, multiply);
    OK(multiply(plain, scalar(alpha), room<complex>(8), scalar(beta), room<complex>(12),
                stipple_spmv_stage_preprocess));
    expect_products(*this, a, multiply);
    OK(stipple_spmat_optimize(handle, descr, stipple_optimize_transpose));
    expect_products(*this, a, multiply);
  }
}

TEST_P(c_products, a_packed_copy_follows_updates_and_never_outlasts_its_arrays) {
  const table a = table::random(10, 10, 14, 40);
  const held_rows s = hold(block_rows(a, 1));
  auto* const descr = csr_of(a, s);
  const auto multiply = [&](auto... operands) {
    return multiply_described(*this, descr, operands...);
  };
  OK(stipple_spmat_optimize(handle, descr, 0));
  s.values.set(block_rows(2.0 * a, 1).values);
  expect_products(*this, a, multiply);
  OK(stipple_spmat_update_values(handle, descr));
  expect_products(*this, 2.0 * a, multiply);
  OK(stipple_spmat_set_values(descr, hold(block_rows(3.0 * a, 1).values)));
  expect_products(*this, 3.0 * a, multiply);
  s.values.set(block_rows(4.0 * a, 1).values);
  OK(stipple_spmat_set_values(descr, s.values));
  expect_products(*this, 4.0 * a, multiply);
  const table turned = a.under(stipple_operation_transpose);
  const held_rows t = hold(block_rows(turned, 1));
  OK(stipple_csr_set_pointers(descr, t.offsets, t.columns, t.values));
  expect_products(*this, turned, multiply);
}

TEST_P(c_products, types_may_be_mixed) {
  const auto offsets = hold(std::vector<std::int64_t>{0, 2, 3});
  const auto columns = hold(ints{0, 1, 1});
  const auto multiply = [&]<class A, class X, class Y>(const std::vector<A>& values,
                                                       stipple_datatype a, const std::vector<X>& x,
                                                       stipple_datatype of_x, Y factor,
                                                       stipple_datatype of_y) {
    const auto y = hold(std::vector<Y>{1, 1});
    const auto status = stipple_spmv(
        handle, plain, scalar(factor),
        make(stipple_create_csr_descr, stipple_destroy_spmat_descr, 2, 2, 3, offsets, columns,
             hold(values), stipple_indextype_i64, i32, zero_based, a),
        make(stipple_create_dnvec_descr, stipple_destroy_dnvec_descr, 2, hold(x), of_x),
        scalar(factor), make(stipple_create_dnvec_descr, stipple_destroy_dnvec_descr, 2, y, of_y),
        of_y, stipple_spmv_alg_default, stipple_spmv_stage_compute, nullptr, nullptr);
    return status == stipple_status_success ? y.get() : std::vector<Y>{Y(int{status})};
  };
  const auto i8 = stipple_datatype_i8_r;
  const auto f32 = stipple_datatype_f32_r;
  const auto f64 = stipple_datatype_f64_r;
  using small = std::vector<std::int8_t>;
  EXPECT_EQ(multiply(small{100, -2, 3}, i8, small{100, 1}, i8, 2, stipple_datatype_i32_r),
            (ints{19'998, 8}));
  EXPECT_EQ(multiply(small{100, -2, 3}, i8, small{100, 1}, i8, 0.5F, f32),
            (std::vector{4999.5F, 2.0F}));
  EXPECT_EQ(multiply(std::vector{1.F, 1.F, 1.F}, f32, std::vector{1e-12, 1.0}, f64, 1.0, f64),
            (std::vector{1e-12 + 1 + 1, 2.0}));
  EXPECT_EQ(multiply(std::vector<std::complex<float>>{{0, 1}, 1, 2}, stipple_datatype_f32_c,
                     numbers{1e-12, 1}, z64, complex(1), z64),
            (numbers{{2, 1e-12}, 3}));
  EXPECT_EQ(multiply(std::vector{1., 1., 1.}, f64, std::vector{1.F, 1.F}, f32, 1.F, f32),
            std::vector<float>{stipple_status_not_implemented});
}

TEST_P(c_products, batches_and_sampled_products) {
  const table a = table::random(5, 7, 15, 50);
  const table b = table::random(7, 6, 16);
  held_rows s = hold(block_rows(a, 1));
  numbers both = s.values.get();
  both.append_range(block_rows(3.0 * a, 1).values);
  ints columns = s.columns.get();
  columns.append_range(s.columns.get());
  auto* const batch = csr_of(a, {s.count, hold(both), s.offsets, hold(columns)});
  const auto c = room<complex>(30);
  auto* const right = columns_of({7, 3}, hold(b.cells));
  auto* const into = columns_of({5, 3}, c);
  OK(stipple_csr_set_strided_batch(batch, 2, 0, s.count));
  OK(stipple_dnmat_set_strided_batch(right, 2, 21));
  OK(stipple_dnmat_set_strided_batch(into, 2, 15));
  for (const auto stage : {stipple_spmm_stage_buffer_size, stipple_spmm_stage_preprocess,
                           stipple_spmm_stage_compute}) {
    OK(stipple_spmm(handle, plain, plain, scalar(alpha), batch, right, scalar<complex>(0), into,
                    z64, stipple_spmm_alg_default, stage, &bytes, buffer));
  }
  EXPECT_EQ(c.get(),
            (alpha * a * (b + 2.0 * b.where([](int /*i*/, int j) { return j >= 3; }))).cells);

  const table left = table::random(6, 5, 17);
  OK(stipple_sddmm(handle, operations[2], operations[1], scalar(alpha),
                   columns_of(left, hold(left.cells)), columns_of(b, hold(b.cells)), scalar(beta),
                   csr_of(a, s), z64, stipple_sddmm_alg_default, buffer));
  EXPECT_EQ(s.values.get(),
            block_rows(alpha * left.under(operations[2]) * b.under(operations[1]) + beta * a, 1, 1,
                       1, directions[0], &a)
                .values);
}

TEST_P(c_products, typed_sparse_vectors_are_not_told_the_dense_length) {
  const auto at = hold(ints{5, 1, 3});
  const auto x = hold(numbers{{1, 1}, 2, 3});
  const auto y = hold(numbers{10, 20, 30, 40, 50});
  const auto dot = scalar<complex>(0);
  OK(stipple_zdoti(handle, 3, x, at, y, dot, one_based));
  EXPECT_EQ(*dot, complex(160, 50));
  OK(stipple_zdotci(handle, 3, x, at, y, dot, one_based));
  EXPECT_EQ(*dot, complex(160, -50));
  OK(stipple_zdoti(handle, 0, nullptr, nullptr, nullptr, dot, one_based));
  EXPECT_EQ(*dot, 0.0);
  OK(stipple_zaxpyi(handle, 3, scalar<complex>(2), x, at, y, one_based));
  EXPECT_EQ(y.get(), (numbers{14, 20, 36, 40, {52, 2}}));
  OK(stipple_zgthrz(handle, 2, y, x, at, one_based));
  EXPECT_EQ(x.get(), (numbers{{52, 2}, 14, 3}));
  OK(stipple_zsctr(handle, 2, x.data + 1, at.data + 1, y, zero_based));
  EXPECT_EQ(y.get(), (numbers{0, 14, 36, 3, 0}));
  OK(stipple_zgthr(handle, 3, y, x, at, one_based));
  EXPECT_EQ(x.get(), (numbers{0, 0, 36}));

  const auto sparse = hold(std::vector{1.0});
  const auto dense = hold(std::vector{0.0, 10.0});
  OK(stipple_droti(handle, 1, sparse, hold(ints{1}), dense, scalar(2.0), scalar(3.0), zero_based));
  EXPECT_EQ(*sparse, 32);
  EXPECT_EQ(dense.get()[1], 17);

  const ints patterns{0x7fa00001, -1, 1};
  const auto scattered = room<int>(5);
  OK(stipple_isctr(handle, 3, hold(patterns), at, scattered, one_based));
  EXPECT_EQ(scattered.get(), (ints{-1, -99, 1, -99, 0x7fa00001}));

  const table a = table::random(4, 5, 18);
  const table old = table::random(4, 1, 19);
  const auto sum = hold(old.cells);
  OK(stipple_zgemvi(handle, plain, 4, 5, scalar(alpha), hold(a.cells), 4, 3, hold(numbers{1, 2, 3}),
                    at, scalar(beta), sum, one_based, buffer));
  EXPECT_EQ(sum.get(), (alpha * a * table{5, 1, {2, 0, 3, 0, 1}} + beta * old).cells);
}

TEST_P(c_products, described_sparse_vectors) {
  const auto at = hold(std::vector<std::int64_t>{2, 0});
  const auto sparse_of = [&](void* values, stipple_datatype type) {
    return make(stipple_create_spvec_descr, stipple_destroy_spvec_descr, 3, 2, at, values,
                stipple_indextype_i64, zero_based, type);
  };
  const auto y = hold(numbers{1, 2, 3});
  auto* const x = sparse_of(hold(numbers{{0, 1}, 5}), z64);
  OK(stipple_axpby(handle, scalar<complex>(2), x, scalar<complex>(10), vector_of(y)));
  EXPECT_EQ(y.get(), (numbers{20, 20, {30, 2}}));
  const auto dot = scalar<complex>(0);
  OK(stipple_spvv(handle, operations[2], x, vector_of(y), dot, z64, &bytes, nullptr));
  EXPECT_GT(bytes, 0);
  OK(stipple_spvv(handle, operations[2], x, vector_of(y), dot, z64, &bytes, buffer));
  EXPECT_EQ(*dot, complex(102, -30));
  EXPECT_EQ(stipple_gather(handle, vector_of(room<complex>(4)), x), stipple_status_invalid_size);

  const auto i8 = stipple_datatype_i8_r;
  const auto few = room<std::int8_t>(2);
  auto* const all = make(stipple_create_dnvec_descr, stipple_destroy_dnvec_descr, 3,
                         hold(std::vector<std::int8_t>{-100, 1, 120}), i8);
  OK(stipple_gather(handle, all, sparse_of(few, i8)));
  EXPECT_EQ(few.get(), (std::vector<std::int8_t>{120, -100}));
  few.set({-120, 100});
  const auto sum = scalar(0);
  OK(stipple_spvv(handle, plain, sparse_of(few, i8), all, sum, stipple_datatype_i32_r, &bytes,
                  buffer));
  EXPECT_EQ(*sum, -24'400);
  EXPECT_EQ(stipple_scatter(handle, x, all), stipple_status_type_mismatch);
}

}  // namespace
