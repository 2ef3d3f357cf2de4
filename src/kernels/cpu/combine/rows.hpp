// Reading rows in loops that are built for each width of index, and sharing rows among threads.
#pragma once

#include <exception>

#include "exec/parallel.hpp"
#include "kernels/combine.hpp"

namespace stipple::detail {

template <class I>
struct typed_reader {
  const I* data;
  int64_t base;

  explicit typed_reader(index_reader any)
      : data(static_cast<const I*>(any.array.data)), base(any.base) {}

  int64_t operator[](int64_t position) const {
    return static_cast<int64_t>(static_cast<uint64_t>(data[position]) - base);
  }
};

/// An index with its base.
template <class I>
int64_t stored_index(typed_reader<I> indices, int64_t position) {
  return indices.data[position];
}

inline int64_t stored_index(index_reader indices, int64_t position) {
  return index_reader{indices.array}[position];
}

template <class Reader>
struct rows_of {
  Reader starts;
  Reader columns;

  explicit rows_of(const csr_pattern& a) : starts(a.starts()), columns({a.columns, a.base}) {}
};

/// Calls body(type_identity<Reader>) with a reader that suits every array of the patterns.
template <class Body, class... Pattern>
void with_reader(const Body& body, const Pattern&... a) {
  if (((!a.offsets.wide && !a.columns.wide) && ...)) {
    body(std::type_identity<typed_reader<int32_t>>{});
  } else if (((a.offsets.wide && a.columns.wide) && ...)) {
    body(std::type_identity<typed_reader<int64_t>>{});
  } else {
    body(std::type_identity<index_reader>{});
  }
}

/// Hands out runs of A's rows, whose cost is not known, to whichever thread is free. They are the
/// same runs at every use, and are cut short where rows are long.
class row_queue {
 public:
  row_queue(const csr_pattern& a, int parts)
      : starts_(a.starts()),
        rows_(a.rows),
        step_(std::clamp<int64_t>(a.rows / (int64_t{32} * parts), 1, most_rows)),
        most_entries_(a.stored / (int64_t{16} * parts)) {}

  struct run {
    int64_t first;
    int64_t last;

    explicit operator bool() const { return first < last; }
  };

  run next() {
    run taken{next_.load(std::memory_order_relaxed), 0};
    do {
      taken.last = end_of_run(taken.first);
    } while (!next_.compare_exchange_weak(taken.first, taken.last, std::memory_order_relaxed));
    return taken;
  }

 private:
  static constexpr int64_t most_rows = 8192;

  [[nodiscard]] int64_t end_of_run(int64_t first) const {
    return partition_point(
        smaller(rows_, first + 1), smaller(rows_, first + step_),
        [&](int64_t row) { return starts_[row + 1] - starts_[first] <= most_entries_; });
  }

  index_reader starts_;
  int64_t rows_;
  int64_t step_;
  int64_t most_entries_;
  std::atomic<int64_t> next_ = 0;
};

/// for_each_part for a body that may throw.
template <class Body>
void try_each_part(int parts, const Body& body) {
  std::vector<std::exception_ptr> faults(parts);
  for_each_part(parts, [&](int part) {
    try {
      body(part);
    } catch (...) {
      faults[part] = std::current_exception();
    }
  });
  for (const std::exception_ptr& fault : faults) {
    if (fault) {
      std::rethrow_exception(fault);
    }
  }
}

}  // namespace stipple::detail
