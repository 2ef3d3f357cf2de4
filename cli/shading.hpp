// What the two kinds of picture share: cells that fit a frame, and shades for their counts.
#pragma once

#include <stipple/io.hpp>

namespace stipple::cli {

struct frame {
  /// The most cells that fit.
  std::int64_t down;
  std::int64_t across;
  /// How many times higher than wide a cell is drawn.
  std::int64_t tallness = 1;
};

/// The smallest cell that keeps the matrix's proportions within the frame, except that a side which
/// would shrink to a few cells is stretched.
cell_shape fit_cell(std::int64_t rows, std::int64_t cols, const frame& room);

/// For a matrix in host memory, with base 0.
template <class T, class I>
entry_counts count_cells(const csr_view<T, I>& a, cell_shape cell) {
  entry_counts grid{cell, (a.rows + cell.rows - 1) / cell.rows,
                    (a.cols + cell.cols - 1) / cell.cols};
  grid.counts.resize(grid.down * grid.across);
  for (std::int64_t row = 0; row < a.rows; ++row) {
    for (std::int64_t k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
      ++grid.counts[row / cell.rows * grid.across + a.columns[k] / cell.cols];
    }
  }
  return grid;
}

struct shade {
  std::int64_t least;
  std::int64_t most;
  /// Into a palette that goes from light to dark.
  int tone;
};

/// Splits the counts of the occupied cells into ranges of equal ratio. The last has the darkest of
/// the `tones`. There are none for an empty matrix.
std::vector<shade> choose_shades(const entry_counts& grid, int tones);

/// The count is that of an occupied cell.
int tone_of(const std::vector<shade>& shades, std::int64_t count);

std::string describe_range(const shade& range);
std::string describe_cell(cell_shape cell);

}  // namespace stipple::cli
