// A lane takes a row, and waits for the rows that it names: in its warp through shuffles, in its
// block through shared memory, and else through L2. A length is its own flag, as none is zero.
//
// Blocks take their rows by ticket, so all that one waits for has started. A lane never holds up
// another of its warp, which may begin a new chain.
#include "exec/chains.hpp"
#include "exec/cuda/parallel.cuh"

namespace stipple::detail {
namespace {

constexpr int chain_threads = 512;
constexpr int polls = 4;
/// Above every length and turn, with room to add a warp's rows.
constexpr uint32_t unknown = 1U << 31U;

struct chain_words {
  uint64_t longest;
  uint32_t tickets;
};

/// Where lengths appear.
struct length_board {
  volatile uint32_t* everywhere;
  volatile uint32_t* in_block;
  uint32_t block_first;

  [[nodiscard]] __device__ volatile uint32_t& operator[](uint32_t turn) const {
    return turn >= block_first ? in_block[turn - block_first] : everywhere[turn];
  }
};

/// The entries of a row that name rows before its warp's, and how far they have been seen to.
struct outer_entries {
  triangle_pattern a;
  int64_t first;
  uint32_t count;
  uint32_t fetched = 0;
  uint32_t awaited[polls] = {unknown, unknown, unknown, unknown};

  [[nodiscard]] __device__ uint32_t named(int64_t row_first, uint32_t k) const {
    const int64_t position = a.upper ? row_first - k : row_first + k;
    return static_cast<uint32_t>(a.turn(a.rows.column(position)));
  }

  /// `unknown` if there is none.
  [[nodiscard]] __device__ uint32_t first_awaited() const {
    return smaller(smaller(awaited[0], awaited[1]), smaller(awaited[2], awaited[3]));
  }

  [[nodiscard]] __device__ bool can_fetch() const {
    return first_awaited() == unknown && fetched < count;
  }

  /// Returns the longest of those that have newly appeared.
  __device__ uint32_t poll(const length_board& board) {
    if (can_fetch()) {
#pragma unroll
      for (int i = 0; i < polls; ++i) {
        awaited[i] = fetched + i < count ? named(first, fetched + i) : unknown;
      }
      fetched = smaller(count, fetched + polls);
    }
    uint32_t seen[polls];
#pragma unroll
    for (int i = 0; i < polls; ++i) {
      seen[i] = awaited[i] == unknown ? 0 : board[awaited[i]];
    }
    uint32_t longest = 0;
#pragma unroll
    for (int i = 0; i < polls; ++i) {
      awaited[i] = seen[i] == 0 ? awaited[i] : unknown;
      longest = larger(longest, seen[i]);
    }
    return longest;
  }

  /// Waits until the first awaited length of some lane has appeared, and returns this lane's if it
  /// has. The short loop leaves the scheduler's time to the warp that is being waited for.
  __device__ uint32_t await_any(const length_board& board) {
    const uint32_t turn = first_awaited();
    const volatile uint32_t* const box = turn == unknown ? nullptr : &board[turn];
    uint32_t seen = 0;
    while (lanes_where((seen = box == nullptr ? 0 : *box) != 0) == 0) {
    }
#pragma unroll
    for (uint32_t& each : awaited) {
      each = seen != 0 && each == turn ? unknown : each;
    }
    return seen;
  }

  /// If few of the warp's rows are long, it takes each a long step on, as far as lengths are known.
  __device__ uint32_t hasten_long_rows(const length_board& board) {
    constexpr uint32_t stride = polls * warp_size;
    uint32_t lanes = lanes_where(can_fetch() && count - fetched >= stride);
    uint32_t own_longest = 0;
    for (lanes = count_ones(lanes) <= warp_size / 4 ? lanes : 0; lanes != 0; lanes &= lanes - 1) {
      const int owner = first_lane(lanes);
      const int64_t row_first = from_lane(first, owner);
      const uint32_t start = from_lane(fetched, owner) + lane_in_warp();
      uint32_t turns[polls];
#pragma unroll
      for (int i = 0; i < polls; ++i) {
        turns[i] = named(row_first, start + i * warp_size);
      }
      uint32_t seen[polls];
#pragma unroll
      for (int i = 0; i < polls; ++i) {
        seen[i] = board[turns[i]];
      }
      uint32_t longest = 0;
      uint32_t known = stride;
#pragma unroll
      for (int i = polls - 1; i >= 0; --i) {
        const uint32_t missing = lanes_where(seen[i] == 0);
        known = missing == 0 ? known : i * warp_size + first_lane(missing);
        longest = larger(longest, seen[i]);
      }
      longest = warp_largest(longest);
      if (lane_in_warp() == owner) {
        fetched += known;
        own_longest = longest;
      }
    }
    return own_longest;
  }
};

/// What a row takes from the rows of its own warp.
struct inner_entries {
  /// The lanes that it names and has yet to hear from.
  uint32_t awaited;
  /// How many lanes just below it each name the one before.
  int chained;
  /// Whether those chains imply all else that the warp's rows name, as on a grid.
  bool chains_suffice;

  __device__ explicit inner_entries(uint32_t named) : awaited(named) {
    const int lane = lane_in_warp();
    const uint32_t linked = lanes_where(lane > 0 && (named >> (lane - 1)) != 0);
    chained = __clz(static_cast<int>(~linked << (warp_size - 1 - lane)));
    chains_suffice = lanes_where(low_bits(named, lane - chained) != 0) == 0;
  }

  /// Given whether a row has heard from all outside the warp, returns the lanes whose length is
  /// now final.
  __device__ uint32_t settle(bool open, uint32_t settled, uint32_t& length) {
    if (chains_suffice) {
      uint32_t reach = open ? length : unknown;
#pragma unroll
      for (int step = 1; step < warp_size; step *= 2) {
        const uint32_t below = from_lane_below(reach, step) + step;
        reach = step <= chained ? larger(reach, below) : reach;
      }
      length = reach < unknown ? reach : length;
      return lanes_where(reach < unknown);
    }
    for (uint32_t fresh; (fresh = lanes_where(open && awaited == 0) & ~settled) != 0;) {
      for (uint32_t left = fresh; left != 0; left &= left - 1) {
        const uint32_t heard = from_lane(length, first_lane(left));
        length = (awaited & left & -left) != 0 ? larger(length, heard + 1) : length;
      }
      awaited &= ~fresh;
      settled |= fresh;
    }
    return settled;
  }
};

__global__ void __launch_bounds__(chain_threads, 2048 / chain_threads)
    chains_kernel(triangle_pattern a, uint32_t* lengths, chain_words* words) {
  __shared__ uint32_t in_block[chain_threads];
  __shared__ uint32_t ticket;
  in_block[threadIdx.x] = 0;
  if (threadIdx.x == 0) {
    ticket = atomicAdd(&words->tickets, 1U);
  }
  __syncthreads();
  const length_board board{lengths, in_block, ticket * chain_threads};
  const uint32_t turn = board.block_first + threadIdx.x;
  const uint32_t warp_first = turn - lane_in_warp();
  const bool present = turn < a.rows.rows;
  const strided_run entries = present ? a.entries_of(a.turn(turn)) : strided_run{};
  outer_entries outer{a, entries.first, static_cast<uint32_t>(entries.count)};
  uint32_t named_lanes = 0;
  for (; outer.count > 0; --outer.count) {
    const uint32_t named = outer.named(outer.first, outer.count - 1);
    if (named < warp_first) {
      break;
    }
    named_lanes |= 1U << (named - warp_first);
  }
  inner_entries inner(named_lanes);

  uint32_t length = 1;
  uint32_t opened = 0;
  for (uint32_t settled = 0; settled != whole_warp;) {
    length = larger(length, outer.hasten_long_rows(board) + 1);
    length = larger(length, outer.poll(board) + 1);
    const bool open = outer.first_awaited() == unknown && outer.fetched == outer.count;
    if (const uint32_t now_open = lanes_where(open); now_open != opened) {
      const uint32_t fresh = inner.settle(open, settled, length) & ~settled;
      if ((fresh >> lane_in_warp()) % 2 != 0 && present) {
        board.in_block[threadIdx.x] = length;
        board.everywhere[turn] = length;
      }
      settled |= fresh;
      opened = now_open;
    } else if (lanes_where(outer.can_fetch()) == 0) {
      length = larger(length, outer.await_any(board) + 1);
    }
  }
  const uint32_t longest = warp_largest(length);
  if (lane_in_warp() == 0) {
    raise_to(words->longest, longest);
  }
}

}  // namespace

int64_t measure_chains(cuda_executor& ex, const triangle_pattern& a, uint32_t* lengths) {
  if (a.rows.rows == 0) {
    return 0;
  }
  const auto owned_words = ex.allocate<chain_words>(1);
  chain_words* const words = owned_words.data();
  for_each(ex, a.rows.rows, [=] __device__(int64_t turn) {
    lengths[turn] = 0;
    if (turn == 0) {
      *words = {};
    }
  });
  launch(ex, {.blocks = ceil_div<int64_t>(a.rows.rows, chain_threads), .threads = chain_threads},
         chains_kernel, a, lengths, words);
  return static_cast<int64_t>(ex.read(&words->longest));
}

}  // namespace stipple::detail
