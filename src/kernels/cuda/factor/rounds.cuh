// Finding where a row meets the earlier rows that it needs, from indices alone.
//
// A row takes one step for each entry left of its diagonal. The step meets the row of that column:
// from its pivot on in ILU, and up to its pivot in IC. It goes in rounds, of one entry to a lane,
// and the pivot is in the first lane of the first round, or for IC the last lane of the last.
#pragma once

#include "kernels/cuda/factor/shape.cuh"

namespace stipple::detail {

/// Columns as they are stored. A wide one fits in its low half.
struct raw_columns {
  const int32_t* halves;
  int shift;

  __device__ explicit raw_columns(index_array columns)
      : halves(static_cast<const int32_t*>(columns.data)), shift(columns.wide ? 1 : 0) {}

  template <class Position>
  __device__ int32_t operator[](Position position) const {
    return __ldg(halves + (position << shift));
  }
};

/// A group's own row. In IC it ends at the diagonal. A group without one has no entries.
template <class Position>
struct own_row {
  Position start = 0;
  int steps = 0;
  int length = 0;
};

/// One lane's part in some rounds.
template <class Position, int Rounds>
struct matches {
  /// The entry of the own row, from its start, or -1.
  int slot[Rounds];
  /// The entry of the other row.
  Position position[Rounds];
  /// A bit for each round in which that is the pivot.
  uint32_t pivots = 0;
};

/// The rounds of some neighbouring steps, one step to a lane. With `General`, a warp has one row of
/// any length, and each step walks the shorter side and searches the other.
template <bool Cholesky, bool General>
class step_table {
 public:
  using position_type = std::conditional_t<General, int64_t, int32_t>;

  /// Steps before the first have no rounds.
  __device__ step_table(const triangle_pattern& lower, const lane_group& group,
                        const own_row<position_type>& row, int first_step)
      : group_(group), row_(row), columns_(lower.rows.columns), first_step_(first_step) {
    const int step = first_step + group.member;
    if (step >= 0) {
      const int other = columns_[row.start + step] - lower.rows.base;
      const word_reader<position_type> starts{lower.rows.starts()};
      const position_type start = starts[other];
      const auto before = static_cast<int>(__ldg(lower.splits + other) / 2);
      other_first_ = Cholesky ? start : start + before;
      other_count_ = Cholesky ? before + 1 : static_cast<int>(starts[other + 1] - other_first_);
    }
    const int walked =
        General && step >= 0 && walks_own(step, other_count_) ? own_count(step) : other_count_;
    const int rounds = static_cast<int>((static_cast<uint32_t>(walked) + group.size - 1) >>
                                        first_lane(group.size));
    end_ = rounds;
    for (int distance = 1; distance < group.size; distance *= 2) {
      const int earlier = from_lane_below(end_, distance);
      end_ += group.member >= distance ? earlier : 0;
    }
    origin_ = Cholesky ? walked - position_type{end_} * group.size
                       : -position_type{end_ - rounds} * group.size;
  }

  __device__ int rounds() const { return group_.from_member(end_, group_.size - 1); }

  /// Rounds before the first match nothing. `shared_columns` has the own row's, unless `General`.
  template <int Rounds>
  __device__ matches<position_type, Rounds> match(int first_round,
                                                  const int32_t* shared_columns) const {
    matches<position_type, Rounds> found;
    int32_t wanted[Rounds];
    int step[Rounds];
    // Of the side that is searched: where it is, and how much of it is left.
    position_type searched[Rounds];
    int left[Rounds];
    uint32_t turned = 0;
#pragma unroll
    for (int r = 0; r < Rounds; ++r) {
      const int round = first_round + r;
      const int holder = count_ones(group_.members_where(end_ <= round));
      const position_type first = group_.from_member(other_first_, holder);
      const int count = group_.from_member(other_count_, holder);
      const position_type nth =
          group_.from_member(origin_, holder) + position_type{round} * group_.size + group_.member;
      step[r] = first_step_ + holder;
      position_type walked_first = first;
      int walked_count = count;
      if constexpr (General) {
        const position_type own_first = row_.start + (Cholesky ? 0 : step[r]);
        const bool turns = walks_own(step[r], count);
        turned |= (turns ? 1U : 0U) << r;
        searched[r] = turns ? first : own_first;
        left[r] = round < 0 ? 0 : turns ? count : own_count(step[r]);
        walked_first = turns ? own_first : first;
        walked_count = turns ? own_count(step[r]) : count;
      }
      found.position[r] = walked_first + nth;
      wanted[r] = round >= 0 && nth >= 0 && nth < walked_count ? columns_[found.position[r]] : -1;
    }
    if constexpr (General) {
      search_rows(wanted, searched, left);
#pragma unroll
      for (int r = 0; r < Rounds; ++r) {
        const bool hits = wanted[r] >= 0 && columns_[searched[r]] == wanted[r];
        const bool turns = (turned >> r) % 2 != 0;
        const position_type own = turns ? found.position[r] : searched[r];
        found.slot[r] = hits ? static_cast<int>(own - row_.start) : -1;
        found.position[r] = turns ? searched[r] : found.position[r];
      }
    } else {
      search_shared(wanted, shared_columns, found.slot);
    }
#pragma unroll
    for (int r = 0; r < Rounds; ++r) {
      found.pivots |= (found.slot[r] >= 0 && found.slot[r] == step[r] ? 1U : 0U) << r;
    }
    return found;
  }

 private:
  /// The own entries that a step can meet.
  __device__ int own_count(int step) const { return Cholesky ? step + 1 : row_.length - step; }

  __device__ bool walks_own(int step, int other_count) const {
    return (own_count(step) - 1) / warp_size < (other_count - 1) / warp_size;
  }

  // The searches go side by side, so that their loads overlap. Each ends at the last column that
  // does not exceed the wanted one.

  template <int Rounds>
  __device__ void search_rows(const int32_t (&wanted)[Rounds], position_type (&at)[Rounds],
                              int (&left)[Rounds]) const {
    int most = 0;
#pragma unroll
    for (int r = 0; r < Rounds; ++r) {
      most = larger(most, left[r]);
    }
    for (; most > 1; most -= most / 2) {
      int32_t probed[Rounds];
#pragma unroll
      for (int r = 0; r < Rounds; ++r) {
        probed[r] = wanted[r] >= 0 ? columns_[at[r] + left[r] / 2] : 0;
      }
#pragma unroll
      for (int r = 0; r < Rounds; ++r) {
        at[r] += probed[r] <= wanted[r] ? left[r] / 2 : 0;
        left[r] -= left[r] / 2;
      }
    }
  }

  template <int Rounds>
  __device__ void search_shared(const int32_t (&wanted)[Rounds], const int32_t* columns,
                                int (&slot)[Rounds]) const {
#pragma unroll
    for (int r = 0; r < Rounds; ++r) {
      slot[r] = 0;
    }
    for (int left = row_.length; left > 1; left -= left / 2) {
      const int32_t* const ahead = columns + left / 2;
#pragma unroll
      for (int r = 0; r < Rounds; ++r) {
        slot[r] += ahead[slot[r]] <= wanted[r] ? left / 2 : 0;
      }
    }
#pragma unroll
    for (int r = 0; r < Rounds; ++r) {
      slot[r] = wanted[r] >= 0 && columns[slot[r]] == wanted[r] ? slot[r] : -1;
    }
  }

  lane_group group_;
  own_row<position_type> row_;
  raw_columns columns_;
  int first_step_;
  position_type other_first_ = 0;
  int other_count_ = 0;
  /// The rounds of this step and of the lower lanes'.
  int end_ = 0;
  /// Which entry of the walked side the first lane would have in round zero.
  position_type origin_ = 0;
};

}  // namespace stipple::detail
