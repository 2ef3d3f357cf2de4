// Which rank owns each global index.
#pragma once

#include <stipple/distributed/communicator.hpp>

namespace stipple {

namespace detail {
struct distribution_state;
}

namespace mpi {

/// Global indices count from zero, and each has one owner. A rank owns fewer than 2^31 - 1, and may
/// own none. Copies share their state. The members but the four makers are local.
class STIPPLE_API distribution {
 public:
  /// Consecutive indices, in the order of the ranks.
  static distribution from_counts(const communicator& ranks, std::int64_t own_count);
  /// The same, with counts that differ by one node of so many indices at most.
  static distribution evenly(const communicator& ranks, std::int64_t size, int node_size = 1);
  /// Each rank lists its own, in its local order. The lists must cover 0 to size - 1 exactly once.
  static distribution from_indices(const communicator& ranks, std::span<const std::int64_t> own);
  /// The rank of each index, as rank 0 gives them. The other ranks' arrays are not read.
  static distribution from_owners(const communicator& ranks, std::span<const int> owners);

  [[nodiscard]] const communicator& ranks() const noexcept;
  [[nodiscard]] std::int64_t size() const noexcept;
  [[nodiscard]] std::int32_t local_size() const noexcept;
  [[nodiscard]] std::int64_t global_index(std::int32_t local) const;
  /// -1 unless this rank owns it.
  [[nodiscard]] std::int32_t local_index(std::int64_t global) const;

  [[nodiscard]] const detail::distribution_state& state() const noexcept { return *state_; }

 private:
  explicit distribution(std::shared_ptr<const detail::distribution_state> state)
      : state_(std::move(state)) {}

  std::shared_ptr<const detail::distribution_state> state_;
};

}  // namespace mpi
}  // namespace stipple
