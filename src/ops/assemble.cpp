#include <stipple/assemble.hpp>

#include "exec/dispatch.hpp"
#include "ops/checks.hpp"
#include "ops/convert/job.hpp"
#include "ops/insertions.hpp"
#include "ops/validate.hpp"

namespace stipple {
namespace detail {

struct frozen_pattern {
  /// By columns if the matrix is. It has no map.
  row_order rows;
  /// The entry of `rows` that each value of the matrix is, or -1.
  index_buffer placed;
  stipple::repeats repeats = repeats::add;
  /// For the last round of insertions.
  value_gather plan;
};

struct assembly_state {
  /// A GPU gets the host's insertions in large batches.
  struct host_stage {
    context ctx;
    insertion_list list;
  };

  int device = executor::no_device;
  insertion_list list;
  std::optional<host_stage> stage;
  std::optional<frozen_pattern> frozen;

  void flush(context& ctx) {
    if (stage) {
      list.take_over(ctx, stage->list);
    }
  }
};

namespace {

assembly_state& checked(const context& ctx, assembly_state* state) {
  check_not_null("the assembler, which was moved from,", state);
  check_device(ctx, state->device);
  return *state;
}

frozen_pattern& frozen_of(assembly_state& state) {
  if (!state.frozen) {
    fail(errc::invalid_argument, "refill needs a pattern; call freeze first");
  }
  return *state.frozen;
}

template <class T>
element_list elements_of(const context& ctx, const element_batch<T>& batch, int base) {
  const auto [height, breadth, order] = batch.shape;
  // Element matrices have the limits of blocks.
  lengths_of({.format = format::bsr, .rows = 1, .block = batch.shape});
  const auto [rows, row_count] = check_indices(ctx, "rows", batch.rows, batch.wide_indices);
  const auto [columns, column_count] =
      check_indices(ctx, "columns", batch.columns, batch.wide_indices);
  const int64_t elements = row_count / height;
  if (row_count != elements * height || column_count != elements * breadth ||
      batch.values.size != row_count * breadth) {
    fail(errc::shape_mismatch,
         "{} rows, {} columns and {} values are not those of a number of {} x {} elements",
         row_count, column_count, batch.values.size, height, breadth);
  }
  check_vector(ctx, "values", batch.values, batch.values.size);
  return {{rows, base}, {columns, base},        height,
          breadth,      order == order::by_row, batch.values.size};
}

/// Copies an array from the host to a GPU, and leaves any other as it is.
buffer<std::byte> bring_to_device(executor& ex, byte_range& array) {
  if (array.space != memory::host || ex.space() != memory::device || array.data == nullptr) {
    return {};
  }
  auto copy = ex.allocate<std::byte>(static_cast<int64_t>(array.bytes));
  ex.copy(array, copy.data(), memory::device);
  array = {copy.data(), array.bytes, memory::device};
  return copy;
}

value_gather plan_round(context& ctx, const row_order& rows, const index_buffer& placed,
                        int64_t insertions, std::size_t value_bytes) {
  return dispatch(ctx, [&](auto& ex) {
    const auto count = static_cast<int64_t>(placed.storage.bytes() / index_bytes(placed.wide));
    index_buffer own = ex.allocate_indices(count, placed.wide);
    copy_indices(ex, placed.reader(), count, own.writer());
    value_gather plan = plan_gather(ex, rows, std::move(own), count);
    plan.source_count = insertions;
    localize(ex, plan, value_bytes);
    return plan;
  });
}

frozen_pattern freeze_job(context& ctx, conversion_job job, repeats policy,
                          std::size_t value_bytes) {
  index_buffer placed = place_values(ctx, job);
  value_gather plan = plan_round(ctx, job.rows, placed, layout_of(job.source).stored, value_bytes);
  frozen_pattern frozen{
      {job.rows.pattern, {}, std::move(job.rows.offsets), std::move(job.rows.columns)},
      std::move(placed),
      policy,
      std::move(plan)};
  frozen.rows.pattern.by_columns = layout_of(resolve(job.target)).by_columns;
  return frozen;
}

template <class Executor>
value_gather plan_new_round(context& ctx, Executor& ex, const frozen_pattern& frozen,
                            const coo_pattern& insertions, std::size_t value_bytes) {
  const auto name_of_insertion = [&](int64_t at) {
    return name_of_place(insertions, ex.read(insertions.row_indices, at) - insertions.base,
                         ex.read(insertions.columns, at) - insertions.base);
  };
  const int64_t entries = frozen.rows.pattern.stored;
  const located_insertions located = locate_insertions(ex, frozen.rows.pattern, insertions);
  if (located.first_missing < insertions.stored) {
    fail(errc::invalid_matrix, "insertion {} has {}, outside the frozen pattern",
         located.first_missing, name_of_insertion(located.first_missing));
  }
  row_order groups = group_insertions(ex, located, entries);
  groups.pattern.rows = entries;
  row_order sums;
  if (frozen.repeats == repeats::add) {
    sums.runs = std::move(groups.offsets);
    sums.sources = std::move(groups.columns);
  } else {
    sums.sources = last_columns(ex, groups.pattern);
  }
  if (frozen.repeats == repeats::refuse) {
    if (const int64_t at = first_crowded_row(ex, groups.pattern); at < entries) {
      fail(errc::invalid_matrix, "{} has more than one entry",
           name_of_insertion(ex.read(sums.sources.array(), at)));
    }
  }
  sums.map.sources = sums.sources.array();
  return plan_round(ctx, sums, frozen.placed, insertions.stored, value_bytes);
}

}  // namespace
}  // namespace detail

template <value T>
assembler<T>::assembler(context& ctx, std::int64_t rows, std::int64_t cols,
                        const assembly_options& options) {
  using namespace detail;
  check_base(options.base);
  coo_pattern shape{
      {check_size("rows", rows), check_size("cols", cols), 0, options.base, ctx.space()}};
  shape.row_indices.wide = shape.columns.wide = larger(rows, cols) >= narrow_max;
  shape.has_gaps = options.skip_negative;
  state_ = std::make_unique<assembly_state>(assembly_state{ctx.state().device, {shape, sizeof(T)}});
  state_->list.reserve(ctx, check_size("expected_entries", options.expected_entries));
}

template <value T>
assembler<T>::assembler(assembler&&) noexcept = default;
template <value T>
assembler<T>& assembler<T>::operator=(assembler&&) noexcept = default;
template <value T>
assembler<T>::~assembler() = default;

template <value T>
std::int64_t assembler<T>::inserted() const noexcept {
  return !state_ ? 0 : state_->list.count() + (state_->stage ? state_->stage->list.count() : 0);
}

template <value T>
void assembler<T>::discard() noexcept {
  if (state_) {
    state_->list.discard();
    if (state_->stage) {
      state_->stage->list.discard();
    }
  }
}

template <value T>
void assembler<T>::append(context& ctx, const detail::element_batch<T>& batch) {
  using namespace detail;
  constexpr int64_t most_staged = 1 << 20;
  assembly_state& state = checked(ctx, state_.get());
  coo_pattern shape = state.list.entries();
  const bool staged = ctx.space() == memory::device && batch.rows.space == memory::host &&
                      batch.columns.space == memory::host && batch.values.space == memory::host;
  if (staged && !state.stage) {
    shape.space = memory::host;
    state.stage.emplace(
        assembly_state::host_stage{context::cpu(ctx.threads()), {shape, sizeof(T)}});
  }
  context& where = staged ? state.stage->ctx : ctx;
  element_batch<T> near = batch;
  byte_range values = detail::bytes_of(batch.values);
  const auto rows_copy = bring_to_device(where.state(), near.rows);
  const auto columns_copy = bring_to_device(where.state(), near.columns);
  const auto values_copy = bring_to_device(where.state(), values);
  near.values = {static_cast<const T*>(values.data), batch.values.size, values.space};
  const element_list elements = elements_of(where, near, shape.base);
  if (!staged || state.stage->list.count() >= most_staged) {
    state.flush(ctx);
  }
  (staged ? state.stage->list : state.list).append(where, elements, near.values.data);
}

template <value T>
detail::storage assembler<T>::build(context& ctx, any_format target, convert_options options,
                                    bool freezes) {
  using namespace detail;
  assembly_state& state = checked(ctx, state_.get());
  state.flush(ctx);
  options.repeats = options.repeats == repeats::keep ? repeats::add : options.repeats;
  const coo_pattern entries = state.list.entries();
  const any_view<T> view{{.format = format::coo,
                          .wide_indices = entries.columns.wide,
                          .wide_offsets = entries.columns.wide,
                          .rows = entries.rows,
                          .cols = entries.cols,
                          .nnz = entries.stored,
                          .base = entries.base,
                          .space = entries.space,
                          .row_indices = entries.row_indices.data,
                          .columns = entries.columns.data},
                         static_cast<const T*>(state.list.values())};
  const memory_pool::call_scope call(*ctx.state().pool);
  conversion_job job = count_job(ctx, view, entries, {target, options});
  storage result = make_result<T>(ctx, job);
  if (freezes) {
    frozen_pattern frozen = freeze_job(ctx, std::move(job), options.repeats, sizeof(T));
    state.list.end_round(ctx);
    state.frozen = std::move(frozen);
  }
  return result;
}

template <value T>
void assembler<T>::refill(context& ctx, vector_view<T> matrix_values) {
  using namespace detail;
  assembly_state& state = checked(ctx, state_.get());
  frozen_pattern& frozen = frozen_of(state);
  check_vector(ctx, "the matrix's array of values", matrix_values, frozen.plan.target_count);
  state.flush(ctx);
  if (!state.list.repeats_last_round(ctx)) {
    frozen.plan = dispatch(ctx, [&](auto& ex) {
      return plan_new_round(ctx, ex, frozen, state.list.entries(), sizeof(T));
    });
  }
  const vector_view values{static_cast<const T*>(state.list.values()), state.list.count(),
                           ctx.space()};
  state.list.end_round(ctx);
  gather(ctx, values, matrix_values);
  ctx.synchronize();
}

template <value T>
void assembler<T>::gather(context& ctx, vector_view<const T> values,
                          vector_view<T> matrix_values) const {
  detail::converter<T>::gather(ctx, &detail::frozen_of(detail::checked(ctx, state_.get())).plan,
                               values, matrix_values);
}

#define INSTANTIATE(T) template class assembler<T>;
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple
