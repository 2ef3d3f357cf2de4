#include "portable/precondition/inverses.hpp"

#include "exec/whole_rows.hpp"
#include "portable/precondition/negligible.hpp"
#include "portable/rows/lengths.hpp"

namespace stipple::detail {
namespace {

constexpr int longest_inverted_row = 32;

/// The matrix that some rows and the same columns cut out, in a team's memory.
template <class T, int Most>
struct dense_part {
  /// Odd, which spreads a column over the banks of a GPU's shared memory.
  static constexpr int pitch = Most + 1;

  /// Ascending. Those past the matrix stand for rows of the identity.
  int64_t indices[Most];
  T cells[Most * pitch];
  /// Zero once a row has moved.
  T original_diagonal[Most];
  T pivot_row[Most];
  T pivot_column[Most];
  int swaps[Most];
  T over_pivot;
  int first_negligible;

  STIPPLE_WORKER T& at(int row, int column) { return cells[row * pitch + column]; }

  STIPPLE_WORKER void gather(const this_team& team, const csr_pattern& a, const T* values,
                             int size) {
    team.for_each(size, [&](int i) {
      const int64_t row = indices[i];
      int64_t k = row < a.rows ? a.starts()[row] : 0;
      const int64_t last = row < a.rows ? a.starts()[row + 1] : 0;
      for (int j = 0; j < size; ++j) {
        const auto is_before = [&](int64_t entry) { return a.column(entry) < indices[j]; };
        k = k < last ? partition_point_near(k, last, k, is_before) : k;
        at(i, j) = k < last && a.column(k) == indices[j] ? values[k++]
                   : row >= a.rows && i == j             ? T{1}
                                                         : T{};
      }
      original_diagonal[i] = at(i, i);
    });
  }

  /// Gauss-Jordan elimination in place.
  STIPPLE_WORKER void invert(const this_team& team, int size, bool definite) {
    for (int k = 0; k < size; ++k) {
      team.for_each(1, [&](int /*only*/) { choose_pivot(k, size, definite); });
      const int from = swaps[k];
      team.for_each(size, [&](int j) {
        pivot_row[j] = j == k ? over_pivot : at(from, j) * over_pivot;
        pivot_column[j] = at(j == from ? k : j, k);
        if (j != k) {
          at(from, j) = at(k, j);
        }
      });
      eliminate(team, k, size);
    }
    team.for_each(size, [&](int i) {
      for (int k = size - 1; k >= 0; --k) {
        const T moved = at(i, k);
        at(i, k) = at(i, swaps[k]);
        at(i, swaps[k]) = moved;
      }
    });
  }

 private:
  STIPPLE_WORKER void choose_pivot(int k, int size, bool definite) {
    int best = k;
    real_t<T> bar = 8 * magnitude(at(k, k));
    for (int i = definite ? size : k + 1; i < size; ++i) {
      if (magnitude(at(i, k)) > bar) {
        best = i;
        bar = magnitude(at(i, k));
      }
    }
    swaps[k] = best;
    if (best != k) {
      original_diagonal[k] = original_diagonal[best] = T{};
    }
    const T original = original_diagonal[k];
    const bool is_bad = is_negligible(magnitude(at(best, k)), magnitude(original));
    first_negligible = smaller(k == 0 ? size : first_negligible, is_bad ? k : size);
    over_pivot = divided(T{1}, !is_bad ? at(best, k) : is_zero(original) ? T{1} : original);
  }

  STIPPLE_WORKER void eliminate(const this_team& team, int k, int size) {
    // The CPU takes whole rows, which it can vectorise.
    const int parts = this_executor::is_serial ? 1 : size;
    team.for_each(size * parts, [&](int step) {
      const int i = step / parts;
      const int first = step % parts;
      const int last = first + size / parts;
      const T factor = negated(pivot_column[i]);
      T* const row = &at(i, 0);
      if (first <= k && k < last) {
        row[k] = T{};
      }
      for (int j = first; j < (i == k ? last : first); ++j) {
        row[j] = pivot_row[j];
      }
      for (int j = first; j < (i == k ? first : last); ++j) {
        row[j] = multiply_add(row[j], factor, pivot_row[j]);
      }
    });
  }
};

/// Runs body(team, part, i), which returns a bad row or `rows`. Returns the first. Waits.
template <class Part, class Body>
int64_t first_bad_row(this_executor& ex, int64_t count, int64_t rows, Body body) {
  const auto cell = ex.allocate<uint64_t>(1);
  uint64_t* const from_end = cell.data();
  ex.clear(from_end, sizeof *from_end);
  for_each_team<Part>(ex, count, [=] STIPPLE_WORKER(const this_team& team, Part& part, int64_t i) {
    const int64_t bad = body(team, part, i);
    team.for_each(bad < rows ? 1 : 0, [&](int /*only*/) { raise_to(*from_end, rows - bad); });
  });
  return rows - static_cast<int64_t>(ex.read(from_end));
}

STIPPLE_WORKER int64_t end_of_lower(const csr_pattern& a, int64_t row) {
  return partition_point(a.starts()[row], a.starts()[row + 1],
                         [&](int64_t k) { return a.column(k) < row; });
}

}  // namespace

template <class Executor, class T>
int64_t invert_blocks(Executor& ex, const csr_pattern& a, const T* values, int size, bool definite,
                      T* to) {
  using part_type = dense_part<T, largest_inverted_block>;
  return first_bad_row<part_type>(
      ex, ceil_div<int64_t>(a.rows, size), a.rows,
      [=] STIPPLE_WORKER(const this_team& team, part_type& part, int64_t block) -> int64_t {
        team.for_each(size, [&](int i) { part.indices[i] = block * size + i; });
        part.gather(team, a, values, size);
        part.invert(team, size, definite);
        team.for_each(size * size, [&](int cell) {
          to[block * size * size + cell] = part.at(cell / size, cell % size);
        });
        return part.first_negligible < size ? block * size + part.first_negligible : a.rows;
      });
}

template <class Executor>
void count_up(Executor& ex, int64_t count, index_writer to) {
  for_each(ex, count, [=] STIPPLE_WORKER(int64_t i) { to.set(i, i); });
}

template <class Executor>
index_buffer invert_permutation(Executor& ex, index_reader permutation, int64_t count) {
  index_buffer inverse = ex.indices_up_to(count, count);
  for_each(ex, count,
           [=, to = inverse.writer()] STIPPLE_WORKER(int64_t i) { to.set(permutation[i], i); });
  return inverse;
}

template <class Executor>
row_order near_lower_entries(Executor& ex, const csr_pattern& a) {
  row_order result = rows_of_lengths(ex, a.rows, a.rows, [=] STIPPLE_WORKER(int64_t row) {
    return smaller<int64_t>(end_of_lower(a, row) - a.starts()[row] + 1, longest_inverted_row);
  });
  const index_writer columns = result.columns.writer();
  for_each_row(ex, result.pattern, [=] STIPPLE_WORKER(int64_t row, int64_t first, int64_t last) {
    const int64_t shift = end_of_lower(a, row) - (last - 1);
    for (int64_t k = first; k < last; ++k) {
      columns.set(k, k + 1 < last ? a.column(k + shift) : row);
    }
  });
  return result;
}

template <class Executor, class T>
int64_t invert_on_pattern(Executor& ex, const csr_pattern& a, const T* values,
                          const csr_pattern& lower, bool definite, T* of_l, T* of_u) {
  using part_type = dense_part<T, longest_inverted_row>;
  return first_bad_row<part_type>(
      ex, a.rows, a.rows,
      [=] STIPPLE_WORKER(const this_team& team, part_type& part, int64_t row) -> int64_t {
        const int64_t first = lower.starts()[row];
        const auto size = static_cast<int>(lower.starts()[row + 1] - first);
        team.for_each(size, [&](int i) { part.indices[i] = lower.column(first + i); });
        part.gather(team, a, values, size);
        part.invert(team, size, definite);
        const T corner = part.at(size - 1, size - 1);
        team.for_each(size, [&](int i) {
          of_l[first + i] = divided(part.at(size - 1, i), corner);
          of_u[first + i] = part.at(i, size - 1);
        });
        return part.first_negligible < size || is_zero(corner) ? row : a.rows;
      });
}

template void count_up(this_executor&, int64_t, index_writer);
template index_buffer invert_permutation(this_executor&, index_reader, int64_t);
template row_order near_lower_entries(this_executor&, const csr_pattern&);

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define INSTANTIATE(T)                                                                         \
  template int64_t invert_blocks(this_executor&, const csr_pattern&, const T*, int, bool, T*); \
  template int64_t invert_on_pattern(this_executor&, const csr_pattern&, const T*,             \
                                     const csr_pattern&, bool, T*, T*);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace stipple::detail
