// How one level of the trees of tridiagonal systems is shared among blocks and their threads.
#pragma once

#include "core/divider.hpp"
#include "exec/cuda/warp.cuh"
#include "portable/banded/job.hpp"

namespace stipple::detail::banded {

/// Leaves one item of shared memory out after each row of banks, so that steps of a power of two
/// meet different banks.
template <class T>
STIPPLE_SHARED constexpr int spread(int item) {
  return item + static_cast<int>(static_cast<uint32_t>(item) / (128 / sizeof(T)));
}

/// A block's part: the same leaves of some neighbouring systems.
struct tile {
  /// Counted along a system.
  int index;
  int64_t first_system;
  int64_t first_leaf;
  int systems;
  int leaves;
};

/// Within a tile.
struct place {
  int system;
  int leaf;
};

struct tiling {
  int64_t rows;
  int64_t systems;
  /// Of each system. Above the lowest level, each is a tile of the level below.
  int64_t leaves;
  int64_t rows_in_leaf;
  int tile_systems;
  /// A power of two, unless it is all of them.
  int tile_leaves;
  /// Whether neighbouring threads take neighbouring systems, and not neighbouring leaves.
  bool across;
  int groups;
  divider by_groups;
  divider by_systems;
  divider by_leaves;

  [[nodiscard]] int64_t tiles() const { return ceil_div<int64_t>(leaves, tile_leaves); }

  /// Neighbouring blocks take the same rows, of which they may share the matrix or a cache line.
  [[nodiscard]] __device__ tile tile_of(int block) const {
    const int index = by_groups(block);
    const int64_t first_system = int64_t{block - index * groups} * tile_systems;
    const int64_t first_leaf = int64_t{index} * tile_leaves;
    return {index, first_system, first_leaf,
            static_cast<int>(smaller<int64_t>(tile_systems, systems - first_system)),
            static_cast<int>(smaller<int64_t>(tile_leaves, leaves - first_leaf))};
  }

  [[nodiscard]] __device__ place place_across(int thread) const {
    const int leaf = by_systems(thread);
    return {thread - leaf * tile_systems, leaf};
  }

  [[nodiscard]] __device__ place place_along(int thread) const {
    const int system = by_leaves(thread);
    return {system, thread - system * tile_leaves};
  }

  [[nodiscard]] __device__ place place_of(int thread) const {
    return across ? place_across(thread) : place_along(thread);
  }

  [[nodiscard]] __device__ int thread_at(int system, int leaf) const {
    return across ? leaf * tile_systems + system : system * tile_leaves + leaf;
  }
};

}  // namespace stipple::detail::banded
