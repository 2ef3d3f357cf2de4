// Dropping small entries.
#include "c_api/conversion_stages.hpp"
#include "exec/dispatch.hpp"
#include "portable/integers.hpp"

namespace stipple::detail::c_api {
namespace {

selection above(checks& c, const char* name, double threshold) {
  if (!(threshold >= 0)) {
    c.complain(complaint::value, "{} is {}; it must be zero or more", name, threshold);
  }
  return {selection::kind::above, threshold};
}

void nnz_compress(call& c, size m, const description& descr, array values, array offsets,
                  array lengths, result total, std::complex<double> tolerance) {
  const selection kept = above(c, "tol", tolerance.real());
  c.need(lengths, m);
  stored a = measured(c, unmeasured_source(c, format::csr, {m, narrow_max},
                                           {values, offsets, no_values()}, general_base(c, descr)));
  // It is not given the columns, so each entry gets one of its own.
  const index_buffer columns = c.ready().state().allocate_indices(a.nnz, false);
  dispatch(c.ready(), [&](auto& ex) { write_ramp(ex, a.nnz, writer_of(columns.array(), a.base)); });
  a.columns = columns.array().data;
  a.cols = a.nnz;
  count_lengths(c, {a, kept}, typed_header(format::csr, a.base), m, lengths, total);
  c.handle().conversion = nullptr;
}

void csr2csr_compress(call& c, size m, size n, const description& descr, entry_arrays arrays,
                      size nnz, array lengths, entry_arrays output,
                      std::complex<double> tolerance) {
  const stored a = csr(c, {m, n}, nnz, arrays, general_base(c, descr));
  fill_by_lengths(c, "c/prune", {a, above(c, "tol", tolerance.real())},
                  typed_header(format::csr, a.base), m, lengths, output);
}

struct sparse_input {
  using parts = sequence<size, size, size, const description&, entry_arrays>;

  size m;
  size n;
  size nnz;
  const description& descr;
  entry_arrays arrays;

  stored check(call& c) const { return csr(c, {m, n}, nnz, arrays, general_base(c, descr)); }
};

struct dense_input {
  using parts = sequence<size, size, column_array>;

  size m;
  size n;
  column_array dense;

  stored check(call& c) const { return by_columns(c, {m, n}, dense); }
};

struct by_threshold {
  using parts = sequence<coefficient>;

  coefficient threshold;

  void check(checks& /*c*/) const {}

  selection read(call& c) const {
    c.pass();
    return above(c, "threshold",
                 with_real(c.type(), [&]<class R> -> double { return c.read<R>(threshold); }));
  }
};

struct by_percentage {
  using parts = sequence<double>;

  double percentage;

  void check(checks& c) const {
    if (std::isnan(percentage) || percentage < 0 || percentage > 100) {
      c.complain(complaint::value, "percentage is {}; it must be from 0 to 100", percentage);
    }
  }

  selection read(call& /*c*/) const { return {selection::kind::percentage, percentage}; }
};

/// Routines that go by a percentage also take an `Info`, which they do not need.
template <class Input, class Rule, class... Info>
struct pruning {
  static void buffer_size(call& c, Input from, Rule rule, const description& to, unused /*values*/,
                          unused /*offsets*/, unused /*columns*/, Info... /*info*/,
                          std::size_t& bytes) {
    from.check(c);
    rule.check(c);
    general_base(c, to);
    c.answer_buffer_size(bytes);
  }

  static void count(call& c, Input from, Rule rule, const description& to, array offsets,
                    result total, Info... /*info*/, unused /*buffer*/) {
    const auto [source, header] = checked(c, from, rule, to, offsets);
    count_typed(c, source, from.m, header, offsets, total);
  }

  static void fill(call& c, Input from, Rule rule, const description& to, entry_arrays output,
                   Info... /*info*/, unused /*buffer*/) {
    const auto [source, header] = checked(c, from, rule, to, output.outer);
    fill_typed(c, "c/prune", source, from.m, header, output);
  }

  static std::pair<conversion_source, any_pattern> checked(call& c, const Input& from, Rule rule,
                                                           const description& to, array offsets) {
    const stored a = from.check(c);
    rule.check(c);
    const any_pattern header = typed_header(format::csr, general_base(c, to));
    c.need(offsets, a.rows);
    return {{a, rule.read(c)}, header};
  }
};

using csr_by_threshold = pruning<sparse_input, by_threshold>;
using dense_by_threshold = pruning<dense_input, by_threshold>;
using csr_by_percentage = pruning<sparse_input, by_percentage, const information&>;
using dense_by_percentage = pruning<dense_input, by_percentage, const information&>;

constexpr auto prune_csr2csr_buffer_size = csr_by_threshold::buffer_size;
constexpr auto prune_csr2csr_nnz = csr_by_threshold::count;
constexpr auto prune_csr2csr = csr_by_threshold::fill;
constexpr auto prune_dense2csr_buffer_size = dense_by_threshold::buffer_size;
constexpr auto prune_dense2csr_nnz = dense_by_threshold::count;
constexpr auto prune_dense2csr = dense_by_threshold::fill;
constexpr auto prune_csr2csr_by_percentage_buffer_size = csr_by_percentage::buffer_size;
constexpr auto prune_csr2csr_nnz_by_percentage = csr_by_percentage::count;
constexpr auto prune_csr2csr_by_percentage = csr_by_percentage::fill;
constexpr auto prune_dense2csr_by_percentage_buffer_size = dense_by_percentage::buffer_size;
constexpr auto prune_dense2csr_nnz_by_percentage = dense_by_percentage::count;
constexpr auto prune_dense2csr_by_percentage = dense_by_percentage::fill;

}  // namespace
}  // namespace stipple::detail::c_api

#include "c_api/prune_entries.inc"
