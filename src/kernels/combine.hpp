// The tuned parts of operations with a sparse result, with one overload for each back end. Each has
// three steps: an outline that counts the result, its pattern, and its values. Outlines take
// operands with sound sizes and any indices; the later steps take the operands that were outlined.
#pragma once

#include "core/combination.hpp"
#include "exec/cpu/executor.hpp"
#include "exec/cuda/executor.hpp"

namespace stipple::detail {

/// Each back end adds what it has found out.
struct outline {
  outline() = default;
  outline(const outline&) = delete;
  outline(outline&&) = delete;
  outline& operator=(const outline&) = delete;
  outline& operator=(outline&&) = delete;
  virtual ~outline() = default;

  int64_t entries = 0;
  /// Whether writing values needs the arrays of the patterns, beside their sizes.
  bool reads_patterns = true;
};

using shared_outline = std::shared_ptr<const outline>;

/// What a plan that reads the patterns must keep.
inline int64_t pattern_bytes(const pattern_triple& p) {
  const auto bytes_of = [](const csr_pattern& a) {
    return static_cast<int64_t>(index_bytes(a.offsets.wide)) * a.rows +
           static_cast<int64_t>(index_bytes(a.columns.wide)) * a.stored;
  };
  return bytes_of(p.a) + (share_arrays(p.a, p.b) ? 0 : bytes_of(p.b)) + bytes_of(p.c);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define STIPPLE_DECLARE_COMBINE(Executor)                                                         \
  /** Both have entries. Null if either is invalid, or if the columns of B do not ascend */       \
  /** strictly. Waits. */                                                                         \
  shared_outline outline_product(Executor& ex, const csr_pattern& a, const csr_pattern& b);       \
                                                                                                  \
  /** This and write_merge_pattern write offsets alone if the result has no array of columns. */  \
  void write_product_pattern(Executor& ex, const outline& counted, const pattern_triple& p);      \
                                                                                                  \
  /** An outline for writing values many times, which may take `spare_bytes` more. Waits. */      \
  shared_outline plan_product_values(Executor& ex, const shared_outline& counted,                 \
                                     const pattern_triple& p, int64_t spare_bytes);               \
                                                                                                  \
  /** How many values of room write_product_values needs. */                                      \
  int64_t product_room(Executor& ex, const outline& counted);                                     \
                                                                                                  \
  template <class T>                                                                              \
  void write_product_values(Executor& ex, const outline& counted, const pattern_triple& p,        \
                            const combined_values<T>& values, T* room);                           \
                                                                                                  \
  /** The places that both store, or else either. They have rows. Null if either is invalid, */   \
  /** or has columns that do not ascend strictly. Waits. */                                       \
  shared_outline outline_merge(Executor& ex, const csr_pattern& a, const csr_pattern& b,          \
                               bool intersects);                                                  \
                                                                                                  \
  void write_merge_pattern(Executor& ex, const outline& counted, const pattern_triple& p);        \
                                                                                                  \
  /** The sum, or the product if the outline intersects. With `also`, writes that pattern too. */ \
  template <class T>                                                                              \
  void write_merge_values(Executor& ex, const outline& counted, const combined_values<T>& values, \
                          const pattern_triple* also);
// NOLINTEND(bugprone-macro-parentheses)

STIPPLE_DECLARE_COMBINE(cpu_executor)
STIPPLE_DECLARE_COMBINE(cuda_executor)

#undef STIPPLE_DECLARE_COMBINE

}  // namespace stipple::detail
