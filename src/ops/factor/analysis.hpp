// What a plan of an incomplete factorisation keeps, and the steps that all its uses share.
#pragma once

#include <stipple/factor_plan.hpp>

#include "kernels/factor.hpp"

namespace stipple::detail {

struct factor_analysis {
  int device = executor::no_device;
  factor_method method = factor_method::lu;
  /// The source's sizes and base, and its arrays of indices.
  layout source;
  array_ranges arrays;
  /// Its entries may be the source's blocks.
  row_order listed;
  square_block block;
  split_rows split;
  row_schedule schedule;
  /// For sweeps: the transpose of `listed`.
  row_order columns;

  [[nodiscard]] bool is_cholesky() const { return method == factor_method::cholesky; }
  [[nodiscard]] pivot_call call() const {
    return is_cholesky() ? pivot_call::incomplete_cholesky : pivot_call::incomplete_lu;
  }
  [[nodiscard]] int64_t value_count() const {
    return listed.pattern.stored * block.side * block.side;
  }
  /// Whether the listed entries are the source's own, in their order.
  [[nodiscard]] bool is_direct() const {
    return listed.map.sources.data == nullptr && listed.runs.array().data == nullptr &&
           value_count() == source.stored;
  }
};

/// Checks that the method can take a matrix, and touches no array.
pattern checked_system(context& ctx, const any_pattern& a, const void* values, factor_method method,
                       bool complex);

/// Refuses IC of a general matrix that stores only its upper triangle, of which it would use
/// nothing but the diagonal. The entries of `rows` are blocks of the given side. Waits.
void check_has_lower(context& ctx, const any_pattern& a, const csr_pattern& rows, int side = 1);

/// Finishes a plan that has its method, its source and its listed rows. Waits.
void analyse_rows(context& ctx, factor_analysis& plan);

/// Checks the options.
template <class T>
pivot_rule<T> rule_for(const pivot_options& options, bool cholesky);

/// The numeric step of an exact method, as `factor_plan::factor` but for the checks of its arrays.
template <class T>
pivot_report factor_now(context& ctx, const factor_analysis& plan, const T* values, T* factors,
                        const pivot_rule<T>& rule, double compensation = 0);

/// The same for sweeps.
template <class T>
fixed_point_report sweep_now(context& ctx, const factor_analysis& plan, const T* values, T* factors,
                             const pivot_rule<T>& rule, const fixed_point_options& options);

std::size_t bytes_of(const row_order& rows) noexcept;

}  // namespace stipple::detail
