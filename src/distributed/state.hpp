// What the public classes keep. They turn the caller's global indices into the numbers of
// solvers/spread/, which run one rank after another.
#pragma once

#include <stipple/distributed/matrix.hpp>

#include "ops/checks.hpp"
#include "solvers/shared_rows.hpp"

namespace stipple::detail {

struct distribution_state {
  mpi::communicator ranks;
  shared_numbering numbers;
  /// Null if the global indices are the numbers, and the rest is then empty. Otherwise each rank
  /// knows the numbers of an even share of the indices.
  shared_numbering shares{};
  std::vector<int64_t> directory{};
  /// This rank's indices in their local order, and those local places in the order of the indices.
  std::vector<int64_t> indices{};
  std::vector<int32_t> by_index{};

  [[nodiscard]] team& all() const { return *numbers->ranks; }
  [[nodiscard]] int32_t local_index(int64_t global) const;

  /// In place. Throws if one is out of range; `what` names it.
  void number(const char* what, std::span<int64_t> global) const;
  /// The reverse.
  void name(std::span<int64_t> numbered) const;

  /// Whether they put this rank's indices alike.
  [[nodiscard]] bool is_like(const distribution_state& other) const;
};

/// Checks a rank's part of a vector.
template <class T>
void check_part(const char* name, const mpi::part<T>& x, const mpi::distribution& layout) {
  if (x.layout != nullptr && !x.layout->state().is_like(layout.state())) {
    fail(errc::shape_mismatch, "{} has another distribution than is needed", name);
  }
  check_vector(layout.ranks().context(), name, x.view, layout.local_size());
}

/// Returns what make() does, as one call of all the ranks.
template <class Make>
auto jointly(team& ranks, const Make& make) {
  std::optional<decltype(make())> result;
  ranks.together([&] { result.emplace(make()); });
  return *std::move(result);
}

template <value T>
struct spread_matrix {
  /// Prepares the own block for products. All ranks call it.
  spread_matrix(mpi::distribution of_rows, mpi::distribution of_cols, shared_rows<T> own,
                const mpi::matrix_options& options);

  mpi::distribution rows;
  mpi::distribution cols;
  shared_rows<T> entries;
  /// The own block again, in a format that the caller chose.
  std::optional<any_matrix<T>> formatted;
  int64_t nnz = 0;
};

}  // namespace stipple::detail
