// The linker sends the library's own calls of operator new here, so that a container which cannot
// grow throws the library's error wherever it is. The caller's operator new still does the work.
#include "core/host_shortage.hpp"

#include <new>

#include "core/fail.hpp"

namespace stipple::detail {

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): it must exist before memory runs out
const error host_exhausted(errc::out_of_memory, "the host's memory is exhausted");

namespace {

template <class... Alignment>
void* take_or_fail(void* (*take)(std::size_t, Alignment...), std::size_t bytes,
                   Alignment... alignment) {
  constexpr std::size_t more_than_a_message = 1024;
  try {
    return take(bytes, alignment...);
  } catch (const std::bad_alloc&) {
    if (bytes < more_than_a_message) {
      throw error(host_exhausted);
    }
    fail(errc::out_of_memory, "{} bytes do not fit in host memory", bytes);
  }
}

}  // namespace

extern "C" {

// Weak, for the programs that take in the library's objects without that option of the linker.
[[gnu::weak]] void* __real__Znwm(std::size_t bytes);
[[gnu::weak]] void* __real__Znam(std::size_t bytes);
[[gnu::weak]] void* __real__ZnwmSt11align_val_t(std::size_t bytes, std::align_val_t alignment);

void* __wrap__Znwm(std::size_t bytes) { return take_or_fail(__real__Znwm, bytes); }
void* __wrap__Znam(std::size_t bytes) { return take_or_fail(__real__Znam, bytes); }
void* __wrap__ZnwmSt11align_val_t(std::size_t bytes, std::align_val_t alignment) {
  return take_or_fail(__real__ZnwmSt11align_val_t, bytes, alignment);
}

}  // extern "C"

}  // namespace stipple::detail
