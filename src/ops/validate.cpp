#include "ops/validate.hpp"

#include <stipple/modifiers.hpp>

#include "core/formatted.hpp"
#include "exec/dispatch.hpp"
#include "ops/checks.hpp"
#include "portable/validate.hpp"

namespace stipple::detail {
namespace {

/// Indices are as stored, and may be any number.
std::string name_of_stored(const layout& a, int64_t row, int64_t column, const char* unit = "") {
  return formatted("{0}row {1}, {0}column {2}", unit, a.by_columns ? column : row,
                   a.by_columns ? row : column);
}

[[noreturn]] void fail_outside(const layout& a, int64_t position, int64_t row, int64_t column,
                               bool in_blocks = false) {
  fail(errc::invalid_matrix,
       "the {} at position {} has {}, outside the {} x {} matrix with base {}",
       in_blocks ? "block" : "entry", position,
       name_of_stored(a, row, column, in_blocks ? "block " : ""), a.by_columns ? a.cols : a.rows,
       a.by_columns ? a.rows : a.cols, a.base);
}

template <class Executor>
void validate_offsets(Executor& ex, const offset_rule& rule, const char* group,
                      const char* things) {
  const int base = rule.offsets.base;
  const int64_t at = rule.offsets.array.data == nullptr ? 1 : first_bad_offset(ex, rule);
  if (at > rule.groups) {
    return;
  }
  const int64_t offset = ex.read(rule.offsets.array, at);
  if (at == 0) {
    fail(errc::invalid_matrix, "the first offset is {}; it must be {}", offset, base);
  }
  if (const int64_t earlier = ex.read(rule.offsets.array, at - 1); offset < earlier) {
    fail(errc::invalid_matrix, "the offsets decrease from {} to {} in {} {}", earlier, offset,
         group, at - 1 + base);
  }
  if ((offset - base) % rule.step != 0) {
    fail(errc::invalid_matrix, "{} {} ends at offset {}, which leaves its {} rows unequal", group,
         at - 1 + base, offset, rule.step);
  }
  fail(errc::invalid_matrix, "the last offset is {}; with {} {} and base {} it must be {}", offset,
       rule.total, things, base, rule.total + base);
}

/// `index` is the matrix itself, or the pattern of its blocks.
template <class Executor>
void validate_compressed(Executor& ex, const layout& a, const csr_pattern& index, bool in_blocks) {
  if (index.offsets.data == nullptr || is_valid(ex, index)) {
    return;
  }
  const auto group = formatted("{}{}", in_blocks ? "block " : "", a.by_columns ? "column" : "row");
  validate_offsets(ex, {index.starts(), index.rows, index.stored}, group.c_str(),
                   in_blocks ? "blocks" : "entries");
  const int64_t at = first_outside(ex, {index.columns, a.base}, index.stored, index.cols);
  fail_outside(a, at, first_outside(ex, index.starts(), index.rows + 1, at + 1) - 1 + a.base,
               ex.read(index.columns, at), in_blocks);
}

template <class Executor>
void validate_arrays(Executor& ex, csr_pattern& a) {
  validate_compressed(ex, a, a, false);
}

template <class Executor>
void validate_arrays(Executor& ex, coo_pattern& a, int64_t first_position = 0) {
  const auto [outside, at] = survey_entries(ex, a);
  if (outside < a.stored) {
    fail_outside(a, first_position + outside, ex.read(a.row_indices, outside * a.step),
                 ex.read(a.columns, outside * a.step));
  }
  const bool promised = std::exchange(a.sorted, at == a.stored);
  if (a.sorted || !promised) {
    return;
  }
  const int64_t row = ex.read(a.row_indices, at * a.step);
  fail(errc::invalid_matrix, "the rows are to be sorted, yet row {} at position {} follows row {}",
       row, first_position + at, ex.read(a.row_indices, (at - 1) * a.step));
}

template <class Executor>
void validate_lengths(Executor& ex, const ell_pattern& a) {
  const int64_t row = first_bad_length(ex, a);
  if (row == a.rows) {
    return;
  }
  const auto offset = [&](int64_t slice) { return ex.read(a.offsets.array, slice); };
  const int64_t width =
      a.sliced ? (offset(row / a.pitch + 1) - offset(row / a.pitch)) / a.pitch : a.width;
  if (const int64_t length = ex.read(a.lengths, row); length < 0 || length > width) {
    fail(errc::invalid_matrix, "row {} has length {}, and {} slots", row + a.base, length, width);
  }
  fail(errc::invalid_matrix, "diagonals holds {} for row {}, which is not where its diagonal is",
       ex.read(a.diagonals, row), row + a.base);
}

template <class Executor>
void validate_arrays(Executor& ex, ell_pattern& a) {
  if (a.sliced) {
    validate_offsets(ex, {a.offsets, a.slices(), a.stored, a.pitch}, "slice", "slots");
  }
  if (a.counted) {
    validate_lengths(ex, a);
  }
  const int64_t at = first_bad_slot(ex, a);
  if (at == a.stored) {
    return;
  }
  const int64_t slice = a.sliced ? first_outside(ex, a.offsets, a.slices() + 1, at + 1) - 1 : 0;
  const int64_t row = slice * a.pitch + at % a.pitch + a.base;
  const int64_t column = ex.read(a.columns, at);
  if (!is_inside(column, a.base, a.cols)) {
    fail_outside(a, at, row, column);
  }
  fail(errc::invalid_matrix, "the entry at position {} has {}, and follows padding", at,
       name_of_stored(a, row, column));
}

template <class Executor>
void validate_arrays(Executor& ex, hybrid_pattern& a) {
  validate_arrays(ex, a.regular);
  validate_arrays(ex, a.overflow, a.regular.stored);
}

template <class Executor>
void validate_arrays(Executor& ex, block_pattern& a) {
  if (a.compressed) {
    validate_compressed(ex, a, pattern_of_blocks(a), true);
  } else if (const int64_t at =
                 first_outside(ex, {a.columns, a.base}, a.blocks, a.block_cols(), true);
             at < a.blocks) {
    const int64_t block_row = at / a.column_row_step % a.block_rows();
    fail_outside(a, at, block_row + a.base, ex.read(a.columns, at), true);
  }
}

template <class Executor>
void validate_arrays(Executor& ex, diagonal_pattern& a) {
  if (a.sliced) {
    validate_offsets(ex, {{a.offsets}, a.slices(), a.count}, "slice", "diagonals");
  }
  const int64_t at = first_bad_diagonal(ex, a);
  if (at == a.count) {
    return;
  }
  const int64_t diagonal = ex.read(a.diagonals, at);
  if (diagonal <= -a.rows || diagonal >= a.cols) {
    fail(errc::invalid_matrix, "diagonal {} at position {} is outside the {} x {} matrix", diagonal,
         at, a.rows, a.cols);
  }
  fail(errc::invalid_matrix, "diagonal {} at position {} follows diagonal {}; they must ascend",
       diagonal, at, ex.read(a.diagonals, at - 1));
}

void validate_arrays(executor& /*ex*/, dense_pattern& /*a*/) {}

}  // namespace

pattern validated(context& ctx, const any_pattern& a, const void* values) {
  check_header(a, values, 1);
  check_space(ctx, "the matrix", a.space);
  pattern result = resolve(a);
  dispatch(ctx, [&](auto& ex) {
    std::visit([&](auto& format) { validate_arrays(ex, format); }, result);
  });
  return result;
}

void validate(context& ctx, const any_pattern& a, const void* values) { validated(ctx, a, values); }

void validate_chosen(context& ctx, const any_pattern& a, const void* values,
                     const byte_range& indices, bool wide) {
  if (a.format != format::bsr || a.structure != structure::general || a.wide_indices != wide) {
    fail(errc::invalid_argument,
         "block rows can be chosen only of a general BSR matrix, and in its index type");
  }
  const auto [list, count] = check_indices(ctx, "block_rows", indices, wide);
  const int64_t block_rows = std::get<block_pattern>(validated(ctx, a, values)).block_rows();
  dispatch(ctx, [&, list = list, count = count](auto& ex) {
    if (const int64_t at = first_outside(ex, {list, a.base}, count, block_rows); at < count) {
      fail(errc::invalid_argument, "block row {} at position {} is outside the {} with base {}",
           ex.read(list, at), at, block_rows, a.base);
    }
    if (const int64_t at = first_without_rise(ex, {list}, count); at < count) {
      fail(errc::invalid_argument, "block row {} at position {} follows {}; they must ascend",
           ex.read(list, at), at, ex.read(list, at - 1));
    }
  });
}

std::string name_of_place(const layout& a, int64_t row, int64_t column) {
  return name_of_stored(a, row + a.base, column + a.base);
}

int64_t row_holding(context& ctx, const csr_pattern& a, int64_t position) {
  return dispatch(
      ctx, [&](auto& ex) { return first_outside(ex, a.starts(), a.rows + 1, position + 1) - 1; });
}

}  // namespace stipple::detail
