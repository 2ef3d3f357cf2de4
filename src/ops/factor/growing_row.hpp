#pragma once

#include <queue>
#include <vector>

#include "core/portability.hpp"

namespace stipple::detail {

/// The columns of a row that gains entries while it is eliminated. Each has an item. Beginning a
/// row costs nothing, however many columns there are.
template <class Item>
class growing_row {
 public:
  explicit growing_row(int64_t size) : cells_(size) {}

  /// The row has its diagonal from the start.
  void begin(int32_t row, Item diagonal) {
    row_ = row;
    right_.clear();
    cells_[row] = {row, diagonal};
  }

  /// A column that is new gets `fresh`.
  Item& at(int32_t column, Item fresh = {}) {
    cell& own = cells_[column];
    if (own.row != row_) {
      own = {row_, fresh};
      column < row_ ? left_.push(column) : right_.push_back(column);
    }
    return own.item;
  }

  /// Calls step(column) for the columns left of the diagonal, in order. A step may add later ones.
  template <class Step>
  void eliminate(const Step& step) {
    while (!left_.empty()) {
      const int32_t column = left_.top();
      left_.pop();
      step(column);
    }
  }

  /// Right of the diagonal, in any order.
  std::vector<int32_t>& right() { return right_; }

 private:
  struct cell {
    int32_t row = -1;
    Item item{};
  };

  std::vector<cell> cells_;
  int32_t row_ = -1;
  std::priority_queue<int32_t, std::vector<int32_t>, std::greater<>> left_;
  std::vector<int32_t> right_;
};

}  // namespace stipple::detail
