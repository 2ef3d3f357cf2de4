// Descriptors of sparse matrices.
#include "c_api/operands.hpp"

namespace stipple::detail::c_api {
namespace {

using new_matrix = created<sparse_matrix_descr>;

/// The arguments that end each call that creates one.
struct given_types {
  using parts = sequence<stipple_indextype, stipple_index_base, stipple_datatype>;

  stipple_indextype indices;
  stipple_index_base base;
  stipple_datatype values;
};

struct wanted_types {
  using parts = sequence<stipple_indextype&, stipple_index_base&, stipple_datatype&>;

  stipple_indextype& indices;
  stipple_index_base& base;
  stipple_datatype& values;
};

struct wanted_extents {
  using parts = sequence<int64_t&, int64_t&>;

  int64_t& rows;
  int64_t& cols;
};

stipple_indextype indextype_for(bool wide) {
  return wide ? stipple_indextype_i64 : stipple_indextype_i32;
}

stipple_direction direction_of(const any_pattern& a) {
  return a.block.order == order::by_row ? stipple_direction_row : stipple_direction_column;
}

/// BSR counts in blocks.
int64_t count_of(const any_pattern& a) {
  return a.format == format::bsr ? a.blocks : lengths_of(a).values;
}

extents counted_extents(const any_pattern& a) {
  return a.format == format::bsr
             ? extents{ceil_div(a.rows, a.block.rows), ceil_div(a.cols, a.block.cols)}
             : extents_of(a);
}

/// A format's arrays of indices, in the order of the arguments.
using index_members = std::initializer_list<const void* any_pattern::*>;

/// The last array is the values.
void point_to(checks& c, stored& a, index_members members, std::initializer_list<array> arrays) {
  c.pass();
  const int64_t count = count_of(a);
  const array* given = arrays.begin();
  for (const auto member : members) {
    a.*member = c.need(*given++, count);
  }
  a.values = c.need(*given, count);
  c.pass();
}

void make_descr(checks& c, new_matrix descr, const any_pattern& header, given_types types,
                std::optional<stipple_indextype> offset_type, index_members members,
                std::initializer_list<array> arrays, int64_t ell_cols = 0) {
  stored a{header, nullptr, types.values};
  a.base = types.base;
  a.wide_indices = is_wide(c, types.indices);
  a.wide_offsets = is_wide(c, offset_type.value_or(types.indices));
  if (a.wide_offsets != a.wide_indices && (a.wide_indices || a.format == format::bsr)) {
    c.complain(complaint::lacking,
               "offsets have the type of the indices, or in CSR and CSC a wider");
  }
  point_to(c, a, members, arrays);
  descr.set(std::make_unique<sparse_matrix_descr>(
      sparse_matrix_descr{.matrix = a, .attributes = {.base = types.base}, .ell_cols = ell_cols}));
}

void create_coo_descr(checks& c, new_matrix descr, size rows, size cols, size nnz,
                      array row_indices, array columns, array values, given_types types) {
  make_descr(c, descr,
             {.format = format::coo, .rows = rows, .cols = cols, .nnz = nnz, .sorted = true}, types,
             {}, {&any_pattern::row_indices, &any_pattern::columns},
             {row_indices, columns, values});
}

void create_coo_aos_descr(checks& c, new_matrix descr, size rows, size cols, size nnz,
                          array indices, array values, given_types types) {
  make_descr(
      c, descr,
      {.format = format::interleaved_coo, .rows = rows, .cols = cols, .nnz = nnz, .sorted = true},
      types, {}, {&any_pattern::indices}, {indices, values});
}

template <format Kind>
constexpr auto inner_indices =
    Kind == format::csc ? &any_pattern::row_indices : &any_pattern::columns;

template <format Kind>
void create_compressed(checks& c, new_matrix descr, size rows, size cols, size nnz, array offsets,
                       array indices, array values, stipple_indextype offset_type,
                       given_types types) {
  make_descr(c, descr, {.format = Kind, .rows = rows, .cols = cols, .nnz = nnz}, types, offset_type,
             {&any_pattern::offsets, inner_indices<Kind>}, {offsets, indices, values});
}

void create_bsr_descr(checks& c, new_matrix descr, size mb, size nb, size nnzb,
                      stipple_direction dir, positive_size side, array offsets, array columns,
                      array values, stipple_indextype offset_type, given_types types) {
  if (larger<int64_t>(mb, nb) > largest_size / side) {
    reject(complaint::size, "mb or nb times block_dim is past the limit of 2^56");
  }
  make_descr(c, descr,
             {.format = format::bsr,
              .rows = mb * side,
              .cols = nb * side,
              .blocks = nnzb,
              .block = {side, side, order_of(dir)}},
             types, offset_type, {&any_pattern::offsets, &any_pattern::columns},
             {offsets, columns, values});
}

void create_ell_descr(checks& c, new_matrix descr, size rows, size cols, array columns,
                      array values, size width, given_types types) {
  make_descr(c, descr, {.format = format::ell, .rows = rows, .cols = cols, .width = width}, types,
             {}, {&any_pattern::columns}, {columns, values});
}

void create_bell_descr(checks& c, new_matrix descr, size rows, size cols, stipple_direction dir,
                       positive_size side, size ell_cols, array columns, array values,
                       given_types types) {
  make_descr(c, descr,
             {.format = format::blocked_ell,
              .rows = rows,
              .cols = cols,
              .width = ell_cols / side,
              .block = {side, side, order_of(dir)},
              .order = order::by_column},
             types, {}, {&any_pattern::columns}, {columns, values}, ell_cols);
}

constexpr auto create_csr_descr = create_compressed<format::csr>;
constexpr auto create_csc_descr = create_compressed<format::csc>;
constexpr auto create_const_coo_descr = create_coo_descr;
constexpr auto create_const_csr_descr = create_csr_descr;
constexpr auto create_const_csc_descr = create_csc_descr;
constexpr auto create_const_bell_descr = create_bell_descr;
constexpr auto destroy_spmat_descr = destroy<sparse_matrix_descr>;

const stored& in_format(const sparse_matrix_descr& descr, format kind) {
  const stored& a = descr.matrix;
  if (a.format != kind) {
    reject(complaint::value, "descr is {}, not {}", stipple::name_of(a.format),
           stipple::name_of(kind));
  }
  if (a.block.rows != a.block.cols || (kind == format::blocked_ell && a.order == order::by_row)) {
    reject(complaint::lacking, "descr has blocks that the arguments cannot describe");
  }
  return a;
}

/// Gives what every getter does, and returns the matrix.
const stored& describe(const sparse_matrix_descr& descr, format kind, wanted_extents shape,
                       void*& values, wanted_types types) {
  const stored& a = in_format(descr, kind);
  shape.rows = counted_extents(a).rows;
  shape.cols = counted_extents(a).cols;
  values = a.values;
  types.indices = indextype_for(a.wide_indices);
  types.base = static_cast<stipple_index_base>(a.base);
  types.values = a.type;
  return a;
}

void coo_get(const sparse_matrix_descr& descr, wanted_extents shape, int64_t& nnz,
             const void*& row_indices, const void*& columns, void*& values, wanted_types types) {
  const stored& a = describe(descr, format::coo, shape, values, types);
  std::tie(nnz, row_indices, columns) = std::tie(a.nnz, a.row_indices, a.columns);
}

void coo_aos_get(const sparse_matrix_descr& descr, wanted_extents shape, int64_t& nnz,
                 const void*& indices, void*& values, wanted_types types) {
  const stored& a = describe(descr, format::interleaved_coo, shape, values, types);
  std::tie(nnz, indices) = std::tie(a.nnz, a.indices);
}

template <format Kind>
void get_compressed(const sparse_matrix_descr& descr, wanted_extents shape, int64_t& nnz,
                    const void*& offsets, const void*& indices, void*& values,
                    stipple_indextype& offset_type, wanted_types types) {
  const stored& a = describe(descr, Kind, shape, values, types);
  nnz = count_of(a);
  offsets = a.offsets;
  indices = a.*inner_indices<Kind>;
  offset_type = indextype_for(a.wide_offsets);
}

void bsr_get(const sparse_matrix_descr& descr, wanted_extents grid, int64_t& nnzb,
             stipple_direction& dir, int64_t& side, const void*& offsets, const void*& columns,
             void*& values, stipple_indextype& offset_type, wanted_types types) {
  get_compressed<format::bsr>(descr, grid, nnzb, offsets, columns, values, offset_type, types);
  dir = direction_of(descr.matrix);
  side = descr.matrix.block.rows;
}

void ell_get(const sparse_matrix_descr& descr, wanted_extents shape, const void*& columns,
             void*& values, int64_t& width, wanted_types types) {
  const stored& a = describe(descr, format::ell, shape, values, types);
  std::tie(columns, width) = std::tie(a.columns, a.width);
}

void bell_get(const sparse_matrix_descr& descr, wanted_extents shape, stipple_direction& dir,
              int64_t& side, int64_t& ell_cols, const void*& columns, void*& values,
              wanted_types types) {
  const stored& a = describe(descr, format::blocked_ell, shape, values, types);
  dir = direction_of(a);
  std::tie(side, ell_cols, columns) = std::tie(a.block.rows, descr.ell_cols, a.columns);
}

constexpr auto csr_get = get_compressed<format::csr>;
constexpr auto csc_get = get_compressed<format::csc>;
constexpr auto const_coo_get = coo_get;
constexpr auto const_coo_aos_get = coo_aos_get;
constexpr auto const_csr_get = csr_get;
constexpr auto const_csc_get = csc_get;
constexpr auto const_bsr_get = bsr_get;
constexpr auto const_ell_get = ell_get;
constexpr auto const_bell_get = bell_get;

void set_pointers(checks& c, sparse_matrix_descr& descr, format kind, index_members members,
                  std::initializer_list<array> arrays) {
  stored a = in_format(descr, kind);
  point_to(c, a, members, arrays);
  descr.matrix = a;
  descr.optimized = nullptr;
  descr.packed = nullptr;
  if (descr.analysed) {
    // A count is of the operands, and waits for these very arrays.
    *descr.analysed = {.combination = std::move(descr.analysed->combination)};
  }
}

void coo_set_pointers(checks& c, sparse_matrix_descr& descr, array row_indices, array columns,
                      array values) {
  set_pointers(c, descr, format::coo, {&any_pattern::row_indices, &any_pattern::columns},
               {row_indices, columns, values});
}

template <format Kind>
void set_one_index_array(checks& c, sparse_matrix_descr& descr, array indices, array values) {
  set_pointers(c, descr, Kind,
               {Kind == format::ell ? &any_pattern::columns : &any_pattern::indices},
               {indices, values});
}

template <format Kind>
void set_compressed(checks& c, sparse_matrix_descr& descr, array offsets, array indices,
                    array values) {
  set_pointers(c, descr, Kind, {&any_pattern::offsets, inner_indices<Kind>},
               {offsets, indices, values});
}

constexpr auto coo_aos_set_pointers = set_one_index_array<format::interleaved_coo>;
constexpr auto ell_set_pointers = set_one_index_array<format::ell>;
constexpr auto csr_set_pointers = set_compressed<format::csr>;
constexpr auto csc_set_pointers = set_compressed<format::csc>;
constexpr auto bsr_set_pointers = set_compressed<format::bsr>;

void spmat_get_nnz(const sparse_matrix_descr& descr, int64_t& nnz) { nnz = count_of(descr.matrix); }

void spmat_get_size(const sparse_matrix_descr& descr, wanted_extents shape, int64_t& nnz) {
  shape.rows = counted_extents(descr.matrix).rows;
  shape.cols = counted_extents(descr.matrix).cols;
  spmat_get_nnz(descr, nnz);
}

void spmat_set_nnz(sparse_matrix_descr& descr, size nnz) {
  const format kind = descr.matrix.format;
  if (descr.owned || (kind > format::interleaved_coo && kind != format::bsr)) {
    reject(complaint::value, "descr has a number of entries that follows from its other members");
  }
  (kind == format::bsr ? descr.matrix.blocks : descr.matrix.nnz) = nnz;
}

void spmat_get_format(const sparse_matrix_descr& descr, stipple_format& kind) {
  // In the order of stipple_format.
  constexpr std::array known{format::coo, format::interleaved_coo, format::csr, format::csc,
                             format::ell, format::blocked_ell,     format::bsr};
  const auto* const found = std::ranges::find(known, descr.matrix.format);
  if (found == known.end()) {
    reject(complaint::lacking, "descr is {}, which has no enumerator",
           stipple::name_of(descr.matrix.format));
  }
  kind = static_cast<stipple_format>(found - known.begin());
}

void spmat_get_index_base(const sparse_matrix_descr& descr, stipple_index_base& base) {
  base = descr.attributes.base;
}

void spmat_get_values(const sparse_matrix_descr& descr, void*& values) {
  values = descr.matrix.values;
}

constexpr auto const_spmat_get_values = spmat_get_values;

void spmat_set_values(checks& c, sparse_matrix_descr& descr, array values) {
  stored a = descr.matrix;
  point_to(c, a, {}, {values});
  descr.matrix = a;
  descr.packed = nullptr;
}

/// Calls use(member) for the member of a description that an attribute names.
void with_attribute(auto& attributes, stipple_spmat_attribute which, size bytes, const auto& use) {
  if (bytes != sizeof(int)) {
    reject(complaint::shape, "data_size is {}; an attribute has {} bytes", bytes.count,
           sizeof(int));
  }
  switch (which) {
    case stipple_spmat_fill_mode:
      return use(attributes.fill);
    case stipple_spmat_diag_type:
      return use(attributes.diagonal);
    case stipple_spmat_matrix_type:
      return use(attributes.type);
    case stipple_spmat_storage_mode:
      return use(attributes.storage);
  }
}

void spmat_get_attribute(const sparse_matrix_descr& descr, stipple_spmat_attribute which, int& data,
                         size bytes) {
  with_attribute(descr.attributes, which, bytes, [&](int member) { data = member; });
}

void spmat_set_attribute(sparse_matrix_descr& descr, stipple_spmat_attribute which, const int& data,
                         size bytes) {
  with_attribute(descr.attributes, which, bytes, [&]<class Enum>(Enum& member) {
    if (!reader<Enum>::accepts(data)) {
      reject(complaint::enumerator, "data holds {}, which is none of its enumerators", data);
    }
    member = static_cast<Enum>(data);
  });
}

void spmat_get_strided_batch(const sparse_matrix_descr& descr, int& count) {
  count = static_cast<int>(descr.batch.count);
}

void spmat_set_strided_batch(sparse_matrix_descr& descr, positive_size count) {
  descr.batch.count = count;
}

void csr_set_strided_batch(sparse_matrix_descr& descr, positive_size count, size offsets_stride,
                           size entries_stride) {
  descr.batch = {count, {entries_stride, offsets_stride, entries_stride}};
}

void coo_set_strided_batch(sparse_matrix_descr& descr, positive_size count, size stride) {
  csr_set_strided_batch(descr, count, {}, stride);
}

constexpr auto csc_set_strided_batch = csr_set_strided_batch;

}  // namespace
}  // namespace stipple::detail::c_api

#include "c_api/sparse_descriptors_entries.inc"
