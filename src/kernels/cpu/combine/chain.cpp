#include "kernels/cpu/combine/chain.hpp"

#include <numeric>
#include <ranges>

#include "core/types.hpp"
#include "kernels/cpu/combine/rows.hpp"

namespace stipple::detail {
namespace {

/// One row's sums, by column. No branch depends on whether a column is new.
template <class T>
class row_accumulator {
 public:
  row_accumulator(cpu_executor& ex, const chain_factor<T>& factor)
      : rows_(factor.pattern),
        values_(factor.values),
        sums_(ex.allocate<T>(factor.pattern.cols)),
        seen_(ex.allocate<bool>(factor.pattern.cols)),
        columns_(ex.allocate<int32_t>(factor.pattern.cols + 1)) {
    std::fill_n(sums_.data(), factor.pattern.cols, T{});
    std::fill_n(seen_.data(), factor.pattern.cols, false);
  }

  /// Adds a multiple of one of the factor's rows.
  void add(int64_t row, T multiple) {
    T* const sums = sums_.data();
    bool* const seen = seen_.data();
    int32_t* const listed = columns_.data();
    const auto columns = rows_.columns;
    const T* const values = values_;
    int64_t count = count_;
    for (int64_t k = rows_.starts[row], last = rows_.starts[row + 1]; k < last; ++k) {
      const int64_t column = columns[k];
      listed[count] = static_cast<int32_t>(column);
      count += std::exchange(seen[column], true) ? 0 : 1;
      sums[column] = multiply_add(sums[column], multiple, values[k]);
    }
    count_ = count;
  }

  [[nodiscard]] int64_t count() const { return count_; }

  /// Calls take(column, sum) for each, and starts the next row.
  template <class Take>
  void drain(const Take& take) {
    for (const int32_t column : std::span(columns_.data(), std::exchange(count_, 0))) {
      seen_.data()[column] = false;
      take(column, std::exchange(sums_.data()[column], T{}));
    }
  }

 private:
  rows_of<typed_reader<int32_t>> rows_;
  const T* values_;
  buffer<T> sums_;
  buffer<bool> seen_;
  buffer<int32_t> columns_;
  int64_t count_ = 0;
};

}  // namespace

template <class T>
std::optional<std::vector<finished_rows<T>>> multiply_chain(
    cpu_executor& ex, std::span<const chain_factor<T>> factors, bool conjugate_first,
    int64_t most) {
  const csr_pattern& first = factors[0].pattern;
  const csr_pattern& second = factors[1].pattern;
  // The threads' accumulators must not outweigh the factors.
  const auto parts = static_cast<int>(
      smaller<int64_t>(ex.parts_for(first.stored),
                       1 + 2 * (first.stored + second.stored) / larger<int64_t>(second.cols, 1)));
  const int64_t batch_room = std::clamp<int64_t>(first.stored / (int64_t{8} * parts), 256, 1 << 20);
  const rows_of<typed_reader<int32_t>> left(first);
  std::vector<std::vector<finished_rows<T>>> of_parts(parts);
  std::atomic<int64_t> entries = 0;
  try_each_part(parts, [&](int part) {
    row_accumulator<T> middle(ex, factors[1]);
    std::optional<row_accumulator<T>> third;
    row_accumulator<T>& last = factors.size() > 2 ? third.emplace(ex, factors[2]) : middle;
    std::vector<finished_rows<T>>& batches = of_parts[part];
    int64_t room = 0;
    int64_t used = 0;
    for (int64_t row = part_start(first.rows, part, parts),
                 end = part_start(first.rows, part + 1, parts);
         row < end; ++row) {
      for (int64_t k = left.starts[row]; k < left.starts[row + 1]; ++k) {
        middle.add(left.columns[k], conjugate_if(conjugate_first, factors[0].values[k]));
      }
      if (third) {
        middle.drain([&](int32_t column, T sum) { last.add(column, sum); });
      }
      if (batches.empty() || used + last.count() > room) {
        entries += std::exchange(used, 0);
        if (entries > most) {
          return;
        }
        room = larger(batch_room, 4 * last.count());
        batches.push_back({row, {}, ex.allocate<int32_t>(room), ex.allocate<T>(room)});
      }
      finished_rows<T>& batch = batches.back();
      last.drain(
          [&, columns = batch.columns.data(), values = batch.values.data()](int32_t column, T sum) {
            columns[used] = column;
            values[used++] = sum;
          });
      batch.ends.push_back(used);
    }
    entries += used;
  });
  if (entries > most) {
    return {};
  }
  return of_parts | std::views::join | std::views::as_rvalue | std::ranges::to<std::vector>();
}

template <class T>
void join_batches(cpu_executor& ex, const std::vector<finished_rows<T>>& batches,
                  const csr_pattern& to, T* values) {
  std::vector<int64_t> starts(batches.size());
  std::transform_exclusive_scan(batches.begin(), batches.end(), starts.begin(), int64_t{0},
                                std::plus{},
                                [](const finished_rows<T>& batch) { return batch.entries(); });
  const index_writer offsets = writer_of(to.offsets);
  offsets.set(0, 0);
  for_each_range(ex, std::ssize(batches), to.stored, [&](int64_t first, int64_t last) {
    for (int64_t number = first; number < last; ++number) {
      const finished_rows<T>& batch = batches[number];
      for (int64_t i = 0; i < std::ssize(batch.ends); ++i) {
        offsets.set(batch.first_row + i + 1, starts[number] + batch.ends[i]);
      }
      std::copy_n(batch.columns.data(), batch.entries(),
                  static_cast<int32_t*>(writer_of(to.columns).data) + starts[number]);
      std::copy_n(batch.values.data(), batch.entries(), values + starts[number]);
    }
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define INSTANTIATE(T)                                                            \
  template std::optional<std::vector<finished_rows<T>>> multiply_chain(           \
      cpu_executor&, std::span<const chain_factor<T>>, bool, int64_t);            \
  template void join_batches(cpu_executor&, const std::vector<finished_rows<T>>&, \
                             const csr_pattern&, T*);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace stipple::detail
