// Tridiagonal systems. Each thread keeps a leaf in its registers, and a block works through the
// tree of its tile in shared memory. A system that takes several tiles is read twice: the first
// pass leaves only a piece for each tile, and the second repeats its work once the edges are known.
#include <bit>

#include "core/types.hpp"
#include "kernels/cuda/banded/leaves.cuh"
#include "portable/banded/faults.hpp"

namespace stipple::detail::banded {
namespace {

/// Several small blocks on a multiprocessor let some load while others work through their trees.
constexpr int usual_threads = 128;
/// Of each row of an interleaved batch, a tile takes at least two sectors if it can then hold
/// whole systems, and else a cache line.
constexpr int narrow_bytes = 64;
constexpr int wide_bytes = 128;

/// Registers set the limit.
template <class T>
constexpr int most_threads = sizeof(T) > sizeof(double) ? 256 : 512;

enum class pass : std::uint8_t { whole, upward, downward };

template <class T, bool Pivots>
struct level {
  using tree_node = node<T, Pivots>;

  tiling shape;
  fault_sink faults;
  /// A node for each tile of each system, unless the pass is whole.
  tree_node* above;
  pass mode;

  /// The way down begins with the tiles that the way up left in the cache.
  [[nodiscard]] __device__ tile tile_of_block() const {
    const uint32_t block = blockIdx.x;
    return shape.tile_of(static_cast<int>(mode == pass::downward ? gridDim.x - 1 - block : block));
  }

  /// Turns the pieces of a tile's leaves into their edges, unless the pass is upward. The lowest
  /// threads do the work of each stage, so that few warps issue it.
  __device__ void solve_tree(const tile& part, tree_node* nodes) const {
    const place worker = shape.place_across(static_cast<int>(threadIdx.x));
    const int64_t system = part.first_system + worker.system;
    const int leaves = worker.system < part.systems ? part.leaves : 0;
    const auto node_at = [&](int leaf) -> tree_node& {
      return nodes[spread<T>(shape.thread_at(worker.system, leaf))];
    };
    int span = 1;
    __syncthreads();
    for (; span < part.leaves; span *= 2) {
      if (const int left = 2 * span * worker.leaf; left + span < leaves) {
        if (const auto watch = node_at(left).join(node_at(left + span)); !watch.fine) {
          const int64_t top = (part.first_leaf + left + span) * shape.rows_in_leaf;
          report(faults, watch, system, rows_of_joint(top, shape.rows));
        }
      }
      __syncthreads();
    }
    if (worker.leaf == 0 && leaves > 0) {
      tree_node& root = node_at(0);
      if (mode == pass::upward) {
        above[part.index * shape.systems + system].piece = root.piece;
      } else if (mode == pass::downward) {
        root.edges = above[part.index * shape.systems + system].edges;
      } else if (const auto watch = root.close(); !watch.fine) {
        report(faults, watch, system, rows_of_root<Pivots>(shape.rows));
      }
    }
    if (mode == pass::upward) {
      return;
    }
    for (span /= 2; span > 0; span /= 2) {
      if (const int left = 2 * span * worker.leaf; left + span < leaves) {
        node_at(left).split(node_at(left + span));
      }
      __syncthreads();
    }
    if (part.leaves == 1) {
      __syncthreads();
    }
  }
};

template <class T, bool Pivots>
__global__ void __launch_bounds__(most_threads<T>, sizeof(T) == 4 ? 2 : 1)
    rows_kernel(const __grid_constant__ level<T, Pivots> own, const __grid_constant__ job<T> work,
                access way) {
  using rules = partition<T, Pivots>;
  extern __shared__ uint4 tile_memory[];
  auto* const nodes = reinterpret_cast<node<T, Pivots>*>(tile_memory);
  T* const exchange = reinterpret_cast<T*>(nodes + spread<T>(static_cast<int>(blockDim.x))) +
                      warp_in_block() * leaf_mover<T>::traded_by_warp;
  const auto thread = static_cast<int>(threadIdx.x);
  const tile part = own.tile_of_block();
  const place at = own.shape.place_of(thread);
  const leaf_mover<T> mover{work, own.shape, part, way, exchange};
  admit_next_kernel();
  await_previous_kernel();

  leaf_equations<T> rows;
  mover.load(at, rows);
  typename rules::leaf kept;
  watch_for<T> watch;
  node<T, Pivots>& mine = nodes[spread<T>(thread)];
  mine.piece = rules::reduce(rows, kept, watch);
  if (!watch.fine) {
    const auto top = mover.cell_at(at, 0);
    report(own.faults, watch, top.system, rows_of_leaf<Pivots>(top.row, work.rows));
  }
  own.solve_tree(part, nodes);
  if (own.mode != pass::upward) {
    typename leaf_mover<T>::values x;
    rules::expand(kept, mine.edges.left, mine.edges.right, x.at);
    mover.store(at, x);
  }
}

/// Its leaves are the nodes of the tiles below.
template <class T, bool Pivots>
__global__ void __launch_bounds__(most_threads<T>)
    pieces_kernel(const __grid_constant__ level<T, Pivots> own, node<T, Pivots>* below) {
  extern __shared__ uint4 tile_memory[];
  auto* const nodes = reinterpret_cast<node<T, Pivots>*>(tile_memory);
  const auto thread = static_cast<int>(threadIdx.x);
  const tile part = own.tile_of_block();
  const place at = own.shape.place_of(thread);
  const bool inside = at.system < part.systems && at.leaf < part.leaves;
  const int64_t leaf =
      (part.first_leaf + at.leaf) * own.shape.systems + part.first_system + at.system;
  admit_next_kernel();
  await_previous_kernel();
  if (inside) {
    nodes[spread<T>(thread)].piece = below[leaf].piece;
  }
  own.solve_tree(part, nodes);
  if (inside && own.mode != pass::upward) {
    below[leaf].edges = nodes[spread<T>(thread)].edges;
  }
}

template <class T, bool Pivots>
class planner {
 public:
  planner(cuda_executor& ex, const job<T>& work) : ex_(ex), work_(work) {
    while (shared_bytes(threads_, access::traded) > ex.most_shared_bytes - 1024U) {
      threads_ /= 2;
    }
  }

  void run() {
    // Each level has at most a quarter of the leaves of the one below.
    tiling levels[band_position::index_bits / 2];
    int64_t starts[std::size(levels) + 1] = {};
    levels[0] = tile_rows();
    int top = 0;
    for (; levels[top].tiles() > 1; ++top) {
      starts[top + 1] = starts[top] + levels[top].tiles() * work_.systems;
      levels[top + 1] = tile_pieces(levels[top]);
    }
    auto* const nodes = ex_.scratch<node<T, Pivots>>(scratch_area::operand, starts[top]);
    const auto run_level = [&](int height, pass mode) {
      const tiling& shape = levels[height];
      const level<T, Pivots> own{shape, work_.faults, nodes + starts[height], mode};
      const int threads = round_up(shape.tile_systems * shape.tile_leaves, warp_size);
      const access way = height == 0 ? access_for(shape) : access::singly;
      const launch_shape grid{shape.tiles() * shape.groups, threads, shared_bytes(threads, way),
                              true};
      if (height == 0) {
        launch(ex_, grid, rows_kernel<T, Pivots>, own, work_, way);
      } else {
        launch(ex_, grid, pieces_kernel<T, Pivots>, own, nodes + starts[height - 1]);
      }
    };
    for (int height = 0; height < top; ++height) {
      run_level(height, pass::upward);
    }
    run_level(top, pass::whole);
    for (int height = top - 1; height >= 0; --height) {
      run_level(height, pass::downward);
    }
  }

 private:
  static std::size_t shared_bytes(int threads, access way) {
    const int traded = way == access::traded ? threads / warp_size : 0;
    return spread<T>(threads) * sizeof(node<T, Pivots>) +
           traded * leaf_mover<T>::traded_by_warp * sizeof(T);
  }

  [[nodiscard]] access access_for(const tiling& shape) const {
    if (shape.across) {
      return access::singly;
    }
    const auto allows_units = [&](const T* array, layout steps) {
      return steps.row == 1 && allows_wide_loads(array) &&
             steps.system * sizeof(T) % sizeof(uint4) == 0;
    };
    bool aligned = allows_units(work_.b, work_.in_b) && allows_units(work_.x, work_.in_x);
    for (int i = 0; i < 3; ++i) {
      aligned = aligned && allows_units(work_.diagonals[i], work_.in_matrix);
    }
    return aligned ? access::in_units : access::traded;
  }

  [[nodiscard]] tiling make_tiling(int64_t leaves, int64_t rows_in_leaf, int64_t tile_systems,
                                   int64_t tile_leaves, bool across) const {
    tile_systems = smaller(tile_systems, work_.systems);
    const int64_t groups = ceil_div(work_.systems, tile_systems);
    if (groups > narrow_max) {
      throw error(errc::over_limit, "the batch needs more blocks than a GPU grid can have");
    }
    return {work_.rows,
            work_.systems,
            leaves,
            rows_in_leaf,
            static_cast<int>(tile_systems),
            static_cast<int>(tile_leaves),
            across,
            static_cast<int>(groups),
            divider(groups),
            divider(tile_systems),
            divider(tile_leaves)};
  }

  /// A tile takes whole systems if it can.
  [[nodiscard]] tiling tile_rows() const {
    const auto leaves = ceil_div<int64_t>(work_.rows, leaf_rows);
    const bool across = work_.is_interleaved();
    const auto systems_in = [&](int bytes) {
      return across ? smaller<int64_t>(bytes / sizeof(T), work_.systems) : 1;
    };
    if (const int64_t fewest = systems_in(narrow_bytes); leaves * fewest <= threads_) {
      const int64_t more = usual_threads / leaves / fewest;
      return make_tiling(leaves, leaf_rows, fewest * larger<int64_t>(more, 1), leaves, across);
    }
    const int64_t systems = systems_in(wide_bytes);
    const auto tile_leaves = static_cast<uint32_t>(usual_threads / systems);
    return make_tiling(leaves, leaf_rows, systems, std::bit_floor(tile_leaves), across);
  }

  [[nodiscard]] tiling tile_pieces(const tiling& below) const {
    const int64_t leaves = below.tiles();
    const int64_t tile_leaves = leaves <= threads_ ? leaves : threads_ / 4;
    return make_tiling(leaves, below.rows_in_leaf * below.tile_leaves,
                       larger<int64_t>(usual_threads / tile_leaves, 1), tile_leaves, true);
  }

  cuda_executor& ex_;
  const job<T>& work_;
  int threads_ = most_threads<T>;
};

}  // namespace

template <class T>
void solve_in_tiles(cuda_executor& ex, const job<T>& work) {
  if (work.pivots) {
    planner<T, true>(ex, work).run();
  } else {
    planner<T, false>(ex, work).run();
  }
}

#define STIPPLE_INSTANTIATE(T) template void solve_in_tiles(cuda_executor&, const job<T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(STIPPLE_INSTANTIATE)

}  // namespace stipple::detail::banded
