// Validation, with messages that name rows and columns as the matrix's own base counts them.
#include "portable/validate.hpp"

#include <stipple/coo.hpp>

#include "core/fail.hpp"
#include "exec/dispatch.hpp"

namespace stipple::detail {
namespace {

[[noreturn]] void fail_outside(const layout& a, int64_t position, int64_t row, int64_t column) {
  fail(errc::invalid_matrix,
       "the entry at position {} has row {}, column {}, outside the {} x {} matrix with base {}",
       position, row, column, a.rows, a.cols, a.base);
}

template <class Executor>
void validate_arrays(Executor& ex, const csr_pattern& a) {
  if (a.offsets.data == nullptr) {
    return;
  }
  const auto offset = [&](int64_t row) { return ex.read(a.offsets, row); };
  if (const int64_t first = offset(0); first != a.base) {
    fail(errc::invalid_matrix, "the first offset is {}; it must equal the base, {}", first, a.base);
  }
  if (const int64_t at = first_descent(ex, {a.offsets}, a.rows + 1); at <= a.rows) {
    fail(errc::invalid_matrix, "the offsets decrease from {} to {} in row {}", offset(at - 1),
         offset(at), at - 1 + a.base);
  }
  if (const int64_t last = offset(a.rows); last != a.stored + a.base) {
    fail(errc::invalid_matrix, "the last offset is {}; with {} entries and base {} it must be {}",
         last, a.stored, a.base, a.stored + a.base);
  }
  if (const int64_t at = first_outside(ex, {a.columns, a.base}, a.stored, a.cols); at < a.stored) {
    const int64_t row = first_outside(ex, {a.offsets, a.base}, a.rows + 1, at + 1) - 1;
    fail_outside(a, at, row + a.base, ex.read(a.columns, at));
  }
}

template <class Executor>
void validate_arrays(Executor& ex, const coo_pattern& a) {
  const auto row = [&](int64_t position) { return ex.read(a.row_indices, position); };
  const int64_t outside = smaller(first_outside(ex, {a.row_indices, a.base}, a.stored, a.rows),
                                  first_outside(ex, {a.columns, a.base}, a.stored, a.cols));
  if (outside < a.stored) {
    fail_outside(a, outside, row(outside), ex.read(a.columns, outside));
  }
  if (const int64_t at = a.sorted ? first_descent(ex, {a.row_indices}, a.stored) : a.stored;
      at < a.stored) {
    fail(errc::invalid_matrix,
         "the matrix is marked sorted, yet row {} at position {} follows row {}", row(at), at,
         row(at - 1));
  }
}

template <class Executor>
void validate_arrays(Executor& ex, const ell_pattern& a) {
  const int64_t at = first_bad_slot(ex, a);
  if (at == a.stored) {
    return;
  }
  const int64_t row = at % a.rows + a.base;
  const int64_t column = ex.read(a.columns, at);
  if (!is_inside(column, a.base, a.cols)) {
    fail_outside(a, at, row, column);
  }
  fail(errc::invalid_matrix, "the entry at position {} has row {}, column {}, and follows padding",
       at, row, column);
}

}  // namespace

void validate(context& ctx, const pattern& a, const void* values) {
  check_header(a, values);
  check_space(ctx, "the matrix", layout_of(a).space);
  dispatch(ctx, [&](auto& ex) {
    std::visit([&](const auto& format) { validate_arrays(ex, format); }, a);
  });
}

bool rows_ascend(context& ctx, const coo_pattern& a) {
  return dispatch(
      ctx, [&](auto& ex) { return first_descent(ex, {a.row_indices}, a.stored) == a.stored; });
}

}  // namespace stipple::detail
