// What the C interface tells of its calls: to logs that the environment asks for, and to profilers.
#pragma once

#include "c_api/objects.hpp"

namespace stipple::detail::c_api {

/// The sum of stipple_layer_mode that STIPPLE_LAYER holds.
int layers_from_environment();

/// The routine's name and its arguments, none of which need be valid.
void log_trace(const call& c);

void log_failure(const char* message) noexcept;

void write_bench_line(const call& c, std::string_view bench_case, const stored& a,
                      const operand* form);

/// The command that times what a checked call is about to do. `form` says whether it transposes.
inline void log_bench(const call& c, std::string_view bench_case, const stored& a,
                      const operand* form = nullptr) {
  if (c.handle().logs(stipple_layer_mode_log_bench)) [[unlikely]] {
    c.pass();
    write_bench_line(c, bench_case, a, form);
  }
}

inline void log_bench(const call& c, std::string_view bench_case, stipple_datatype type) {
  log_bench(c, bench_case, stored{.type = type});
}

/// An NVTX range, in a build with CUDA.
class profiler_range {
 public:
  explicit profiler_range(const char* name) noexcept;
  profiler_range(const profiler_range&) = delete;
  profiler_range& operator=(const profiler_range&) = delete;
  ~profiler_range();
};

}  // namespace stipple::detail::c_api
