// Solutions against their backward error.

#include "support/layouts.hpp"
#include "support/public_matrices.hpp"
#include "support/shapes.hpp"
#include "triangular/systems.hpp"

namespace {

ON_EACH_BACKEND(TriangularOracle);

int64_t longest_chain(const sparsity& a, const triangle_choice& choice) {
  std::vector<std::vector<int64_t>> needs(a.rows);
  for_each_chosen(a, std::vector<exact_number>(a.nnz()), choice,
                  [&](int64_t row, int64_t column, exact_number) { needs[row].push_back(column); });
  const bool downwards = (choice.part == st::triangle::lower) != choice.op.transposed;
  std::vector<int64_t> lengths(a.rows);
  for (int64_t turn = 0; turn < a.rows; ++turn) {
    const int64_t row = downwards ? turn : a.rows - 1 - turn;
    int64_t before = 0;
    for (const int64_t column : needs[row]) {
      before = std::max(before, lengths[column]);
    }
    lengths[row] = before + 1;
  }
  return lengths.empty() ? 0 : std::ranges::max(lengths);
}

template <class T>
void check_triangles(st::context& ctx, const sparsity& a, const std::vector<T>& values,
                     const st::any_view<T>& matrix,
                     std::span<const triangle_choice> choices = every_triangle()) {
  const auto b = random_values<T>(a.rows, 2);
  const T alpha = random_values<T>(1, 3)[0];
  for (const triangle_choice& choice : choices) {
    const auto inspected = st::inspect(ctx, choice.of(matrix));
    const auto x = solution_of(ctx, inspected, b, alpha);
    EXPECT_TRUE(solves(a, values, choice, b, x, alpha));
    EXPECT_TRUE(solution_of(ctx, choice.of(matrix), b, alpha) == x) << "in one call";
    st::vector<T> in_place(ctx, b);
    st::solve_triangular(ctx, st::optimize(ctx, choice.of(matrix)), in_place, in_place);
    EXPECT_TRUE(solves(a, values, choice, b, st::to_host(ctx, in_place)));
    if (matrix.format == st::format::csr) {
      EXPECT_EQ(inspected.levels(), longest_chain(a, choice)) << a.name << ", " << choice.name();
    }
  }
}

template <class T, class I = std::int32_t, class O = I>
void check_csr(st::context& ctx, const sparsity& a, int base = 0,
               std::span<const triangle_choice> choices = every_triangle()) {
  const auto values = tame_values<T>(a, 1);
  const auto matrix = as_csr<T, I, O>(ctx, a, values, base);
  check_triangles(ctx, a, values, st::as_any(matrix), choices);
}

TEST_P(TriangularOracle, ChainsOfEveryKind) {
  for (const sparsity& a : dependent_shapes()) {
    check_csr<double>(ctx(), a);
  }
}

TEST_P(TriangularOracle, UnsortedRowsAndRepeats) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    check_csr<double>(ctx(), with_diagonal(random_shape(seed)), static_cast<int>(seed % 2));
  }
  check_csr<double>(ctx(), with_diagonal(skewed(4000)));
}

TEST_P(TriangularOracle, EveryType) {
  for (const sparsity& a : {dependent_shapes()[6], grid(45, 30)}) {
    check_csr<float, std::int64_t>(ctx(), a, 1);
    check_csr<std::complex<float>>(ctx(), a);
    const auto values = tame_values<float>(a, 1);
    const auto blocks = st::convert<st::bsr_matrix>(
        ctx(), as_csr<float, std::int64_t>(ctx(), a, values, 1), {.block = {4, 4}});
    check_triangles(ctx(), a, values, st::as_any(blocks));
    check_csr<std::complex<double>, std::int32_t, std::int64_t>(ctx(), a, 1);
  }
}

TEST_P(TriangularOracle, EveryFormat) {
  const sparsity a = grid(13, 17);
  const auto values = tame_values<double>(a, 1);
  const auto csr = as_csr(ctx(), a, values);
  for (const layout_choice& layout : every_layout()) {
    SCOPED_TRACE(layout.name);
    const auto matrix = st::convert(ctx(), csr, {layout.format}, layout.options);
    check_triangles(ctx(), a, values, matrix.view());
  }
}

TEST_P(TriangularOracle, UnsortedBlocksWithGapsInAUnitDiagonal) {
  const std::vector<std::int32_t> offsets{0, 2, 2, 5, 6};
  const std::vector<std::int32_t> columns{5, 1, 3, 0, 5, 2};
  const st::block_shape block{3, 2};
  sparsity a{"blocks", 11, 11, {}};
  auto stored = random_values<double>(std::ssize(columns) * block.rows * block.cols, 1);
  std::vector<double> values;
  for (int64_t row = 0; row < a.rows; ++row) {
    for (int64_t k = offsets[row / 3] * block.cols; k < offsets[row / 3 + 1] * block.cols; ++k) {
      if (const int64_t column = columns[k / 2] * block.cols + k % 2; column < a.cols) {
        a.entries.push_back({row, column});
        values.push_back(stored[k / 2 * 6 + row % 3 * 2 + k % 2]);
      }
    }
  }
  const st::bsr_matrix<double> matrix(
      ctx(), st::bsr_view<double>{a.rows, a.cols, block, std::ssize(columns), offsets.data(),
                                  columns.data(), stored.data()});
  auto choices = every_triangle();
  std::erase_if(choices, [](const auto& each) { return each.diagonal != st::diagonal::unit; });
  check_triangles(ctx(), a, values, st::as_any(matrix), choices);
}

TEST_P(TriangularOracle, AMatrixGivenByOneTriangleCountsAsTheWhole) {
  using enum st::structure;
  for (const auto kind : {symmetric_lower, symmetric_upper, hermitian_lower, hermitian_upper}) {
    sparsity a = grid(9, 8);
    a.structure = kind;
    check_csr<double>(ctx(), a);
    const auto values = tame_values<std::complex<double>>(a, 1);
    const auto csr = as_csr(ctx(), a, values);
    check_triangles(ctx(), a, values, st::as_any(csr));
    const auto csc = st::convert<st::csc_matrix>(ctx(), csr);
    check_triangles(ctx(), a, values, st::as_any(csc));
  }
}

TEST_P(TriangularOracle, LargeEnoughForEveryProcessorToWait) {
  check_csr<double>(ctx(), grid(500, 700), 0, std::span(every_triangle()).first(2));
  // A slender mesh is cut into shorter ranges.
  check_csr<double>(ctx(), grid(900, 24), 0, std::span(every_triangle()).first(2));
}

template <class T>
T conjugate_of(T number) {
  if constexpr (is_complex<T>) {
    return std::conj(number);
  }
  return number;
}

template <class T>
void check_many_sides(st::context& ctx, const sparsity& a, T alpha) {
  const auto values = tame_values<T>(a, 1);
  const auto matrix = as_csr(ctx, a, values);
  const triangle_choice choice{.part = st::triangle::upper};
  const auto inspected = st::inspect(ctx, choice.of(matrix));
  for (const auto order : {st::order::by_row, st::order::by_column}) {
    for (const int64_t width : {0, 1, 3, 10}) {
      const bool by_row = order == st::order::by_row;
      const int64_t pitch = (by_row ? width : a.rows) + 2;
      const auto given = random_values<T>(width * a.rows, 2);
      const st::vector<T> b(ctx, given);
      st::vector<T> x(ctx, pitch * (by_row ? a.rows : width), T{7});
      const st::dense_view<T> turned{
          .rows = width, .cols = a.rows, .values = b.data(), .space = ctx.space()};
      st::solve_triangular(ctx, inspected, st::scaled(alpha, st::adjoint(turned)),
                           st::dense_span<T>{a.rows, width, order, pitch, x.data(), x.space()});
      auto found = st::to_host(ctx, x);
      for (int64_t column = 0; column < width; ++column) {
        std::vector<T> right(a.rows);
        std::vector<T> unknowns(a.rows);
        for (int64_t row = 0; row < a.rows; ++row) {
          right[row] = conjugate_of(given[column * a.rows + row]);
          unknowns[row] =
              std::exchange(found[by_row ? row * pitch + column : column * pitch + row], T{7});
        }
        EXPECT_TRUE(solves(a, values, choice, right, unknowns, alpha));
      }
      EXPECT_EQ(std::ranges::count(found, T{7}), std::ssize(found)) << "the gaps were written";
    }
  }
}

TEST_P(TriangularOracle, ManyRightHandSides) {
  check_many_sides(ctx(), dependent_shapes()[6], std::complex<float>(2, -1));
  // Levels this wide make a GPU take the columns in bands.
  sparsity wide{"wide levels", 40'000, 40'000, {}};
  for (int64_t row = 0; row < wide.rows; ++row) {
    for (int64_t k = 0; row < 30'000 && k < (row % 1000 == 0 ? 200 : row % 7); ++k) {
      wide.entries.push_back({row, (row / 10'000 + 1) * 10'000 + (row * 13 + k * 37) % 10'000});
    }
  }
  check_many_sides(ctx(), with_diagonal(wide), 2.0);
}

TEST_P(TriangularOracle, RealMatricesWithTheirOwnValues) {
  if (public_folder().empty()) {
    GTEST_SKIP() << no_public_matrices;
  }
  for (const std::string name : {"bcsstk16", "bcsstk28", "wang4", "cage11", "G2_circuit"}) {
    const auto matrix = st::read_matrix<double>(ctx(), real_matrix(name));
    sparsity a{name, matrix.rows(), matrix.cols(), {}};
    for (const auto& entry : stored_entries(ctx(), st::as_any(matrix))) {
      a.entries.push_back({entry.row, entry.column});
    }
    check_triangles(ctx(), a, st::to_host(ctx(), matrix.values()), st::as_any(matrix),
                    std::span(every_triangle()).first(2));
  }
}

}  // namespace
