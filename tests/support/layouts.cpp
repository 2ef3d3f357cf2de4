#include "support/layouts.hpp"

namespace {

using enum st::format;

class reader {
 public:
  reader(st::context& ctx, const st::any_pattern& matrix) : a_(matrix) {
    const st::array_lengths n = st::lengths_of(a_);
    const auto load = [&](const void* data, int64_t count, bool wide) -> std::vector<int64_t> {
      if (wide) {
        return st::to_host(ctx,
                           st::vector_view{static_cast<const int64_t*>(data), count, a_.space});
      }
      const auto narrow = st::to_host(
          ctx, st::vector_view{static_cast<const std::int32_t*>(data), count, a_.space});
      return {narrow.begin(), narrow.end()};
    };
    offsets_ = load(a_.offsets, n.offsets, a_.wide_offsets);
    rows_ = load(a_.row_indices, n.row_indices, a_.wide_indices);
    columns_ = load(a_.columns, n.columns, a_.wide_indices);
    pairs_ = load(a_.indices, n.indices, a_.wide_indices);
    lengths_ = load(a_.lengths, n.lengths, a_.wide_indices);
    diagonals_ = load(a_.diagonals, a_.diagonals == nullptr ? 0 : n.diagonals, a_.wide_indices);
  }

  std::vector<stored_entry> read() && {
    if (a_.format == csr || a_.format == csc || a_.format == bsr || a_.format == bsc) {
      read_compressed();
    } else if (a_.format == coo || a_.format == interleaved_coo) {
      for (int64_t k = 0; k < a_.nnz; ++k) {
        add(k, (a_.format == coo ? rows_[k] : pairs_[2 * k]) - a_.base,
            (a_.format == coo ? columns_[k] : pairs_[2 * k + 1]) - a_.base);
      }
    } else if (a_.format == blocked_ell) {
      read_blocked_ell();
    } else {
      for (int64_t i = 0; i < a_.rows; ++i) {
        a_.format == dense ? read_dense(i) : a_.format >= dia ? read_diagonals(i) : read_slots(i);
      }
    }
    for (int64_t k = 0; a_.format == hyb && k < a_.overflow; ++k) {
      const int64_t position = a_.rows * a_.width + k;
      add(position, rows_[k] - a_.base, columns_[position] - a_.base);
    }
    return std::move(entries_);
  }

 private:
  void add(int64_t position, int64_t row, int64_t column) {
    if (row < a_.rows && column >= 0 && column < a_.cols) {
      entries_.push_back({position, row, column});
    }
  }

  void add_block(st::block_shape block, int64_t number, int64_t block_row, int64_t block_column) {
    const auto [r, c, order] = block;
    for (int64_t u = 0; u < r; ++u) {
      for (int64_t v = 0; v < c; ++v) {
        add(number * r * c + (order == st::order::by_row ? u * c + v : v * r + u),
            block_row * r + u, block_column * c + v);
      }
    }
  }

  void read_compressed() {
    const st::block_shape block = a_.format >= bsr ? a_.block : st::block_shape{1, 1};
    for (int64_t i = 0; i + 1 < std::ssize(offsets_); ++i) {
      for (int64_t k = offsets_[i] - a_.base; k < offsets_[i + 1] - a_.base; ++k) {
        rows_.empty() ? add_block(block, k, i, columns_[k] - a_.base)
                      : add_block(block, k, rows_[k] - a_.base, i);
      }
    }
  }

  void read_blocked_ell() {
    const auto [r, c, order] = a_.block;
    const int64_t block_rows = (a_.rows + r - 1) / r;
    for (int64_t k = 0; k < std::ssize(columns_); ++k) {
      if (columns_[k] != -1 && a_.order == st::order::by_column) {
        add_block(a_.block, k, k % block_rows, columns_[k] - a_.base);
      }
      for (int64_t n = 0; columns_[k] != -1 && a_.order == st::order::by_row && n < r * c; ++n) {
        const int64_t row = k / a_.width * r + n / c;
        add((row * a_.width + k % a_.width) * c + n % c, row, (columns_[k] - a_.base) * c + n % c);
      }
    }
  }

  void read_slots(int64_t i) {
    const bool sliced = !offsets_.empty();
    const int64_t step = sliced ? a_.slice_rows : a_.format == pitched_ell ? a_.pitch : a_.rows;
    const int64_t start = sliced ? offsets_[i / step] - (a_.format == sliced_ell ? a_.base : 0) : 0;
    const int64_t width = sliced ? (offsets_[i / step + 1] - offsets_[i / step]) / step : a_.width;
    int64_t diagonal = 0;
    for (int64_t p = 0; p < (lengths_.empty() ? width : lengths_[i]); ++p) {
      const int64_t position = start + p * step + i % step;
      add(position, i, columns_[position] - a_.base);
      diagonal = diagonal == 0 && columns_[position] - a_.base == i ? p + 1 : diagonal;
    }
    EXPECT_TRUE(diagonals_.empty() || diagonals_[i] == diagonal) << "row " << i;
  }

  void read_diagonals(int64_t i) {
    const int64_t step = a_.format == dia ? a_.rows : a_.slice_rows;
    const int64_t last = a_.format == dia ? a_.diagonal_count : offsets_[i / step + 1];
    for (int64_t k = a_.format == dia ? 0 : offsets_[i / step]; k < last; ++k) {
      add(k * step + i % step, i, i + diagonals_[k]);
    }
  }

  void read_dense(int64_t i) {
    const bool by_row = a_.order == st::order::by_row;
    const int64_t pitch = a_.pitch != 0 ? a_.pitch : by_row ? a_.cols : a_.rows;
    for (int64_t j = 0; j < a_.cols; ++j) {
      add(by_row ? i * pitch + j : j * pitch + i, i, j);
    }
  }

  st::any_pattern a_;
  std::vector<int64_t> offsets_;
  std::vector<int64_t> rows_;
  std::vector<int64_t> columns_;
  std::vector<int64_t> pairs_;
  std::vector<int64_t> lengths_;
  std::vector<int64_t> diagonals_;
  std::vector<stored_entry> entries_;
};

}  // namespace

const std::vector<layout_choice>& every_layout() {
  constexpr auto by_column = st::order::by_column;
  static const std::vector<layout_choice> layouts{
      {"csr", csr},
      {"csc", csc},
      {"coo", coo},
      {"interleaved coo", interleaved_coo},
      {"ell", ell},
      {"pitched ell", pitched_ell},
      {"sliced ell", sliced_ell},
      {"sliced ell of 5", sliced_ell, {.slice_rows = 5}},
      {"hacked ell", hacked_ell},
      {"hacked ell of 1100", hacked_ell, {.slice_rows = 1100}},
      {"hyb", hyb},
      {"hyb of width 0", hyb, {.width = 0}},
      {"bsr 1x1", bsr, {.block = {1, 1}}},
      {"bsr 3x3", bsr, {.block = {3, 3}}},
      {"bsr 2x4 by column", bsr, {.block = {2, 4, by_column}}},
      {"bsr 5x3 by column", bsr, {.block = {5, 3, by_column}}},
      {"bsr 6x11", bsr, {.block = {6, 11}}},
      {"bsr 33x33", bsr, {.block = {33, 33}}},
      {"bsr 17x9 by column", bsr, {.block = {17, 9, by_column}}},
      {"bsc 3x2", bsc, {.block = {3, 2}}},
      {"bsc 4x1 by column", bsc, {.block = {4, 1, by_column}}},
      {"blocked ell 4x4", blocked_ell, {.block = {4, 4}}},
      {"blocked ell 2x3 by column", blocked_ell, {.block = {2, 3}, .order = by_column}},
      {"blocked ell 3x2 all by column",
       blocked_ell,
       {.block = {3, 2, by_column}, .order = by_column}},
      {"dia", dia},
      {"sliced dia", sliced_dia},
      {"sliced dia of 3", sliced_dia, {.slice_rows = 3}},
      {"dense", dense},
      {"dense by column", dense, {.order = by_column}}};
  return layouts;
}

bool suits(st::context& ctx, const st::any_view<double>& a, const layout_choice& layout) {
  st::convert_options options = layout.options;
  options.padding_limit = SIZE_MAX;
  return st::count_conversion(ctx, a, {layout.format, true}, options).lengths().values <= 600'000;
}

std::vector<stored_entry> stored_entries(st::context& ctx, const st::any_pattern& a) {
  return reader(ctx, a).read();
}
