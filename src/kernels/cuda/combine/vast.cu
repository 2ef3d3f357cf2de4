#include "core/types.hpp"
#include "exec/parallel.hpp"
#include "kernels/cuda/combine/vast.cuh"

namespace stipple::detail {
namespace {

/// Where an entry of `in_a` has its partial products, among all of them and in B.
struct term_origins {
  index_reader starts;
  index_reader in_a;
  index_reader a_columns;
  index_reader b_starts;
  int64_t factors = 0;

  /// A table of these would add to the peak of memory, which is that of the sort.
  [[nodiscard]] __device__ int64_t factor_of(int64_t term) const {
    return partition_point(int64_t{0}, factors - 1,
                           [&](int64_t n) { return starts[n + 1] <= term; });
  }

  [[nodiscard]] __device__ int64_t in_b(int64_t factor, int64_t term) const {
    return b_starts[a_columns[in_a[factor]]] + term - starts[factor];
  }
};

/// The result before repeats are merged.
row_order expand(cuda_executor& ex, const layout& shape, index_reader row_starts,
                 const term_origins& origins, index_reader b_columns) {
  row_order rows{.offsets = ex.indices_up_to(larger(shape.cols, shape.stored), shape.rows + 1),
                 .columns = ex.indices_up_to(shape.cols, shape.stored)};
  rows.pattern = {shape, rows.offsets.array(), rows.columns.array()};
  const index_writer offsets = rows.offsets.writer();
  const index_writer columns = rows.columns.writer();
  for_each(ex, shape.rows + 1,
           [=] __device__(int64_t row) { offsets.set(row, origins.starts[row_starts[row]]); });
  for_each_in_rows(ex, origins.starts, origins.factors, shape.stored,
                   [=] __device__(int64_t factor, int64_t term) {
                     columns.set(term, b_columns[origins.in_b(factor, term)]);
                   });
  return rows;
}

/// Takes the order and the runs from vast.result.
void order_terms(cuda_executor& ex, vast_rows& vast, const layout& shape,
                 const term_origins& origins, int64_t b_entries) {
  const index_buffer sorted = std::move(vast.result.sources);
  const index_buffer merged = std::move(vast.result.runs);
  vast.result.map = {};
  vast.terms.allocate(ex, shape, b_entries);
  // Either is left out where it would change nothing.
  const index_reader order = sorted.reader();
  const index_reader runs = merged.reader();
  const index_writer offsets = vast.terms.offsets.writer();
  const index_writer columns = vast.terms.columns.writer();
  const index_writer sources = vast.terms.sources.writer();
  for_each(ex, shape.rows + 1, [=] __device__(int64_t entry) {
    offsets.set(entry, runs.array.data != nullptr ? runs[entry] : entry);
  });
  for_each(ex, shape.stored, [=] __device__(int64_t i) {
    const int64_t term = order.array.data != nullptr ? order[i] : i;
    const int64_t factor = origins.factor_of(term);
    columns.set(i, origins.in_a[factor]);
    sources.set(i, origins.in_b(factor, term));
  });
}

}  // namespace

std::unique_ptr<vast_rows> list_vast_rows(cuda_executor& ex, const csr_pattern& a,
                                          const csr_pattern& b) {
  auto vast = std::make_unique<vast_rows>();
  const int64_t least = vast_length(b);
  const index_reader a_starts = a.starts();
  const run_starts factors = lay_out(ex, a.rows, [=] __device__(int64_t row) -> int64_t {
    const int64_t length = a_starts[row + 1] - a_starts[row];
    return length >= least ? length : 0;
  });
  const index_buffer factor_positions = ex.indices_up_to(a.stored, factors.total);
  const index_reader row_starts = factors.offsets.reader();
  const index_writer in_a = factor_positions.writer();
  for_each_in_rows(ex, row_starts, a.rows, factors.total, [=] __device__(int64_t row, int64_t i) {
    in_a.set(i, a_starts[row] + i - row_starts[row]);
  });
  term_origins origins{
      {}, factor_positions.reader(), {a.columns, a.base}, b.starts(), factors.total};
  const run_starts terms = lay_out(ex, factors.total, [=] __device__(int64_t i) -> int64_t {
    const int64_t k = origins.a_columns[origins.in_a[i]];
    return origins.b_starts[k + 1] - origins.b_starts[k];
  });
  if (terms.total == 0 || terms.total > 2 * (a.stored + b.stored)) {
    return nullptr;
  }
  origins.starts = terms.offsets.reader();
  row_order rows = expand(ex, {a.rows, b.cols, terms.total, 0, ex.space()}, row_starts, origins,
                          {b.columns, b.base});
  rows = order_rows(ex, std::move(rows), structure::general, false);
  vast->result = merge_repeats(ex, std::move(rows), true);
  order_terms(ex, *vast, {vast->result.pattern.stored, a.stored, terms.total}, origins, b.stored);
  // Tiles for the widest values serve all.
  vast->tiles = plan_tiles(ex, vast->terms.pattern, sizeof(complex<double>));
  return vast;
}

void write_vast_sizes(cuda_executor& ex, const vast_rows& vast, index_writer sizes) {
  const index_reader starts = vast.result.pattern.starts();
  for_each(ex, vast.result.pattern.rows,
           [=] __device__(int64_t row) { sizes.set(row, starts[row + 1] - starts[row]); });
}

void place_vast_entries(cuda_executor& ex, vast_rows& vast, index_reader sizes) {
  const csr_pattern& listed = vast.result.pattern;
  const run_starts whole =
      lay_out(ex, listed.rows, [=] __device__(int64_t row) -> int64_t { return sizes[row]; });
  vast.positions = ex.indices_up_to(whole.total, listed.stored);
  const index_reader starts = listed.starts();
  const index_reader whole_starts = whole.offsets.reader();
  const index_writer positions = vast.positions.writer();
  for_each_in_rows(ex, starts, listed.rows, listed.stored,
                   [=] __device__(int64_t row, int64_t entry) {
                     positions.set(entry, whole_starts[row] + entry - starts[row]);
                   });
}

void write_vast_columns(cuda_executor& ex, const vast_rows& vast, const csr_pattern& c) {
  const index_reader positions = vast.positions.reader();
  const index_reader from = vast.result.columns.reader();
  const index_writer to = writer_of(c.columns, c.base);
  for_each(ex, vast.result.pattern.stored,
           [=] __device__(int64_t entry) { to.set(positions[entry], from[entry]); });
}

template <class T>
void write_vast_values(cuda_executor& ex, const vast_rows& vast, const combined_values<T>& values,
                       T* room) {
  const csr_pattern& terms = vast.terms.pattern;
  const index_reader in_b = vast.terms.sources.reader();
  for_each(ex, terms.stored, [=] __device__(int64_t i) {
    // The conjugate of a sum of conjugates leaves A as it is.
    room[i] = conjugate_if(values.conjugate_a != values.conjugate_b, values.b[in_b[i]]);
  });
  T* const sums = room + terms.stored;
  multiply_csr(
      ex, terms, &vast.tiles, static_cast<const T*>(room),
      product<T, T>{
          .alpha = {T{1}}, .x = values.a, .y = sums, .x_size = terms.cols, .y_size = terms.rows});
  const index_reader positions = vast.positions.reader();
  for_each(ex, terms.rows, [=] __device__(int64_t entry) {
    values.c[positions[entry]] =
        scaled_unless_zero(values.alpha.get(), conjugate_if(values.conjugate_a, sums[entry]));
  });
}

#define INSTANTIATE(T)                                                                         \
  template void write_vast_values(cuda_executor&, const vast_rows&, const combined_values<T>&, \
                                  std::add_pointer_t<T>);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
