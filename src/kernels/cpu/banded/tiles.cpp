// Long tridiagonal systems, with a tile in each lane. The first pass leaves only a piece for each
// tile, and the second repeats its work once the edges are known.
#include "core/types.hpp"
#include "kernels/cpu/banded/lanes.hpp"
#include "portable/banded/sweep.hpp"

namespace stipple::detail::banded {
namespace {

constexpr int tile_leaves = 64;
constexpr int tile_rows = tile_leaves * leaf_rows;

/// Calls found(the later piece's leaf, the watch) for each joint.
template <class Node, class Found>
void join_all(Node* nodes, int64_t leaves, const Found& found) {
  for (int64_t span = 1; span < leaves; span *= 2) {
    for (int64_t left = 0; left + span < leaves; left += 2 * span) {
      found(left + span, nodes[left].join(nodes[left + span]));
    }
  }
}

template <class Node>
void split_all(Node* nodes, int64_t leaves) {
  for (auto span = static_cast<int64_t>(std::bit_ceil<uint64_t>(leaves) / 2); span > 0; span /= 2) {
    for (int64_t left = 0; left + span < leaves; left += 2 * span) {
      nodes[left].split(nodes[left + span]);
    }
  }
}

/// A tile for each lane, and copies of their rows.
template <class L>
struct tile_vector {
  using T = L::value;

  L::numbers system;
  L::numbers top;
  L::vector arrays[4][tile_rows];

  /// Neighbouring lanes take tiles that are neighbours in memory.
  void choose(const job<T>& work, int64_t tiles, int64_t vector) {
    for (int lane = 0; lane < L::count; ++lane) {
      const int64_t item = smaller(vector * L::count + lane, tiles * work.systems - 1);
      system[lane] = work.is_interleaved() ? item % work.systems : item / tiles;
      top[lane] = (work.is_interleaved() ? item / work.systems : item % tiles) * tile_rows;
    }
  }

  [[nodiscard]] L::numbers starts(layout steps) const {
    typename L::numbers result;
    for (int lane = 0; lane < L::count; ++lane) {
      result[lane] = steps(system[lane], top[lane]);
    }
    return result;
  }

  /// The rows that every lane has.
  [[nodiscard]] int64_t common_rows(const job<T>& work) const {
    return smaller<int64_t>(tile_rows, work.rows - std::ranges::max(top));
  }

  void load(const job<T>& work) {
    const int64_t common = common_rows(work);
    for (int i = 0; i < 4; ++i) {
      const layout steps = i < 3 ? work.in_matrix : work.in_b;
      const auto first = starts(steps);
      L::gather(i < 3 ? work.diagonals[i] : work.b, {&first, 1, steps.row, common}, arrays[i]);
    }
    const auto load_row = [&](int lane, int64_t row) {
      auto given = row_of<1>(work, system[lane], top[lane] + row);
      trim(given, top[lane] + row, work.rows);
      for (int i = 0; i < 4; ++i) {
        L::set(arrays[i][row], lane, given.at[i]);
      }
    };
    // The corners of the matrix, and what follows the shortest tile.
    for (int lane = 0; lane < L::count; ++lane) {
      load_row(lane, 0);
      for (int64_t row = common - 1; row < tile_rows; ++row) {
        load_row(lane, row);
      }
    }
  }

  /// From the first of the arrays.
  void store(const job<T>& work) const {
    const int64_t common = common_rows(work);
    const auto first = starts(work.in_x);
    L::scatter(arrays[0], {&first, 1, work.in_x.row, common}, work.x);
    for (int lane = 0; lane < L::count; ++lane) {
      for (int64_t row = common; row < smaller<int64_t>(tile_rows, work.rows - top[lane]); ++row) {
        work.x[first[lane] + row * work.in_x.row] = L::get(arrays[0][row], lane);
      }
    }
  }
};

template <class L, bool Pivots>
struct tile_solver {
  using T = L::value;
  using V = L::vector;
  using rules = partition<V, Pivots>;

  tile_vector<L> tiles;
  typename rules::leaf kept[tile_leaves];
  node<V, Pivots> nodes[tile_leaves];

  void go_up(const job<T>& work) {
    for (int64_t leaf = 0; leaf < tile_leaves; ++leaf) {
      leaf_equations<V> rows;
      STIPPLE_UNROLLED
      for (int i = 0; i < leaf_rows; ++i) {
        const int64_t row = leaf * leaf_rows + i;
        const auto& [lower, diagonal, upper, b] = tiles.arrays;
        rows[i] = {{lower[row], diagonal[row], upper[row], b[row]}};
      }
      watch_for<V> watch;
      nodes[leaf].piece = rules::reduce(rows, kept[leaf], watch);
      L::for_each_bad(watch, [&](int lane, const auto& bad) {
        report(work.faults, bad, tiles.system[lane],
               rows_of_leaf<Pivots>(tiles.top[lane] + leaf * leaf_rows, work.rows));
      });
    }
    join_all(nodes, tile_leaves, [&](int64_t leaf, const watch_for<V>& watch) {
      L::for_each_bad(watch, [&](int lane, const auto& bad) {
        report(work.faults, bad, tiles.system[lane],
               rows_of_joint(tiles.top[lane] + leaf * leaf_rows, work.rows));
      });
    });
  }

  void go_down() {
    split_all(nodes, tile_leaves);
    for (int64_t leaf = 0; leaf < tile_leaves; ++leaf) {
      V x[leaf_rows];
      rules::expand(kept[leaf], nodes[leaf].edges.left, nodes[leaf].edges.right, x);
      std::ranges::copy(x, tiles.arrays[0] + leaf * leaf_rows);
    }
  }

  /// `roots` has a node for each tile of each system.
  void run(const job<T>& work, node<T, Pivots>* roots, int64_t count, bool knows_edges) {
    tiles.load(work);
    L::run([&] { go_up(work); });
    // Nodes are runs of values, whichever of their members they hold.
    auto* const own = reinterpret_cast<V*>(nodes);
    for (int lane = 0; lane < L::count; ++lane) {
      auto* const root =
          reinterpret_cast<T*>(roots + tiles.system[lane] * count + tiles.top[lane] / tile_rows);
      for (std::size_t i = 0; i < sizeof *roots / sizeof(T); ++i) {
        if (knows_edges) {
          L::set(own[i], lane, root[i]);
        } else {
          root[i] = L::get(own[i], lane);
        }
      }
    }
    if (knows_edges) {
      L::run([&] { go_down(); });
      tiles.store(work);
    }
  }
};

template <class T, bool Pivots>
void solve_roots(const job<T>& work, int64_t system, node<T, Pivots>* roots, int64_t tiles) {
  join_all(roots, tiles, [&](int64_t tile, const watch_for<T>& watch) {
    if (!watch.fine) {
      report(work.faults, watch, system, rows_of_joint(tile * tile_rows, work.rows));
    }
  });
  if (const auto watch = roots->close(); !watch.fine) {
    report(work.faults, watch, system, rows_of_root<Pivots>(work.rows));
  }
  split_all(roots, tiles);
}

template <class L, bool Pivots, class T>
void solve_tiles(cpu_executor& ex, const job<T>& work) {
  const auto tiles = ceil_div<int64_t>(work.rows, tile_rows);
  const auto vectors = ceil_div<int64_t>(tiles * work.systems, L::count);
  const auto parts = static_cast<int>(smaller<int64_t>(ex.threads, vectors));
  auto* const roots = ex.scratch<node<T, Pivots>>(scratch_area::operand, tiles * work.systems);
  auto* const solvers = ex.scratch<tile_solver<L, Pivots>>(scratch_area::second_factor, parts);
  const auto pass = [&](bool knows_edges) {
    for_each_part(parts, [&](int part) {
      for (int64_t vector = part_start(vectors, part, parts);
           vector < part_start(vectors, part + 1, parts); ++vector) {
        solvers[part].tiles.choose(work, tiles, vector);
        solvers[part].run(work, roots, tiles, knows_edges);
      }
    });
  };
  pass(false);
  for_each_range(ex, work.systems, (work.systems - 1) * work.rows / leaf_rows,
                 [&](int64_t first, int64_t last) {
                   for (int64_t system = first; system < last; ++system) {
                     solve_roots(work, system, roots + system * tiles, tiles);
                   }
                 });
  pass(true);
}

}  // namespace

template <class T>
void solve_in_tiles(cpu_executor& ex, const job<T>& work) {
  with_best_lanes<T>([&]<class L>(L) {
    (work.pivots ? solve_tiles<L, true, T> : solve_tiles<L, false, T>)(ex, work);
  });
}

#define STIPPLE_INSTANTIATE(T) template void solve_in_tiles(cpu_executor&, const job<T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(STIPPLE_INSTANTIATE)

}  // namespace stipple::detail::banded
