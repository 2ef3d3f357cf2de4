// A tridiagonal system as a binary tree. A leaf of eight rows eliminates the unknowns that no other
// row holds, which leaves a `piece`: two equations in the unknowns at its edges. Neighbouring
// pieces join into one by eliminating the edge between them, and the root solves for its own edges.
// The way back down gives each piece its edges, and each leaf its unknowns.
//
// With pivoting this is Gaussian elimination with scaled partial pivoting on the whole matrix, with
// its columns in another order: every row that holds an unknown competes to be its pivot. So it
// does not matter whether a part is singular by itself. Leaves are short because the coefficients
// of the left edge can grow like Fibonacci's numbers along one.
#pragma once

#include "portable/banded/elimination.hpp"

namespace stipple::detail::banded {

inline constexpr int leaf_rows = 8;

template <class V>
using leaf_equations = band_row<V, 1>[leaf_rows];

template <class V, bool Pivots>
struct partition;

template <class V>
struct partition<V, true> {
  /// The first row of a leaf that has a pivot there.
  static constexpr int first_pivot = 1;

  /// The unknowns on both sides of a cut.
  struct edge {
    V before;
    V after;
  };

  /// In the left edge and then the right one.
  struct piece {
    equation<V, 5> at[2];
  };

  struct joint {
    equation<V, 6> before;
    equation<V, 5> after;
  };

  /// Each inner unknown, by the next two and the left edge.
  struct leaf {
    equation<V, 5> inner[leaf_rows - 2];
  };

  STIPPLE_SHARED static piece reduce(const leaf_equations<V>& rows, leaf& kept,
                                     watch_for<V>& watch) {
    const band_row<V, 1> top[2] = {balanced(rows[0]), balanced(rows[1])};
    const V* const first = top[0].at;
    const V* const second = top[1].at;
    equation<V, 5> open[2] = {{{first[2], V{}, first[0], first[1], first[3]}},
                              {{second[1], second[2], V{}, second[0], second[3]}}};
    STIPPLE_UNROLLED
    for (int i = 2; i < leaf_rows; ++i) {
      const V* const p = open[0].at;
      const V* const q = open[1].at;
      const band_row<V, 1> row = balanced(rows[i]);
      const V* const next = row.at;
      equation<V, 6> all[3] = {{{p[0], p[1], V{}, p[2], p[3], p[4]}},
                               {{q[0], q[1], V{}, q[2], q[3], q[4]}},
                               {{next[0], next[1], next[2], V{}, V{}, next[3]}}};
      kept.inner[i - 2] = eliminate<true>(all, open, watch);
    }
    const V* const p = open[0].at;
    const V* const q = open[1].at;
    return {{{{p[2], p[3], p[0], p[1], p[4]}}, {{q[2], q[3], q[0], q[1], q[4]}}}};
  }

  STIPPLE_SHARED static piece join(const piece& left, const piece& right, joint& kept,
                                   watch_for<V>& watch) {
    equation<V, 7> four[4];
    STIPPLE_UNROLLED
    for (int i = 0; i < 2; ++i) {
      const V* const p = left.at[i].at;
      const V* const q = right.at[i].at;
      four[i] = {{p[2], p[3], p[0], p[1], V{}, V{}, p[4]}};
      four[i + 2] = {{q[0], q[1], V{}, V{}, q[2], q[3], q[4]}};
    }
    equation<V, 6> three[3];
    piece joined;
    kept.before = eliminate<true>(four, three, watch);
    kept.after = eliminate<true>(three, joined.at, watch);
    return joined;
  }

  /// Nothing lies before the left edge of a whole system, or after the right one.
  STIPPLE_SHARED static void close(const piece& whole, edge& left, edge& right,
                                   watch_for<V>& watch) {
    const V* const p = whole.at[0].at;
    const V* const q = whole.at[1].at;
    equation<V, 3> two[2] = {{{p[1], p[2], p[4]}}, {{q[1], q[2], q[4]}}};
    equation<V, 2> last[1];
    const equation<V, 2> first = eliminate<true>(two, last, watch);
    right = {eliminate<true, V>(last, nullptr, watch).at[0], V{}};
    left = {V{}, substitute(first, {right.before})};
  }

  STIPPLE_SHARED static edge middle(const joint& kept, edge left, edge right) {
    const V after = substitute(kept.after, {left.before, left.after, right.before, right.after});
    return {substitute(kept.before, {after, left.before, left.after, right.before, right.after}),
            after};
  }

  STIPPLE_SHARED static void expand(const leaf& kept, edge left, edge right, V (&x)[leaf_rows]) {
    x[0] = left.after;
    x[leaf_rows - 1] = right.before;
    V beyond = right.after;
    STIPPLE_UNROLLED
    for (int i = leaf_rows - 2; i > 0; --i) {
      x[i] = substitute(kept.inner[i - 1], {x[i + 1], beyond, left.before, left.after});
      beyond = x[i + 1];
    }
  }
};

/// Each unknown is eliminated by its own row, as in cyclic reduction.
template <class V>
struct partition<V, false> {
  static constexpr int first_pivot = 0;

  /// The unknown before a cut.
  using edge = V;

  struct piece {
    /// The first unknown, by the right edge and the left one.
    equation<V, 3> first;
    /// The last row, in both edges and the unknown after them.
    equation<V, 4> last;
  };

  /// By the next unknown or edge, and the left edge.
  using joint = equation<V, 3>;

  struct leaf {
    joint inner[leaf_rows - 1];
  };

  /// Puts a solved unknown into an equation {it, the left edge, the right-hand side}.
  STIPPLE_SHARED static equation<V, 3> passed_on(const equation<V, 3>& given, const joint& solved) {
    return {{minus_product(V{}, given.at[0], solved.at[0]),
             minus_product(given.at[1], given.at[0], solved.at[1]),
             minus_product(given.at[2], given.at[0], solved.at[2])}};
  }

  /// Puts a solved unknown into the row after it.
  STIPPLE_SHARED static equation<V, 4> carried(const equation<V, 4>& row, const joint& solved) {
    return {{minus_product(V{}, row.at[0], solved.at[1]),
             minus_product(row.at[1], row.at[0], solved.at[0]), row.at[2],
             minus_product(row.at[3], row.at[0], solved.at[2])}};
  }

  STIPPLE_SHARED static joint solved_for_middle(const equation<V, 4>& row, watch_for<V>& watch) {
    equation<V, 4> alone[1] = {{{row.at[1], row.at[2], row.at[0], row.at[3]}}};
    return eliminate<false, V>(alone, nullptr, watch);
  }

  STIPPLE_SHARED static piece reduce(const leaf_equations<V>& rows, leaf& kept,
                                     watch_for<V>& watch) {
    piece result{{}, rows[0]};
    STIPPLE_UNROLLED
    for (int i = 0; i < leaf_rows - 1; ++i) {
      const joint solved = solved_for_middle(result.last, watch);
      result = {i == 0 ? solved : passed_on(result.first, solved), carried(rows[i + 1], solved)};
      kept.inner[i] = solved;
    }
    return result;
  }

  STIPPLE_SHARED static piece join(const piece& left, const piece& right, joint& kept,
                                   watch_for<V>& watch) {
    const V* const row = left.last.at;
    const V* const next = right.first.at;
    kept = solved_for_middle(
        {{row[0], minus_product(row[1], row[2], next[1]), minus_product(V{}, row[2], next[0]),
          minus_product(row[3], row[2], next[2])}},
        watch);
    return {passed_on(left.first, kept), carried(right.last, kept)};
  }

  STIPPLE_SHARED static void close(const piece& whole, edge& left, edge& right,
                                   watch_for<V>& watch) {
    right = solved_for_middle(whole.last, watch).at[2];
    left = V{};
  }

  STIPPLE_SHARED static edge middle(const joint& kept, edge left, edge right) {
    return substitute(kept, {right, left});
  }

  STIPPLE_SHARED static void expand(const leaf& kept, edge left, edge right, V (&x)[leaf_rows]) {
    x[leaf_rows - 1] = right;
    STIPPLE_UNROLLED
    for (int i = leaf_rows - 2; i >= 0; --i) {
      x[i] = middle(kept.inner[i], left, x[i + 1]);
    }
  }
};

/// The tree is kept in a node for each leaf. A node holds the piece that begins at its leaf, until
/// that joins the one before it; then their joint; and on the way down, that piece's edges.
template <class V, bool Pivots>
union node {
  using rules = partition<V, Pivots>;

  struct both_edges {
    typename rules::edge left;
    typename rules::edge right;
  };

  typename rules::piece piece;
  typename rules::joint joint;
  both_edges edges;

  STIPPLE_SHARED watch_for<V> join(node& next) {
    watch_for<V> watch;
    typename rules::joint kept;
    piece = rules::join(piece, next.piece, kept, watch);
    next.joint = kept;
    return watch;
  }

  STIPPLE_SHARED watch_for<V> close() {
    watch_for<V> watch;
    both_edges found;
    rules::close(piece, found.left, found.right, watch);
    edges = found;
    return watch;
  }

  STIPPLE_SHARED void split(node& next) {
    const both_edges outer = edges;
    const auto middle = rules::middle(next.joint, outer.left, outer.right);
    edges.right = middle;
    next.edges = {middle, outer.right};
  }
};

}  // namespace stipple::detail::banded
