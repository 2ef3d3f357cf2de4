#include "ops/products/operand.hpp"

#include "ops/formats.hpp"

namespace stipple::detail {
namespace {

/// In the order of array_ranges.
std::array<int64_t, array_count> strides_in_order(const batch_strides& s) {
  return {s.offsets, s.indices, s.indices, s.indices, s.offsets, s.offsets, s.values};
}

/// Bytes from one matrix's array to the next one's.
int64_t step_of(const any_pattern& a, const batch_strides& strides, std::size_t value_bytes,
                std::size_t array) {
  const std::size_t bytes = array == array_count - 1 ? value_bytes
                            : array == 0             ? index_bytes(a.wide_offsets)
                                                     : index_bytes(a.wide_indices);
  return strides_in_order(strides)[array] * static_cast<int64_t>(bytes);
}

}  // namespace

void check_batch(const batch& given) {
  const auto& [count, strides] = given;
  for (const int64_t stride : {strides.values, strides.offsets, strides.indices}) {
    if (check_size("a batch's stride", stride) >
        largest_size / larger<int64_t>(check_size("a batch's count", count), 1)) {
      fail(errc::over_limit, "{} matrices at a stride of {} fit in no memory", count, stride);
    }
  }
}

sparse_operand::sparse_operand(const context& ctx, const operand& given, std::size_t value_bytes)
    : conjugated(given.conjugated), batch(given.batch), given_(&given), value_bytes_(value_bytes) {
  check_batch(batch);
  any_pattern widths;
  if (const auto* const bare = std::get_if<bare_matrix>(&given.matrix)) {
    arrays_ = check_header(bare->view, bare->values, value_bytes);
    check_space(ctx, "the matrix", bare->view.space);
    source = resolve(bare->view);
    values = bare->values;
    widths = bare->view;
    if (bare->chosen) {
      auto& blocks = std::get<block_pattern>(source);
      blocks.chooses = true;
      blocks.chosen = {bare->chosen->indices, bare->view.wide_indices};
      blocks.chosen_count = bare->chosen->count;
      blocks.ends = {bare->chosen->ends, bare->view.wide_offsets};
      if (blocks.ends.data != nullptr) {
        arrays_.front().bytes = blocks.block_rows() * index_bytes(blocks.ends.wide);
      }
    }
  } else if (const auto* const inspected = std::get_if<planned_matrix>(&given.matrix)) {
    plan = inspected->plan;
    check_not_null("the inspected matrix, which was moved from,", plan);
    check_device(ctx, plan->device);
    source = plan->source;
    arrays_ = plan->arrays;
    arrays_.back().data = values = inspected->values;
  } else {
    packed = std::get<const packed_state*>(given.matrix);
    check_not_null("the optimized matrix, which was moved from,", packed);
    check_device(ctx, packed->device);
    source = csr_pattern{packed->source};
  }
  const bool shares_pattern = batch.strides.offsets == 0 && batch.strides.indices == 0;
  if (plan != nullptr && !shares_pattern) {
    fail(errc::invalid_argument, "a batch of inspected matrices must share its pattern");
  }
  if (packed != nullptr && (!shares_pattern || batch.strides.values != 0)) {
    fail(errc::invalid_argument, "an optimized matrix has no arrays to take strides in");
  }
  for (std::size_t i = 0; batch.count > 1 && i < array_count; ++i) {
    arrays_[i].bytes += arrays_[i].bytes == 0
                            ? 0
                            : (batch.count - 1) * step_of(widths, batch.strides, value_bytes, i);
  }

  const layout& shape = stored();
  transposed = given.transposed != shape.by_columns;
  rows = transposed ? shape.cols : shape.rows;
  cols = transposed ? shape.rows : shape.cols;
  if (shape.structure != structure::general) {
    conjugated = conjugated != (transposed && is_hermitian(shape.structure));
    transposed = false;
  }
  if (packed != nullptr && transposed && packed->transposed.pattern) {
    conjugated = conjugated != packed->transposed.conjugated;
  } else if (packed != nullptr) {
    conjugated = conjugated != packed->plain.conjugated;
  }
}

const planned_rows* sparse_operand::planned() const {
  if (plan == nullptr) {
    return nullptr;
  }
  const auto& direction = plan->rows[transposed ? 1 : 0];
  return direction ? &*direction : nullptr;
}

bool sparse_operand::leaves_rows() const {
  const auto* const blocks = std::get_if<block_pattern>(&source);
  return blocks != nullptr && blocks->chooses && !transposed;
}

sparse_operand sparse_operand::matrix_at(int64_t n) const {
  sparse_operand result = *this;
  result.batch = {};
  result.values = static_cast<const char*>(values) + n * batch.strides.values * value_bytes_;
  if (const auto* const bare = std::get_if<bare_matrix>(&given_->matrix)) {
    array_ranges arrays = arrays_;
    for (std::size_t i = 0; i < array_count; ++i) {
      if (arrays[i].bytes > 0) {
        arrays[i].data = static_cast<const char*>(arrays[i].data) +
                         n * step_of(bare->view, batch.strides, value_bytes_, i);
      }
    }
    result.source = resolve(pointing_to(bare->view, arrays));
    if (const auto* const first = std::get_if<block_pattern>(&source)) {
      auto& blocks = std::get<block_pattern>(result.source);
      blocks.chooses = first->chooses;
      blocks.chosen = first->chosen;
      blocks.chosen_count = first->chosen_count;
    }
  }
  return result;
}

void sparse_operand::check_apart_from(const char* name, const byte_range& output,
                                      bool but_values) const {
  array_ranges arrays = arrays_;
  arrays.back().bytes = but_values ? 0 : arrays.back().bytes;
  check_apart(name, output, arrays);
  if (const auto* const blocks = std::get_if<block_pattern>(&source)) {
    check_apart(name, output, "the list of block rows",
                {blocks->chosen.data, blocks->chosen_count * index_bytes(blocks->chosen.wide)});
  }
}

bool scatters_packed(const executor& ex, const sparse_operand& a) {
  const bool scatters = a.transposed && !a.packed->transposed.pattern;
  if (scatters && ex.atomics_forbidden && ex.space() == memory::device) {
    fail(errc::invalid_argument,
         "the context forbids atomics, so this product needs optimize with .transpose = true");
  }
  return scatters;
}

}  // namespace stipple::detail
