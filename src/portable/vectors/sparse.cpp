#include "portable/vectors/sparse.hpp"

#include "core/types.hpp"
#include "core/vector_fault.hpp"
#include "exec/passes.hpp"
#include "portable/vectors/terms.hpp"

namespace stipple::detail {
namespace {

template <class T>
struct loaded_entry {
  int64_t index;
  T x;
  T y;
};

/// Null arrays are not read.
template <class T>
STIPPLE_WORKER loaded_entry<T> load_entry(const sparse_places& at, int64_t k, const T* x,
                                          const T* y) {
  const int64_t index = at.indices[k];
  return {index, x == nullptr ? T{} : x[k], y != nullptr && at.has(index) ? y[index] : T{}};
}

/// Decides which entries a call may use.
struct index_guard {
  static constexpr int word_bits = 32;

  sparse_places at;
  fault_log log;
  vector_call call;
  /// A bit for each element that an entry has claimed.
  uint32_t* claimed = nullptr;
  bool needs_order = false;

  [[nodiscard]] STIPPLE_WORKER bool admits(int64_t k, int64_t index) const {
    const auto refuse = [&](vector_problem problem) {
      record(log, vector_fault(call, problem), k);
      return false;
    };
    if (!at.has(index)) [[unlikely]] {
      return refuse(vector_problem::outside);
    }
    if (needs_order && k > 0 && at.indices[k - 1] >= index) [[unlikely]] {
      return refuse(vector_problem::out_of_order);
    }
    const uint32_t bit = 1U << (index % word_bits);
    if (claimed != nullptr && (raise_bits(claimed[index / word_bits], bit) & bit) != 0) {
      return refuse(vector_problem::repeated);
    }
    return true;
  }
};

/// open() returns a body whose second stage gets only the entries that the guard admits.
template <class Open>
void sweep_entries(this_executor& ex, const index_guard& guard, Open open) {
  sweep(ex, guard.at.count, 1, [=] STIPPLE_WORKER(int /*stage*/) {
    const auto body = open();
    return staged{body.load, [=](int64_t k, const auto& entry) {
                    if (guard.admits(k, entry.index)) {
                      body.store(k, entry);
                    }
                  }};
  });
}

/// A CPU can look without waiting, and that costs it less than claims do.
template <class Executor>
bool is_seen_to_ascend(Executor& ex, const sparse_places& at) {
  if constexpr (Executor::is_serial) {
    double falls = 0;
    // Stretch by stretch, since indices in no order show it at once.
    for (int64_t first = 1, length = 256; first < at.count && falls == 0;
         first += length, length *= 256) {
      const auto open = [=] {
        return staged{
            [=](int64_t k) { return at.indices[first + k - 1] >= at.indices[first + k]; },
            [](int64_t /*k*/, bool fell) { return numbers<1>{{choose(fell, 1.0, 0.0)}}; }};
      };
      fold<add_up>(ex, smaller(length, at.count - first), open,
                   [&](numbers<1> sum) { falls = sum.at[0]; });
    }
    return falls == 0;
  } else {
    return false;
  }
}

void drop_claims(this_executor& ex, const sparse_places& at, uint32_t* claimed) {
  sweep(ex, at.count, 1, [=] STIPPLE_WORKER(int /*stage*/) {
    return staged{[=](int64_t k) { return at.indices[k]; },
                  [=](int64_t /*k*/, int64_t index) {
                    if (at.has(index)) {
                      clear_bits(claimed[index / index_guard::word_bits]);
                    }
                  }};
  });
}

/// sweep_entries for a call that writes the dense vector, and so cannot take an index twice.
template <class Open>
void sweep_distinct_entries(this_executor& ex, const sparse_places& at, vector_call call,
                            Open open) {
  index_guard guard{at, ex.faults(), call, nullptr, at.sorted};
  if (!at.sorted && at.size != sparse_places::endless && !is_seen_to_ascend(ex, at)) {
    guard.claimed = ex.scratch<uint32_t>(scratch_area::counters,
                                         ceil_div<int64_t>(at.size, index_guard::word_bits));
  }
  sweep_entries(ex, guard, open);
  if (guard.claimed != nullptr) {
    drop_claims(ex, at, guard.claimed);
  }
}

}  // namespace

template <class Executor, class T>
void add_entries(Executor& ex, const sparse_places& at, const scaled_values<T>& x, T* y) {
  sweep_distinct_entries(ex, at, vector_call::add, [=] STIPPLE_WORKER() {
    const open_term<T> term = x.open();
    const T* const values = term.counts ? term.values : nullptr;
    return staged{[=](int64_t k) { return load_entry<T>(at, k, values, y); },
                  [=](int64_t /*k*/, loaded_entry<T> entry) {
                    y[entry.index] = term.added_to(entry.y, entry.x);
                  }};
  });
}

template <class Executor, class T>
void fold_sparse_dot(Executor& ex, const sparse_places& at, const T* x, const T* y,
                     bool conjugate_x, result_slot to) {
  const index_guard guard{at, ex.faults(), vector_call::dot};
  const dot_terms<T> terms{to, conjugate_x};
  const auto open = [=] STIPPLE_WORKER() {
    return staged{[=](int64_t k) { return load_entry(at, k, x, y); },
                  [=](int64_t k, loaded_entry<T> entry) {
                    return terms.of(guard.admits(k, entry.index) ? entry.x : T{}, entry.y);
                  }};
  };
  fold<add_up>(ex, at.count, open, terms);
}

template <class Executor, class T>
void gather_entries(Executor& ex, const sparse_places& at, T* x, const T* y) {
  sweep_entries(ex, {at, ex.faults(), vector_call::gather}, [=] STIPPLE_WORKER() {
    return staged{[=](int64_t k) { return load_entry<T>(at, k, nullptr, y); },
                  [=](int64_t k, loaded_entry<T> entry) { x[k] = entry.y; }};
  });
}

template <class Executor, class T>
void take_entries(Executor& ex, const sparse_places& at, T* x, T* y) {
  sweep_distinct_entries(ex, at, vector_call::gather_and_zero, [=] STIPPLE_WORKER() {
    return staged{[=](int64_t k) { return load_entry<T>(at, k, nullptr, y); },
                  [=](int64_t k, loaded_entry<T> entry) {
                    x[k] = entry.y;
                    y[entry.index] = T{};
                  }};
  });
}

template <class Executor, class T>
void scatter_entries(Executor& ex, const sparse_places& at, const T* x, T* y) {
  sweep_distinct_entries(ex, at, vector_call::scatter, [=] STIPPLE_WORKER() {
    return staged{[=](int64_t k) { return load_entry<T>(at, k, x, nullptr); },
                  [=](int64_t /*k*/, loaded_entry<T> entry) { y[entry.index] = entry.x; }};
  });
}

template <class Executor, class T>
void rotate_entries(Executor& ex, const sparse_places& at, T* x, T* y, const quotient_factor<T>& c,
                    const quotient_factor<T>& s) {
  sweep_distinct_entries(ex, at, vector_call::rotate, [=] STIPPLE_WORKER() {
    const T cosine = c.get();
    const T sine = s.get();
    return staged{[=](int64_t k) { return load_entry<T>(at, k, x, y); },
                  [=](int64_t k, loaded_entry<T> entry) {
                    x[k] = multiply_add(cosine * entry.x, sine, entry.y);
                    y[entry.index] = multiply_add(conjugate_if(true, cosine) * entry.y,
                                                  negated(conjugate_if(true, sine)), entry.x);
                  }};
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define INSTANTIATE(T)                                                                          \
  template void add_entries(this_executor&, const sparse_places&, const scaled_values<T>&, T*); \
  template void fold_sparse_dot(this_executor&, const sparse_places&, const T*, const T*, bool, \
                                result_slot);                                                   \
  template void gather_entries(this_executor&, const sparse_places&, T*, const T*);             \
  template void take_entries(this_executor&, const sparse_places&, T*, T*);                     \
  template void scatter_entries(this_executor&, const sparse_places&, const T*, T*);            \
  template void rotate_entries(this_executor&, const sparse_places&, T*, T*,                    \
                               const quotient_factor<T>&, const quotient_factor<T>&);
// NOLINTEND(bugprone-macro-parentheses)
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
