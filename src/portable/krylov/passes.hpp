// The passes over vectors that Krylov methods are made of. None allocates or waits.
#pragma once

#include <span>

#include "exec/executor.hpp"
#include "portable/krylov/monitor.hpp"

namespace stipple::detail {

/// A vector of the solve's value type, in its back end's memory.
using work_vector = void*;

/// `sign` times the number at `factor`, or else one, times the vector.
struct vector_term_at {
  const void* vector = nullptr;
  const coefficient* factor = nullptr;
  double sign = 1;
};

/// The terms end at the first without a vector. The result may be one of them.
struct gated_sum {
  static constexpr int most_terms = 3;

  work_vector to = nullptr;
  vector_term_at terms[most_terms]{};
  /// Nothing is done if this points to false.
  const bool* gate = nullptr;
};

/// In their order, and several in each pass over memory.
template <class T, class Executor>
void form_sums(Executor& ex, int64_t size, std::span<const gated_sum> sums);

/// Forms a sum of two terms at most, and adds up the squares of its elements times their weights,
/// which may be null.
template <class T, class Executor>
void form_and_measure(Executor& ex, int64_t size, const gated_sum& sum, const T* weights,
                      double* squares);

/// The dot of each of `others`, conjugated if asked, with x.
template <class T, class Executor>
void form_dots(Executor& ex, int64_t size, std::span<const work_vector> others, const T* x,
               bool conjugated, coefficient* to);

}  // namespace stipple::detail
