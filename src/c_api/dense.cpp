// Conversions to and from dense matrices.
#include "c_api/conversion_stages.hpp"
#include "c_api/logging.hpp"

namespace stipple::detail::c_api {
namespace {

void nnz(call& c, stipple_direction dir, size m, size n, const description& descr,
         column_array dense, array lengths, result total) {
  const bool by_row = dir == stipple_direction_row;
  const any_pattern header =
      typed_header(by_row ? format::csr : format::csc, general_base(c, descr));
  count_lengths(c, {by_columns(c, {m, n}, dense)}, header, by_row ? m : n, lengths, total);
}

template <format Kind>
void from_dense(call& c, size m, size n, const description& descr, column_array dense,
                array lengths, entry_arrays output) {
  const stored a = by_columns(c, {m, n}, dense);
  fill_by_lengths(c, "c/dense2csr", {a}, typed_header(Kind, general_base(c, descr)),
                  Kind == format::csc ? n : m, lengths, output);
}

constexpr auto dense2csr = from_dense<format::csr>;
constexpr auto dense2csc = from_dense<format::csc>;
constexpr auto dense2coo = from_dense<format::coo>;

void write_columns(call& c, const conversion_source& from, column_array dense) {
  const stored to = by_columns(c, extents_of(from.matrix), dense);
  log_bench(c, "c/csr2dense", from.matrix);
  fill_conversion(c, c.handle().conversion, from, {.header = to, .values = dense.values});
}

template <format Kind>
void compressed_to_dense(call& c, size m, size n, const description& descr, entry_arrays arrays,
                         column_array dense) {
  write_columns(c, unmeasured_source(c, Kind, {m, n}, arrays, general_base(c, descr)), dense);
}

constexpr auto csr2dense = compressed_to_dense<format::csr>;
constexpr auto csc2dense = compressed_to_dense<format::csc>;

void coo2dense(call& c, size m, size n, size count, const description& descr, entry_arrays arrays,
               column_array dense) {
  write_columns(c, {entries(c, format::coo, {m, n}, count, arrays, general_base(c, descr))}, dense);
}

}  // namespace
}  // namespace stipple::detail::c_api

#include "c_api/dense_entries.inc"
