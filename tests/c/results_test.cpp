// Routines with a sparse result: conversions, sums and products.
#include "c/fixture.hpp"

namespace {

class c_stages : public with_handle {
 public:
  /// Calls count(offsets, total) and fill(rows) twice, of which only the first finds a count.
  void expect_staged(const block_rows& wanted, const auto& count, const auto& fill) {
    const auto total = scalar(-1);
    held_rows found{.offsets = room<int>(wanted.offsets.size())};
    OK(count(found.offsets, total));
    ASSERT_EQ(*total, wanted.count());
    EXPECT_EQ(found.offsets.get(), wanted.offsets);
    found.count = *total;
    for (int pass = 0; pass < 2; ++pass) {
      found.columns = room<int>(wanted.columns.size());
      found.values = room<complex>(wanted.values.size());
      OK(fill(found));
      expect_rows(found, wanted);
    }
  }

  held_rows room_for(const block_rows& wanted) {
    return {wanted.count(), room<complex>(wanted.values.size()), room<int>(wanted.offsets.size()),
            room<int>(wanted.count()), room<int>(wanted.count())};
  }
};

WITH_EACH_HANDLE_ON(c_results, c_stages);

const std::vector<table> samples{table::random(11, 14, 1, 25), table{5, 4}, table{0, 3},
                                 table{3, 0}};

TEST_P(c_results, rows_are_compressed_expanded_and_transposed) {
  for (const table& a : samples) {
    const block_rows rows(a, 1);
    const held_rows s = hold(rows);
    held_rows found = room_for(rows);
    OK(stipple_coo2csr(handle, s.rows, s.count, a.rows, found.offsets, one_based));
    EXPECT_EQ(found.offsets.get(), rows.offsets);
    OK(stipple_csr2coo(handle, s.offsets, s.count, a.rows, found.rows, one_based));
    EXPECT_EQ(found.rows.get(), rows.rows);

    const block_rows columns(a.under(operations[1]), 1);
    found = room_for(columns);
    OK(stipple_zcsr2csc(handle, a.rows, a.cols, s.count, nullptr, s.offsets, s.columns, nullptr,
                        found.columns, found.offsets, stipple_action_symbolic, one_based, buffer));
    EXPECT_EQ(found.columns.get(), columns.columns);
    EXPECT_EQ(found.offsets.get(), columns.offsets);
    found = room_for(columns);
    OK(stipple_zcsr2csc(handle, a.rows, a.cols, s.count, s.values, s.offsets, s.columns,
                        found.values, found.columns, found.offsets, stipple_action_numeric,
                        one_based, buffer));
    expect_rows(found, columns);

    const held_rows b = hold(block_rows(a, 1, 2, 3));
    const block_rows block_columns(a.under(operations[1]), 1, 3, 2, directions[1]);
    found = room_for(block_columns);
    OK(stipple_zgebsr2gebsc(handle, (a.rows + 1) / 2, (a.cols + 2) / 3, b.count, b.values,
                            b.offsets, b.columns, 2, 3, found.values, found.columns, found.offsets,
                            stipple_action_numeric, one_based, buffer));
    expect_rows(found, block_columns);
  }
}

TEST_P(c_results, unsorted_rows_are_a_fault_and_not_wrong_offsets) {
  const stipple_status at_once =
      stipple_coo2csr(handle, hold(ints{0, 2, 1}), 3, 3, room<int>(4), zero_based);
  EXPECT_EQ(GetParam().on_gpu ? stipple_synchronize(handle) : at_once,
            stipple_status_invalid_value);
  OK(stipple_synchronize(handle));
}

TEST_P(c_results, ell_and_hyb_return_to_csr_in_another_base) {
  for (const table& a : samples) {
    const held_rows s = hold(block_rows(a, 0));
    const auto longest = scalar(-1);
    OK(stipple_csr2ell_width(handle, a.rows, describe(0), s.offsets, describe(1), longest));
    const int width = *longest + (a.cells.empty() ? 0 : 1);
    const auto values = room<complex>(static_cast<std::size_t>(width) * a.rows);
    const auto columns = room<int>(values.size);
    if (*longest > 0) {
      EXPECT_EQ(stipple_zcsr2ell(handle, a.rows, describe(0), s.values, s.offsets, s.columns,
                                 describe(1), *longest - 1, values, columns),
                stipple_status_invalid_value);
    }
    OK(stipple_zcsr2ell(handle, a.rows, describe(0), s.values, s.offsets, s.columns, describe(1),
                        width, values, columns));
    EXPECT_EQ(std::ranges::count(columns.get(), -1), columns.size - s.count);
    for (const int base : {0, 1}) {
      expect_staged(
          block_rows(a, base),
          [&](auto offsets, auto total) {
            return stipple_ell2csr_nnz(handle, a.rows, a.cols, describe(1), width, columns,
                                       describe(base), offsets, total);
          },
          [&](const held_rows& to) {
            return stipple_zell2csr(handle, a.rows, a.cols, describe(1), width, values, columns,
                                    describe(base), to.values, to.offsets, to.columns);
          });
    }

    auto* const hyb = make(stipple_create_hyb_mat, stipple_destroy_hyb_mat);
    OK(stipple_zcsr2hyb(handle, a.rows, a.cols, describe(0), s.values, s.offsets, s.columns, hyb, 0,
                        stipple_hyb_partition_auto));
    EXPECT_EQ(stipple_zcsr2hyb(handle, a.rows, a.cols, describe(0), s.values, s.offsets, s.columns,
                               hyb, -1, stipple_hyb_partition_user),
              stipple_status_invalid_value);
    const held_rows found = room_for(block_rows(a, 1));
    OK(stipple_zhyb2csr(handle, describe(1), hyb, found.values, found.offsets, found.columns,
                        buffer));
    expect_rows(found, block_rows(a, 1));
  }
}

TEST_P(c_results, blocks_are_made_recut_and_listed) {
  for (const table& a : samples) {
    for (const stipple_direction dir : directions) {
      const held_rows s = hold(block_rows(a, 0));
      expect_staged(
          block_rows(a, 1, 3, 2, dir),
          [&](auto offsets, auto total) {
            return stipple_csr2gebsr_nnz(handle, dir, a.rows, a.cols, describe(0), s.offsets,
                                         s.columns, describe(1), offsets, 3, 2, total, buffer);
          },
          [&](const held_rows& to) {
            return stipple_zcsr2gebsr(handle, dir, a.rows, a.cols, describe(0), s.values, s.offsets,
                                      s.columns, describe(1), to.values, to.offsets, to.columns, 3,
                                      2, buffer);
          });

      const held_rows b = hold(block_rows(a, 1, 3, 2, dir));
      const int mb = (a.rows + 2) / 3;
      const int nb = (a.cols + 1) / 2;
      const table whole = table::of(3 * mb, 2 * nb, [&](int i, int j) { return a[i, j]; });
      const table covered = table::of(whole.rows, whole.cols, [&](int i, int j) {
        return block_rows(a.where([&](int u, int v) { return u / 3 == i / 3 && v / 2 == j / 2; }),
                          0)
            .count();
      });
      expect_staged(
          block_rows(whole, 0, 5, 3, dir, &covered),
          [&](auto offsets, auto total) {
            return stipple_gebsr2gebsr_nnz(handle, dir, mb, nb, b.count, describe(1), b.offsets,
                                           b.columns, 3, 2, describe(0), offsets, 5, 3, total,
                                           nullptr);
          },
          [&](const held_rows& to) {
            return stipple_zgebsr2gebsr(handle, dir, mb, nb, b.count, describe(1), b.values,
                                        b.offsets, b.columns, 3, 2, describe(0), to.values,
                                        to.offsets, to.columns, 5, 3, nullptr);
          });

      const block_rows listed(whole, 0, 1, 1, dir, &covered);
      const held_rows found = room_for(listed);
      OK(stipple_zgebsr2csr(handle, dir, mb, nb, describe(1), b.values, b.offsets, b.columns, 3, 2,
                            describe(0), found.values, found.offsets, found.columns));
      expect_rows(found, listed);
    }
  }
  const held_rows b = hold(block_rows({1, 1, {5}}, 0, 2, 2));
  OK(stipple_zbsrpad_value(handle, 1, 1, 1, 2, {1, 2}, describe(0), b.values, b.offsets,
                           b.columns));
  EXPECT_EQ(b.values.get(), (numbers{5, 0, 0, {1, 2}}));
}

TEST_P(c_results, a_fill_never_writes_past_what_was_counted) {
  const held_rows s = hold(block_rows(samples[0], 0));
  const held_rows small = hold(block_rows(samples[0].where(std::less()), 0, 2, 2));
  EXPECT_EQ(stipple_zcsr2bsr(handle, directions[0], 11, 14, describe(0), s.values, s.offsets,
                             s.columns, 2, describe(0), small.values, small.offsets, small.columns),
            stipple_status_invalid_value);
}

TEST_P(c_results, a_fill_checks_each_offset_and_ends_the_count_of_its_source) {
  auto* const descr = describe(0);
  const held_rows s = hold(block_rows({2, 2, {1, 0, 1, 0}}, 0));
  const held_rows other = hold(block_rows({2, 2, {1, 1, 0, 0}}, 0));
  EXPECT_EQ(stipple_zcsr2bsr(handle, directions[0], 2, 2, descr, s.values, s.offsets, s.columns, 1,
                             descr, other.values, other.offsets, other.columns),
            stipple_status_invalid_value);
  EXPECT_EQ(stipple_csr2ell_width(handle, 2, descr, hold(ints{5, 1, 0}), descr, scalar(0)),
            stipple_status_invalid_value);

  const auto dense = hold(numbers{1, 0, 0, 2});
  const auto lengths = room<int>(2);
  OK(stipple_znnz(handle, directions[0], 2, 2, descr, dense, 2, lengths, scalar(0)));
  OK(stipple_zdense2coo(handle, 2, 2, descr, dense, 2, lengths, other.values, other.rows,
                        other.columns));
  dense.set({0, 5, 6, 0});
  OK(stipple_zdense2csr(handle, 2, 2, descr, dense, 2, lengths, other.values, other.offsets,
                        other.columns));
  expect_rows(other, block_rows({2, 2, dense.get()}, 0));
}

TEST_P(c_results, dense_matrices_keep_their_gaps) {
  for (const table& a : samples) {
    const table gapped =
        table::of(a.rows + 1, a.cols, [&](int i, int j) { return i < a.rows ? a[i, j] : -99; });
    const auto dense = hold(gapped.cells);
    for (const stipple_direction dir : directions) {
      const bool by_row = dir == stipple_direction_row;
      const block_rows wanted(by_row ? a : a.under(operations[1]), 1);
      const auto lengths = room<int>(wanted.offsets.size() - 1);
      const auto total = scalar(-1);
      OK(stipple_znnz(handle, dir, a.rows, a.cols, describe(1), dense, gapped.rows, lengths,
                      total));
      EXPECT_EQ(*total, wanted.count());
      held_rows found = room_for(wanted);
      OK((by_row ? stipple_zdense2csr : stipple_zdense2csc)(
          handle, a.rows, a.cols, describe(1), dense, gapped.rows, lengths, found.values,
          found.offsets, found.columns));
      expect_rows(found, wanted);
      const auto back = room<complex>(dense.size);
      OK((by_row ? stipple_zcsr2dense : stipple_zcsc2dense)(handle, a.rows, a.cols, describe(1),
                                                            found.values, found.offsets,
                                                            found.columns, back, gapped.rows));
      EXPECT_EQ(back.get(), gapped.cells);
      if (by_row) {
        found = room_for(wanted);
        OK(stipple_zdense2coo(handle, a.rows, a.cols, describe(1), dense, gapped.rows, lengths,
                              found.values, found.rows, found.columns));
        EXPECT_EQ(found.rows.get(), wanted.rows);
        back.set(numbers(back.size, -99));
        OK(stipple_zcoo2dense(handle, a.rows, a.cols, found.count, describe(1), found.values,
                              found.rows, found.columns, back, gapped.rows));
        EXPECT_EQ(back.get(), gapped.cells);
      }
    }
  }
}

TEST_P(c_results, small_entries_are_dropped_and_nan_is_not) {
  using reals = std::vector<double>;
  const auto offsets = hold(ints{1, 3, 6});
  const auto columns = hold(ints{1, 3, 1, 2, 3});
  const auto values = hold(reals{1e-300, -3, 2, -1, 4});
  const auto dense = hold(reals{1e-300, 2, 0, -1, -3, 4});
  auto* const descr = describe(1);
  auto* const info = new_info();
  const auto total = scalar(-1);
  const auto starts = room<int>(3);
  const auto kept_columns = room<int>(5);
  const auto kept = room<double>(5);
  const auto expect_kept = [&](const reals& wanted) {
    ASSERT_EQ(*total, std::ssize(wanted));
    EXPECT_EQ(starts.get().back() - 1, *total);
    EXPECT_TRUE(
        std::ranges::equal(std::span<const double>(kept.get()).first(wanted.size()), wanted));
  };
  const auto one = scalar(1.0);
  OK(stipple_dprune_csr2csr_nnz(handle, 2, 3, 5, descr, values, offsets, columns, one, descr,
                                starts, total, buffer));
  OK(stipple_dprune_csr2csr(handle, 2, 3, 5, descr, values, offsets, columns, one, descr, kept,
                            starts, kept_columns, buffer));
  expect_kept({-3, 2, 4});
  const auto two = scalar(2.0);
  OK(stipple_dprune_dense2csr_nnz(handle, 2, 3, dense, 2, two, descr, starts, total, buffer));
  dense.set({0, 2, 0, -1, -30, 40});
  OK(stipple_dprune_dense2csr(handle, 2, 3, dense, 2, two, descr, kept, starts, kept_columns,
                              buffer));
  expect_kept({-30, 40});
  dense.set({1e-300, 2, 0, -1, -3, 4});
  OK(stipple_dprune_csr2csr_nnz_by_percentage(handle, 2, 3, 5, descr, values, offsets, columns, 0,
                                              descr, starts, total, info, buffer));
  OK(stipple_dprune_csr2csr_by_percentage(handle, 2, 3, 5, descr, values, offsets, columns, 0,
                                          descr, kept, starts, kept_columns, info, buffer));
  expect_kept({-3, 2, -1, 4});
  OK(stipple_dprune_dense2csr_nnz_by_percentage(handle, 2, 3, dense, 2, 50, descr, starts, total,
                                                info, buffer));
  OK(stipple_dprune_dense2csr_by_percentage(handle, 2, 3, dense, 2, 50, descr, kept, starts,
                                            kept_columns, info, buffer));
  expect_kept({-3, 2, 4});
  EXPECT_EQ(stipple_dprune_dense2csr_nnz_by_percentage(handle, 2, 3, dense, 2, 101, descr, starts,
                                                       total, info, buffer),
            stipple_status_invalid_value);

  const auto lengths = room<int>(2);
  values.set({1e-300, 0, NAN, 0, 4});
  OK(stipple_dnnz_compress(handle, 2, descr, values, offsets, lengths, total, 0));
  EXPECT_EQ(lengths.get(), (ints{1, 2}));
  OK(stipple_dcsr2csr_compress(handle, 2, 3, descr, values, offsets, columns, 5, lengths, kept,
                               starts, kept_columns, 0));
  EXPECT_EQ(starts.get(), (ints{1, 2, 4}));
  EXPECT_TRUE(std::isnan(kept.get()[1]));
}

table sizes_of(const table& a) {
  return table::of(a.rows, a.cols, [&](int i, int j) { return std::abs(a[i, j]); });
}

TEST_P(c_results, sums_and_products_have_any_of_their_terms) {
  const complex f(2, 1);
  const complex g(0, -3);
  for (const int side : {1, 2}) {
    for (const unsigned percent : {30U, 0U}) {
      const auto dir = directions[1];
      // Blocks are full, so that their patterns multiply as their entries do.
      const auto blocky = [&](int rows, int cols, unsigned seed) {
        const table mask = table::random(rows, cols, seed, percent);
        return table::random(rows * side, cols * side, seed).where([&](int i, int j) {
          return mask[i / side, j / side] != 0.0;
        });
      };
      const table a = blocky(7, 5, 2);
      const table b = blocky(5, 6, 3);
      const table d = blocky(7, 6, 4);
      const table e = blocky(7, 6, 5);
      const auto [p, q, r, s] = std::array{
          hold(block_rows(a, 0, side, side, dir)), hold(block_rows(b, 1, side, side, dir)),
          hold(block_rows(d, 0, side, side, dir)), hold(block_rows(e, 1, side, side, dir))};
      auto* const zero = describe(0);
      auto* const one = describe(1);
      table pattern = sizes_of(d) + sizes_of(e);
      expect_staged(
          block_rows(f * d + g * e, 1, side, side, dir, &pattern),
          [&](auto offsets, auto total) {
            return side == 1
                       ? stipple_csrgeam_nnz(handle, 7, 6, zero, r.count, r.offsets, r.columns, one,
                                             s.count, s.offsets, s.columns, one, offsets, total)
                       : stipple_bsrgeam_nnzb(handle, dir, 7, 6, side, zero, r.count, r.offsets,
                                              r.columns, one, s.count, s.offsets, s.columns, one,
                                              offsets, total);
          },
          [&](const held_rows& to) {
            return side == 1 ? stipple_zcsrgeam(handle, 7, 6, scalar(f), zero, r.count, r.values,
                                                r.offsets, r.columns, scalar(g), one, s.count,
                                                s.values, s.offsets, s.columns, one, to.values,
                                                to.offsets, to.columns)
                             : stipple_zbsrgeam(handle, dir, 7, 6, side, scalar(f), zero, r.count,
                                                r.values, r.offsets, r.columns, scalar(g), one,
                                                s.count, s.values, s.offsets, s.columns, one,
                                                to.values, to.offsets, to.columns);
          });

      for (const auto& [multiplies, adds] : {std::pair{1.0, 1.0}, {1.0, 0.0}, {0.0, 1.0}}) {
        const stipple_double_complex* const left = multiplies != 0 ? scalar(f).data : nullptr;
        const stipple_double_complex* const right = adds != 0 ? scalar(g).data : nullptr;
        auto* const info = new_info();
        pattern = multiplies * sizes_of(a) * sizes_of(b) + adds * sizes_of(d);
        const block_rows wanted(multiplies * f * a * b + adds * g * d, 1, side, side, dir,
                                &pattern);
        OK(stipple_zbsrgemm_buffer_size(handle, dir, plain, plain, 7, 6, 5, side, left, zero,
                                        p.count, p.offsets, p.columns, one, q.count, q.offsets,
                                        q.columns, right, zero, r.count, r.offsets, r.columns, info,
                                        &bytes));
        const auto count = [&](auto offsets, auto total) {
          return side == 1 ? stipple_csrgemm_nnz(handle, plain, plain, 7, 6, 5, zero, p.count,
                                                 p.offsets, p.columns, one, q.count, q.offsets,
                                                 q.columns, zero, r.count, r.offsets, r.columns,
                                                 one, offsets, total, info, buffer)
                           : stipple_bsrgemm_nnzb(handle, dir, plain, plain, 7, 6, 5, side, zero,
                                                  p.count, p.offsets, p.columns, one, q.count,
                                                  q.offsets, q.columns, zero, r.count, r.offsets,
                                                  r.columns, one, offsets, total, info, buffer);
        };
        expect_staged(wanted, count, [&](const held_rows& to) {
          return side == 1 ? stipple_zcsrgemm(handle, plain, plain, 7, 6, 5, left, zero, p.count,
                                              p.values, p.offsets, p.columns, one, q.count,
                                              q.values, q.offsets, q.columns, right, zero, r.count,
                                              r.values, r.offsets, r.columns, one, to.values,
                                              to.offsets, to.columns, info, buffer)
                           : stipple_zbsrgemm(handle, dir, plain, plain, 7, 6, 5, side, left, zero,
                                              p.count, p.values, p.offsets, p.columns, one, q.count,
                                              q.values, q.offsets, q.columns, right, zero, r.count,
                                              r.values, r.offsets, r.columns, one, to.values,
                                              to.offsets, to.columns, info, buffer);
        });
        if (side == 1) {
          expect_staged(wanted, count, [&](const held_rows& to) {
            must(stipple_csrgemm_symbolic(handle, plain, plain, 7, 6, 5, zero, p.count, p.offsets,
                                          p.columns, one, q.count, q.offsets, q.columns, zero,
                                          r.count, r.offsets, r.columns, one, to.count, to.offsets,
                                          to.columns, info, buffer));
            return stipple_zcsrgemm_numeric(handle, plain, plain, 7, 6, 5, left, zero, p.count,
                                            p.values, p.offsets, p.columns, one, q.count, q.values,
                                            q.offsets, q.columns, right, zero, r.count, r.values,
                                            r.offsets, r.columns, one, to.count, to.values,
                                            to.offsets, to.columns, info, buffer);
          });
        }
      }
    }
  }
}

TEST_P(c_results, descriptors_get_their_sizes_and_then_their_arrays) {
  const table a = table::random(8, 8, 6, 30);
  const held_rows s = hold(block_rows(a, 1));
  auto* const source = csr_of(a, s);
  // Calls stage(target, false) and stage(target, true).
  const auto expect_result = [&](const block_rows& wanted, const auto& stage) {
    held_rows found = room_for(wanted);
    auto* const target = csr_of(a, {.offsets = found.offsets});
    OK(stage(target, false));
    std::int64_t nnz = 0;
    OK(stipple_spmat_get_nnz(target, &nnz));
    ASSERT_EQ(nnz, wanted.count());
    OK(stipple_csr_set_pointers(target, found.offsets, found.columns, found.values));
    OK(stage(target, true));
    expect_rows(found, wanted);
  };

  const table pattern = sizes_of(a) * sizes_of(a);
  for (const bool splits : {false, true}) {
    expect_result(
        block_rows(2.0 * a * a, 1, 1, 1, directions[0], &pattern), [&](auto* target, bool fills) {
          const auto run = [&](stipple_spgemm_stage stage) {
            return stipple_spgemm(handle, plain, plain, scalar<complex>(2), source, source,
                                  scalar<complex>(0), splits ? target : csr_of({}, {}), target, z64,
                                  {}, stage, &bytes, buffer);
          };
          if (fills && splits) {
            must(run(stipple_spgemm_stage_symbolic));
          }
          return run(!fills   ? stipple_spgemm_stage_nnz
                     : splits ? stipple_spgemm_stage_numeric
                              : stipple_spgemm_stage_compute);
        });
  }

  auto* const extraction =
      make(stipple_create_extract_descr, stipple_destroy_extract_descr, source, source, {});
  expect_result(block_rows(a.where(std::greater()), 1), [&](auto* target, bool fills) {
    const auto unit = stipple_diag_type_unit;
    must(stipple_spmat_set_attribute(target, stipple_spmat_diag_type, &unit, sizeof unit));
    return stipple_extract(handle, extraction, source, target, stipple_extract_stage{fills}, bytes,
                           buffer);
  });
  const auto extracted = scalar<std::int64_t>(0);
  OK(stipple_extract_nnz(handle, extraction, extracted));
  EXPECT_EQ(*extracted, block_rows(a.where(std::greater()), 1).count());

  const auto cells = room<complex>(64);
  OK(stipple_sparse_to_dense(handle, source, columns_of(a, cells), {}, &bytes, buffer));
  EXPECT_EQ(cells.get(), a.cells);
  expect_result(block_rows(a, 1), [&](auto* target, bool fills) {
    return stipple_dense_to_sparse(handle, columns_of(a, cells), target, {},
                                   fills ? &bytes : nullptr, buffer);
  });

  auto* const conversion = make(stipple_create_sparse_to_sparse_descr,
                                stipple_destroy_sparse_to_sparse_descr, source, source, {});
  const auto convert = [&](auto* from, auto* to, bool fills) {
    return stipple_sparse_to_sparse(handle, conversion, from, to,
                                    stipple_sparse_to_sparse_stage{fills}, bytes, buffer);
  };
  const auto destroy = stipple_destroy_spmat_descr;
  const auto i64 = stipple_indextype_i64;
  const std::array others{
      make(stipple_create_ell_descr, destroy, 8, 8, nullptr, nullptr, 0, i64, zero_based, z64),
      make(stipple_create_coo_aos_descr, destroy, 8, 8, 0, nullptr, nullptr, i32, zero_based, z64),
      make(stipple_create_csc_descr, destroy, 8, 8, 0, nullptr, nullptr, nullptr, i64, i32,
           zero_based, z64)};
  for (auto* const other : others) {
    OK(convert(source, other, false));
    EXPECT_EQ(convert(source, other, true), stipple_status_invalid_pointer);
    const auto indices = room<std::int64_t>(64);
    const auto values = room<complex>(64);
    OK(other == others[0] ? stipple_ell_set_pointers(other, indices, values)
       : other == others[1]
           ? stipple_coo_aos_set_pointers(other, indices, values)
           : stipple_csc_set_pointers(other, room<std::int64_t>(9), indices, values));
    OK(convert(source, other, true));
    expect_result(block_rows(a, 1),
                  [&](auto* target, bool fills) { return convert(other, target, fills); });
  }
}

}  // namespace
