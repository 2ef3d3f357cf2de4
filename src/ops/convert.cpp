#include "portable/convert.hpp"

#include <stipple/convert.hpp>

#include "core/fail.hpp"
#include "core/types.hpp"
#include "exec/dispatch.hpp"

namespace stipple::detail {

int64_t ell_width(context& ctx, const csr_pattern& a, const void* values, std::size_t slot_bytes,
                  const convert_options& options) {
  validate(ctx, a, values);
  const int64_t width = dispatch(ctx, [&](auto& ex) { return longest_row(ex, a); });
  constexpr double most_slots_per_entry = 20;
  const double slots = static_cast<double>(a.rows) * static_cast<double>(width);
  const double bytes = slots * static_cast<double>(slot_bytes);
  if (slots > most_slots_per_entry * static_cast<double>(a.stored) &&
      bytes > static_cast<double>(options.padding_limit)) {
    fail(errc::over_limit,
         "ELL would pad {} rows to the longest, of {} entries, and take {:.0f} bytes for {} "
         "entries; the padding limit is {} bytes",
         a.rows, width, bytes, a.stored, options.padding_limit);
  }
  return width;
}

template <value T>
void fill_ell(context& ctx, const csr_pattern& a, const T* values, int64_t width, void* ell_columns,
              T* ell_values) {
  dispatch(ctx, [&](auto& ex) {
    write_ell(ex, a, native(values), width, {ell_columns, a.columns.wide}, native(ell_values));
  });
}

void fill_row_indices(context& ctx, const csr_pattern& a, void* row_indices) {
  if (!a.columns.wide && a.rows - 1 + a.base > narrow_max) {
    fail(errc::overflow, "{} rows do not fit in 32-bit row indices", a.rows);
  }
  dispatch(ctx, [&](auto& ex) { write_row_indices(ex, a, {row_indices, a.columns.wide}); });
}

#define INSTANTIATE(T)                                                           \
  template void fill_ell(context&, const csr_pattern&, const T*, int64_t, void*, \
                         std::add_pointer_t<T>);
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple::detail
