// Cutting a matrix of blocks, or of entries, into blocks of another shape.
#include "core/divider.hpp"
#include "exec/parallel.hpp"
#include "portable/convert/targets.hpp"
#include "portable/rows/rows.hpp"

namespace stipple::detail {
namespace {

/// Copies one row of each of a run of the target's blocks. The source's blocks in that row come in
/// the same order, so only the first needs a search.
template <class Mover>
struct row_copier {
  block_pattern from;
  block_pattern to;
  index_reader starts;
  index_reader block_rows;
  index_reader block_columns;
  divider source_row_of;
  Mover mover;

  STIPPLE_WORKER void operator()(int64_t first, int64_t last, int down) const {
    const index_reader offsets{from.offsets, from.base};
    const index_reader columns{from.columns, from.base};
    const auto left_of = [&](int64_t source) { return columns[source] * from.breadth; };
    for (int64_t block = first; block < last;) {
      const int64_t block_row = block_rows[block];
      const int64_t row_end = smaller(last, starts[block_row + 1]);
      const int64_t row = block_row * to.height + down;
      if (row >= from.rows) {
        return;
      }
      const int64_t source_row = source_row_of(row);
      const int64_t source_shift = (row - source_row * from.height) * from.row_step;
      const int64_t shift =
          down * to.row_step +
          (to.compressed ? 0
                         : block_row * to.value_row_step - starts[block_row] * to.value_slot_step);
      const int64_t end = offsets[source_row + 1];
      const int64_t reach = block_columns[block] * to.breadth - from.breadth;
      int64_t source =
          partition_point(offsets[source_row], end, [&](int64_t k) { return left_of(k) <= reach; });
      for (; block < row_end; ++block) {
        const int64_t left = block_columns[block] * to.breadth;
        const int64_t right = smaller(left + to.breadth, from.cols);
        for (; source < end && left_of(source) < right; ++source) {
          const int64_t source_left = left_of(source);
          const int64_t source_right = smaller(source_left + from.breadth, from.cols);
          for (int64_t j = larger(left, source_left); j < smaller(right, source_right); ++j) {
            mover.store(block * to.value_slot_step + shift + (j - left) * to.column_step,
                        mover.load(source * from.value_slot_step + source_shift +
                                   (j - source_left) * from.column_step));
          }
          if (source_right > right) {
            break;
          }
        }
      }
    }
  }
};

void write_slot_columns(this_executor& ex, const target_outline& outline, const block_pattern& to) {
  const index_reader starts = outline.offsets.reader();
  const index_reader keys = outline.keys.reader();
  const index_writer columns = writer_of(to.columns, to.base);
  for_each_cell(ex, outline.groups, to.width, [=] STIPPLE_WORKER(int64_t block_row, int64_t slot) {
    const int64_t block = starts[block_row] + slot;
    columns.set(to.blocks_of(block_row).columns[slot],
                block < starts[block_row + 1] ? keys[block] : ell_padding - to.base);
  });
}

}  // namespace

template <class Executor, class Mover>
void write_target(Executor& ex, const block_pattern& a, const target_outline& outline,
                  const block_pattern& to, Mover mover) {
  const index_reader starts = outline.offsets.reader();
  const int64_t count = outline.count;
  if (to.compressed) {
    copy_indices(ex, starts, outline.groups + 1, writer_of(to.offsets, to.base));
    copy_indices(ex, outline.keys.reader(), count, writer_of(to.columns, to.base));
  } else {
    write_slot_columns(ex, outline, to);
    for_each(ex, to.stored, [=] STIPPLE_WORKER(int64_t i) { mover.store(i, mover.padding()); });
  }
  const index_buffer block_rows = ex.indices_up_to(outline.groups, count);
  write_row_indices(ex, starts, outline.groups, count, block_rows.writer());

  // A team pads its blocks just before it copies into them, so they go to memory only once.
  constexpr int team_values = 4096;
  const auto height = static_cast<int>(to.height);
  const auto size = static_cast<int>(to.height * to.breadth);
  const int team_blocks = larger(1, team_values / size);
  const int run = Executor::is_serial ? team_blocks : 2;
  const divider run_of(height);
  const row_copier<Mover> copy{
      a, to, starts, block_rows.reader(), outline.keys.reader(), divider(a.height), mover};
  for_each_team<std::byte>(
      ex, ceil_div<int64_t>(count, team_blocks),
      [=] STIPPLE_WORKER(this_team team, std::byte& /*memory*/, int64_t share) {
        const int64_t first = share * team_blocks;
        const auto blocks = static_cast<int>(smaller<int64_t>(team_blocks, count - first));
        team.for_each(copy.to.compressed ? blocks * size : 0,
                      [&](int i) { copy.mover.store(first * size + i, copy.mover.padding()); });
        team.for_each(ceil_div(blocks, run) * height, [&](int i) {
          const int n = run_of.of_narrow(i);
          copy(first + int64_t{n} * run, first + smaller((n + 1) * run, blocks), i - n * height);
        });
      });
}

#define INSTANTIATE(Mover)                                                                \
  template void write_target(this_executor&, const block_pattern&, const target_outline&, \
                             const block_pattern&, Mover);
STIPPLE_FOR_EACH_MOVER(INSTANTIATE)

}  // namespace stipple::detail
