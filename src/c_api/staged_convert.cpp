// Conversions between descriptors.
#include "c_api/conversion_stages.hpp"
#include "c_api/logging.hpp"

namespace stipple::detail::c_api {
namespace {

/// A stipple_sparse_to_sparse_descr or a stipple_extract_descr.
struct staging {
  conversion_slot counted;
  int64_t entries = 0;
};

template <class Algorithm>
void create_staging(created<staging> descr, const sparse_matrix_descr& /*source*/,
                    const sparse_matrix_descr& /*target*/, Algorithm /*alg*/) {
  descr.set(std::make_unique<staging>());
}

constexpr auto create_sparse_to_sparse_descr = create_staging<stipple_sparse_to_sparse_alg>;
constexpr auto create_extract_descr = create_staging<stipple_extract_alg>;
constexpr auto destroy_sparse_to_sparse_descr = destroy<staging>;
constexpr auto destroy_extract_descr = destroy<staging>;

void sparse_to_sparse_permissive(const staging& /*descr*/) {}

/// A target in blocks may overhang its source.
void check_target(call& c, const stored& source, const void* descr, const stored& target) {
  extents wanted = extents_of(source);
  if (target.format == format::bsr) {
    wanted = {round_up(wanted.rows, target.block.rows), round_up(wanted.cols, target.block.cols)};
  }
  need_shape(c, descr, extents_of(target), wanted);
  need_type(c, descr, target.type, source.type);
  need_values(c, descr, target.type);
}

void run_stage(call& c, conversion_slot& slot, const conversion_source& from,
               sparse_matrix_descr& target, bool computes) {
  destination to = destination_of(c, target);
  if (computes) {
    c.need(to.outer, lengths_of(to.header).offsets - 1);
    log_bench(c, "c/sparse_to_sparse", from.matrix);
    fill_conversion(c, slot, from, to);
  } else {
    to.room = {};
    take_count(target, count_conversion(c, slot, from, to));
  }
}

conversion_source whole_source(call& c, const sparse_matrix_descr& source,
                               const sparse_matrix_descr& target) {
  const stored a = arrays_of(c, source);
  check_target(c, a, &target, target.matrix);
  if (source.batch.count != 1 || target.batch.count != 1) {
    c.complain(complaint::lacking, "it takes no batch");
  }
  return {a};
}

conversion_source triangle_source(call& c, const sparse_matrix_descr& source,
                                  const sparse_matrix_descr& target) {
  conversion_source from = whole_source(c, source, target);
  const stored& a = from.matrix;
  const stored& to = target.matrix;
  if ((a.format != format::csr && a.format != format::csc) || a.format != to.format ||
      a.wide_indices != to.wide_indices || a.wide_offsets != to.wide_offsets) {
    c.complain(complaint::lacking,
               "source and target must both be CSR or CSC, with the same index types");
  }
  const double gap = target.attributes.diagonal == stipple_diag_type_unit ? 1 : 0;
  from.selection = target.attributes.fill == stipple_fill_mode_lower
                       ? selection{selection::kind::lower, -gap}
                       : selection{selection::kind::upper, gap};
  return from;
}

template <auto Source, class Stage>
void stage_buffer_size(call& c, const staging& /*descr*/, const sparse_matrix_descr& source,
                       const sparse_matrix_descr& target, Stage /*stage*/, std::size_t& bytes) {
  Source(c, source, target);
  c.answer_buffer_size(bytes);
}

template <auto Source, auto Compute>
void convert_in_stages(call& c, staging& descr, const sparse_matrix_descr& source,
                       sparse_matrix_descr& target, decltype(Compute) stage, std::size_t /*bytes*/,
                       unused /*buffer*/) {
  run_stage(c, descr.counted, Source(c, source, target), target, stage == Compute);
  descr.entries = target.matrix.nnz;
}

constexpr auto sparse_to_sparse_buffer_size =
    stage_buffer_size<whole_source, stipple_sparse_to_sparse_stage>;
constexpr auto extract_buffer_size = stage_buffer_size<triangle_source, stipple_extract_stage>;
constexpr auto sparse_to_sparse =
    convert_in_stages<whole_source, stipple_sparse_to_sparse_stage_compute>;
constexpr auto extract = convert_in_stages<triangle_source, stipple_extract_stage_compute>;

void extract_nnz(call& c, const staging& descr, result nnz) { c.write(nnz, descr.entries); }

void sparse_to_dense(call& c, const sparse_matrix_descr& source, const dense_matrix_descr& target,
                     stipple_sparse_to_dense_alg /*alg*/, buffer_arguments buffer) {
  const stored a = arrays_of(c, source);
  const stored to = matrix_of(c, target);
  check_target(c, a, &target, to);
  if (buffer.memory == nullptr) {
    c.answer_buffer_size(c.need(buffer.bytes));
  } else {
    log_bench(c, "c/csr2dense", a);
    fill_conversion(c, c.handle().conversion, {a}, {.header = to, .values = {to.values}});
  }
}

void dense_to_sparse(call& c, const dense_matrix_descr& source, sparse_matrix_descr& target,
                     stipple_dense_to_sparse_alg /*alg*/, buffer_arguments buffer) {
  const stored a = matrix_of(c, source);
  check_target(c, a, &target, target.matrix);
  if (buffer.memory == nullptr) {
    c.answer_buffer_size(c.need(buffer.bytes));
  } else {
    run_stage(c, c.handle().conversion, {a}, target, buffer.bytes.object != nullptr);
  }
}

}  // namespace
}  // namespace stipple::detail::c_api

#include "c_api/staged_convert_entries.inc"
