// Descriptors of vectors and dense matrices.
#include "c_api/operands.hpp"

namespace stipple::detail::c_api {
namespace {

void create_spvec_descr(checks& c, created<sparse_vector_descr> descr, size length, size nnz,
                        array indices, array values, stipple_indextype index_type,
                        stipple_index_base base, stipple_datatype type) {
  const sparse_vector_descr x{length, nnz, c.need(indices, nnz), c.need(values, nnz), index_type,
                              base,   type};
  c.need_at_least(length, nnz);
  is_wide(c, index_type);
  c.pass();
  descr.set(std::make_unique<sparse_vector_descr>(x));
}

void spvec_get(const sparse_vector_descr& x, int64_t& length, int64_t& nnz, void*& indices,
               void*& values, stipple_indextype& index_type, stipple_index_base& base,
               stipple_datatype& type) {
  std::tie(length, nnz, indices, values, index_type, base, type) =
      std::tie(x.size, x.nnz, x.indices, x.values, x.index_type, x.base, x.type);
}

void spvec_get_index_base(const sparse_vector_descr& x, stipple_index_base& base) { base = x.base; }
void spvec_get_values(const sparse_vector_descr& x, void*& values) { values = x.values; }

void spvec_set_values(checks& c, sparse_vector_descr& x, array values) {
  c.need(values, x.nnz);
  c.pass();
  x.values = values.data;
}

constexpr auto create_const_spvec_descr = create_spvec_descr;
constexpr auto destroy_spvec_descr = destroy<sparse_vector_descr>;
constexpr auto const_spvec_get = spvec_get;
constexpr auto const_spvec_get_values = spvec_get_values;

void create_dnvec_descr(checks& c, created<dense_vector_descr> descr, size length, array values,
                        stipple_datatype type) {
  const dense_array x{c.need(values, length), length, type};
  c.pass();
  descr.set(std::make_unique<dense_vector_descr>(x));
}

void dnvec_get(const dense_vector_descr& x, int64_t& length, void*& values,
               stipple_datatype& type) {
  std::tie(length, values, type) = std::tie(x.size, x.values, x.type);
}

void dnvec_get_values(const dense_vector_descr& x, void*& values) { values = x.values; }

void dnvec_set_values(checks& c, dense_vector_descr& x, array values) {
  c.need(values, x.size);
  c.pass();
  x.values = values.data;
}

constexpr auto create_const_dnvec_descr = create_dnvec_descr;
constexpr auto destroy_dnvec_descr = destroy<dense_vector_descr>;
constexpr auto const_dnvec_get = dnvec_get;
constexpr auto const_dnvec_get_values = dnvec_get_values;

void create_dnmat_descr(checks& c, created<dense_matrix_descr> descr, size rows, size cols,
                        size leading, array values, stipple_datatype type, stipple_order storage) {
  const bool by_row = storage == stipple_order_row;
  c.need_at_least(leading, by_row ? cols : rows);
  const stored a{{.format = format::dense,
                  .rows = rows,
                  .cols = cols,
                  .pitch = leading,
                  .order = by_row ? order::by_row : order::by_column},
                 c.need(values, smaller<int64_t>(rows, cols)),
                 type};
  c.pass();
  descr.set(std::make_unique<dense_matrix_descr>(a));
}

void dnmat_get(const dense_matrix_descr& descr, int64_t& rows, int64_t& cols, int64_t& leading,
               void*& values, stipple_datatype& type, stipple_order& storage) {
  const stored& a = descr.matrix;
  std::tie(rows, cols, leading, values, type) = std::tie(a.rows, a.cols, a.pitch, a.values, a.type);
  storage = a.order == order::by_row ? stipple_order_row : stipple_order_column;
}

void dnmat_get_values(const dense_matrix_descr& descr, void*& values) {
  values = descr.matrix.values;
}

void dnmat_set_values(checks& c, dense_matrix_descr& descr, array values) {
  c.need(values, smaller(descr.matrix.rows, descr.matrix.cols));
  c.pass();
  descr.matrix.values = values.data;
}

void dnmat_get_strided_batch(const dense_matrix_descr& descr, int& count, int64_t& stride) {
  count = static_cast<int>(descr.batch.count);
  stride = descr.batch.strides.values;
}

void dnmat_set_strided_batch(dense_matrix_descr& descr, positive_size count, size stride) {
  descr.batch = {count, {stride}};
}

constexpr auto create_const_dnmat_descr = create_dnmat_descr;
constexpr auto destroy_dnmat_descr = destroy<dense_matrix_descr>;
constexpr auto const_dnmat_get = dnmat_get;
constexpr auto const_dnmat_get_values = dnmat_get_values;

}  // namespace
}  // namespace stipple::detail::c_api

#include "c_api/dense_descriptors_entries.inc"
