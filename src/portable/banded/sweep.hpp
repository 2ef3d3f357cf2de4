// Gaussian elimination of a banded system from its first row to its last, and the way back.
#pragma once

#include "portable/banded/faults.hpp"

namespace stipple::detail::banded {

/// Taking row i solves for unknown i - Reach, so a system takes Reach rows of padding too.
template <class V, int Reach, bool Pivots>
struct forward_sweep {
  /// How many later unknowns each depends on. Exchanges double them.
  static constexpr int width = Pivots ? 2 * Reach : Reach;
  using solved = equation<V, width + 1>;

  /// The rows that have been no pivot yet. They begin as rows of the identity above the matrix.
  equation<V, 2 * Reach + 1> open[Reach];

  STIPPLE_SHARED static forward_sweep start() {
    forward_sweep result{};
    STIPPLE_UNROLLED
    for (int i = 0; i < Reach; ++i) {
      result.open[i].at[i] = one<V>();
    }
    return result;
  }

  STIPPLE_SHARED solved take(const band_row<V, Reach>& next, watch_for<V>& watch) {
    constexpr int last = 2 * Reach;
    band_row<V, Reach> all[Reach + 1];
    STIPPLE_UNROLLED
    for (int row = 0; row < Reach; ++row) {
      STIPPLE_UNROLLED
      for (int i = 0; i < last; ++i) {
        all[row].at[i] = open[row].at[i];
      }
      all[row].at[last] = V{};
      all[row].at[last + 1] = open[row].at[last];
    }
    all[Reach] = Pivots ? balanced(next) : next;
    const auto whole = eliminate<Pivots>(all, open, watch);
    solved result;
    STIPPLE_UNROLLED
    for (int i = 0; i < width; ++i) {
      result.at[i] = whole.at[i];
    }
    result.at[width] = whole.at[last];
    return result;
  }
};

/// Begins as zeros.
template <class V, int Width>
struct backward_sweep {
  V later[Width];

  STIPPLE_SHARED V take(const equation<V, Width + 1>& solved) {
    const V unknown = substitute(solved, later);
    STIPPLE_UNROLLED
    for (int i = Width - 1; i > 0; --i) {
      later[i] = later[i - 1];
    }
    later[0] = unknown;
    return unknown;
  }
};

/// Any row from the first on, padding included.
template <int Reach, class T>
STIPPLE_SHARED band_row<T, Reach> row_of(const job<T>& work, int64_t system, int64_t row) {
  const int64_t inside = smaller(row, work.rows - 1);
  band_row<T, Reach> result;
  STIPPLE_UNROLLED
  for (int i = 0; i <= 2 * Reach; ++i) {
    result.at[i] = work.diagonals[i][work.in_matrix(system, inside)];
  }
  result.at[2 * Reach + 1] = work.b[work.in_b(system, inside)];
  return result;
}

/// Calls step(i, load(i)) for each i up to `count`, with each load made Ahead steps early.
template <int Ahead, class Load, class Step>
STIPPLE_WORKER void walk(int64_t count, const Load& load, const Step& step) {
  decltype(load(0)) waiting[Ahead];
  STIPPLE_UNROLLED
  for (int i = 0; i < Ahead; ++i) {
    waiting[i] = load(smaller<int64_t>(i, count - 1));
  }
  for (int64_t first = 0; first < count; first += Ahead) {
    decltype(load(0)) ready[Ahead];
    STIPPLE_UNROLLED
    for (int i = 0; i < Ahead; ++i) {
      ready[i] = waiting[i];
      waiting[i] = load(smaller(first + Ahead + i, count - 1));
    }
    STIPPLE_UNROLLED
    for (int i = 0; i < Ahead; ++i) {
      if (first + i < count) {
        step(first + i, ready[i]);
      }
    }
  }
}

/// Solves one system. The values of its solved equations are kept `pitch` apart.
template <int Reach, bool Pivots, int Ahead, class T>
STIPPLE_WORKER void sweep_system(const job<T>& work, int64_t system, T* kept, int64_t pitch) {
  using forward = forward_sweep<T, Reach, Pivots>;
  constexpr int size = forward::width + 1;
  const int64_t rows = work.rows;
  auto down = forward::start();
  walk<Ahead>(
      rows + Reach, [&](int64_t row) { return row_of<Reach>(work, system, row); },
      [&](int64_t row, band_row<T, Reach> next) {
        if (row < Reach || row >= rows - Reach) {
          trim(next, row, rows);
        }
        watch_for<T> watch;
        const auto solved = down.take(next, watch);
        if (!watch.fine) {
          report(work.faults, watch, system, {larger<int64_t>(row - Reach, 0), rows - 1});
        }
        STIPPLE_UNROLLED
        for (int i = 0; i < size; ++i) {
          kept[(row * size + i) * pitch] = solved.at[i];
        }
      });
  backward_sweep<T, forward::width> up{};
  walk<Ahead>(
      rows,
      [&](int64_t done) {
        typename forward::solved solved;
        STIPPLE_UNROLLED
        for (int i = 0; i < size; ++i) {
          solved.at[i] = kept[((rows + Reach - 1 - done) * size + i) * pitch];
        }
        return solved;
      },
      [&](int64_t done, const typename forward::solved& solved) {
        work.x[work.in_x(system, rows - 1 - done)] = up.take(solved);
      });
}

/// The values that sweep_system keeps.
template <class T>
int64_t kept_by_sweep(const job<T>& work) {
  return (work.rows + work.reach) * ((work.pivots ? 2 : 1) * work.reach + 1);
}

}  // namespace stipple::detail::banded
