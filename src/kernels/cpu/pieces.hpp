// Rows that several threads share, ended by one of them afterwards.
#pragma once

#include <span>

#include "kernels/spmv.hpp"

namespace stipple::detail {

template <class Y>
struct row_piece {
  static constexpr int64_t unused = -1;

  int64_t row = unused;
  Y sum{};
};

template <class Y>
std::span<row_piece<Y>> reserve_pieces(cpu_executor& ex, int64_t count) {
  return {ex.scratch<row_piece<Y>>(scratch_area::partial_sums, count),
          static_cast<std::size_t>(count)};
}

/// The pieces come in order of their rows.
template <class Y>
void finish_pieces(std::span<row_piece<Y>> pieces, const epilogue<Y>& ending) {
  row_piece<Y> open;
  const auto close = [&] {
    if (open.row != open.unused) {
      ending.finish(open.row, open.sum);
    }
  };
  for (const row_piece<Y>& piece : pieces) {
    if (piece.row == open.row) {
      open.sum += piece.sum;
    } else if (piece.row != piece.unused) {
      close();
      open = piece;
    }
  }
  close();
}

}  // namespace stipple::detail
