// Banded systems in any layout, and their backward error in extended precision.
#pragma once

#include <algorithm>
#include <format>
#include <functional>
#include <stipple/banded.hpp>

#include "support/backends.hpp"
#include "support/bits.hpp"
#include "support/oracle.hpp"

inline constexpr std::array both_rules{st::pivoting::partial, st::pivoting::none};

using number = std::complex<double>;

/// Draws numbers whose parts lie between -1 and 1. For a real type, only the first counts.
struct dice {
  std::mt19937_64 engine;
  bool complex = false;

  double part() { return static_cast<double>(static_cast<int64_t>(engine())) * 0x1p-63; }
  number operator()() { return {part(), complex ? part() : 0}; }
};

/// The entry `offset` places to the right of the diagonal, in a row.
using recipe = std::function<number(dice& random, int64_t row, int offset)>;

inline number dominant(dice& random, int64_t /*row*/, int offset) {
  return offset == 0 ? random() + (random.part() < 0 ? -7.0 : 7.0) : random();
}

inline number uniform(dice& random, int64_t /*row*/, int /*offset*/) { return random(); }

struct arrangement {
  int64_t rows = 0;
  int64_t systems = 1;
  bool interleaved = false;
  /// Elements between the end of one run and the next, and before the first.
  int64_t gap = 0;
  int64_t lead = 0;

  [[nodiscard]] int64_t stride() const { return (interleaved ? systems : rows) + gap; }
  [[nodiscard]] int64_t size() const { return lead + stride() * (interleaved ? rows : systems); }
  [[nodiscard]] int64_t at(int64_t system, int64_t row) const {
    return lead + (interleaved ? row * stride() + system : system * stride() + row);
  }
  [[nodiscard]] std::string name() const {
    return std::format("{} {} systems of {} rows, gap {}, lead {}", systems,
                       interleaved ? "interleaved" : "strided", rows, gap, lead);
  }

  template <class V>
  auto view(V& array) const {
    return st::vector_view{array.data() + lead, array.size() - lead, array.space()};
  }
};

template <class T>
T as_type(number given) {
  if constexpr (is_complex<T>) {
    return static_cast<T>(given);
  } else {
    return static_cast<T>(given.real());
  }
}

/// NaN fills the gaps, and the corners outside the matrix.
template <class T>
std::vector<T> make_array(const arrangement& cells, int offset, const recipe& entry,
                          std::uint64_t seed) {
  dice random{std::mt19937_64(seed), is_complex<T>};
  std::vector<T> result(cells.size(), not_a_number<T>);
  for (int64_t system = 0; system < cells.systems; ++system) {
    for (int64_t row = std::max(0, -offset); row < cells.rows - std::max(0, offset); ++row) {
      result[cells.at(system, row)] = as_type<T>(entry(random, row, offset));
    }
  }
  return result;
}

/// The matrices of a batch, on the host and in a context's memory.
template <class T>
struct matrices {
  arrangement cells;
  int reach;
  std::vector<std::vector<T>> diagonals;
  std::vector<st::vector<T>> stored;

  matrices(st::context& ctx, const arrangement& layout, int side, const recipe& entry)
      : cells(layout), reach(side) {
    for (int offset = -reach; offset <= reach; ++offset) {
      diagonals.push_back(make_array<T>(cells, offset, entry, 10 + offset));
    }
    upload(ctx);
  }

  void upload(st::context& ctx) {
    stored.clear();
    for (const auto& diagonal : diagonals) {
      stored.emplace_back(ctx, diagonal);
    }
  }

  [[nodiscard]] st::banded_view<T> view() const {
    const auto at = [&](int i) { return cells.view(stored[i]); };
    return reach == 1 ? st::tridiagonal(at(0), at(1), at(2))
                      : st::pentadiagonal(at(0), at(1), at(2), at(3), at(4));
  }

  [[nodiscard]] st::banded_batch<T> batch() const {
    const st::batch_shape shape{cells.rows, cells.systems, cells.gap == 0 ? 0 : cells.stride()};
    return cells.interleaved ? st::interleaved_batch(view(), shape)
                             : st::strided_batch(view(), shape);
  }

  /// The largest |b - A x| / (||its row of A|| ||x|| + |b|) among the rows of one system, in
  /// roundings. A single matrix serves all.
  [[nodiscard]] double backward_error(int64_t system, const std::vector<T>& b,
                                      const arrangement& in_b, const std::vector<T>& x,
                                      const arrangement& in_x) const {
    using wide = std::conditional_t<is_complex<T>, std::complex<long double>, long double>;
    const auto size = [](wide v) { return std::abs(std::real(v)) + std::abs(std::imag(v)); };
    long double solution = 0;
    for (int64_t row = 0; row < cells.rows; ++row) {
      solution = std::max(solution, size(x[in_x.at(system, row)]));
    }
    long double worst = 0;
    for (int64_t row = 0; row < cells.rows; ++row) {
      const wide right = b[in_b.at(system, row)];
      wide left = right;
      long double row_size = 0;
      for (int offset = -reach; offset <= reach; ++offset) {
        if (row + offset >= 0 && row + offset < cells.rows) {
          const wide entry = diagonals[offset + reach][cells.at(system % cells.systems, row)];
          left -= entry * static_cast<wide>(x[in_x.at(system, row + offset)]);
          row_size += size(entry);
        }
      }
      if (!std::isfinite(size(left))) {
        return std::numeric_limits<double>::infinity();
      }
      worst = std::max(worst, size(left) / (row_size * solution + size(right)));
    }
    return static_cast<double>(worst / std::numeric_limits<real_of<T>>::epsilon());
  }
};
