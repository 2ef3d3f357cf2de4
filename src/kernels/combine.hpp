// The tuned parts of operations with a sparse result, with one overload for each back end. Each has
// three steps: an outline that counts the result, its pattern, and its values. Outlines take
// operands with sound sizes and any indices; the later steps take the operands that were outlined.
#pragma once

#include "core/product.hpp"
#include "exec/cpu/executor.hpp"
#include "exec/cuda/executor.hpp"

namespace stipple::detail {

template <class T>
struct combined_values {
  factor<T> alpha;
  /// Of B, in a sum.
  factor<T> beta;
  const T* a = nullptr;
  const T* b = nullptr;
  bool conjugate_a = false;
  bool conjugate_b = false;
  T* c = nullptr;
};

/// A zero factor keeps out whatever it scales.
template <class T>
STIPPLE_SHARED T scaled_unless_zero(T factor, T value) {
  return factor == T{} ? T{} : factor * value;
}

/// An entry of a sum or of an entrywise product. An operand that lacks it gives zero.
template <class T>
struct entry_rule {
  T alpha;
  T beta;
  bool conjugate_a;
  bool conjugate_b;

  STIPPLE_SHARED explicit entry_rule(const combined_values<T>& values)
      : alpha(values.alpha.get()),
        beta(values.beta.get()),
        conjugate_a(values.conjugate_a),
        conjugate_b(values.conjugate_b) {}

  [[nodiscard]] STIPPLE_SHARED T sum(bool has_a, T a, bool has_b, T b) const {
    return (has_a ? scaled_unless_zero(alpha, conjugate_if(conjugate_a, a)) : T{}) +
           (has_b ? scaled_unless_zero(beta, conjugate_if(conjugate_b, b)) : T{});
  }

  [[nodiscard]] STIPPLE_SHARED T product(T a, T b) const {
    return scaled_unless_zero(alpha, conjugate_if(conjugate_a, a) * conjugate_if(conjugate_b, b));
  }
};

/// Each back end adds what it has found out.
struct outline {
  outline() = default;
  outline(const outline&) = delete;
  outline(outline&&) = delete;
  outline& operator=(const outline&) = delete;
  outline& operator=(outline&&) = delete;
  virtual ~outline() = default;

  int64_t entries = 0;
};

using shared_outline = std::shared_ptr<const outline>;

/// Two operands and their result.
struct pattern_triple {
  csr_pattern a;
  csr_pattern b;
  csr_pattern c;
};

inline bool share_arrays(const csr_pattern& a, const csr_pattern& b) {
  return a.offsets.data == b.offsets.data && a.columns.data == b.columns.data &&
         a.offsets.wide == b.offsets.wide && a.columns.wide == b.columns.wide && a.rows == b.rows &&
         a.cols == b.cols && a.stored == b.stored && a.base == b.base;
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
