#include "portable/validate.hpp"

#include "core/arithmetic.hpp"
#include "core/types.hpp"
#include "exec/parallel.hpp"
#include "portable/batches.hpp"

namespace stipple::detail {
namespace {

STIPPLE_SHARED inline bool is_bad(const offset_rule& rule, int64_t i) {
  const int64_t offset = rule.offsets[i];
  return (i == 0 ? offset != 0 : offset < rule.offsets[i - 1]) ||
         (i == rule.groups && offset != rule.total) || (rule.step > 1 && offset % rule.step != 0);
}

template <class I>
bool is_valid(this_executor& ex, const offset_rule& rule, const I* columns, int64_t cols) {
  const index_bounds<I> inside(rule.offsets.base, cols);
  const auto batches = ceil_div<int64_t>(rule.total, batch_size);
  return total(ex, batches + rule.groups + 1, [=] STIPPLE_WORKER(int64_t i) {
           if (i >= batches) {
             return is_bad(rule, i - batches) ? 1 : 0;
           }
           return inside.has_all(load_batch(columns, i * batch_size, rule.total)) ? 0 : 1;
         }) == 0;
}

/// For the common case, where slots alone say where rows end and none lies outside a row.
template <class I>
bool has_valid_plain_slots(this_executor& ex, const ell_pattern& a, const I* columns) {
  const index_bounds<I> inside(a.base, a.cols);
  const int64_t pitch = a.pitch;
  const int64_t stored = a.stored;
  return total(ex, ceil_div<int64_t>(stored, batch_size), [=] STIPPLE_WORKER(int64_t i) {
           const int64_t first = i * batch_size;
           const index_batch<I> own = load_batch(columns, first, stored);
           if (inside.has_all(own)) {
             return 0;
           }
           const index_batch<I> next = load_batch(columns, first + pitch, stored);
           int bad = 0;
           for (int k = 0; k < batch_size; ++k) {
             const bool is_followed = next.at[k] != ell_padding && first + pitch + k < stored;
             bad |= (own.at[k] == ell_padding ? is_followed : !inside.has(own.at[k])) ? 1 : 0;
           }
           return bad;
         }) == 0;
}

}  // namespace

template <class Executor>
int64_t first_bad_offset(Executor& ex, const offset_rule& rule) {
  return first_where(ex, rule.groups + 1,
                     [=] STIPPLE_WORKER(int64_t i) { return is_bad(rule, i); });
}

template <class Executor>
bool is_valid(Executor& ex, const csr_pattern& a) {
  const offset_rule rule{a.starts(), a.rows, a.stored};
  if (a.stored == 0) {
    return first_bad_offset(ex, rule) > a.rows;
  }
  bool valid = false;
  with_typed(a.columns, [&](const auto* columns) { valid = is_valid(ex, rule, columns, a.cols); });
  return valid;
}

template <class Executor>
int64_t first_outside(Executor& ex, index_reader indices, int64_t count, int64_t limit,
                      bool padded) {
  return first_where(ex, count, [=] STIPPLE_WORKER(int64_t i) {
    return !is_inside(indices[i], 0, limit) &&
           !(padded && indices[i] == ell_padding - indices.base);
  });
}

template <class Executor>
int64_t first_without_rise(Executor& ex, index_reader indices, int64_t count) {
  return first_where(
      ex, count, [=] STIPPLE_WORKER(int64_t i) { return i > 0 && indices[i] <= indices[i - 1]; });
}

template <class Executor>
entry_survey survey_entries(Executor& ex, const coo_pattern& a) {
  // Counted from the end, with those outside ranked above all the unsorted.
  const int64_t worst = largest(ex, a.stored, [=] STIPPLE_WORKER(int64_t i) -> int64_t {
    const int64_t row = a.row(i);
    const bool is_outside = !is_inside(row, 0, a.rows) || !is_inside(a.column(i), 0, a.cols);
    const bool falls = row < a.row(i > 0 ? i - 1 : i);
    return is_outside ? 2 * a.stored - 1 - i : falls ? a.stored - 1 - i : -1;
  });
  return {smaller(2 * a.stored - 1 - worst, a.stored),
          worst < a.stored ? a.stored - 1 - worst : a.stored};
}

template <class Executor>
int64_t first_bad_length(Executor& ex, const ell_pattern& a) {
  return first_where(ex, a.rows, [=] STIPPLE_WORKER(int64_t row) {
    const strided_run slots = a.slots_of(row);
    const int64_t length = index_reader{a.lengths}[row];
    const int64_t diagonal = a.diagonals.data == nullptr ? 0 : index_reader{a.diagonals}[row];
    return !is_inside(length, 0, slots.count + 1) || !is_inside(diagonal, 0, length + 1) ||
           (diagonal > 0 && index_reader{a.columns, a.base}[slots[diagonal - 1]] != row);
  });
}

template <class Executor>
int64_t first_bad_slot(Executor& ex, const ell_pattern& a) {
  bool valid = false;
  if (!a.sliced && !a.counted) {
    with_typed(a.columns,
               [&](const auto* columns) { valid = has_valid_plain_slots(ex, a, columns); });
  }
  if (valid) {
    return a.stored;
  }
  const index_reader columns{a.columns};
  return first_where(ex, a.stored, [=] STIPPLE_WORKER(int64_t i) {
    // Only a slot that may be wrong is worth finding the row of.
    const bool inside = is_inside(columns[i], a.base, a.cols);
    if (a.counted ? inside
                  : columns[i] == ell_padding ||
                        (inside && (i < a.pitch || columns[i - a.pitch] != ell_padding))) {
      return false;
    }
    const auto [row, slot] = a.place_of(i);
    return row < a.rows && (a.counted ? slot < index_reader{a.lengths}[row] : !inside || slot > 0);
  });
}

template <class Executor>
int64_t first_bad_diagonal(Executor& ex, const diagonal_pattern& a) {
  const index_reader diagonals{a.diagonals};
  return first_where(ex, a.count, [=] STIPPLE_WORKER(int64_t k) {
    if (diagonals[k] <= -a.rows || diagonals[k] >= a.cols) {
      return true;
    }
    return k > 0 && diagonals[k] <= diagonals[k - 1] &&
           a.start_of(
               partition_point(0, a.slices(), [&](int64_t s) { return a.start_of(s) < k; })) != k;
  });
}

template <class Executor, class T>
int64_t first_not_finite(Executor& ex, value_source<T> values, int64_t count) {
  const int64_t from_end = largest(ex, count, [=] STIPPLE_WORKER(int64_t i) -> int64_t {
    const T value = values[i];
    const T same = value;
    return is_finite(value) ? -1 : 2 * (count - 1 - i) + (value == same ? 1 : 0);
  });
  return 2 * count - 1 - from_end;
}

#define INSTANTIATE(T) template int64_t first_not_finite(this_executor&, value_source<T>, int64_t);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)
template int64_t first_bad_offset(this_executor&, const offset_rule&);
template bool is_valid(this_executor&, const csr_pattern&);
template int64_t first_outside(this_executor&, index_reader, int64_t, int64_t, bool);
template int64_t first_without_rise(this_executor&, index_reader, int64_t);
template entry_survey survey_entries(this_executor&, const coo_pattern&);
template int64_t first_bad_length(this_executor&, const ell_pattern&);
template int64_t first_bad_slot(this_executor&, const ell_pattern&);
template int64_t first_bad_diagonal(this_executor&, const diagonal_pattern&);

}  // namespace stipple::detail
