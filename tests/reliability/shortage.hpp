// Makes chosen allocations fail, through this program's own operator new. The host's pool takes its
// blocks from there, and a GPU's pool a list's node with each of its own, so both are reached too.
#pragma once

#include <cstdint>

/// Blocks from operator new that have not been deleted.
std::int64_t live_blocks();

class shortage {
 public:
  enum class kind : std::uint8_t {
    /// One allocation fails.
    brief,
    /// So do all after it, which shows what allocates while it cleans up.
    lasting,
    /// Only those of other threads count, where an exception could leave a parallel region.
    in_team
  };

  /// It starts once `granted` allocations have succeeded.
  shortage(kind how, std::int64_t granted) : how_(how), granted_(granted) {}

  [[nodiscard]] bool has_struck() const { return granted_ < 0; }

  /// Only allocations within this count. Once the shortage has struck, later calls are spared.
  template <class Call>
  auto during(const Call& call) {
    const watch watching(*this);
    return call();
  }

 private:
  struct watch {
    explicit watch(shortage& watched);
    watch(const watch&) = delete;
    watch& operator=(const watch&) = delete;
    ~watch();

    shortage& subject;
  };

  kind how_;
  std::int64_t granted_;
};
