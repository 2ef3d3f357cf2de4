// From the arguments of a call to its operands. These only complain, and touch no array.
#pragma once

#include "c_api/entry.hpp"
#include "c_api/objects.hpp"

namespace stipple::detail::c_api {

/// Values, offsets and indices. Of COO, values, rows and columns.
struct entry_arrays {
  using parts = sequence<array, array, array>;

  array values;
  array outer;
  array inner;
};

/// For a call that is given no values. The checks of a matrix ask that they are somewhere, even
/// where nothing reads them.
inline array no_values() {
  static std::byte never_read;
  return {&never_read};
}

struct index_arrays {
  using parts = sequence<array, array>;

  array outer;
  array inner;

  operator entry_arrays() const { return {no_values(), outer, inner}; }
};

struct block_dims {
  using parts = sequence<positive_size, positive_size>;

  int64_t rows;
  int64_t cols;
};

/// A dense matrix stored by column, and its leading dimension.
struct column_array {
  using parts = sequence<array, size>;

  array values;
  size leading;
};

/// The arguments that end a staged call.
struct buffer_arguments {
  using parts = sequence<maybe<std::size_t>, unused>;

  maybe<std::size_t> bytes;
  unused memory;
};

/// The arguments that end an analysis.
struct analysis_arguments {
  using parts = sequence<information&, stipple_analysis_policy, stipple_solve_policy, unused>;

  information& info;
  stipple_analysis_policy policy;
  stipple_solve_policy solve_policy;
  unused buffer;
};

/// These return the base.
int general_base(checks& c, const description& descr);
int sorted_base(checks& c, const description& descr);

inline order order_of(stipple_direction dir) {
  return dir == stipple_direction_row ? order::by_row : order::by_column;
}

inline triangle triangle_of(stipple_fill_mode fill) {
  return fill == stipple_fill_mode_lower ? triangle::lower : triangle::upper;
}

/// Whether indices have 64 bits.
bool is_wide(checks& c, stipple_indextype type);

/// What a product takes the entries to stand for.
structure structure_of(checks& c, const description& descr, extents shape);

/// CSR, CSC or COO.
stored entries(call& c, format kind, extents shape, int64_t nnz, const entry_arrays& arrays,
               int base);

inline stored csr(call& c, extents shape, int64_t nnz, const entry_arrays& arrays, int base) {
  return entries(c, format::csr, shape, nnz, arrays, base);
}

/// BSR or BSC. `grid` counts blocks.
stored blocks(call& c, format kind, extents grid, int64_t count, block_shape block,
              const entry_arrays& arrays, int base);

inline stored bsr(call& c, stipple_direction dir, extents grid, int64_t count, block_dims dims,
                  const entry_arrays& arrays, int base) {
  return blocks(c, format::bsr, grid, count, {dims.rows, dims.cols, order_of(dir)}, arrays, base);
}

stored ell(call& c, extents shape, size width, array values, array columns, int base);
stored by_columns(call& c, extents shape, column_array given);
dense_array vector_in(call& c, array given, int64_t length);

stored matrix_of(call& c, const hybrid& given);
stored matrix_of(call& c, const dense_matrix_descr& descr);

/// What the descriptor's attributes say of it is left out, and so is whether it has its arrays.
stored header_of(const call& c, const sparse_matrix_descr& descr);
/// With all its arrays, and as general.
stored arrays_of(call& c, const sparse_matrix_descr& descr);
/// With all its arrays, and as its attributes say.
stored matrix_of(call& c, const sparse_matrix_descr& descr);

/// Gives a descriptor the number of entries, blocks or slots that a result was counted to have.
void take_count(sparse_matrix_descr& descr, const any_pattern& counted);

void need_length(checks& c, const dense_vector_descr& descr, int64_t length);
void need_shape(checks& c, const void* descr, extents given, extents wanted);
void need_type(checks& c, const void* descr, stipple_datatype given, stipple_datatype wanted);
/// One of the four value types.
void need_values(checks& c, const void* descr, stipple_datatype given);

/// One of the C++ enumerators up to `last`, by what name_of calls it.
template <class Enum>
Enum enumerator_named(checks& c, const char* what, std::string_view name, Enum last) {
  std::string known;
  for (int number = 0; number <= std::to_underlying(last); ++number) {
    const char* const each = name_of(static_cast<Enum>(number));
    if (name == each) {
      return static_cast<Enum>(number);
    }
    known += formatted("{}{}", number == 0 ? "" : ", ", each);
  }
  c.complain(complaint::enumerator, "{} {:?} is none of {}", what, name, known);
  return {};
}

}  // namespace stipple::detail::c_api
