#include "io/host.hpp"

#include <new>

#include "exec/cpu/executor.hpp"

namespace stipple::detail::io {

void require_host_memory(std::string_view subject, double bytes) {
  const auto installed = static_cast<double>(installed_memory());
  if (bytes > installed) {
    fail(errc::out_of_memory, "{}: needs {:.0f} bytes of memory, and this machine has {:.0f}",
         subject, bytes, installed);
  }
}

void require_index_range(std::string_view subject, std::int64_t count, std::string_view of_what,
                         std::size_t index_bytes) {
  if (index_bytes == sizeof(std::int32_t) && count > narrow_max) {
    fail(errc::overflow, "{}: {} {} overflow 32-bit indices; use 64-bit ones", subject, count,
         of_what);
  }
}

void rethrow_naming(std::string_view subject) {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    fail(errc::out_of_memory, "{}: out of host memory", subject);
  } catch (const error& failure) {
    const std::string_view cause = failure.what();
    if (failure.code() != errc::out_of_memory || cause.starts_with(subject)) {
      throw;
    }
    fail(errc::out_of_memory, "{}: {}", subject, cause);
  }
}

}  // namespace stipple::detail::io
