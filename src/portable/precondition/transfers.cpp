#include "portable/precondition/transfers.hpp"

#include "exec/whole_rows.hpp"
#include "portable/precondition/negligible.hpp"
#include "portable/rows/lengths.hpp"

namespace stipple::detail {
namespace {

/// The rows of one aggregate in a tentative prolongator.
template <class T>
struct aggregate_rows {
  index_reader members;
  int64_t first_member;
  int64_t last_member;
  int64_t block_size;
  index_reader starts;
  T* values;

  /// Calls visit(row, its values).
  template <class Visit>
  STIPPLE_WORKER void each(const Visit& visit) const {
    STIPPLE_NO_UNROLLING
    for (int64_t m = first_member; m < last_member; ++m) {
      STIPPLE_NO_UNROLLING
      for (int64_t row = members[m] * block_size; row < (members[m] + 1) * block_size; ++row) {
        visit(row, values + starts[row]);
      }
    }
  }

  [[nodiscard]] STIPPLE_WORKER real_t<T> norm(int mode) const {
    real_t<T> squares = 0;
    each([&](int64_t /*row*/, const T* own) {
      squares += magnitude(own[mode]) * magnitude(own[mode]);
    });
    return std::sqrt(squares);
  }
};

}  // namespace

template <class Executor, class T>
void measure_links(Executor& ex, const csr_pattern& a, const T* values, const T* diagonal,
                   const T* sums, link_strength* links) {
  using R = real_t<T>;
  const auto scales = ex.template allocate<R>(a.rows);
  R* const scale = scales.data();
  for_each(ex, a.rows, [=] STIPPLE_WORKER(int64_t row) {
    const R own = magnitude(diagonal[row]);
    scale[row] = magnitude(sums[row]) > static_cast<R>(1.1) * own ? 1 / std::sqrt(own) : 0;
  });
  for_each_in_rows(ex, a.starts(), a.rows, a.stored, [=] STIPPLE_WORKER(int64_t row, int64_t k) {
    const int64_t column = a.column(k);
    links[k] = static_cast<link_strength>(magnitude(values[k]) * (scale[row] * scale[column]) *
                                          static_cast<R>(column != row));
  });
}

template <class Executor, class T>
void write_jacobi_step(Executor& ex, const csr_pattern& a, const T* values, const T* weights,
                       T* to) {
  for_each_in_rows(ex, a.starts(), a.rows, a.stored, [=] STIPPLE_WORKER(int64_t row, int64_t k) {
    to[k] = T{static_cast<real_t<T>>(a.column(k) == row)} - weights[row] * values[k];
  });
}

template <class Executor>
row_order strong_entries(Executor& ex, const csr_pattern& a, const link_strength* links) {
  const keep_flags flags = allocate_flags(ex, a.stored);
  std::uint8_t* const keep = flags.data();
  for_each_in_rows(ex, a.starts(), a.rows, a.stored, [=] STIPPLE_WORKER(int64_t row, int64_t k) {
    keep[k] = static_cast<std::uint8_t>((links[k] > 0) | (a.column(k) == row));
  });
  return keep_entries(ex, row_order{a}, flags);
}

template <class Executor, class T>
void lump_weak_entries(Executor& ex, const csr_pattern& a, const link_strength* links,
                       const T* values, const csr_pattern& strong, T* to) {
  for_each_row(ex, a, [=] STIPPLE_WORKER(int64_t row, int64_t first, int64_t last) {
    T* next = to + strong.starts()[row];
    T* diagonal = next;
    T lump{};
    for (int64_t k = first; k < last; ++k) {
      if (links[k] > 0) {
        *next++ = values[k];
      } else {
        lump += values[k];
        diagonal = a.column(k) == row ? next++ : diagonal;
      }
    }
    *diagonal = lump;
  });
}

template <class Executor>
row_order tentative_pattern(Executor& ex, const aggregation& groups, int block_size, int modes) {
  const int64_t rows = groups.nodes * block_size;
  const int width = modes == 0 ? block_size : modes;
  const int length = larger(modes, 1);
  const int32_t* const group = groups.of_nodes.data();
  const divider node_of(block_size);
  row_order result =
      rows_of_lengths(ex, rows, groups.count * width, [=] STIPPLE_WORKER(int64_t row) {
        return group[node_of(row)] == aggregation::none ? 0 : length;
      });
  const index_writer columns = result.columns.writer();
  for_each_row(ex, result.pattern, [=] STIPPLE_WORKER(int64_t row, int64_t first, int64_t last) {
    const int64_t node = node_of(row);
    const int64_t left = int64_t{group[node]} * width + (modes == 0 ? row - node * block_size : 0);
    for (int64_t k = first; k < last; ++k) {
      columns.set(k, left + k - first);
    }
  });
  return result;
}

template <class Executor, class T>
void fit_modes(Executor& ex, const aggregation& groups, const csr_pattern& tentative, int modes,
               const T* fine, T* values, T* coarse) {
  const int64_t nodes = groups.nodes;
  index_buffer keys = ex.allocate_indices(nodes, false);
  index_buffer items = ex.allocate_indices(nodes, false);
  for_each(ex, nodes,
           [group = groups.of_nodes.data(), key = keys.writer(),
            item = items.writer()] STIPPLE_WORKER(int64_t node) {
             key.set(node, group[node] + 1);
             item.set(node, node);
           });
  sort_by_key(ex, keys, items, nodes, bit_width(static_cast<uint32_t>(groups.count)));
  const index_reader key = keys.reader();
  const index_reader members = items.reader();
  // Modified Gram-Schmidt. A mode that the earlier ones already span here leaves a column of zeros.
  for_each(ex, groups.count, [=] STIPPLE_WORKER(int64_t group) {
    const auto start_of = [&](int64_t own) {
      return partition_point(0, nodes, [&](int64_t m) { return key[m] <= own; });
    };
    const aggregate_rows<T> rows{
        members, start_of(group), start_of(group + 1), tentative.rows / nodes, tentative.starts(),
        values};
    for (int mode = 0; mode < modes; ++mode) {
      T* const parts = coarse + mode * tentative.cols + group * modes;
      rows.each([&](int64_t row, T* own) { own[mode] = fine[mode * tentative.rows + row]; });
      const real_t<T> whole = rows.norm(mode);
      for (int other = 0; other < modes; ++other) {
        T part{};
        if (other < mode) {
          rows.each([&](int64_t /*row*/, const T* own) {
            part = multiply_add(part, conjugate_if(true, own[other]), own[mode]);
          });
          rows.each([&](int64_t /*row*/, T* own) { own[mode] = own[mode] - part * own[other]; });
        }
        parts[other] = part;
      }
      const real_t<T> left = rows.norm(mode);
      const T over_left{is_negligible(left, whole) ? 0 : 1 / left};
      parts[mode] = is_zero(over_left) ? T{} : T{left};
      rows.each([&](int64_t /*row*/, T* own) { own[mode] = own[mode] * over_left; });
    }
  });
}

template <class Executor>
double galerkin_terms(Executor& ex, const csr_pattern& a, const csr_pattern& p) {
  const auto counts = ex.template allocate<int64_t>(a.rows);
  int64_t* const terms = counts.data();
  const auto length = [starts = p.starts()] STIPPLE_WORKER(int64_t row) {
    return starts[row + 1] - starts[row];
  };
  // So that their sum fits.
  const double most = 0x1p62 / static_cast<double>(a.rows);
  for_each_row(ex, a, [=] STIPPLE_WORKER(int64_t row, int64_t first, int64_t last) {
    int64_t reached = 0;
    for (int64_t k = first; k < last; ++k) {
      reached += length(a.column(k));
    }
    terms[row] = static_cast<int64_t>(
        smaller(static_cast<double>(reached) * static_cast<double>(length(row)), most));
  });
  return static_cast<double>(
      total(ex, a.rows, [=] STIPPLE_WORKER(int64_t row) { return terms[row]; }));
}

template <class Executor, class T>
void rescale_entries(Executor& ex, const csr_pattern& a, bool conjugate, const T* factors,
                     const T* divisors, T* values) {
  for_each_in_rows(ex, a.starts(), a.rows, a.stored, [=] STIPPLE_WORKER(int64_t row, int64_t k) {
    values[k] = conjugate_if(conjugate, values[k]) * divided(factors[row], divisors[a.column(k)]);
  });
}

template double galerkin_terms(this_executor&, const csr_pattern&, const csr_pattern&);
template row_order strong_entries(this_executor&, const csr_pattern&, const link_strength*);
template row_order tentative_pattern(this_executor&, const aggregation&, int, int);

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define INSTANTIATE(T)                                                                           \
  template void measure_links(this_executor&, const csr_pattern&, const T*, const T*, const T*,  \
                              link_strength*);                                                   \
  template void write_jacobi_step(this_executor&, const csr_pattern&, const T*, const T*, T*);   \
  template void lump_weak_entries(this_executor&, const csr_pattern&, const link_strength*,      \
                                  const T*, const csr_pattern&, T*);                             \
  template void fit_modes(this_executor&, const aggregation&, const csr_pattern&, int, const T*, \
                          T*, T*);                                                               \
  template void rescale_entries(this_executor&, const csr_pattern&, bool, const T*, const T*, T*);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace stipple::detail
