#include "exec/cpu/host_pool.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <list>
#include <mutex>
#include <new>
#include <unordered_map>

#include "exec/cpu/executor.hpp"

namespace stipple::detail {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20U;

/// malloc reuses smaller blocks by itself.
constexpr std::size_t smallest_kept = std::size_t{128} << 10U;

std::align_val_t alignment_for(std::size_t bytes) {
  return std::align_val_t{bytes >= huge_page ? huge_page : std::size_t{cache_line}};
}

struct block_freer {
  std::size_t bytes = 0;

  void operator()(void* block) const noexcept { ::operator delete(block, alignment_for(bytes)); }
};

struct host_block {
  std::unique_ptr<void, block_freer> start;
  std::size_t bytes = 0;
};

class host_pool final : public memory_pool {
  void* acquire(std::size_t bytes) override {
    if (bytes < smallest_kept) {
      return fresh(bytes);
    }
    const std::scoped_lock lock(mutex_);
    const auto fits = [&](const host_block& block) {
      return bytes <= block.bytes && block.bytes - bytes <= bytes / 4;
    };
    if (const auto found = std::ranges::find_if(kept_, fits); found != kept_.end()) {
      auto& lent = lent_[found->start.get()];
      lent.splice(lent.begin(), kept_, found);
      kept_bytes_ -= found->bytes;
      return found->start.get();
    }
    // What is kept follows the needs of the job, which may have far less than the machine's memory.
    const std::size_t needed = bytes_in_use() + bytes;
    most_needed_ = std::max(most_needed_, needed);
    keep_at_most(std::max(needed, std::min(2 * most_needed_, installed_memory() / 2)) - needed);
    host_block block{{fresh(bytes), block_freer{bytes}}, bytes};
    if (!block.start) {
      keep_at_most(0);
      block.start.reset(fresh(bytes));
    }
    void* const start = block.start.get();
    if (start != nullptr) {
      std::list<host_block> lent;
      lent.push_back(std::move(block));
      lent_.emplace(start, std::move(lent));
    }
    return start;
  }

  void release(void* block, std::size_t bytes, bool /*temporary*/) noexcept override {
    if (bytes < smallest_kept) {
      block_freer{bytes}(block);
      return;
    }
    const std::scoped_lock lock(mutex_);
    const auto lent = lent_.extract(block);
    kept_bytes_ += lent.mapped().front().bytes;
    kept_.splice(kept_.begin(), lent.mapped());
    keep_at_most(limit_);
  }

  void stop_keeping() noexcept override {
    const std::scoped_lock lock(mutex_);
    limit_ = 0;
    keep_at_most(limit_);
  }

  [[nodiscard]] const char* name() const noexcept override { return "host"; }

  static void* fresh(std::size_t bytes) {
    // Linux may promise more than it has and kill the process later, so ask for no more than
    // exists.
    if (bytes > installed_memory()) {
      return nullptr;
    }
    void* const block = ::operator new(bytes, alignment_for(bytes), std::nothrow);
    if (block != nullptr && bytes >= huge_page) {
      // Gathers from a large x would otherwise miss the TLB on nearly every entry.
      madvise(block, bytes, MADV_HUGEPAGE);
    }
    return block;
  }

  void keep_at_most(std::size_t bytes) noexcept {
    constexpr std::size_t most_blocks = 256;
    for (; kept_bytes_ > bytes || kept_.size() > most_blocks; kept_.pop_back()) {
      kept_bytes_ -= kept_.back().bytes;
    }
  }

  std::mutex mutex_;
  /// A list of one for each, so that giving it back allocates nothing.
  std::unordered_map<void*, std::list<host_block>> lent_;
  /// The latest first.
  std::list<host_block> kept_;
  std::size_t kept_bytes_ = 0;
  std::size_t limit_ = installed_memory() / 8;
  std::size_t most_needed_ = 0;
};

}  // namespace

std::size_t installed_memory() {
  static const auto bytes =
      static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE));
  return bytes;
}

std::shared_ptr<memory_pool> make_host_pool() { return std::make_shared<host_pool>(); }

}  // namespace stipple::detail
