// Validating a matrix's data.
#include "c_api/logging.hpp"
#include "c_api/operands.hpp"
#include "ops/defects.hpp"

namespace stipple::detail::c_api {
namespace {

static_assert(std::to_underlying(defect::wrong_triangle) == stipple_data_status_invalid_fill);

struct claims {
  using parts =
      sequence<stipple_index_base, stipple_matrix_type, stipple_fill_mode, stipple_storage_mode>;

  stipple_index_base base;
  stipple_matrix_type type;
  stipple_fill_mode fill;
  stipple_storage_mode storage;

  void check(checks& c, const stored& a) const { structure_of(c, {type}, extents_of(a)); }

  stipple_data_status judge(call& c, stored a) const {
    check(c, a);
    log_bench(c, "c/check_matrix", a);
    a.sorted = false;
    const strict_rules rules{
        storage == stipple_storage_mode_sorted,
        type == stipple_matrix_type_general ? std::nullopt : std::optional(triangle_of(fill))};
    return static_cast<stipple_data_status>(
        with_value(a.type, [&]<class T> { return find_defect(c.ready(), a.as<T>(), rules); }));
  }
};

template <format Kind>
struct entry_matrix {
  using parts = sequence<size, size, size, entry_arrays>;

  size m;
  size n;
  size nnz;
  entry_arrays arrays;

  stored check(call& c, int base) const { return entries(c, Kind, {m, n}, nnz, arrays, base); }
};

template <format Kind>
struct block_matrix {
  using parts = sequence<stipple_direction, size, size, size, block_dims, entry_arrays>;

  stipple_direction dir;
  size mb;
  size nb;
  size nnzb;
  block_dims dims;
  entry_arrays arrays;

  stored check(call& c, int base) const {
    return blocks(c, Kind, {mb, nb}, nnzb, {dims.rows, dims.cols, order_of(dir)}, arrays, base);
  }
};

struct slot_matrix {
  using parts = sequence<size, size, size, array, array>;

  size m;
  size n;
  size width;
  array values;
  array columns;

  stored check(call& c, int base) const { return ell(c, {m, n}, width, values, columns, base); }
};

struct hybrid_matrix {
  using parts = sequence<const hybrid&>;

  const hybrid& hyb;

  stored check(call& c, int /*base*/) const { return matrix_of(c, hyb); }
};

template <class Given>
void check_buffer_size(call& c, Given given, claims claimed, std::size_t& bytes) {
  claimed.check(c, given.check(c, claimed.base));
  c.answer_buffer_size(bytes);
}

template <class Given>
void check_matrix(call& c, Given given, claims claimed, stipple_data_status& status,
                  unused /*buffer*/) {
  status = claimed.judge(c, given.check(c, claimed.base));
}

constexpr auto check_matrix_csr_buffer_size = check_buffer_size<entry_matrix<format::csr>>;
constexpr auto check_matrix_csc_buffer_size = check_buffer_size<entry_matrix<format::csc>>;
constexpr auto check_matrix_coo_buffer_size = check_buffer_size<entry_matrix<format::coo>>;
constexpr auto check_matrix_gebsr_buffer_size = check_buffer_size<block_matrix<format::bsr>>;
constexpr auto check_matrix_gebsc_buffer_size = check_buffer_size<block_matrix<format::bsc>>;
constexpr auto check_matrix_ell_buffer_size = check_buffer_size<slot_matrix>;
constexpr auto check_matrix_hyb_buffer_size = check_buffer_size<hybrid_matrix>;
constexpr auto check_matrix_csr = check_matrix<entry_matrix<format::csr>>;
constexpr auto check_matrix_csc = check_matrix<entry_matrix<format::csc>>;
constexpr auto check_matrix_coo = check_matrix<entry_matrix<format::coo>>;
constexpr auto check_matrix_gebsr = check_matrix<block_matrix<format::bsr>>;
constexpr auto check_matrix_gebsc = check_matrix<block_matrix<format::bsc>>;
constexpr auto check_matrix_ell = check_matrix<slot_matrix>;
constexpr auto check_matrix_hyb = check_matrix<hybrid_matrix>;

void check_spmat(call& c, const sparse_matrix_descr& descr, maybe<stipple_data_status> status,
                 stipple_check_spmat_stage stage, buffer_arguments buffer) {
  const stored a = arrays_of(c, descr);
  const description& said = descr.attributes;
  const claims claimed{said.base, said.type, said.fill, said.storage};
  claimed.check(c, a);
  need_values(c, &descr, a.type);
  if (stage == stipple_check_spmat_stage_buffer_size) {
    c.answer_buffer_size(c.need(buffer.bytes));
  } else {
    stipple_data_status& verdict = c.need(status);
    verdict = claimed.judge(c, a);
  }
}

}  // namespace
}  // namespace stipple::detail::c_api

#include "c_api/check_entries.inc"
