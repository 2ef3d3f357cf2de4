// The checks of banded solves, and the choice of kernel.
#include <bit>
#include <stipple/banded.hpp>

#include "core/types.hpp"
#include "ops/products/dense_operand.hpp"
#include "ops/vectors/operands.hpp"
#include "portable/banded/job.hpp"

namespace stipple::detail {
namespace {

constexpr std::array diagonal_names{"the second lower diagonal", "the lower diagonal",
                                    "the diagonal", "the upper diagonal",
                                    "the second upper diagonal"};

/// What a band_position can tell apart.
constexpr int64_t most_unknowns = int64_t{1} << (band_position::index_bits - 2);

/// Where the elements of an array are, as a dense matrix with a system in each column.
struct array_shape {
  int64_t rows = 0;
  int64_t systems = 1;
  cell_steps steps{1, 0};
  bool is_batch = false;

  template <class T>
  dense_operand checked(const context& ctx, const char* name, vector_view<T> array) const {
    const int64_t needed = rows == 0 || systems == 0 ? 0 : steps(0, rows - 1, systems - 1) + 1;
    // A batch may end with a gap, or leave systems out.
    check_vector(ctx, name, bytes_of(array), is_batch ? smaller(array.size, needed) : array.size,
                 needed);
    dense_operand result(name, array);
    result.shape = {1, rows, systems};
    result.steps = systems == 1 && steps.row == 1 ? result.steps : steps;
    return result;
  }
};

template <class T>
array_shape shape_of(const banded_view<T>& a) {
  if (a.reach != 1 && a.reach != 2) {
    fail(errc::invalid_argument, "reach is {}; it must be 1 or 2", a.reach);
  }
  return {check_size("the diagonal's size", a.diagonals[a.reach].size)};
}

template <class T>
array_shape shape_of(const banded_batch<T>& a) {
  shape_of(a.arrays);
  const int64_t rows = check_size("rows", a.shape.rows);
  const int64_t systems = check_size("systems", a.shape.systems);
  const auto [run, runs] = a.interleaved ? std::pair{systems, rows} : std::pair{rows, systems};
  const int64_t stride = check_size("stride", a.shape.stride) == 0 ? run : a.shape.stride;
  if (stride < run) {
    fail(errc::invalid_argument, "stride is {}, which is less than the {} {}", stride, run,
         a.interleaved ? "systems" : "rows");
  }
  if (runs > 0 && stride > largest_size / runs) {
    fail(errc::over_limit, "{} strides of {} are past the limit of 2^56 elements", runs, stride);
  }
  return {rows, systems, a.interleaved ? cell_steps{stride, 1} : cell_steps{1, stride}, true};
}

banded::layout layout_of(const dense_operand& array) {
  return {array.shape.rows > 1 ? array.steps.row : 1,
          array.shape.width > 1 ? array.steps.column : 0};
}

void check_right_sides(int64_t rows, const dense_operand& b, const dense_operand& x) {
  if (b.shape.count != 1 || x.shape.count != 1) {
    fail(errc::invalid_argument,
         "B and X cannot be `batched`; a batch is a strided_batch or an interleaved_batch");
  }
  if (b.shape.rows != rows || x.shape.rows != rows || b.shape.width != x.shape.width) {
    fail(errc::shape_mismatch, "the matrix has {} rows, B is {} x {}, and X is {} x {}", rows,
         b.shape.rows, b.shape.width, x.shape.rows, x.shape.width);
  }
  if (rows > 0 && x.shape.width > most_unknowns / rows) {
    fail(errc::over_limit, "{} x {} unknowns are past the limit of {}", rows, x.shape.width,
         most_unknowns);
  }
  const banded::layout in_b = layout_of(b);
  const banded::layout in_x = layout_of(x);
  if (b.data != x.data || in_b.row != in_x.row || in_b.system != in_x.system) {
    b.check_apart_from(x);
  }
}

template <class T>
void run(context& ctx, const banded_view<T>& a, const array_shape& matrix, const dense_operand& b,
         const dense_operand& x, pivoting rule) {
  using N = native_t<T>;
  check_enumerator("the pivoting", rule, pivoting::none);
  check_right_sides(matrix.rows, b, x);
  banded::job<N> work{
      .reach = a.reach,
      .pivots = rule == pivoting::partial,
      .rows = matrix.rows,
      .systems = x.shape.width,
      .b = static_cast<const N*>(b.data),
      .x = static_cast<N*>(const_cast<void*>(x.data)),
      .in_b = layout_of(b),
      .in_x = layout_of(x),
      .faults = {ctx.state().faults(),
                 a.reach == 1 ? pivot_call::tridiagonal_solve : pivot_call::pentadiagonal_solve,
                 {std::bit_width(static_cast<uint64_t>(matrix.rows)), matrix.is_batch}}};
  for (int i = 0; i <= 2 * a.reach; ++i) {
    const dense_operand diagonal =
        matrix.checked(ctx, diagonal_names[i + 2 - a.reach], a.diagonals[i]);
    diagonal.check_apart_from(x);
    work.diagonals[i] = static_cast<const N*>(diagonal.data);
    work.in_matrix = layout_of(diagonal);
  }
  if (work.rows == 0 || work.systems == 0) {
    return;
  }
  run_and_report(ctx, [&](auto& ex) {
    if (work.reach == 1 && banded::prefers_tiles(ex, work)) {
      banded::solve_in_tiles(ex, work);
    } else {
      banded::solve_in_sweeps(ex, work);
    }
  });
}

template <class T>
void run_on_vectors(context& ctx, const banded_view<T>& a, const array_shape& shape,
                    vector_view<const T> b, vector_view<T> x, pivoting rule) {
  const dense_operand right_side = shape.checked(ctx, "b", b);
  run(ctx, a, shape, right_side, shape.checked(ctx, "x", x), rule);
}

}  // namespace

template <value T>
void banded_solver<T>::solve(context& ctx, const banded_view<T>& a, vector_view<const T> b,
                             vector_view<T> x, pivoting rule) {
  run_on_vectors(ctx, a, shape_of(a), b, x, rule);
}

template <value T>
void banded_solver<T>::solve(context& ctx, const banded_batch<T>& a, vector_view<const T> b,
                             vector_view<T> x, pivoting rule) {
  run_on_vectors(ctx, a.arrays, shape_of(a), b, x, rule);
}

template <value T>
void banded_solver<T>::solve(context& ctx, const banded_view<T>& a, const operand& b,
                             const operand& x, pivoting rule) {
  const dense_operand right_sides(ctx, "B", b, sizeof(T));
  if (is_complex<T> && right_sides.conjugated) {
    fail(errc::invalid_argument, "B cannot be conjugated");
  }
  run(ctx, a, shape_of(a), right_sides, dense_operand(ctx, "X", x, sizeof(T)), rule);
}

#define STIPPLE_INSTANTIATE(T) template struct banded_solver<T>;
STIPPLE_FOR_EACH_VALUE(STIPPLE_INSTANTIATE)

}  // namespace stipple::detail
