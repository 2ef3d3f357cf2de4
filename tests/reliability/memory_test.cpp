// Whichever allocation fails, the call says so, nothing leaks, and the same call then succeeds.
#include "io/files.hpp"
#include "reliability/trials.hpp"

namespace {

ON_EACH_BACKEND_WITH(OutOfMemory, with_shortages);

/// Updates `prepared`, whose use must give the old result for as long as that fails.
void update_or_keep(trial& t, auto& prepared, const st::vector<double>& values,
                    const std::function<st::vector<double>()>& use) {
  const auto old = st::to_host(t.ctx, use());
  t.attempt([&] { prepared.update_values(t.ctx, values); },
            [&] { EXPECT_TRUE(st::to_host(t.ctx, use()) == old); });
  t.note(use());
}

/// Whether x solves the system that has these values on the given pattern.
bool solves_with(trial& t, st::vector_view<const double> values, const st::vector<double>& x) {
  const auto a = st::to_host(t.ctx, values);
  const auto found = st::to_host(t.ctx, x);
  auto residual = st::to_host(t.ctx, t.in.b);
  for (std::size_t k = 0; k < a.size(); ++k) {
    residual[t.in.shape.entries[k].row] -= a[k] * found[t.in.shape.entries[k].column];
  }
  return std::ranges::all_of(residual, [](double r) { return std::abs(r) < 1e-5; });
}

TEST_P(OutOfMemory, ContextsAndOwners) {
  fail_each_allocation([](trial& t) {
    EXPECT_EQ(t.attempt(new_context).space(), GetParam());
    t.note(t.attempt([&] { return st::vector<double>(t.ctx, t.in.b); }));
    t.note(t.times(t.attempt([&] { return st::csr_matrix<double>(t.ctx, t.in.a.view()); })));
    t.attempt([&] { st::validate(t.ctx, t.in.shuffled); });
  });
}

TEST_P(OutOfMemory, Files) {
  const st::test::scratch_folder folder;
  // Replacing a file would wait for the disk.
  const auto write = [&](trial& t, const std::filesystem::path& path,
                         const std::function<void()>& call) {
    std::filesystem::remove(path);
    const auto before = folder.names();
    t.attempt(call, [&] { EXPECT_EQ(folder.names(), before); });
  };
  const auto other = folder / "b.mtx";
  for (const char* const name : {"a.mtx", "a.mtx.gz", "a.rb"}) {
    SCOPED_TRACE(name);
    const auto path = folder / name;
    fail_each_allocation([&](trial& t) {
      write(t, path, [&] { st::write_matrix(t.ctx, path, t.in.a); });
      t.note(t.times(t.attempt([&] { return st::read_matrix<double>(t.ctx, path); })));
      write(t, other, [&] { st::convert_file(t.ctx, st::matrix_file(path), other); });
      t.note(t.times(st::read_matrix<double>(t.ctx, other)));
    });
  }
  fail_each_allocation([&](trial& t) {
    write(t, other, [&] { st::write_text(other, "any text"); });
    write(t, other, [&] { st::write_vector(t.ctx, other, t.in.b); });
    t.note(t.attempt([&] { return st::read_vector<double>(t.ctx, other); }));
    t.results.append_range(t.attempt([&] {
                              return st::count_entries(t.ctx, st::matrix_file(other), {50, 1});
                            }).counts);
  });
}

TEST_P(OutOfMemory, Generators) {
  for (const std::string& kind : st::generator_kinds()) {
    SCOPED_TRACE(kind);
    fail_each_allocation([&](trial& t) {
      t.note(t.attempt([&] { return st::generate<double>(t.ctx, kind, 3); }).values());
    });
  }
}

TEST_P(OutOfMemory, Conversions) {
  std::set<st::format> seen;
  for (const layout_choice& layout : every_layout()) {
    if (!seen.insert(layout.format).second) {
      continue;
    }
    SCOPED_TRACE(layout.name);
    fail_each_allocation([&](trial& t) {
      if (layout.format == st::format::dense && t.in.shape.rows > 1000) {
        return;
      }
      const auto job = t.attempt([&] {
        return st::count_conversion(t.ctx, t.in.shuffled, {layout.format}, layout.options);
      });
      auto there = t.attempt([&] { return job.make(t.ctx); });
      const auto plan = t.attempt([&] { return job.plan(t.ctx); });
      t.attempt([&] { plan.apply(t.ctx, t.in.leaning, there.values()); });
      t.note(t.times(t.attempt(
          [&] { return st::convert<st::bsr_matrix<double>>(t.ctx, there, {.block = {3, 2}}); })));
      t.attempt([&] { st::convert_into(t.ctx, t.in.a, there); });
      t.note(t.times(there));
    });
  }
}

TEST_P(OutOfMemory, Assembly) {
  fail_each_allocation([](trial& t) {
    const auto& from = t.in.shuffled;
    auto parts = t.attempt([&] { return st::assembler<double>(t.ctx, from.rows(), from.cols()); });
    const auto is_unchanged = [&] {
      return [&, count = parts.inserted()] { EXPECT_EQ(parts.inserted(), count); };
    };
    const auto insert = [&] {
      t.attempt([&] { parts.insert(t.ctx, from.row_indices(), from.columns(), from.values()); },
                is_unchanged());
    };
    insert();
    insert();
    t.note(t.times(t.attempt([&] { return parts.assemble<st::ell_matrix>(t.ctx); })));
    auto a = t.attempt([&] { return parts.freeze<st::csr_matrix>(t.ctx); }, is_unchanged());
    insert();
    t.attempt([&] { parts.refill(t.ctx, a.values()); }, is_unchanged());
    t.note(t.times(a));

    const st::vector<int> fixed(t.ctx, {5, 0});
    const st::vector<double> prescribed(t.ctx, {1, 2});
    st::vector<double> b(t.ctx, t.in.b);
    t.attempt([&] {
       return st::constraints(t.ctx, a, fixed);
     }).apply(t.ctx, a.values(), prescribed, b);
    t.note(b);
  });
}

TEST_P(OutOfMemory, Editing) {
  fail_each_allocation([](trial& t) {
    const auto& a = t.in.shuffled;
    t.note(t.times(t.attempt([&] { return st::drop_percentage(t.ctx, a, 50); })));
    t.note(t.times(t.attempt([&] { return st::extract_triangle(t.ctx, a, st::triangle::upper); })));
    t.note(t.attempt([&] { return st::extract_diagonal(t.ctx, a); }));
    t.note(t.attempt([&] { return st::column_sums(t.ctx, a); }));
    t.results.push_back(t.attempt([&] { return st::infinity_norm(t.ctx, a); }));
    st::vector<int> rows(t.ctx, a.row_indices());
    st::vector<int> columns(t.ctx, a.columns());
    t.note(t.attempt(
        [&] { return st::sort_coo(t.ctx, rows, columns, {.rows = a.rows(), .cols = a.cols()}); }));
  });
}

TEST_P(OutOfMemory, ProductsAtEachLevelOfPreparation) {
  fail_each_allocation([](trial& t) {
    const auto dense = st::make_dense<double>(t.ctx, t.in.shape.rows, 3, st::order::by_column, 2);
    auto c = st::make_dense<double>(t.ctx, t.in.shape.rows, 3);
    auto y = t.new_vector();
    const auto multiply = [&](const auto& matrix) {
      for (const operand<double>& a : {operand<double>{st::transposed(matrix)},
                                       operand<double>{st::transposed(st::transposed(matrix))}}) {
        t.attempt([&] { st::multiply(t.ctx, a, t.in.b, y); });
        t.attempt([&] { st::multiply(t.ctx, a, dense, c); });
        t.note(y);
        t.note(c.values());
      }
    };
    multiply(t.in.a.view());
    multiply(t.in.shuffled.view());
    multiply(t.attempt([&] { return st::inspect(t.ctx, t.in.shuffled, {.transpose = true}); }));
    multiply(t.attempt([&] { return st::optimize(t.ctx, t.in.shuffled, {.transpose = true}); }));
    t.ctx.forbid_atomics();
    multiply(t.in.shuffled.view());

    st::vector<double> sampled(t.ctx, t.in.a.nnz());
    t.attempt([&] { st::multiply_sampled(t.ctx, c, st::transposed(dense), t.in.a, sampled); });
    t.note(sampled);
  });
}

TEST_P(OutOfMemory, AnOptimizedMatrixKeepsItsOldValues) {
  fail_each_allocation([](trial& t) {
    auto fast = st::optimize(t.ctx, t.in.a, {.transpose = true});
    update_or_keep(t, fast, t.in.leaning, [&] {
      auto y = t.times(fast);
      st::multiply(t.ctx, st::transposed(fast), t.in.b, st::scaled(2, y), y);
      return y;
    });
  });
}

TEST_P(OutOfMemory, SparseResults) {
  fail_each_allocation([](trial& t) {
    const auto& a = t.in.a;
    const auto& b = t.in.shuffled;
    t.note(t.times(t.attempt([&] { return st::multiply(t.ctx, a, a); })));
    t.note(t.times(t.attempt([&] { return st::multiply(t.ctx, st::transposed(a), b, a); })));
    t.note(t.times(t.attempt([&] { return st::add(t.ctx, a, b); })));
    t.note(t.times(t.attempt([&] { return st::multiply_entrywise(t.ctx, a, a); })));
    const auto blocks = st::convert<st::bsr_matrix>(t.ctx, a, {.block = {2, 2}});
    t.note(t.times(t.attempt([&] { return st::multiply(t.ctx, blocks, blocks); })));

    const auto job = t.attempt([&] { return st::count_product(t.ctx, a, b); });
    auto c = t.attempt([&] { return job.make(t.ctx); });
    const auto plan = t.attempt([&] { return job.plan(t.ctx); });
    t.attempt([&] { plan.apply(t.ctx, t.in.leaning, b.values(), c.values()); });
    t.note(t.times(c));
  });
}

TEST_P(OutOfMemory, Triangles) {
  fail_each_allocation([](trial& t) {
    const auto solution = [&](const auto& triangle) {
      auto x = t.new_vector();
      t.attempt([&] { st::solve_triangular(t.ctx, triangle, t.in.b, x); });
      return x;
    };
    t.note(solution(st::transposed(st::lower(t.in.shuffled))));
    const auto blocks = st::convert<st::bsr_matrix>(t.ctx, t.in.a, {.block = {2, 2}});
    t.note(solution(st::upper(blocks)));
    auto fast = t.attempt([&] { return st::optimize(t.ctx, st::lower(t.in.a)); });
    update_or_keep(t, fast, t.in.heavier, [&] { return solution(fast); });
    const auto dense = st::make_dense<double>(t.ctx, t.in.shape.rows, 5, st::order::by_column, 2);
    auto x = st::make_dense<double>(t.ctx, t.in.shape.rows, 5);
    t.attempt([&] { st::solve_triangular(t.ctx, fast, dense, x); });
    t.note(x.values());

    auto swept = t.attempt([&] { return st::prepare_sweeps(t.ctx, st::upper(t.in.a)); });
    update_or_keep(t, swept, t.in.heavier, [&] {
      auto y = t.new_vector();
      EXPECT_TRUE(
          t.attempt([&] { return st::solve_by_sweeps(t.ctx, swept, t.in.b, y); }).converged);
      return y;
    });
  });
}

TEST_P(OutOfMemory, IncompleteFactors) {
  for (const st::incomplete_method& method :
       std::vector<st::incomplete_method>{st::ilu{}, st::ilu{1, 0.5}, st::ilut{0.05, 4}, st::ic0{},
                                          st::iterative_ilu0{{.max_sweeps = 3}}}) {
    SCOPED_TRACE(method.index());
    fail_each_allocation(
        [&](trial& t) {
          auto m = t.attempt(
              [&] { return st::factor_incompletely(t.ctx, t.in.a, method, {.transpose = true}); });
          update_or_keep(t, m, t.in.heavier, [&] {
            auto x = t.times(m.lower(t.ctx));
            m.apply(t.ctx, x, x);
            m.apply_transpose(t.ctx, x, x);
            return x;
          });
          t.note(t.times(t.attempt([&] { return m.upper(t.ctx); })));
        },
        4, 3);
  }
}

TEST_P(OutOfMemory, AFactorisationInPlaceKeepsTheValues) {
  fail_each_allocation([](trial& t) {
    const auto plan = t.attempt([&] { return st::plan_ilu0(t.ctx, t.in.shuffled); });
    st::vector<double> values(t.ctx, t.in.shuffled.values());
    t.attempt([&] { plan.factor(t.ctx, values, values); });
    t.note(values);
  });
}

TEST_P(OutOfMemory, BandedSystems) {
  fail_each_allocation(
      [](trial& t) {
        const auto& side = t.in.b;
        const st::vector<double> middle(t.ctx, side.size(), 5.0);
        for (const auto& a : {st::tridiagonal(side, middle, side),
                              st::pentadiagonal(side, side, middle, side, side)}) {
          st::vector<double> x(t.ctx, t.in.b);
          t.attempt([&] { st::solve_banded(t.ctx, a, x, x); });
          t.attempt(
              [&] { st::solve_banded(t.ctx, st::strided_batch(a, {side.size() / 4, 4}), x, x); });
          t.note(x);
        }
      },
      100, 100);
}

TEST_P(OutOfMemory, Orderings) {
  fail_each_allocation([](trial& t) {
    const auto order = t.attempt([&] { return st::reverse_cuthill_mckee(t.ctx, t.in.shuffled); });
    t.note(t.times(t.attempt([&] { return st::permute(t.ctx, t.in.a, order); })));
    t.note(t.attempt([&] { return st::colour(t.ctx, t.in.a); }).permutation);
  });
}

TEST_P(OutOfMemory, SolvesWithEachPreconditioner) {
  for (const char* const name : std::span(st::preconditioner_names).first(13)) {
    SCOPED_TRACE(name);
    const st::solve_options<double> options{.preconditioner =
                                                *st::preconditioner_named<double>(name)};
    fail_each_allocation([&](trial& t) {
      t.keeps_its_route = false;
      auto x = t.new_vector();
      EXPECT_TRUE(
          t.attempt([&] { return st::solve(t.ctx, t.in.a, t.in.b, x, options); }).converged());
      EXPECT_TRUE(solves_with(t, t.in.a.values(), x));
    });
  }
}

TEST_P(OutOfMemory, ASolverHasTheOldValuesOrTheNew) {
  for (const char* const name : {"amg", "ilu", "gauss-seidel", "jacobi"}) {
    SCOPED_TRACE(name);
    const st::solve_options<double> options{.preconditioner =
                                                *st::preconditioner_named<double>(name)};
    fail_each_allocation([&](trial& t) {
      t.keeps_its_route = false;
      auto solver = t.attempt([&] { return st::make_solver(t.ctx, t.in.a, options); });
      auto x = t.new_vector();
      const auto solve = [&] {
        EXPECT_TRUE(t.attempt([&] { return solver.solve(t.ctx, t.in.b, x); }).converged());
      };
      auto old = t.in.a.values();
      for (const auto values : {t.in.heavier.view(), t.in.leaning.view()}) {
        t.attempt([&] { solver.update_values(t.ctx, values); },
                  [&] {
                    solve();
                    EXPECT_TRUE(solves_with(t, old, x) || solves_with(t, values, x));
                  });
        solve();
        EXPECT_TRUE(solves_with(t, values, x));
        old = values;
      }
    });
  }
}

}  // namespace
