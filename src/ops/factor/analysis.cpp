#include "ops/factor/analysis.hpp"

#include "core/types.hpp"
#include "exec/dispatch.hpp"
#include "ops/checks.hpp"
#include "ops/validate.hpp"
#include "portable/factor/results.hpp"

namespace stipple::detail {

pattern checked_system(context& ctx, const any_pattern& a, const void* values, factor_method method,
                       bool complex) {
  check_header(a, values, 1);
  check_space(ctx, "the matrix", a.space);
  if (a.rows != a.cols) {
    fail(errc::shape_mismatch, "a factorisation needs a square matrix, and this is {} x {}", a.rows,
         a.cols);
  }
  if (a.rows > narrow_max) {
    fail(errc::over_limit, "a factorisation takes up to {} rows, and this has {}", narrow_max,
         a.rows);
  }
  if (method == factor_method::cholesky && complex && a.structure != structure::general &&
      !is_hermitian(a.structure)) {
    fail(errc::invalid_argument,
         "incomplete Cholesky needs a Hermitian matrix, and this one is complex symmetric");
  }
  return resolve(a);
}

namespace {

/// Returns whether the rows were fit for it.
bool try_schedule(auto& ex, factor_analysis& plan, const csr_pattern& a, square_block block = {}) {
  auto found = a.rows > 0 && a.stored > 0 ? schedule_rows(ex, a, plan.is_cholesky(), block.side)
                                          : std::nullopt;
  if (found) {
    plan.listed.pattern = a;
    plan.block = block;
    plan.split = std::move(found->split);
    plan.schedule = std::move(found->schedule);
  }
  return found.has_value();
}

/// Returns whether the source can be factored where it is, which also proves it valid.
bool try_in_place(auto& ex, factor_analysis& plan, const pattern& source) {
  if (const auto* const csr = std::get_if<csr_pattern>(&source)) {
    return try_schedule(ex, plan, *csr);
  }
  const auto* const bsr = std::get_if<block_pattern>(&source);
  return bsr != nullptr && bsr->compressed && bsr->height == bsr->breadth &&
         bsr->rows % bsr->height == 0 &&
         try_schedule(ex, plan, pattern_of_blocks(*bsr),
                      {static_cast<int>(bsr->height), bsr->column_step != 1});
}

}  // namespace

void check_has_lower(context& ctx, const any_pattern& a, const csr_pattern& rows, int side) {
  const bool is_blocked =
      a.format == format::bsr || a.format == format::bsc || a.format == format::blocked_ell;
  const int64_t ignored = is_blocked && a.block.rows == a.block.cols ? a.block.rows / side : 1;
  if (a.structure == structure::general && rows.stored > 0 &&
      dispatch(ctx, [&](auto& ex) { return is_upper_only(ex, rows, ignored); })) {
    fail(
        errc::invalid_argument,
        "incomplete Cholesky reads the lower triangle, and this matrix stores only the upper; pass "
        "hermitian(a, triangle::upper)");
  }
}

void analyse_rows(context& ctx, factor_analysis& plan) {
  plan.device = ctx.state().device;
  const csr_pattern& a = plan.listed.pattern;
  dispatch(ctx, [&](auto& ex) {
    if (a.rows == 0 || (plan.method != factor_method::sweeps && try_schedule(ex, plan, a))) {
      return;
    }
    plan.split = split_at_diagonal(ex, a);
    if (const int64_t row = plan.split.first_without_diagonal; row < a.rows) {
      throw_pivot_fault(plan.call(), pivot_problem::missing, row + plan.source.base);
    }
    plan.columns = order_rows(ex, row_order{a}, structure::general, true);
    ex.synchronize();
  });
}

template <value T>
std::shared_ptr<const factor_analysis> factoriser<T>::analyse(context& ctx, const any_view<T>& a,
                                                              factor_method method) {
  pattern source = checked_system(ctx, a, a.values, method, is_complex<T>);
  layout& shape = layout_of(source);
  bool transposed = shape.by_columns;
  if (shape.structure != structure::general) {
    if (method != factor_method::cholesky) {
      fail(errc::invalid_argument,
           "a matrix that is given by one triangle has no room for both L and U; make an "
           "incomplete_factors of it");
    }
    // Transposed, an upper triangle is the lower one of the conjugate, whose factor is L's adjoint
    // when it is put back.
    transposed = shape.structure == structure::symmetric_upper ||
                 shape.structure == structure::hermitian_upper;
    shape.structure = structure::general;
  }
  auto plan = std::make_shared<factor_analysis>();
  plan->device = ctx.state().device;
  plan->method = method;
  plan->source = shape;
  plan->arrays = ranges_of(a, nullptr, sizeof(T));
  plan->arrays.back() = {};
  dispatch(ctx, [&](auto& ex) {
    if (!transposed && method != factor_method::sweeps && try_in_place(ex, *plan, source)) {
      return;
    }
    pattern valid = validated(ctx, a, a.values);
    layout_of(valid).structure = structure::general;
    plan->listed = distinct_rows(ex, valid, transposed);
    analyse_rows(ctx, *plan);
  });
  if (plan->is_cholesky()) {
    check_has_lower(ctx, a, plan->listed.pattern, plan->block.side);
  }
  return plan;
}

std::size_t bytes_of(const row_order& rows) noexcept {
  return rows.offsets.storage.bytes() + rows.columns.storage.bytes() +
         rows.sources.storage.bytes() + rows.runs.storage.bytes();
}

std::size_t bytes_of(const factor_analysis* plan) noexcept {
  if (plan == nullptr) {
    return 0;
  }
  const row_schedule& schedule = plan->schedule;
  return bytes_of(plan->listed) + bytes_of(plan->columns) + plan->split.splits.bytes() +
         schedule.rows.bytes() + schedule.parts.storage.bytes() + bytes_of(schedule.transpose) +
         schedule.transpose_split.splits.bytes();
}

#define INSTANTIATE(T)                                                    \
  template std::shared_ptr<const factor_analysis> factoriser<T>::analyse( \
      context&, const any_view<T>&, factor_method);
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple::detail
