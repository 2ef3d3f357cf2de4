#include "core/types.hpp"
#include "io/assemble.hpp"
#include "io/host.hpp"

namespace stipple {
namespace {

using namespace detail::io;

/// Refuses what the header alone shows to be impossible, before anything is allocated for it.
template <class T, class I, class O>
void check_promises(const detail::open_file& file, double reserved_bytes) {
  const file_header& header = file.header;
  if (header.field == file_field::complex && std::is_floating_point_v<T>) {
    detail::fail(errc::invalid_argument, "{}: a complex file cannot be read into a real type",
                 file.name);
  }
  const std::string subject = file.size_line_name();
  require_index_range(subject, header.rows, "rows", sizeof(I));
  require_index_range(subject, header.cols, "columns", sizeof(I));
  require_index_range(subject, header.entries, "entries", sizeof(O));
  require_host_memory(subject, reserved_bytes + csr_bytes<T, I, O>(header.rows, header.entries) +
                                   static_cast<double>(header.entries) * sizeof(entry<T, I>));
}

template <class T>
vector<T> dense_from(context& ctx, const csr_view<T, std::int64_t>& a) {
  std::vector<T> dense(a.rows * a.cols);
  for (std::int64_t row = 0; row < a.rows; ++row) {
    for (std::int64_t k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
      dense[row + a.columns[k]] = a.values[k];  // one of the two is zero
    }
  }
  return {ctx, dense};
}

}  // namespace

template <value T, index I, index O>
csr_matrix<T, I, O> read_matrix(context& ctx, matrix_file file, const read_options& options) {
  detail::open_file& source = file.state();
  check_promises<T, I, O>(source, options.reserved_bytes);
  return build_on_host(ctx, source.name, [&](context& host) {
    return assemble<T, I, O>(host, source, read_entries<T, I>(host.threads(), source, options),
                             options);
  });
}

template <value T>
vector<T> read_vector(context& ctx, matrix_file file, const read_options& options) {
  const file_header& header = file.header();
  const std::string subject = file.state().size_line_name();
  if (header.rows != 1 && header.cols != 1) {
    detail::fail(errc::shape_mismatch, "{}: a vector has one column or one row, not {} x {}",
                 subject, header.rows, header.cols);
  }
  require_host_memory(subject, static_cast<double>(header.rows * header.cols) * 2 * sizeof(T));
  auto host = context::cpu(ctx.threads());
  const auto a = read_matrix<T, std::int64_t>(host, std::move(file), options);
  return naming_bad_alloc(subject, [&] { return dense_from(ctx, a.view()); });
}

#define STIPPLE_INSTANTIATE_MATRIX(T, I, O) \
  template csr_matrix<T, I, O> read_matrix<T, I, O>(context&, matrix_file, const read_options&);
STIPPLE_FOR_EACH_CSR_TYPE(STIPPLE_INSTANTIATE_MATRIX)

#define STIPPLE_INSTANTIATE_VECTOR(T) \
  template vector<T> read_vector<T>(context&, matrix_file, const read_options&);
STIPPLE_FOR_EACH_VALUE(STIPPLE_INSTANTIATE_VECTOR)

}  // namespace stipple
