#include "kernels/cpu/triangular/in_turn.hpp"

#include "core/types.hpp"
#include "exec/parallel.hpp"
#include "kernels/cpu/triangular/row.hpp"

namespace stipple::detail {
namespace {

/// No entry needs to know its row: the columns may fall only from one row to the next, and are then
/// in range if the first and the last of each row are.
template <class T, class I>
bool count_terms_between(const plain_triangle<T>& triangle, const I* columns, int64_t first_row,
                         int64_t last_row) {
  const csr_pattern a = triangle.rows;
  const T* const values = triangle.values;
  int32_t* const terms = triangle.terms.data();
  const bool upper = triangle.upper;
  const bool unit = triangle.unit;
  const int64_t origin = a.starts()[first_row];
  if (origin < 0 || origin > a.stored) {
    return false;
  }
  int64_t falls = 0;
  int64_t end = origin;
  for (int64_t row = first_row; row < last_row; ++row) {
    const int64_t first = std::exchange(end, a.starts()[row + 1]);
    if (end == first && unit) {
      terms[row] = 0;
      continue;
    }
    if (end <= first || end > a.stored || columns[first] < a.base ||
        !is_inside(columns[end - 1], a.base, a.cols)) {
      return false;
    }
    falls -= first > origin && columns[first] <= columns[first - 1] ? 1 : 0;
    // A matrix that is only the triangle needs no search.
    const int64_t own = row + a.base;
    int64_t at = upper ? first : end - 1;
    if (columns[at] != own) {
      at = partition_point(first, end, [&](int64_t i) { return columns[i] < own; });
    }
    const bool is_stored = at < end && columns[at] == own;
    if (!unit && !(is_stored && is_sound(values[at]))) {
      return false;
    }
    terms[row] = static_cast<int32_t>(upper ? end - at - (is_stored ? 1 : 0) : at - first);
  }
  // Narrow counts fill a vector.
  constexpr int64_t stretch = 1 << 30;
  for (int64_t first = origin + 1; first < end; first += stretch) {
    int32_t found = 0;
    for (int64_t i = first; i < smaller(end, first + stretch); ++i) {
      found += columns[i] <= columns[i - 1] ? 1 : 0;
    }
    falls += found;
  }
  return falls == 0;
}

template <int Width, int Step, class T, class Pitch>
void solve_turns(const plain_triangle<T>& a, T* x, Pitch pitch) {
  // Columns fit in the low half of a wide index.
  using low_half [[gnu::may_alias]] = int32_t;
  const auto* const all_columns = static_cast<const low_half*>(a.rows.columns.data);
  const int64_t halves = a.rows.columns.wide ? 2 : 1;
  const index_reader starts = a.rows.starts();
  const int32_t* const terms = a.terms.data();
  const T* const all_values = a.values;
  const T* const unknowns = x - a.rows.base * pitch;
  const bool unit = a.unit;
  const bool conjugated = a.conjugated;
  for (int64_t turn = 0, rows = a.rows.rows; turn < rows; ++turn) {
    const int64_t row = Step > 0 ? turn : rows - 1 - turn;
    const int64_t farthest = Step > 0 ? starts[row] : larger<int64_t>(starts[row + 1] - 1, 0);
    const int64_t count = terms[row];
    const T* const values = all_values + farthest;
    const low_half* const columns = all_columns + farthest * halves;
    solve_row<Width>(
        x + row * pitch, count, [&](int64_t k) { return values[Step * k]; },
        [&](int64_t k) { return unknowns + int64_t{columns[Step * k * halves]} * pitch; },
        unit ? nullptr : values + Step * count, conjugated);
  }
}

}  // namespace

template <class T>
bool count_terms(cpu_executor& ex, plain_triangle<T>& a) {
  const csr_pattern& rows = a.rows;
  if (rows.starts()[0] != 0 || rows.starts()[rows.rows] != rows.stored) {
    return false;
  }
  a.terms = ex.allocate<int32_t>(rows.rows);
  int refused = 0;
  with_typed(rows.columns, [&](const auto* columns) {
    for_each_range(ex, rows.rows, rows.rows / 4 + rows.stored / 64,
                   [&](int64_t first, int64_t last) {
                     if (!count_terms_between(a, columns, first, last)) {
                       raise_flag(refused);
                     }
                   });
  });
  return refused == 0;
}

template <class T>
void substitute_in_turn(const plain_triangle<T>& a, const solve_sides<T>& sides) {
  const T alpha = sides.alpha.get();
  copy_right_sides(sides, alpha, 0, a.rows.rows);
  if (!is_zero(alpha)) {
    for_each_column_group(sides, [&]<int Width>(T* x, auto pitch) {
      a.upper ? solve_turns<Width, -1>(a, x, pitch) : solve_turns<Width, 1>(a, x, pitch);
    });
  }
}

#define INSTANTIATE(T)                                          \
  template bool count_terms(cpu_executor&, plain_triangle<T>&); \
  template void substitute_in_turn(const plain_triangle<T>&, const solve_sides<T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
