// What distributed work needs of MPI, so that the core library does not depend on it.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <stipple/types.hpp>
#include <vector>

namespace stipple::detail {

/// What goes to some ranks, or has come from them.
template <class Item>
using mail = std::map<int, std::vector<Item>>;

struct transfer {
  int rank = 0;
  std::span<std::byte> bytes;
};

/// The size of what a rank is going to get.
struct notice {
  int rank = 0;
  std::int64_t bytes = 0;
};

/// All ranks make the same calls, up to `announce`. Only `reserve` allocates or throws, since the
/// other ranks would be left waiting.
class STIPPLE_API transport {
 public:
  virtual ~transport() = default;

  /// In place. Every rank gets the same bits.
  virtual void sum(std::span<double> numbers) = 0;
  virtual void largest(std::span<double> numbers) = 0;
  virtual void broadcast(std::span<std::byte> bytes, int root) = 0;
  /// The arrays have an element for each rank.
  virtual void gather_all(std::int64_t own, std::span<std::int64_t> all) = 0;
  /// No rank need know who writes to it. A `sum` must lie between two of these.
  virtual void announce(std::span<const notice> sent, std::span<std::int64_t> coming) = 0;

  /// Makes room for starting these, or for announcing them.
  virtual void reserve(std::span<const transfer> sent, std::span<const transfer> received) = 0;
  /// Both sides know of these. One set is under way at a time.
  virtual void start(std::span<const transfer> sent, std::span<const transfer> received) = 0;
  virtual void finish() = 0;

  /// Prints the cause, and ends all the ranks.
  virtual void abort(const char* cause) = 0;

  int rank = 0;
  int size = 1;
  /// Among the ranks that share this one's memory.
  int node_rank = 0;
  int node_size = 1;
  /// Whether `start` takes a GPU's memory.
  bool takes_device_memory = false;
};

}  // namespace stipple::detail
