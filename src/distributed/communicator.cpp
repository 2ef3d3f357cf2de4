#include <stipple/distributed/communicator.hpp>
#include <thread>

#include "core/host_shortage.hpp"
#include "ops/checks.hpp"
#include "solvers/spread/team.hpp"

namespace stipple::mpi {
namespace {

/// A rank that is not bound to cores would otherwise start a thread for each of the node's.
int threads_for(const detail::transport& link) {
  const int share = static_cast<int>(std::thread::hardware_concurrency()) / link.node_size;
  return std::clamp(share, 1, stipple::context::cpu().threads());
}

/// There is no team yet to tell the others of a shortage.
std::shared_ptr<detail::team> team_of(std::unique_ptr<detail::transport>& link) {
  detail::transport& others = *link;
  std::shared_ptr<detail::team> made;
  double shortages = 0;
  try {
    made = std::make_shared<detail::team>(link);
  } catch (const error&) {
    shortages = 1;
  }
  others.sum({&shortages, 1});
  if (shortages > 0) {
    throw error(detail::host_exhausted);
  }
  return made;
}

}  // namespace

communicator::communicator(std::unique_ptr<detail::transport> link, mpi::device device)
    : state_(team_of(link)) {
  detail::team& ranks = *state_;
  const detail::transport& place = ranks.link();
  together([&] {
    ranks.check_same("the device", {static_cast<double>(device)});
    detail::check_enumerator("the device", device, mpi::device::cuda);
    ranks.ctx = stipple::context::cpu(threads_for(place));
    if (device == mpi::device::cpu) {
      return;
    }
    std::optional<stipple::context> gpu;
    try {
      gpu = stipple::context::cuda(place.node_rank %
                                   std::max(stipple::context::cuda_device_count(), 1));
    } catch (const error& failure) {
      if (device == mpi::device::cuda || failure.code() != errc::no_device) {
        throw;
      }
    }
    // Each rank works the scalars out for itself, and the two back ends round differently.
    if (!ranks.any(!gpu)) {
      ranks.ctx = *std::move(gpu);
    }
  });
}

int communicator::rank() const noexcept { return state_->rank; }
int communicator::size() const noexcept { return state_->size; }
stipple::context& communicator::context() const noexcept { return state_->ctx; }
traffic communicator::take_traffic() const noexcept { return std::exchange(state_->traffic, {}); }
double communicator::sum(double own) const { return state_->sum(own); }
double communicator::largest(double own) const { return state_->largest(own); }
void communicator::run_together(const std::function<void()>& work) const { state_->together(work); }

}  // namespace stipple::mpi
