#include "reliability/shortage.hpp"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <new>

namespace {

std::atomic<std::int64_t> blocks_alive = 0;
std::atomic<bool> is_watching = false;
std::atomic<shortage::kind> watched_kind;
std::atomic<std::int64_t> still_granted = 0;
thread_local bool is_watcher = false;

constexpr std::align_val_t plain_alignment{alignof(std::max_align_t)};

bool refuses() {
  if (!is_watching || (watched_kind == shortage::kind::in_team && is_watcher)) {
    return false;
  }
  const std::int64_t left = still_granted--;
  return watched_kind == shortage::kind::lasting ? left <= 0 : left == 0;
}

void* take_block(std::size_t bytes, std::align_val_t alignment) noexcept {
  void* block = nullptr;
  if (refuses() || posix_memalign(&block, static_cast<std::size_t>(alignment),
                                  std::max<std::size_t>(bytes, 1)) != 0) {
    return nullptr;
  }
  ++blocks_alive;
  return block;
}

// Inlined, it would look to g++ like free() on a block from operator new.
[[gnu::noinline]] void free_block(void* block) noexcept {
  blocks_alive -= block != nullptr ? 1 : 0;
  std::free(block);
}

}  // namespace

std::int64_t live_blocks() { return blocks_alive; }

shortage::watch::watch(shortage& watched) : subject(watched) {
  watched_kind = subject.how_;
  still_granted = subject.granted_;
  is_watcher = true;
  is_watching = !subject.has_struck();
}

shortage::watch::~watch() {
  is_watching = false;
  subject.granted_ = still_granted;
}

// The forms for arrays call these, or under AddressSanitizer are its own pair.

void* operator new(std::size_t bytes, std::align_val_t alignment) {
  void* const block = take_block(bytes, alignment);
  return block != nullptr ? block : throw std::bad_alloc();
}
void* operator new(std::size_t bytes) { return operator new(bytes, plain_alignment); }
void* operator new(std::size_t bytes, std::align_val_t alignment,
                   const std::nothrow_t& /*tag*/) noexcept {
  return take_block(bytes, alignment);
}
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return take_block(bytes, plain_alignment);
}

void operator delete(void* block) noexcept { free_block(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { free_block(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { free_block(block); }
void operator delete(void* block, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  free_block(block);
}
