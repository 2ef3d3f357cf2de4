// Conversions between sparse formats.
#include <stipple/scale.hpp>

#include "c_api/conversion_stages.hpp"
#include "c_api/logging.hpp"
#include "exec/dispatch.hpp"
#include "portable/validate.hpp"

namespace stipple::detail::c_api {
namespace {

byte_range index_bytes_in(call& c, array given, int64_t length) {
  return {c.need(given, length), length * sizeof(stipple_int), c.space()};
}

template <bool Compresses>
void change_row_form(call& c, array offsets, size nnz, size m, array rows,
                     stipple_index_base base) {
  const byte_range row_indices = index_bytes_in(c, rows, nnz);
  const byte_range starts{c.need(offsets, m), (m + 1) * sizeof(stipple_int), c.space()};
  if (m == 0 && nnz > 0) {
    c.complain(complaint::shape, "a matrix without rows cannot have {} entries", nnz.count);
  }
  log_bench(c, Compresses ? "convert/coo-csr" : "convert/csr-coo", stored{{.base = base}});
  context& ctx = c.ready();
  if (starts.data != nullptr) {
    Compresses ? detail::compress_rows(ctx, row_indices, false, starts, false, base)
               : detail::expand_rows(ctx, starts, false, row_indices, false, base);
  }
}

void coo2csr(call& c, array rows, size nnz, size m, array offsets, stipple_index_base base) {
  change_row_form<true>(c, offsets, nnz, m, rows, base);
}

constexpr auto csr2coo = change_row_form<false>;

/// The arguments that end a transposition.
struct transposed_arguments {
  using parts = sequence<array, array, array, stipple_action, stipple_index_base, unused>;

  array values;
  array row_indices;
  array offsets;
  stipple_action action;
  stipple_index_base base;
  unused buffer;

  /// Blocks are carried whole, so their order within does not matter.
  void fill(call& c, extents grid, int64_t count, entry_arrays arrays, block_shape block) const {
    const bool has_blocks = block.rows > 0 && action == stipple_action_numeric;
    if (action == stipple_action_symbolic) {
      arrays = index_arrays{arrays.outer, arrays.inner};
    } else {
      c.need(values, count);
    }
    c.need(row_indices, count);
    c.need(offsets, grid.cols);
    const stored a = has_blocks ? blocks(c, format::bsr, grid, count, block, arrays, base)
                                : csr(c, grid, count, arrays, base);
    log_bench(c, "convert/csr-csc", a);
    fill_conversion(c, c.handle().conversion, {a},
                    {typed_header(has_blocks ? format::bsc : format::csc, base, a.block), offsets,
                     row_indices, values},
                    action);
  }
};

void csr2csc_buffer_size(call& c, size m, size n, size nnz, index_arrays arrays,
                         stipple_action /*action*/, std::size_t& bytes) {
  csr(c, {m, n}, nnz, arrays, 0);
  c.answer_buffer_size(bytes);
}

void csr2csc(call& c, size m, size n, size nnz, entry_arrays arrays, transposed_arguments to) {
  to.fill(c, {m, n}, nnz, arrays, {});
}

void gebsr2gebsc_buffer_size(call& c, size mb, size nb, size nnzb, unused /*values*/,
                             index_arrays arrays, block_dims /*dims*/, std::size_t& bytes) {
  csr2csc_buffer_size(c, mb, nb, nnzb, arrays, {}, bytes);
}

void gebsr2gebsc(call& c, size mb, size nb, size nnzb, entry_arrays arrays, block_dims dims,
                 transposed_arguments to) {
  to.fill(c, {mb, nb}, nnzb, arrays, {dims.rows, dims.cols});
}

void csr2ell_width(call& c, size m, const description& from, array offsets, const description& to,
                   result width) {
  const auto source = unmeasured_source(c, format::csr, {m, narrow_max},
                                        {no_values(), offsets, no_values()}, general_base(c, from));
  general_base(c, to);
  const auto rows = std::get<csr_pattern>(resolve(measured(c, source)));
  const int64_t longest = m == 0 ? 0 : dispatch(c.ready(), [&](auto& ex) {
    if (const int64_t at = first_bad_offset(ex, {rows.starts(), m, rows.stored}); at <= m) {
      reject(complaint::value, "csr_row_ptr does not rise from its base, at position {}", at);
    }
    return longest_row(ex, rows);
  });
  c.write(width, static_cast<stipple_int>(longest));
}

void csr2ell(call& c, size m, const description& from, entry_arrays arrays, const description& to,
             size width, array values, array columns) {
  // It is not told the number of columns.
  const auto source =
      unmeasured_source(c, format::csr, {m, narrow_max}, arrays, general_base(c, from));
  c.need(values, m * width);
  c.need(columns, m * width);
  const any_pattern header = typed_header(format::ell, general_base(c, to));
  log_bench(c, "convert/csr-ell", source.matrix);
  fill_conversion(c, c.handle().conversion, source,
                  {.header = header, .inner = columns, .values = values, .room = width});
}

void ell2csr_nnz(call& c, size m, size n, const description& from, size width, array columns,
                 const description& to, array offsets, result nnz) {
  const stored a = ell(c, {m, n}, width, no_values(), columns, general_base(c, from));
  count_typed(c, {a}, m, typed_header(format::csr, general_base(c, to)), offsets, nnz);
}

void ell2csr(call& c, size m, size n, const description& from, size width, array values,
             array columns, const description& to, entry_arrays arrays) {
  const stored a = ell(c, {m, n}, width, values, columns, general_base(c, from));
  fill_typed(c, "convert/ell-csr", {a}, m, typed_header(format::csr, general_base(c, to)), arrays);
}

void csr2hyb(call& c, size m, size n, const description& descr, entry_arrays arrays, hybrid& hyb,
             int given_width, stipple_hyb_partition partition) {
  const auto source = unmeasured_source(c, format::csr, {m, n}, arrays, general_base(c, descr));
  log_bench(c, "c/csr2hyb", source.matrix);
  const stored a = measured(c, source);
  context& ctx = c.ready();
  std::optional<int64_t> width;
  if (partition == stipple_hyb_partition_user) {
    width = given_width;
  } else if (partition == stipple_hyb_partition_max && a.nnz > 0) {
    width =
        dispatch(ctx, [&](auto& ex) { return longest_row(ex, std::get<csr_pattern>(resolve(a))); });
  }
  const int64_t most = a.nnz == 0 ? narrow_max : 2 * (a.nnz - 1) / m + 1;
  if (width && (*width < 0 || *width > most)) {
    reject(complaint::value,
           "the width of the ELL part, user_ell_width or the longest row, is {}; it must be from 0 "
           "to {}",
           *width, most);
  }
  with_value(a.type, [&]<class T> {
    hyb = {{converter<T>::convert(ctx, a.as<T>(), {format::hyb}, {.width = a.nnz == 0 ? 0 : width}),
            a.type},
           a.nnz};
  });
}

void hyb2csr_buffer_size(call& c, const description& descr, const hybrid& hyb, array offsets,
                         std::size_t& bytes) {
  general_base(c, descr);
  c.need(offsets, matrix_of(c, hyb).rows);
  c.answer_buffer_size(bytes);
}

void hyb2csr(call& c, const description& descr, const hybrid& hyb, entry_arrays arrays,
             unused /*buffer*/) {
  const stored a = matrix_of(c, hyb);
  const destination to{typed_header(format::csr, general_base(c, descr)), arrays.outer,
                       arrays.inner, arrays.values};
  csr(c, extents_of(a), hyb.entries, arrays, 0);
  log_bench(c, "c/hyb2csr", a);
  fill_conversion(c, c.handle().conversion, {a}, to);
}

any_pattern block_header(checks& c, stipple_direction dir, block_dims dims,
                         const description& descr) {
  return typed_header(format::bsr, general_base(c, descr), {dims.rows, dims.cols, order_of(dir)});
}

void csr2gebsr_buffer_size(call& c, stipple_direction /*dir*/, size m, size n,
                           const description& from, entry_arrays arrays, block_dims /*dims*/,
                           std::size_t& bytes) {
  csr(c, {m, n}, 0, arrays, general_base(c, from));
  c.answer_buffer_size(bytes);
}

void csr2gebsr_nnz(call& c, stipple_direction dir, size m, size n, const description& from,
                   index_arrays arrays, const description& to, array offsets, block_dims dims,
                   result nnzb, unused /*buffer*/) {
  const auto source = unmeasured_source(c, format::csr, {m, n}, arrays, general_base(c, from));
  count_typed(c, source, m, block_header(c, dir, dims, to), offsets, nnzb);
}

void csr2gebsr(call& c, stipple_direction dir, size m, size n, const description& from,
               entry_arrays arrays, const description& to, entry_arrays output, block_dims dims,
               unused /*buffer*/) {
  const auto source = unmeasured_source(c, format::csr, {m, n}, arrays, general_base(c, from));
  fill_typed(c, "convert/csr-gebsr", source, m, block_header(c, dir, dims, to), output);
}

void csr2bsr_nnz(call& c, stipple_direction dir, size m, size n, const description& from,
                 index_arrays arrays, positive_size side, const description& to, array offsets,
                 result nnzb) {
  csr2gebsr_nnz(c, dir, m, n, from, arrays, to, offsets, {side, side}, nnzb, nullptr);
}

void csr2bsr(call& c, stipple_direction dir, size m, size n, const description& from,
             entry_arrays arrays, positive_size side, const description& to, entry_arrays output) {
  csr2gebsr(c, dir, m, n, from, arrays, to, output, {side, side}, nullptr);
}

void gebsr2csr(call& c, stipple_direction dir, size mb, size nb, const description& from,
               entry_arrays arrays, block_dims dims, const description& to, entry_arrays output) {
  const auto source = unmeasured_source(c, format::bsr, {mb, nb}, arrays, general_base(c, from),
                                        {dims.rows, dims.cols, order_of(dir)});
  const any_pattern header = typed_header(format::csr, general_base(c, to));
  c.need(output.outer, mb);
  log_bench(c, "convert/gebsr-csr", source.matrix);
  fill_conversion(c, c.handle().conversion, source,
                  {header, output.outer, output.inner, output.values});
}

void bsr2csr(call& c, stipple_direction dir, size mb, size nb, const description& from,
             entry_arrays arrays, positive_size side, const description& to, entry_arrays output) {
  gebsr2csr(c, dir, mb, nb, from, arrays, {side, side}, to, output);
}

template <class Arrays>
struct block_source {
  using parts =
      sequence<stipple_direction, size, size, size, const description&, Arrays, block_dims>;

  stipple_direction dir;
  size mb;
  size nb;
  size nnzb;
  const description& descr;
  Arrays arrays;
  block_dims dims;

  conversion_source check(call& c) const {
    return {bsr(c, dir, {mb, nb}, nnzb, dims, arrays, general_base(c, descr))};
  }
};

void gebsr2gebsr_buffer_size(call& c, block_source<entry_arrays> from, block_dims /*dims*/,
                             std::size_t& bytes) {
  from.check(c);
  c.answer_buffer_size(bytes);
}

void gebsr2gebsr_nnz(call& c, block_source<index_arrays> from, const description& to, array offsets,
                     block_dims dims, result nnzb, unused /*buffer*/) {
  const conversion_source source = from.check(c);
  count_typed(c, source, from.mb, block_header(c, from.dir, dims, to), offsets, nnzb);
}

void gebsr2gebsr(call& c, block_source<entry_arrays> from, const description& to,
                 entry_arrays output, block_dims dims, unused /*buffer*/) {
  const conversion_source source = from.check(c);
  const any_pattern header = block_header(c, from.dir, dims, to);
  c.need(output.values, from.nnzb);
  c.need(output.inner, from.nnzb);
  fill_typed(c, "convert/gebsr-gebsr", source, from.mb, header, output);
}

void bsrpad_value(call& c, size m, size mb, size nnzb, positive_size side,
                  std::complex<double> value, const description& descr, entry_arrays arrays) {
  stored a =
      bsr(c, stipple_direction_row, {mb, mb}, nnzb, {side, side}, arrays, general_base(c, descr));
  if (ceil_div<int64_t>(m, side) != mb) {
    c.complain(complaint::shape, "m is {}, which does not take mb blocks of block_dim", m.count);
  }
  a.rows = a.cols = m;
  context& ctx = c.ready();
  with_value(a.type, [&]<class T> {
    if constexpr (std::floating_point<T>) {
      value_editor<T>::pad(ctx, a, a.values_as<T>(), static_cast<T>(value.real()));
    } else {
      value_editor<T>::pad(ctx, a, a.values_as<T>(), T(value));
    }
  });
}

}  // namespace
}  // namespace stipple::detail::c_api

#include "c_api/convert_entries.inc"
