// A sparse vector beside a dense one. Entries at fault are recorded and skipped. Nothing waits, and
// nothing allocates but to grow the scratch.
#pragma once

#include "exec/results.hpp"
#include "portable/vectors/factors.hpp"

namespace stipple::detail {

/// The indices of a sparse vector, which are not trusted.
struct sparse_places {
  int64_t size = 0;
  int64_t count = 0;
  index_reader indices;
  bool sorted = false;

  /// The size of a vector whose length is unknown, and whose repeats go unnoticed.
  static constexpr int64_t endless = std::numeric_limits<int64_t>::max();

  [[nodiscard]] STIPPLE_SHARED bool has(int64_t index) const { return is_inside(index, 0, size); }
};

template <class Executor, class T>
void add_entries(Executor& ex, const sparse_places& at, const scaled_values<T>& x, T* y);

template <class Executor, class T>
void fold_sparse_dot(Executor& ex, const sparse_places& at, const T* x, const T* y,
                     bool conjugate_x, result_slot to);

template <class Executor, class T>
void gather_entries(Executor& ex, const sparse_places& at, T* x, const T* y);

template <class Executor, class T>
void take_entries(Executor& ex, const sparse_places& at, T* x, T* y);

template <class Executor, class T>
void scatter_entries(Executor& ex, const sparse_places& at, const T* x, T* y);

template <class Executor, class T>
void rotate_entries(Executor& ex, const sparse_places& at, T* x, T* y, const quotient_factor<T>& c,
                    const quotient_factor<T>& s);

}  // namespace stipple::detail
