// Vectors with a problem in each lane, and their way from and to the caller's arrays. They are the
// compiler's own, whose operators let the elimination be written once for them and for the GPU.
#pragma once

#include <array>

#include "exec/cpu/passes.hpp"
#include "portable/banded/faults.hpp"

namespace stipple::detail::banded {

inline constexpr int baseline_bytes = 16;
inline constexpr int avx2_bytes = 32;

template <class T, int Bytes>
struct lanes {
  using value = T;
  using part [[gnu::vector_size(Bytes)]] = real_t<T>;
  using vector = std::conditional_t<is_complex<T>, complex<part>, part>;
  static constexpr int count = Bytes / sizeof(real_t<T>);
  using numbers = std::array<int64_t, count>;

  /// Runs a build of `work` for the instruction set that has these vectors.
  template <class Work>
  static void run(const Work& work) {
#ifdef __x86_64__
    if constexpr (Bytes == avx2_bytes) {
      run_with_avx2(work);
    } else
#endif
    {
      run_plainly(work);
    }
  }

  static T get(const vector& all, int lane) {
    if constexpr (is_complex<T>) {
      return {all.real[lane], all.imag[lane]};
    } else {
      return all[lane];
    }
  }

  static void set(vector& all, int lane, T given) {
    if constexpr (is_complex<T>) {
      all.real[lane] = given.real;
      all.imag[lane] = given.imag;
    } else {
      all[lane] = given;
    }
  }

  /// Rows of the caller's array, for some vectors. Their copy has the vectors of a row together.
  struct block {
    /// Where each lane of each vector begins. Lanes to spare repeat another.
    const numbers* starts;
    int vectors;
    int64_t row_step;
    int64_t rows;
  };

  static void gather(const T* from, const block& rows, vector* to);
  static void scatter(const vector* from, const block& rows, T* to);

  /// Calls found(lane, its own watch) for each lane that has seen a bad pivot.
  template <class Found>
  static void for_each_bad(const pivot_watch<part>& watch, const Found& found) {
    uint64_t fine = ~uint64_t{0};
    for (const uint64_t word : bits_as<std::array<uint64_t, Bytes / 8>>(watch.fine)) {
      fine &= word;
    }
    if (~fine == 0) [[likely]] {
      return;
    }
    const pivot_watch<part> copy = watch;
#pragma GCC unroll 1
    for (int lane = 0; lane < count; ++lane) {
      if (copy.fine[lane] == 0) {
        found(lane,
              pivot_watch<real_t<T>>{false, static_cast<int>(copy.passed[lane]), copy.size[lane]});
      }
    }
  }
};

/// Calls `body` with the widest lanes that the processor has.
template <class T, class Body>
void with_best_lanes(const Body& body) {
#ifdef __x86_64__
  static const bool has_avx2 = (hwy::SupportedTargets() & HWY_AVX2) != 0;
  if (has_avx2) {
    body(lanes<T, avx2_bytes>{});
    return;
  }
#endif
  body(lanes<T, baseline_bytes>{});
}

}  // namespace stipple::detail::banded
