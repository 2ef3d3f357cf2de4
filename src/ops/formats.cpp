#include "ops/formats.hpp"

#include "core/fail.hpp"
#include "core/structure.hpp"
#include "ops/checks.hpp"

namespace stipple {
namespace detail {
namespace {

constexpr std::array index_members{&any_pattern::offsets, &any_pattern::row_indices,
                                   &any_pattern::columns, &any_pattern::indices,
                                   &any_pattern::lengths, &any_pattern::diagonals};
constexpr std::array length_members{&array_lengths::offsets, &array_lengths::row_indices,
                                    &array_lengths::columns, &array_lengths::indices,
                                    &array_lengths::lengths, &array_lengths::diagonals,
                                    &array_lengths::values};

int64_t slots_in(int64_t count, int64_t each) {
  int64_t slots = 0;
  if (__builtin_mul_overflow(count, each, &slots) || slots > largest_size) {
    fail(errc::over_limit, "{} x {} slots are too many; the limit is 2^56", count, each);
  }
  return slots;
}

/// The size of a block or slice. A view that is all defaults is an empty matrix.
int64_t extent(const any_pattern& a, const char* name, int64_t size, int64_t most) {
  if (size == 0 && a.rows == 0 && a.cols == 0) {
    return 1;
  }
  if (size < 1 || size > most) {
    fail(size < 1 ? errc::invalid_argument : errc::over_limit, "{} is {}; it must be from 1 to {}",
         name, size, most);
  }
  return size;
}

int64_t slice_rows_of(const any_pattern& a) {
  return extent(a, "slice_rows", a.slice_rows, narrow_max);
}

block_shape block_of(const any_pattern& a) {
  constexpr int64_t most = 1 << 15;
  check_enumerator("block.order", a.block.order, order::by_column);
  return {extent(a, "block.rows", a.block.rows, most), extent(a, "block.cols", a.block.cols, most),
          a.block.order};
}

/// The length of offsets that divide `total` things among `groups`.
int64_t offset_count(const any_pattern& a, int64_t groups, int64_t total, const char* things) {
  if (groups == 0 && total > 0) {
    fail(errc::invalid_matrix, "a {} x {} matrix cannot have {} {}", a.rows, a.cols, total, things);
  }
  if (!a.wide_offsets && total + a.base > narrow_max) {
    fail(errc::overflow, "{} {} do not fit in 32-bit offsets; use 64-bit ones", total, things);
  }
  return groups + 1;
}

int64_t pitch_of(const any_pattern& a, int64_t least) {
  if (check_size("pitch", a.pitch) < least && (a.pitch != 0 || a.format != format::dense)) {
    fail(errc::invalid_argument, "pitch is {}; this {} x {} matrix needs at least {}", a.pitch,
         a.rows, a.cols, least);
  }
  return larger(a.pitch, least);
}

void check_common(const any_pattern& a) {
  check_enumerator("format", a.format, format::dense);
  check_enumerator("structure", a.structure, structure::hermitian_upper);
  check_enumerator("order", a.order, order::by_column);
  check_size("rows", a.rows);
  check_size("cols", a.cols);
  check_base(a.base);
  if (a.structure != structure::general && a.rows != a.cols) {
    fail(errc::shape_mismatch, "a symmetric or Hermitian matrix must be square, not {} x {}",
         a.rows, a.cols);
  }
  const bool may_differ = a.wide_offsets && (a.format == format::csr || a.format == format::csc);
  if (a.wide_offsets != a.wide_indices && !may_differ) {
    fail(errc::invalid_argument, "{} cannot have {}-bit offsets with {}-bit indices",
         name_of(a.format), 8 * index_bytes(a.wide_offsets), 8 * index_bytes(a.wide_indices));
  }
}

bool is_by_columns(const any_pattern& a) {
  return a.format == format::csc || a.format == format::bsc ||
         (a.format == format::dense && a.order == order::by_column);
}

array_lengths entry_lengths(const any_pattern& a) {
  const int64_t nnz = check_size("nnz", a.nnz);
  if (a.format == format::interleaved_coo) {
    return {.indices = 2 * nnz, .values = nnz};
  }
  return {.offsets = a.format == format::coo
                         ? 0
                         : offset_count(a, is_by_columns(a) ? a.cols : a.rows, nnz, "entries"),
          .row_indices = a.format == format::csr ? 0 : nnz,
          .columns = a.format == format::csc ? 0 : nnz,
          .values = nnz};
}

array_lengths slot_lengths(const any_pattern& a) {
  array_lengths n;
  if (a.format == format::sliced_ell || a.format == format::hacked_ell) {
    n.values = check_size("slots", a.slots);
    n.offsets = offset_count(a, ceil_div(a.rows, slice_rows_of(a)), a.slots, "slots");
  } else {
    n.row_indices = a.format == format::hyb ? check_size("overflow", a.overflow) : 0;
    n.values = slots_in(a.format == format::pitched_ell ? pitch_of(a, a.rows) : a.rows,
                        check_size("width", a.width)) +
               n.row_indices;
  }
  n.columns = n.values;
  n.lengths = n.diagonals =
      a.format == format::pitched_ell || a.format == format::hacked_ell ? a.rows : 0;
  return n;
}

array_lengths block_lengths(const any_pattern& a) {
  const block_shape block = block_of(a);
  const int64_t groups =
      is_by_columns(a) ? ceil_div(a.cols, block.cols) : ceil_div(a.rows, block.rows);
  const bool compressed = a.format != format::blocked_ell;
  const int64_t blocks =
      compressed ? check_size("blocks", a.blocks) : slots_in(groups, check_size("width", a.width));
  return {.offsets = compressed ? offset_count(a, groups, blocks, "blocks") : 0,
          .row_indices = is_by_columns(a) ? blocks : 0,
          .columns = is_by_columns(a) ? 0 : blocks,
          .values = slots_in(blocks, block.rows * block.cols)};
}

array_lengths diagonal_lengths(const any_pattern& a) {
  const int64_t count = check_size("diagonal_count", a.diagonal_count);
  if (a.format == format::dia) {
    return {.diagonals = count, .values = slots_in(count, a.rows)};
  }
  return {.offsets = offset_count(a, ceil_div(a.rows, slice_rows_of(a)), count, "diagonals"),
          .diagonals = count,
          .values = slots_in(count, slice_rows_of(a))};
}

array_lengths dense_lengths(const any_pattern& a) {
  const int64_t lines = is_by_columns(a) ? a.cols : a.rows;
  const int64_t line = is_by_columns(a) ? a.rows : a.cols;
  const int64_t pitch = pitch_of(a, line);
  return {.values = lines == 0 || line == 0 ? 0 : slots_in(lines - 1, pitch) + line};
}

/// The array that names a column of the stored matrix, which may be the caller's transposed.
index_array columns_of(const any_pattern& a) {
  return {is_by_columns(a) ? a.row_indices : a.columns, a.wide_indices};
}

pattern resolve_entries(const any_pattern& a, const layout& common) {
  if (a.format == format::coo) {
    return coo_pattern{common, {a.row_indices, a.wide_indices}, columns_of(a), a.sorted};
  }
  if (a.format == format::interleaved_coo) {
    const index_array pairs{a.indices, a.wide_indices};
    return coo_pattern{common, pairs, advanced(pairs, 1), a.sorted, 2};
  }
  return csr_pattern{common, {a.offsets, a.wide_offsets}, columns_of(a)};
}

pattern resolve_slots(const any_pattern& a, const layout& common) {
  ell_pattern ell{common, a.width, a.format == format::pitched_ell ? a.pitch : a.rows,
                  columns_of(a)};
  if (a.format == format::hyb) {
    ell.stored -= a.overflow;
    coo_pattern rest{common, {a.row_indices, a.wide_indices}, advanced(ell.columns, ell.stored)};
    rest.stored = a.overflow;
    rest.sorted = true;
    return hybrid_pattern{common, ell, rest};
  }
  ell.counted = a.format == format::pitched_ell || a.format == format::hacked_ell;
  if (ell.counted) {
    ell.lengths = {a.lengths, a.wide_indices};
    ell.diagonals = {a.diagonals, a.wide_indices};
  }
  ell.sliced = a.format == format::sliced_ell || a.format == format::hacked_ell;
  if (ell.sliced) {
    ell.pitch = slice_rows_of(a);
    ell.by_pitch = divider(ell.pitch);
    ell.width = ceil_div(ell.stored, larger<int64_t>(1, round_up(ell.rows, ell.pitch)));
    ell.offsets = {{a.offsets, a.wide_offsets}, ell.counted ? 0 : a.base};
  }
  return ell;
}

pattern resolve_blocks(const any_pattern& a, const layout& common) {
  const block_shape block = block_of(a);
  const int64_t size = block.rows * block.cols;
  const bool by_row = block.order == order::by_row;
  block_pattern result{common,
                       block.rows,
                       block.cols,
                       by_row ? block.cols : 1,
                       by_row ? 1 : block.rows,
                       common.stored / size,
                       columns_of(a)};
  result.value_slot_step = size;
  if (common.by_columns) {
    std::swap(result.height, result.breadth);
    std::swap(result.row_step, result.column_step);
  }
  result.compressed = a.format != format::blocked_ell;
  if (result.compressed) {
    result.offsets = {a.offsets, a.wide_offsets};
    return result;
  }
  result.width = common.stored == 0 ? 0 : a.width;
  if (a.order == order::by_row) {
    result.row_step = result.width * block.cols;
    result.column_step = 1;
    result.column_row_step = result.width;
    result.value_row_step = result.width * size;
    result.value_slot_step = block.cols;
  } else {
    result.column_row_step = 1;
    result.value_row_step = size;
    result.column_slot_step = result.block_rows();
    result.value_slot_step = result.block_rows() * size;
  }
  return result;
}

pattern resolve_diagonals(const any_pattern& a, const layout& common) {
  const bool sliced = a.format == format::sliced_dia;
  return diagonal_pattern{common,           sliced ? slice_rows_of(a) : larger<int64_t>(a.rows, 1),
                          a.diagonal_count, {a.diagonals, a.wide_indices},
                          sliced,           {a.offsets, a.wide_offsets}};
}

pattern resolve_dense(const any_pattern& a, const layout& common) {
  return dense_pattern{common, pitch_of(a, common.cols)};
}

struct format_rules {
  const char* name;
  array_lengths (*lengths)(const any_pattern&);
  pattern (*resolve)(const any_pattern&, const layout&);
};

/// In the order of the enumerators.
constexpr std::array<format_rules, std::to_underlying(format::dense) + 1> all_rules{{
    {"csr", entry_lengths, resolve_entries},
    {"csc", entry_lengths, resolve_entries},
    {"coo", entry_lengths, resolve_entries},
    {"interleaved-coo", entry_lengths, resolve_entries},
    {"ell", slot_lengths, resolve_slots},
    {"pitched-ell", slot_lengths, resolve_slots},
    {"sliced-ell", slot_lengths, resolve_slots},
    {"hacked-ell", slot_lengths, resolve_slots},
    {"hyb", slot_lengths, resolve_slots},
    {"bsr", block_lengths, resolve_blocks},
    {"bsc", block_lengths, resolve_blocks},
    {"blocked-ell", block_lengths, resolve_blocks},
    {"dia", diagonal_lengths, resolve_diagonals},
    {"sliced-dia", diagonal_lengths, resolve_diagonals},
    {"dense", dense_lengths, resolve_dense},
}};

const format_rules& rules_of(format kind) { return all_rules[std::to_underlying(kind)]; }

std::size_t item_bytes(const any_pattern& a, std::size_t array, std::size_t value_bytes) {
  return array == index_members.size() ? value_bytes
                                       : index_bytes(array == 0 ? a.wide_offsets : a.wide_indices);
}

}  // namespace

pattern resolve(const any_pattern& a) {
  layout common{a.rows, a.cols, lengths_of(a).values, a.base, a.space, a.structure};
  if (is_by_columns(a)) {
    common = {a.cols, a.rows, common.stored, a.base, a.space, flipped(a.structure), true};
  }
  return rules_of(a.format).resolve(a, common);
}

array_ranges ranges_of(const any_pattern& a, const void* values, std::size_t value_bytes) {
  const array_lengths lengths = lengths_of(a);
  array_ranges ranges;
  for (std::size_t i = 0; i < array_count; ++i) {
    ranges[i] = {i < index_members.size() ? a.*index_members[i] : values,
                 lengths.*length_members[i] * item_bytes(a, i, value_bytes), a.space};
  }
  return ranges;
}

any_pattern pointing_to(any_pattern a, const array_ranges& arrays) {
  for (std::size_t i = 0; i < index_members.size(); ++i) {
    a.*index_members[i] = arrays[i].bytes == 0 ? nullptr : arrays[i].data;
  }
  return a;
}

bool is_optional(const any_pattern& a, std::size_t array) {
  const array_lengths lengths = lengths_of(a);
  return (length_members[array] == &array_lengths::offsets && lengths.offsets == 1) ||
         (length_members[array] == &array_lengths::diagonals && lengths.lengths > 0);
}

array_ranges check_header(const any_pattern& a, const void* values, std::size_t value_bytes) {
  array_ranges ranges = ranges_of(a, values, value_bytes);
  for (std::size_t i = 0; i < array_count; ++i) {
    if (ranges[i].bytes > 0 && ranges[i].data == nullptr) {
      if (!is_optional(a, i)) {
        check_not_null(array_names[i], nullptr);
      }
      ranges[i].bytes = 0;
    }
  }
  return ranges;
}

void check_arrays_for(const context& ctx, const any_pattern& header, const array_ranges& arrays,
                      std::size_t value_bytes) {
  const array_lengths needed = lengths_of(header);
  for (std::size_t i = 0; i < array_count; ++i) {
    const auto length = static_cast<int64_t>(arrays[i].bytes) /
                        static_cast<int64_t>(item_bytes(header, i, value_bytes));
    if (length != 0 || !is_optional(header, i)) {
      check_vector(ctx, array_names[i], arrays[i], length, needed.*length_members[i]);
    }
  }
}

void check_same_kind(const any_pattern& a, const any_pattern& wanted) {
  const auto kind = [](const any_pattern& of) {
    return formatted("{} with {}-bit indices and {}-bit offsets", name_of(of.format),
                     8 * index_bytes(of.wide_indices), 8 * index_bytes(of.wide_offsets));
  };
  const bool has_indices = a.format != format::dense;
  if (a.format != wanted.format || (has_indices && (a.wide_indices != wanted.wide_indices ||
                                                    a.wide_offsets != wanted.wide_offsets))) {
    fail(errc::invalid_argument, "the matrix is {}, not {}", kind(a), kind(wanted));
  }
}

}  // namespace detail

const char* name_of(format kind) noexcept {
  return kind <= format::dense ? detail::rules_of(kind).name : "unknown";
}

array_lengths lengths_of(const any_pattern& a) {
  detail::check_common(a);
  return detail::rules_of(a.format).lengths(a);
}

std::size_t bytes_of(const any_pattern& a, std::size_t value_bytes) {
  std::size_t bytes = 0;
  for (const detail::byte_range& array : detail::ranges_of(a, nullptr, value_bytes)) {
    bytes += array.bytes;
  }
  return bytes;
}

}  // namespace stipple
