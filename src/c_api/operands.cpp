#include "c_api/operands.hpp"

#include "ops/formats.hpp"

namespace stipple::detail::c_api {

int sorted_base(checks& c, const description& descr) {
  if (descr.storage != stipple_storage_mode_sorted) {
    c.complain(complaint::unsorted, "{} is marked unsorted", c.name_of(&descr));
  }
  return descr.base;
}

int general_base(checks& c, const description& descr) {
  if (descr.type != stipple_matrix_type_general) {
    c.complain(complaint::lacking, "{} must have the general matrix type", c.name_of(&descr));
  }
  return sorted_base(c, descr);
}

bool is_wide(checks& c, stipple_indextype type) {
  if (type == stipple_indextype_u16) {
    c.complain(complaint::lacking, "indices have 32 or 64 bits, not 16");
  }
  return type == stipple_indextype_i64;
}

structure structure_of(checks& c, const description& descr, extents shape) {
  if (descr.type != stipple_matrix_type_general && shape.rows != shape.cols) {
    c.complain(complaint::shape, "the matrix is {} x {}, and only a general one need not be square",
               shape.rows, shape.cols);
  }
  const bool lower = descr.fill == stipple_fill_mode_lower;
  if (descr.type == stipple_matrix_type_symmetric) {
    return lower ? structure::symmetric_lower : structure::symmetric_upper;
  }
  if (descr.type == stipple_matrix_type_hermitian) {
    return lower ? structure::hermitian_lower : structure::hermitian_upper;
  }
  return structure::general;
}

stored entries(call& c, format kind, extents shape, int64_t nnz, const entry_arrays& arrays,
               int base) {
  const bool by_column = kind == format::csc || kind == format::bsc;
  stored a{{.format = kind,
            .rows = shape.rows,
            .cols = shape.cols,
            .nnz = nnz,
            .base = base,
            .space = c.space(),
            .sorted = kind == format::coo},
           c.need(arrays.values, nnz),
           c.type()};
  if (kind == format::coo) {
    a.row_indices = c.need(arrays.outer, nnz);
  } else {
    a.offsets = c.need(arrays.outer, by_column ? shape.cols : shape.rows);
  }
  (by_column ? a.row_indices : a.columns) = c.need(arrays.inner, nnz);
  if (nnz > 0 && (shape.rows == 0 || shape.cols == 0)) {
    c.complain(complaint::shape, "a {} x {} matrix cannot have {} entries", shape.rows, shape.cols,
               nnz);
  }
  return a;
}

stored blocks(call& c, format kind, extents grid, int64_t count, block_shape block,
              const entry_arrays& arrays, int base) {
  stored a = entries(c, kind, grid, count, arrays, base);
  a.rows *= block.rows;
  a.cols *= block.cols;
  a.block = block;
  a.blocks = std::exchange(a.nnz, 0);
  return a;
}

stored ell(call& c, extents shape, size width, array values, array columns, int base) {
  if (width > 0 && (shape.rows == 0 || shape.cols == 0)) {
    c.complain(complaint::shape, "{} is {}; in a {} x {} matrix it must be 0",
               c.name_at(width.position), width.count, shape.rows, shape.cols);
  }
  stored a{{.format = format::ell,
            .rows = shape.rows,
            .cols = shape.cols,
            .width = width,
            .base = base,
            .space = c.space()},
           c.need(values, width),
           c.type()};
  a.columns = c.need(columns, width);
  return a;
}

stored by_columns(call& c, extents shape, column_array given) {
  c.need_at_least(given.leading, shape.rows);
  return {{.format = format::dense,
           .rows = shape.rows,
           .cols = shape.cols,
           .pitch = given.leading,
           .order = order::by_column,
           .space = c.space()},
          c.need(given.values, smaller(shape.rows, shape.cols)),
          c.type()};
}

dense_array vector_in(call& c, array given, int64_t length) {
  return {c.need(given, length), length, c.type()};
}

stored matrix_of(call& c, const hybrid& given) {
  if (!given.matrix.arrays) {
    return {{.format = format::hyb, .space = c.space()},
            nullptr,
            c.type() == no_datatype ? stipple_datatype_f32_r : c.type()};
  }
  if (c.type() != no_datatype) {
    need_type(c, &given, given.matrix.type, c.type());
  }
  return given.matrix.view();
}

stored matrix_of(call& c, const dense_matrix_descr& descr) {
  stored a = descr.matrix;
  a.space = c.space();
  return a;
}

stored header_of(const call& c, const sparse_matrix_descr& descr) {
  stored a = descr.matrix;
  a.space = descr.owned ? a.space : c.space();
  a.sorted = a.sorted && descr.attributes.storage == stipple_storage_mode_sorted;
  return a;
}

stored arrays_of(call& c, const sparse_matrix_descr& descr) {
  const stored a = header_of(c, descr);
  const array_ranges arrays = ranges_of(a, a.values, 1);
  for (std::size_t i = 0; i < array_count; ++i) {
    if (arrays[i].data == nullptr && arrays[i].bytes > 0 && !is_optional(a, i)) {
      c.complain(complaint::array, "{} has a null array of {}", c.name_of(&descr), array_names[i]);
    }
  }
  return a;
}

stored matrix_of(call& c, const sparse_matrix_descr& descr) {
  stored a = arrays_of(c, descr);
  a.structure = structure_of(c, descr.attributes, extents_of(a));
  return a;
}

void take_count(sparse_matrix_descr& descr, const any_pattern& counted) {
  descr.matrix.nnz = counted.nnz;
  descr.matrix.blocks = counted.blocks;
  descr.matrix.width = counted.width;
  descr.ell_cols = counted.width * counted.block.cols;
}

void need_length(checks& c, const dense_vector_descr& descr, int64_t length) {
  if (descr.size != length) {
    c.complain(complaint::shape, "{} has {} elements, and needs {}", c.name_of(&descr), descr.size,
               length);
  }
}

void need_shape(checks& c, const void* descr, extents given, extents wanted) {
  if (given != wanted) {
    c.complain(complaint::shape, "{} is {} x {}, and must be {} x {}", c.name_of(descr), given.rows,
               given.cols, wanted.rows, wanted.cols);
  }
}

void need_type(checks& c, const void* descr, stipple_datatype given, stipple_datatype wanted) {
  if (given != wanted) {
    c.complain(complaint::type, "{} has datatype {}, and the call needs {}", c.name_of(descr),
               int{given}, int{wanted});
  }
}

void need_values(checks& c, const void* descr, stipple_datatype given) {
  if (!is_value_type(given)) {
    c.complain(complaint::lacking, "{} has datatype {}, and must hold floats or doubles",
               c.name_of(descr), int{given});
  }
}

}  // namespace stipple::detail::c_api
