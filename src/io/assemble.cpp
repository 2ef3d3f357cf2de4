#include "io/assemble.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "core/types.hpp"
#include "io/host.hpp"
#include "io/tasks.hpp"
#include "io/values.hpp"

namespace stipple::detail::io {
namespace {

/// Marks the slots that summing repeats has left free at the end of a row.
constexpr int vacant = -1;

/// A stable counting sort by row, which leaves the rows of most files sorted by column as well.
template <class T, class I, class O>
csr_arrays<T, I, O> sort_by_row(context& host, const file_header& header,
                                const entry_list<T, I>& list, std::int64_t total) {
  const int threads = host.threads();
  const std::int64_t blocks = std::ssize(list.blocks);
  // Each part of the file has a cursor for every row, so there are few parts when rows are short.
  const std::int64_t parts = std::clamp<std::int64_t>(2 * total / (header.rows + 1), 1, threads);
  csr_arrays<T, I, O> a{vector<O>(unchecked, host, header.rows + 1),
                        vector<I>(unchecked, host, total), vector<T>(unchecked, host, total)};
  vector<O> spare(unchecked, host, (parts - 1) * header.rows);
  std::vector<O*> cursors(parts);
  for (std::int64_t part = 0; part + 1 < parts; ++part) {
    cursors[part] = spare.data() + part * header.rows;
  }
  // The last part's cursors come to rest on the ends of the rows.
  a.offsets.data()[0] = 0;
  cursors.back() = a.offsets.data() + 1;

  const file_symmetry symmetry = header.symmetry;
  const auto for_each_entry = [&, symmetry](std::int64_t part, const auto& visit) {
    O* const cursor = cursors[part];
    for (auto block = blocks * part / parts; block < blocks * (part + 1) / parts; ++block) {
      for (const auto [row, column, number] : list.blocks[block]) {
        visit(cursor[row], column, number);
        if (symmetry != file_symmetry::general && row != column) {
          visit(cursor[column], row, mirror_image(number, symmetry));
        }
      }
    }
  };
  run_tasks(threads, parts, [&](std::int64_t part) {
    std::fill_n(cursors[part], header.rows, 0);
    for_each_entry(part, [](O& count, I /*column*/, const T& /*number*/) { ++count; });
  });
  counts_to_starts<O>(threads, header.rows, cursors);
  run_tasks(threads, parts, [&, columns = a.columns.data(), values = a.values.data()](auto part) {
    for_each_entry(part, [=](O& cursor, I column, const T& number) {
      const O position = cursor++;
      columns[position] = column;
      values[position] = number;
    });
  });
  return a;
}

template <class T>
bool adds_exactly(const T& a, const T& b) {
  if constexpr (std::is_integral_v<T>) {
    T sum = 0;
    return !__builtin_add_overflow(a, b, &sum);
  } else {
    const T sum = a + b;
    return sum - a == b && sum - b == a;
  }
}

template <class T>
bool is_finite(const T& number) {
  return std::isfinite(std::real(number)) && std::isfinite(std::imag(number));
}

template <class T>
constexpr const char* number_name =
    std::is_integral_v<T> ? "64-bit integer" : real_name<decltype(std::real(T{}))>;

/// Sorts rows by column and sums their repeats, with scratch that lasts from row to row.
template <class T, class I>
class row_merger {
 public:
  explicit row_merger(const assembly& job) : job_(job) {}

  /// Returns the number of slots left vacant.
  std::int64_t merge(std::int64_t row, std::span<I> columns, T* values) {
    order_.clear();
    for (const I column : columns) {
      order_.emplace_back(column, std::ssize(order_));
    }
    std::sort(order_.begin(), order_.end());
    originals_.assign(values, values + columns.size());
    std::int64_t kept = 0;
    for (const auto& [column, position] : order_) {
      if (kept > 0 && columns[kept - 1] == column) {
        add(values[kept - 1], originals_[position], row, column);
      } else {
        columns[kept] = static_cast<I>(column);
        values[kept++] = originals_[position];
      }
    }
    std::fill(columns.begin() + kept, columns.end(), vacant);
    return std::ssize(columns) - kept;
  }

 private:
  void add(T& sum, const T& term, std::int64_t row, std::int64_t column) const {
    if (job_.transposed) {
      std::swap(row, column);
    }
    if (job_.exact && !adds_exactly(sum, term)) {
      fail(errc::overflow, "{}: the integers at ({}, {}) have a sum that a {} cannot hold exactly",
           job_.name, row + 1, column + 1, number_name<T>);
    }
    if (is_finite(sum) && is_finite(term) && !is_finite(sum + term)) {
      fail(errc::overflow, "{}: the entries at ({}, {}) have a sum that is too large for a {}",
           job_.name, row + 1, column + 1, number_name<T>);
    }
    sum += term;
  }

  const assembly& job_;
  /// Column and position, so that repeats keep their order.
  std::vector<std::pair<std::int64_t, std::int64_t>> order_;
  std::vector<T> originals_;
};

/// Returns the number of slots left vacant.
template <class T, class I, class O>
std::int64_t merge_rows(int threads, const assembly& job, csr_arrays<T, I, O>& a) {
  std::atomic<std::int64_t> vacated = 0;
  for_each_block(threads, job.header.rows, [&](std::int64_t begin, std::int64_t end) {
    row_merger<T, I> merger(job);
    const O* offsets = a.offsets.data();
    std::int64_t in_block = 0;
    for (std::int64_t row = begin; row < end; ++row) {
      const std::span columns(a.columns.data() + offsets[row], a.columns.data() + offsets[row + 1]);
      if (std::ranges::adjacent_find(columns, std::greater_equal()) != columns.end()) {
        in_block += merger.merge(row, columns, a.values.data() + offsets[row]);
      }
    }
    vacated += in_block;
  });
  return vacated;
}

template <class T, class I, class O>
void close_up(context& host, std::int64_t vacated, csr_arrays<T, I, O>& a) {
  vector<I> columns(unchecked, host, a.columns.size() - vacated);
  vector<T> values(unchecked, host, columns.size());
  O from = 0;
  O to = 0;
  for (O& end : std::span(a.offsets.data(), a.offsets.size())) {
    for (; from < end; ++from) {
      if (a.columns.data()[from] != vacant) {
        columns.data()[to] = a.columns.data()[from];
        values.data()[to++] = a.values.data()[from];
      }
    }
    end = to;
  }
  a.columns = std::move(columns);
  a.values = std::move(values);
}

}  // namespace

template <class T, class I, class O>
csr_arrays<T, I, O> assemble_arrays(context& host, const assembly& job, entry_list<T, I> list) {
  const std::int64_t total = job.header.entries + list.mirrored;
  require_index_range(job.name, total, "entries", sizeof(O));
  auto a = sort_by_row<T, I, O>(host, job.header, list, total);
  list = {};
  if (const std::int64_t vacated = merge_rows(host.threads(), job, a); vacated > 0) {
    close_up(host, vacated, a);
  }
  return a;
}

template <class T, class I, class O>
csr_matrix<T, I, O> assemble(context& host, const open_file& file, entry_list<T, I> list,
                             const read_options& options) {
  const file_header& header = file.header;
  const bool whole_numbers =
      header.field == file_field::integer || header.field == file_field::pattern;
  const bool exact = whole_numbers && !options.round_integers;
  auto a = assemble_arrays<T, I, O>(host, {file.name, header, exact}, std::move(list));
  return {unchecked,
          host,
          {.rows = header.rows, .cols = header.cols, .nnz = a.values.size()},
          {.offsets = std::move(a.offsets),
           .columns = std::move(a.columns),
           .values = std::move(a.values)}};
}

#define STIPPLE_INSTANTIATE(T, I, O)                                                  \
  template csr_matrix<T, I, O> assemble(context&, const open_file&, entry_list<T, I>, \
                                        const read_options&);
STIPPLE_FOR_EACH_CSR_TYPE(STIPPLE_INSTANTIATE)

#define STIPPLE_INSTANTIATE_WIDE(T)                                                             \
  template csr_arrays<T, std::int64_t, std::int64_t> assemble_arrays(context&, const assembly&, \
                                                                     entry_list<T, std::int64_t>);
STIPPLE_FOR_EACH_VALUE(STIPPLE_INSTANTIATE_WIDE)
STIPPLE_INSTANTIATE_WIDE(std::int64_t)

}  // namespace stipple::detail::io
