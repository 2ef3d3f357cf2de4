// A team of warps that go one after another, round and round. Each waits only for the one before
// it, and prepares its next turn while the others take theirs.
#pragma once

#include <cuda/barrier>

#include "exec/cuda/warp.cuh"

namespace stipple::detail {

/// For a block of up to `Warps`, whose teams are neighbouring warps.
template <int Warps>
class warp_turns {
 public:
  /// `size` is a power of two. The whole block must call it, and a barrier must follow.
  __device__ explicit warp_turns(int size) : size_(size) {
    if (lane_in_warp() == 0) {
      init(shared().gates + warp_in_block(), warp_size);
      shared().at_work[warp_in_block()] = size;
    }
    __syncwarp();
    if (warp_in_block() == first()) {
      open(first());
    }
  }

  /// Calls work() in this warp's turn. Returns whether any warp of the team has more to do.
  template <class Work>
  __device__ bool take(bool has_more, const Work& work) {
    if (size_ == 1) {
      work();
      return has_more;
    }
    shared().gates[warp_in_block()].wait_parity(parity_);
    parity_ = !parity_;
    const int at_work = shared().at_work[first()] - (had_more_ && !has_more ? 1 : 0);
    had_more_ = has_more;
    work();
    __syncwarp();
    if (lane_in_warp() == 0) {
      shared().at_work[first()] = at_work;
    }
    open(first() + ((warp_in_block() + 1) & (size_ - 1)));
    return at_work > 0;
  }

 private:
  struct state {
    cuda::barrier<cuda::thread_scope_block> gates[Warps];
    /// For the first warp of each team.
    int at_work[Warps];
  };

  __device__ static state& shared() {
    __shared__ alignas(state) std::byte bytes[sizeof(state)];
    return *reinterpret_cast<state*>(bytes);
  }

  __device__ static void open(int warp) { static_cast<void>(shared().gates[warp].arrive()); }

  [[nodiscard]] __device__ int first() const { return warp_in_block() & -size_; }

  int size_;
  bool parity_ = false;
  bool had_more_ = true;
};

}  // namespace stipple::detail
