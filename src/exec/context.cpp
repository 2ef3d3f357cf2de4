#include "core/fail.hpp"
#include "exec/dispatch.hpp"

namespace stipple {
namespace {

std::string cuda_obstacle([[maybe_unused]] int device) {
#ifdef STIPPLE_HAS_CUDA
  return detail::cuda_executor::obstacle(device);
#else
  return "this build of Stipple has no GPU back end";
#endif
}

}  // namespace

const char* version() noexcept { return STIPPLE_VERSION; }

context context::cpu(int threads) {
  constexpr int most_threads = 4096;
  if (threads < 0 || threads > most_threads) {
    detail::fail(errc::invalid_argument, "threads is {}; it must be from 0 to {}", threads,
                 most_threads);
  }
  return context(std::make_unique<detail::cpu_executor>(
      threads == 0 ? detail::default_thread_count() : threads));
}

context context::cuda(int device, [[maybe_unused]] void* stream) {
  const std::string obstacle = cuda_obstacle(device);
#ifdef STIPPLE_HAS_CUDA
  if (obstacle.empty()) {
    return context(
        std::make_unique<detail::cuda_executor>(device, stream, detail::default_thread_count()));
  }
#endif
  detail::fail(errc::no_device, "no usable GPU: {}", obstacle);
}

context context::best() { return cuda_available() ? cuda() : cpu(); }

bool context::cuda_available() { return cuda_obstacle(current_device).empty(); }

int context::cuda_device_count() {
#ifdef STIPPLE_HAS_CUDA
  return detail::cuda_executor::count_devices();
#else
  return 0;
#endif
}

context::context(std::unique_ptr<detail::context_state> state) : state_(std::move(state)) {}
context::context(context&&) noexcept = default;
context& context::operator=(context&&) noexcept = default;
context::~context() = default;

memory context::space() const noexcept { return state_->space(); }
int context::device() const noexcept { return state_->device; }
int context::threads() const noexcept { return state_->threads; }
std::string context::hardware() const { return state_->hardware(); }
void* context::stream() const noexcept { return state_->stream(); }
void context::set_stream(void* stream) { state_->set_stream(stream); }
void context::synchronize() { state_->synchronize(); }
void context::forbid_atomics(bool forbidden) noexcept { state_->atomics_forbidden = forbidden; }
std::size_t context::bytes_in_use() const noexcept { return state_->pool->bytes_in_use(); }
std::size_t context::take_peak_bytes() noexcept { return state_->pool->take_peak_bytes(); }

}  // namespace stipple
