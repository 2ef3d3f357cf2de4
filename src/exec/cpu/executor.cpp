#include "exec/cpu/executor.hpp"

#include <omp.h>
#include <pthread.h>

#include <cstring>
#include <fstream>

#include "core/fail.hpp"
#include "exec/cpu/host_pool.hpp"
#include "exec/cpu/parallel.hpp"

namespace stipple::detail {
namespace {

// A forked child has none of libgomp's threads, and would wait for them for ever.
[[gnu::constructor]] void end_threads_before_forks() {
  pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
}

}  // namespace

int default_thread_count() { return omp_get_max_threads(); }

cpu_executor::cpu_executor(int thread_count)
    : executor(make_host_pool(), no_device, thread_count) {}

std::string cpu_executor::hardware() const {
  std::ifstream processors("/proc/cpuinfo");
  for (std::string line; std::getline(processors, line);) {
    if (const auto colon = line.find(": ");
        line.starts_with("model name") && colon != std::string::npos) {
      return line.substr(colon + 2);
    }
  }
  return "CPU";
}

void cpu_executor::set_stream(void* stream) {
  if (stream != nullptr) {
    fail(errc::invalid_argument, "a CPU context has no stream");
  }
}

void cpu_executor::synchronize() {
  if (fault_word_ != 0) {
    throw_fault(std::exchange(fault_word_, 0));
  }
}

void cpu_executor::copy(const byte_range& from, void* to, memory to_space) {
  if (from.space != memory::host || to_space != memory::host) {
    fail(errc::wrong_memory, "a CPU context cannot reach device memory; copy with the GPU's");
  }
  const auto bytes = static_cast<int64_t>(from.bytes);
  for_each_range(*this, bytes, bytes / 64, [&](int64_t first, int64_t last) {
    std::copy_n(static_cast<const std::byte*>(from.data) + first, last - first,
                static_cast<std::byte*>(to) + first);
  });
}

void cpu_executor::clear(void* first, std::size_t bytes) {
  const auto count = static_cast<int64_t>(bytes);
  for_each_range(*this, count, count / 64, [&](int64_t from, int64_t to) {
    std::fill(static_cast<std::byte*>(first) + from, static_cast<std::byte*>(first) + to,
              std::byte{});
  });
}

allocation cpu_executor::allocate_scratch(std::size_t bytes) {
  allocation block = allocate_bytes(static_cast<int64_t>(bytes), 1);
  std::memset(block.get(), 0, bytes);
  return block;
}

}  // namespace stipple::detail
