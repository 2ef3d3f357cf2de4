// Conjugate gradients with a diagonal preconditioner, on a matrix that stays in a GPU's shared
// memory. One launch makes many iterations, where launches would take longer than the work.
#pragma once

#include "core/pattern.hpp"
#include "exec/cuda/executor.hpp"
#include "portable/krylov/gradients.hpp"

namespace stipple::detail {

struct resident_matrix {
  csr_pattern pattern;
  const void* values = nullptr;
  /// Zero if the matrix is too large, or its rows too uneven.
  int blocks = 0;
  /// A row takes two to this power of lanes.
  int lane_bits = 0;
  /// Blocks share the matrix by its entries and rows together. A block's first row begins within
  /// its own `share` of them, and its rows have at most `room`.
  int32_t share = 0;
  int32_t room = 0;
};

/// For a square matrix. May wait.
resident_matrix plan_resident(cuda_executor& ex, const csr_pattern& a, const void* values,
                              std::size_t value_bytes);

/// Makes up to `count` iterations of gradients.hpp, and leaves q unwritten.
template <class T>
void iterate_resident(cuda_executor& ex, const resident_matrix& a, const cg_state& cg,
                      const T* weights, int64_t count);

}  // namespace stipple::detail
