// Finding where a row meets the earlier rows that it needs, from indices alone.
//
// A row takes one step for each entry left of its diagonal. The step meets the row of that column:
// from its pivot on in ILU, and up to its pivot in IC. It goes in rounds, of one entry to a lane,
// and the pivot is in the first lane of the first round, or for IC the last lane of the last.
#pragma once

#include "kernels/cuda/factor/columns.cuh"
#include "kernels/cuda/factor/shape.cuh"

namespace stipple::detail {

/// A group's own row. In IC it ends at the diagonal. A group without one has no entries.
struct own_row {
  uint32_t start = 0;
  int steps = 0;
  int length = 0;
};

/// One lane's part in some rounds.
template <int Rounds>
struct matches {
  /// The entry of the own row, from its start, or -1.
  int slot[Rounds];
  /// The entry of the other row.
  uint32_t position[Rounds];
  /// A bit for each round in which that is the pivot.
  uint32_t pivots = 0;
};

/// The rounds of some neighbouring steps, one step to a lane.
template <bool Cholesky>
class step_table {
 public:
  /// Steps before the first have no rounds.
  __device__ step_table(const triangle_pattern& lower, const lane_group& group, const own_row& row,
                        int first_step)
      : group_(group), length_(row.length), columns_(lower.rows.columns), first_step_(first_step) {
    const int step = first_step + group.member;
    if (step >= 0) {
      const int other = columns_[row.start + step] - lower.rows.base;
      const word_reader<uint32_t> starts{lower.rows.starts()};
      const uint32_t start = starts[other];
      const uint32_t before = __ldg(lower.splits + other) / 2;
      other_first_ = Cholesky ? start : start + before;
      other_count_ = static_cast<int>(Cholesky ? before + 1 : starts[other + 1] - other_first_);
    }
    const int rounds = (other_count_ + group.size - 1) >> first_lane(group.size);
    end_ = rounds;
    for (int distance = 1; distance < group.size; distance *= 2) {
      const int earlier = from_lane_below(end_, distance);
      end_ += group.member >= distance ? earlier : 0;
    }
    origin_ = Cholesky ? other_count_ - end_ * group.size : (rounds - end_) * group.size;
  }

  __device__ int rounds() const { return group_.from_member(end_, group_.size - 1); }

  /// Rounds before the first match nothing. `own_columns` lie in shared memory.
  template <int Rounds>
  __device__ matches<Rounds> match(int first_round, const int32_t* own_columns) const {
    matches<Rounds> found;
    int32_t wanted[Rounds];
    int step[Rounds];
#pragma unroll
    for (int r = 0; r < Rounds; ++r) {
      const int round = first_round + r;
      const int holder = count_ones(group_.members_where(end_ <= round));
      const int count = group_.from_member(other_count_, holder);
      const int nth = group_.from_member(origin_, holder) + round * group_.size + group_.member;
      step[r] = first_step_ + holder;
      found.position[r] = group_.from_member(other_first_, holder) + nth;
      wanted[r] = round >= 0 && nth >= 0 && nth < count ? columns_[found.position[r]] : -1;
    }
    find_columns(wanted, own_columns, length_, found.slot);
#pragma unroll
    for (int r = 0; r < Rounds; ++r) {
      found.pivots |= (found.slot[r] >= 0 && found.slot[r] == step[r] ? 1U : 0U) << r;
    }
    return found;
  }

 private:
  lane_group group_;
  int length_;
  raw_columns columns_;
  int first_step_;
  uint32_t other_first_ = 0;
  int other_count_ = 0;
  /// The rounds of this step and of the lower lanes'.
  int end_ = 0;
  /// Which entry of the other row the first lane would have in round zero.
  int origin_ = 0;
};

}  // namespace stipple::detail
