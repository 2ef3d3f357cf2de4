// Each rank also has the whole of a test's matrices and vectors, and what one process makes of
// them.
#pragma once

#include <algorithm>
#include <numeric>
#include <random>
#include <stipple/mpi.hpp>

#include "support/backends.hpp"

namespace mpi = st::mpi;
using complex = std::complex<double>;
using indices = std::vector<std::int64_t>;

/// Small integers, whose sums are exact.
template <class T>
std::vector<T> numbers(std::int64_t count, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::vector<T> result(count);
  for (T& each : result) {
    each = T(static_cast<float>(random() % 9) - 4);
    if constexpr (!std::floating_point<T>) {
      each.imag(static_cast<float>(random() % 9) - 4);
    }
  }
  return result;
}

template <class T>
struct triplets {
  std::int64_t row_count = 0;
  std::int64_t column_count = 0;
  indices rows{};
  indices columns{};
  std::vector<T> values{};

  void add(std::int64_t row, std::int64_t column, T value) {
    rows.push_back(row);
    columns.push_back(column);
    values.push_back(value);
  }

  [[nodiscard]] st::any_view<T> view() const {
    return {{.format = st::format::coo,
             .wide_indices = true,
             .wide_offsets = true,
             .rows = row_count,
             .cols = column_count,
             .nnz = std::ssize(values),
             .row_indices = rows.data(),
             .columns = columns.data()},
            values.data()};
  }

  [[nodiscard]] std::vector<T> times(const std::vector<T>& x, mpi::op op = mpi::op::none) const {
    std::vector<T> y(op == mpi::op::none ? row_count : column_count);
    for (std::size_t k = 0; k < values.size(); ++k) {
      T value = values[k];
      if constexpr (!std::floating_point<T>) {
        value = op == mpi::op::adjoint ? std::conj(value) : value;
      }
      op == mpi::op::none ? y[rows[k]] += value * x[columns[k]]
                          : y[columns[k]] += value * x[rows[k]];
    }
    return y;
  }
};

/// Entries at random places, with repeats, and a diagonal if one is given.
template <class T>
triplets<T> scattered(std::int64_t rows, std::int64_t cols, T diagonal = {}) {
  triplets<T> a{rows, cols};
  std::mt19937 random(2);
  for (const T value : numbers<T>(cols == 0 ? 0 : 4 * rows)) {
    const auto row = static_cast<std::int64_t>(random() % rows);
    a.add(row, static_cast<std::int64_t>(random() % cols), value);
  }
  for (std::int64_t i = 0; diagonal != T{} && i < std::min(rows, cols); ++i) {
    a.add(i, i, diagonal);
  }
  return a;
}

/// Diffusion on a square grid of nodes with so many unknowns, each of which is tied to the next one
/// of its node. Without an edge it is singular.
template <class T>
triplets<T> grid(std::int64_t side, bool has_edge = true, std::int64_t unknowns = 1) {
  triplets<T> a{side * side * unknowns, side * side * unknowns};
  for (std::int64_t i = 0; i < a.row_count; ++i) {
    for (const std::int64_t step : {unknowns, side * unknowns}) {
      const std::int64_t place = i / step % side;
      if (place + 1 < side) {
        a.add(i, i, 1);
        a.add(i, i + step, -1);
        a.add(i + step, i, -1);
        a.add(i + step, i + step, 1);
      }
      if (has_edge && (place == 0 || place + 1 == side)) {
        a.add(i, i, 1);
      }
    }
  }
  return a;
}

class on_ranks : public on_each_backend {
 protected:
  void SetUp() override {
    on_each_backend::SetUp();
    if (!IsSkipped()) {
      ranks_ = mpi::connect(MPI_COMM_WORLD,
                            GetParam() == st::memory::host ? mpi::device::cpu : mpi::device::cuda);
    }
  }

  const mpi::communicator& ranks() { return *ranks_; }
  bool is_first() { return ranks().rank() == 0; }
  bool is_last() { return ranks().rank() + 1 == ranks().size(); }

  mpi::distribution evenly(std::int64_t size) { return mpi::distribution::evenly(ranks(), size); }

  /// Of several ranks, the first has nothing.
  mpi::distribution with_idle_rank(std::int64_t size) {
    std::vector<int> owners(size);
    const int working = std::max(ranks().size() - 1, 1);
    for (std::int64_t i = 0; i < size; ++i) {
      owners[i] = ranks().size() - 1 - static_cast<int>(i * working / size);
    }
    return mpi::distribution::from_owners(ranks(), owners);
  }

  mpi::distribution shuffled(std::int64_t size) {
    indices all(size);
    std::ranges::iota(all, 0);
    std::ranges::shuffle(all, std::mt19937(3));
    const auto start = [&](std::int64_t rank) {
      return all.begin() + size * rank / ranks().size();
    };
    return mpi::distribution::from_indices(ranks(),
                                           {start(ranks().rank()), start(ranks().rank() + 1)});
  }

  std::vector<mpi::distribution> each_kind(std::int64_t size) {
    return {evenly(size), with_idle_rank(size), shuffled(size)};
  }

  template <class T>
  static std::vector<T> own_part(const mpi::distribution& layout, const std::vector<T>& whole) {
    std::vector<T> own(layout.local_size());
    for (std::int32_t i = 0; i < layout.local_size(); ++i) {
      own[i] = whole[layout.global_index(i)];
    }
    return own;
  }

  template <class T>
  static mpi::vector<T> spread(const mpi::distribution& layout, const std::vector<T>& whole) {
    mpi::vector<T> x(layout);
    st::copy(layout.ranks().context(), own_part(layout, whole), x.local());
    return x;
  }

  template <class T>
  static mpi::matrix<T> spread(const mpi::distribution& layout, const triplets<T>& whole) {
    return mpi::matrix<T>::scatter(layout, layout, whole.view());
  }

  template <class T>
  static void expect_equal(const mpi::vector<T>& x, const std::vector<T>& whole) {
    EXPECT_EQ(st::to_host(x.layout().ranks().context(), x.local()), own_part(x.layout(), whole));
  }

 private:
  std::optional<mpi::communicator> ranks_;
};
