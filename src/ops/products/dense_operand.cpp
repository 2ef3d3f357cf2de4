#include "ops/products/dense_operand.hpp"

#include "ops/formats.hpp"

namespace stipple::detail {
namespace {

const any_pattern* bare_view_of(const operand& a) {
  const auto* const bare = std::get_if<bare_matrix>(&a.matrix);
  return bare == nullptr ? nullptr : &bare->view;
}

/// Dense matrices as runs of neighbouring elements, in bytes.
struct runs {
  int64_t length;
  int64_t pitch;
  int64_t lines;
  int64_t matrix_step;

  explicit runs(const dense_operand& a) {
    const bool by_row = a.steps.column == 1 && (a.steps.row != 1 || a.shape.width == 1);
    length = (by_row ? a.shape.width : a.shape.rows) * a.element_bytes;
    pitch = (by_row ? a.steps.row : a.steps.column) * a.element_bytes;
    lines = by_row ? a.shape.rows : a.shape.width;
    matrix_step = a.steps.matrix * a.element_bytes;
  }
};

}  // namespace

bool is_dense(const operand& a) {
  const any_pattern* const view = bare_view_of(a);
  return view != nullptr && view->format == format::dense && view->structure == structure::general;
}

dense_operand::dense_operand(const context& ctx, const char* given_name, const operand& given,
                             std::size_t bytes_each)
    : name(given_name), element_bytes(static_cast<int64_t>(bytes_each)) {
  if (!is_dense(given)) {
    fail(errc::invalid_argument, "{} must be a general dense matrix, and not prepared", name);
  }
  const auto& [view, values, chosen] = std::get<bare_matrix>(given.matrix);
  check_batch(given.batch);
  if (check_header(view, values, bytes_each).back().bytes > 0) {
    check_space(ctx, name, view.space);
  }
  const int64_t pitch = std::get<dense_pattern>(resolve(view)).pitch;
  const bool by_row = (view.order == order::by_row) != given.transposed;
  data = values;
  steps = {by_row ? pitch : 1, by_row ? 1 : pitch,
           given.batch.count > 1 ? given.batch.strides.values : 0};
  conjugated = given.conjugated;
  shape = {given.batch.count, given.transposed ? view.cols : view.rows,
           given.transposed ? view.rows : view.cols};
}

byte_range dense_operand::bytes() const {
  const bool is_empty = shape.count == 0 || shape.rows == 0 || shape.width == 0;
  const int64_t last = steps(shape.count - 1, shape.rows - 1, shape.width - 1);
  return {data, is_empty ? 0 : static_cast<std::size_t>((last + 1) * element_bytes)};
}

dense_cells dense_operand::from(int64_t matrix, int64_t column) const {
  return {static_cast<const char*>(data) + steps(matrix, 0, column) * element_bytes, steps,
          conjugated};
}

bool dense_operand::has_cells_of(const dense_operand& other) const {
  return data == other.data && (shape.rows <= 1 || steps.row == other.steps.row) &&
         (shape.width <= 1 || steps.column == other.steps.column) &&
         steps.matrix == other.steps.matrix;
}

void dense_operand::check_apart_from(const dense_operand& output) const {
  if (!overlap(bytes(), output.bytes())) {
    return;
  }
  const runs own(*this);
  const runs other(output);
  const int64_t distance = std::bit_cast<int64_t>(data) - std::bit_cast<int64_t>(output.data);
  // Seen modulo a period that all their steps share, each keeps to its own stretch.
  const auto apart_modulo = [&](int64_t period) {
    const auto reach = [&](const runs& a, int64_t count) {
      return a.length + (a.lines - 1) * (a.pitch % period) + (count - 1) * (a.matrix_step % period);
    };
    const int64_t start = (distance % period + period) % period;
    return start >= reach(other, output.shape.count) && start + reach(own, shape.count) <= period;
  };
  for (const int64_t period : {own.pitch, other.pitch, own.matrix_step, other.matrix_step}) {
    if (period > 0 && apart_modulo(period)) {
      return;
    }
  }
  fail(errc::invalid_argument, "{} overlaps {}", output.name, name);
}

void dense_operand::check_writable() const {
  const runs own(*this);
  const bool one_after_another = own.matrix_step >= (own.lines - 1) * own.pitch + own.length;
  const bool side_by_side = own.matrix_step >= own.length &&
                            (shape.count - 1) * own.matrix_step + own.length <= own.pitch;
  if (shape.count > 1 && bytes().bytes > 0 && !one_after_another && !side_by_side) {
    fail(errc::invalid_argument, "the {} x {} matrices of {} overlap at a stride of {}", shape.rows,
         shape.width, name, steps.matrix);
  }
}

void check_panel_limits(const sparse_operand& a) {
  if (larger(a.rows, a.cols) > narrow_max) {
    fail(errc::over_limit,
         "this product takes up to {} rows and columns, and the matrix is {} x {}", narrow_max,
         a.rows, a.cols);
  }
}

}  // namespace stipple::detail
