// How a warp goes through the partial products of a few light rows. All its lanes stay together.
#pragma once

#include "kernels/cuda/combine/product.cuh"

namespace stipple::detail {

inline constexpr int light_warps = 4;
/// The rows of B whose loads are under way together.
inline constexpr int light_batch = 4;

inline launch_shape light_shape(int64_t rows, int lanes, std::size_t warp_bytes) {
  return {.blocks = ceil_div<int64_t>(rows, light_warps * warp_size / lanes),
          .threads = light_warps * warp_size,
          .shared_bytes = light_warps * warp_bytes,
          .early = true};
}

/// This warp's part of the block's dynamic shared memory.
__device__ inline std::byte* warp_memory(int warp_bytes) {
  extern __shared__ uint4 light_memory[];
  return reinterpret_cast<std::byte*>(light_memory) + warp_in_block() * warp_bytes;
}

/// A row as its group sees it. Past the last row it is the last again, and `exists` is false.
template <class Word>
struct group_row {
  lane_group group;
  Word row;
  bool exists;
  /// Its entries in A.
  Word first;
  Word terms;
  /// As a leading_row has them.
  uint32_t followers;

  [[nodiscard]] __device__ int with_followers() const { return bit_width(followers); }

  [[nodiscard]] __device__ bool has_few_terms() const {
    return exists && terms <= light_terms * group.size;
  }
};

/// The rows to offer, or without a list all.
struct leader_list {
  const leading_row* rows = nullptr;
  uint32_t count = 0;
};

/// Offers this warp's rows to its groups. Each for which attempt(row) returns false is then offered
/// to the whole warp.
template <class Word, class Attempt>
__device__ void offer_rows(const word_rows<Word>& a, leader_list leaders, int lanes,
                           const Attempt& attempt) {
  const int shift = bit_width(lanes - 1);
  const Word top =
      (static_cast<Word>(blockIdx.x) * light_warps + warp_in_block()) * (warp_size >> shift);
  const Word count = leaders.rows != nullptr ? static_cast<Word>(leaders.count) : a.rows;
  if (top >= count) {
    return;
  }
  lane_group group(lanes);
  Word row = top + (group.first >> shift);
  uint32_t waiting = 0;
#pragma unroll 1
  while (true) {
    Word present = smaller(row, count - 1);
    uint32_t followers = 1;
    if (leaders.rows != nullptr) {
      const leading_row leader = leaders.rows[present];
      present = leader.row;
      followers = leader.followers;
    }
    const Word first = a.starts[present];
    const bool done = attempt(group_row<Word>{group, present, row < count, first,
                                              a.starts[present + 1] - first, followers});
    if (group.size < warp_size) {
      waiting = lanes_where(!done && row < count && group.member == 0);
    }
    if (waiting == 0) {
      return;
    }
    row = top + (first_lane(waiting) >> shift);
    waiting &= waiting - 1;
    group = lane_group(warp_size);
    __syncwarp();
  }
}

/// A row of B.
template <class Word>
struct alignas(8) pattern_run {
  Word start;
  int length;
};

/// One partial product of a lane, if `exists`. Otherwise its numbers are zero, so that loads need
/// no condition.
template <class Word>
struct lane_term {
  bool exists;
  /// In B.
  Word position;
  /// Among all those of the row, in the order of A.
  int number;
};

/// Calls step(runs, terms) with a batch of partial products for each lane, until all have been or
/// it returns false. Those of one place in a batch have distinct columns within a group. `stage`
/// has room for a run in each lane; complete(run, position in A) adds to a run what else it
/// carries.
template <class Word, class Run, class Complete, class Step>
__device__ void walk_products(const factor_rows<Word>& rows, const group_row<Word>& own,
                              bool takes_part, Run* stage, const Complete& complete,
                              const Step& step) {
  const lane_group group = own.group;
  const int count = takes_part ? static_cast<int>(own.terms) : 0;
  const int most = warp_largest(count);
  int earlier = 0;
  bool goes_on = true;
  const auto term_at = [&](const Run& run, int start, int along) -> lane_term<Word> {
    const bool exists = goes_on && along < run.length;
    return {exists, exists ? run.start + along : 0, exists ? start + along : 0};
  };
#pragma unroll 1
  for (int done = 0; done < most; done += group.size) {
    Run run{};
    if (done + group.member < count) {
      const Word position = own.first + done + group.member;
      const Word k = rows.a.columns[position];
      complete(run, position);
      run.start = rows.b.starts[k];
      // No more are needed to show that a row is not light.
      run.length =
          static_cast<int>(smaller<Word>(rows.b.starts[k + 1] - run.start, most_light_entries + 1));
    }
    if (group.size == 1) {
      // A lane alone takes a batch along its own run.
      static_assert(light_batch == 4);
      const Run runs[light_batch]{run, run, run, run};
      __syncwarp();
#pragma unroll 1
      for (int along = 0; any_lane(goes_on && along < run.length); along += light_batch) {
        lane_term<Word> terms[light_batch];
#pragma unroll
        for (int i = 0; i < light_batch; ++i) {
          terms[i] = term_at(run, earlier, along + i);
        }
        goes_on = step(runs, terms);
      }
      earlier += run.length;
      continue;
    }
    __syncwarp();
    stage[lane_in_warp()] = run;
    __syncwarp();
#pragma unroll 1
    for (int next = 0; next < smaller(group.size, most - done); next += light_batch) {
      Run runs[light_batch];
      int starts[light_batch];
      int longest = 0;
#pragma unroll
      for (int i = 0; i < light_batch; ++i) {
        runs[i] = stage[group.first + next + i];
        longest = larger(longest, runs[i].length);
        starts[i] = earlier;
        earlier += runs[i].length;
      }
#pragma unroll 1
      for (int along = group.member; any_lane(goes_on && along < longest); along += group.size) {
        lane_term<Word> terms[light_batch];
#pragma unroll
        for (int i = 0; i < light_batch; ++i) {
          terms[i] = term_at(runs[i], starts[i], along);
        }
        goes_on = step(runs, terms);
      }
    }
  }
  __syncwarp();
}

}  // namespace stipple::detail
