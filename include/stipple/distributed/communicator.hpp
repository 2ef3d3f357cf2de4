// The ranks that work together. Unless a call in stipple::mpi is marked as local, all ranks make
// it, in the same order; and if it fails on one, it throws the same error on all.
#pragma once

#include <functional>
#include <stipple/context.hpp>
#include <stipple/detail/transport.hpp>

namespace stipple {

namespace detail {
class team;
}

namespace mpi {

enum class device : std::uint8_t {
  /// GPUs if every rank has one, else CPUs.
  best,
  cpu,
  cuda
};

/// What one rank has sent.
struct traffic {
  std::int64_t messages = 0;
  std::int64_t bytes = 0;
  std::int64_t reductions = 0;
};

/// Copies refer to the same ranks. It and all that is made from it serve one thread at a time.
class STIPPLE_API communicator {
 public:
  /// For `connect`.
  communicator(std::unique_ptr<detail::transport> link, mpi::device device);

  /// These four are local.
  [[nodiscard]] int rank() const noexcept;
  [[nodiscard]] int size() const noexcept;
  /// Where this rank works: a GPU that is chosen by its place on the node, or its share of cores.
  [[nodiscard]] stipple::context& context() const noexcept;
  /// Since the last call of this function.
  [[nodiscard]] traffic take_traffic() const noexcept;

  [[nodiscard]] double sum(double own) const;
  [[nodiscard]] double largest(double own) const;

  /// Runs work of the caller's, such as reading a file on one rank. If it throws on any rank, this
  /// throws on all.
  template <std::invocable Work>
  void together(Work&& work) const {  // NOLINT(cppcoreguidelines-missing-std-forward)
    // A copy of the work might not fit in one rank's memory.
    run_together(std::ref(work));
  }

  [[nodiscard]] const std::shared_ptr<detail::team>& state() const noexcept { return state_; }

 private:
  void run_together(const std::function<void()>& work) const;

  std::shared_ptr<detail::team> state_;
};

}  // namespace mpi
}  // namespace stipple
