#pragma once

#include "core/pattern.hpp"

namespace stipple::detail {

/// The shape and steps of blocks, in the word that a loop counts in.
template <class Word>
struct block_steps {
  Word height;
  Word breadth;
  Word row_step;
  Word column_step;
  Word slot_step;

  explicit block_steps(const block_pattern& a)
      : height(static_cast<Word>(a.height)),
        breadth(static_cast<Word>(a.breadth)),
        row_step(static_cast<Word>(a.row_step)),
        column_step(static_cast<Word>(a.column_step)),
        slot_step(static_cast<Word>(a.value_slot_step)) {}
};

}  // namespace stipple::detail
