// Counts a file's entries cell by cell. No CSR arrays are built, so the rows may be any number.
#include "io/entries.hpp"

namespace stipple {

entry_counts count_entries(context& ctx, matrix_file file, cell_shape cell,
                           const progress_callback& progress) {
  using namespace detail::io;
  detail::open_file& source = file.state();
  const file_header& header = source.header;
  if (cell.rows < 1 || cell.cols < 1) {
    detail::fail(errc::invalid_argument, "count_entries: a cell cannot be {} x {}", cell.rows,
                 cell.cols);
  }
  const auto cells_over = [](std::int64_t size, std::int64_t step) {
    return size == 0 ? 0 : (size - 1) / step + 1;
  };
  entry_counts grid{cell, cells_over(header.rows, cell.rows), cells_over(header.cols, cell.cols)};
  require_host_memory(
      source.size_line_name(),
      static_cast<double>(grid.down) * static_cast<double>(grid.across) * sizeof(std::int64_t));
  const auto count = [&](std::int64_t row, std::int64_t column) {
    ++grid.counts[row / cell.rows * grid.across + column / cell.cols];
  };
  with_exact_entries(ctx.threads(), source, progress, [&](const auto& list) {
    grid.counts.resize(grid.down * grid.across);
    for (const auto& block : list.blocks) {
      for (const auto& item : block) {
        count(item.row, item.column);
        if (header.symmetry != file_symmetry::general && item.row != item.column) {
          count(item.column, item.row);
        }
      }
    }
  });
  return grid;
}

}  // namespace stipple
