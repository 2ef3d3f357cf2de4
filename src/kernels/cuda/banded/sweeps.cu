// Pentadiagonal systems, a thread each.
#include "core/types.hpp"
#include "portable/banded/sweep.hpp"

namespace stipple::detail::banded {
namespace {

/// Small blocks spread a small batch over the whole GPU.
constexpr int sweep_threads = 32;

template <class T, bool Pivots>
__global__ void __launch_bounds__(sweep_threads)
    sweep_kernel(const __grid_constant__ job<T> work, T* kept) {
  constexpr int rows_ahead = sizeof(T) > sizeof(double) ? 2 : 4;
  admit_next_kernel();
  await_previous_kernel();
  for (int64_t system = thread_in_grid(); system < work.systems; system += threads_in_grid()) {
    sweep_system<2, Pivots, rows_ahead>(work, system, kept + thread_in_grid(),
                                        smaller(work.systems, threads_in_grid()));
  }
}

}  // namespace

template <class T>
void solve_in_sweeps(cuda_executor& ex, const job<T>& work) {
  // More threads than run at once would only take more scratch.
  const int64_t most_blocks = int64_t{ex.multiprocessors} * 8;
  const auto warps = ceil_div<int64_t>(work.systems, sweep_threads);
  const int64_t blocks = ceil_div(warps, ceil_div(warps, most_blocks));
  T* const kept = ex.scratch<T>(
      scratch_area::operand, kept_by_sweep(work) * smaller(work.systems, blocks * sweep_threads));
  launch(ex, {.blocks = blocks, .threads = sweep_threads, .early = true},
         work.pivots ? sweep_kernel<T, true> : sweep_kernel<T, false>, work, kept);
}

#define STIPPLE_INSTANTIATE(T) template void solve_in_sweeps(cuda_executor&, const job<T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(STIPPLE_INSTANTIATE)

}  // namespace stipple::detail::banded
