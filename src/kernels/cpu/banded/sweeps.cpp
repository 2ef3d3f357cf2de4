// Banded systems, one in each lane. A few vectors of them go down their rows together, which hides
// the latency of each and uses whole cache lines of an interleaved batch.
#include "core/types.hpp"
#include "kernels/cpu/banded/lanes.hpp"
#include "portable/banded/sweep.hpp"

namespace stipple::detail::banded {
namespace {

constexpr int most_vectors = 16;
/// Vectors of each array that are copied at a time.
constexpr int chunk_vectors = 128;

/// Copies come in bursts that are too short for the processor to fetch ahead by itself, so the
/// elimination asks for the next one as it goes. The position may lie outside the array.
template <class T>
[[gnu::always_inline]] inline void fetch_ahead(const T* array, int64_t position) {
  const auto address = reinterpret_cast<std::uintptr_t>(array) + position * sizeof(T);
  __builtin_prefetch(std::bit_cast<const void*>(address), 0, 2);
}

/// Some neighbouring systems, and copies of a few of their rows.
template <class L>
class bundle {
  using T = L::value;
  using V = L::vector;

 public:
  bundle(const job<T>& work, int64_t first, int64_t last)
      : work_(work),
        first_(first),
        last_(last),
        vectors_(static_cast<int>(ceil_div<int64_t>(last - first, L::count))) {
    for (int vector = 0; vector < vectors_; ++vector) {
      for (int lane = 0; lane < L::count; ++lane) {
        in_matrix_[vector][lane] = work.in_matrix(system_at(vector, lane), 0);
        in_b_[vector][lane] = work.in_b(system_at(vector, lane), 0);
        in_x_[vector][lane] = work.in_x(system_at(vector, lane), 0);
      }
    }
  }

  template <int Reach, bool Pivots>
  void solve(V* room) {
    using forward = forward_sweep<V, Reach, Pivots>;
    auto* const kept = reinterpret_cast<typename forward::solved*>(room);
    const int64_t rows = work_.rows;
    const int64_t chunk_rows = chunk_vectors / vectors_;
    forward down[most_vectors];
    std::fill_n(down, vectors_, forward::start());
    for (int64_t top = 0; top < rows + Reach; top += chunk_rows) {
      gather(top, smaller(chunk_rows, rows - top));
      L::run([&] {
        take_rows<Reach>(down, top, smaller(top + chunk_rows, rows + Reach), kept + top * vectors_);
      });
    }
    backward_sweep<V, forward::width> up[most_vectors];
    std::fill_n(up, vectors_, backward_sweep<V, forward::width>{});
    for (int64_t end = rows; end > 0; end -= chunk_rows) {
      const int64_t top = larger<int64_t>(end - chunk_rows, 0);
      L::run([&, vectors = vectors_, solved = kept + (top + Reach) * vectors_] {
        for (int64_t row = end - top - 1; row >= 0; --row) {
          for (int vector = 0; vector < vectors; ++vector) {
            chunk_[0][row * vectors + vector] = up[vector].take(solved[row * vectors + vector]);
          }
        }
      });
      L::scatter(chunk_[0], {in_x_, vectors_, work_.in_x.row, end - top},
                 work_.x + work_.in_x(0, top));
    }
  }

 private:
  [[nodiscard]] int64_t system_at(int vector, int lane) const {
    return smaller(first_ + int64_t{vector} * L::count + lane, last_ - 1);
  }

  void gather(int64_t top, int64_t rows) {
    if (rows <= 0) {
      return;
    }
    const int diagonals = 2 * work_.reach + 1;
    for (int i = 0; i < diagonals; ++i) {
      L::gather(work_.diagonals[i] + work_.in_matrix(0, top),
                {in_matrix_, vectors_, work_.in_matrix.row, rows}, chunk_[i]);
    }
    L::gather(work_.b + work_.in_b(0, top), {in_b_, vectors_, work_.in_b.row, rows},
              chunk_[diagonals]);
  }

  template <int Reach, class Forward>
  void take_rows(Forward* down, int64_t top, int64_t end, typename Forward::solved* kept) {
    const int64_t rows = work_.rows;
    const int vectors = vectors_;
    // The next chunk is further down, or else at the top of the next bundle.
    const int64_t systems_on = end < rows ? 0 : last_ - first_;
    const int64_t rows_on = end < rows ? end - top : -top;
    int index = 0;
    for (int64_t row = top; row < end; ++row) {
      const int64_t in_matrix = work_.in_matrix(systems_on, row + rows_on);
      const int64_t in_b = work_.in_b(systems_on, row + rows_on);
      const auto turn = static_cast<std::size_t>(row) % L::count;
      for (int vector = 0; vector < vectors; ++vector, ++index) {
        STIPPLE_UNROLLED
        for (int i = 0; i <= 2 * Reach; ++i) {
          fetch_ahead(work_.diagonals[i], in_matrix_[vector][turn] + in_matrix);
        }
        fetch_ahead(work_.b, in_b_[vector][turn] + in_b);
        fetch_ahead(work_.x, in_x_[vector][turn] + row * work_.in_x.row);
        band_row<V, Reach> next;
        STIPPLE_UNROLLED
        for (int i = 0; i < 2 * Reach + 2; ++i) {
          next.at[i] = chunk_[i][index];
        }
        if (row < Reach || row >= rows - Reach) [[unlikely]] {
          trim(next, row, rows);
        }
        watch_for<V> watch;
        kept[index] = down[vector].take(next, watch);
        L::for_each_bad(watch, [&](int lane, const auto& bad) {
          report(work_.faults, bad, system_at(vector, lane),
                 {larger<int64_t>(row - Reach, 0), rows - 1});
        });
      }
    }
  }

  const job<T>& work_;
  int64_t first_;
  int64_t last_;
  int vectors_;
  L::numbers in_matrix_[most_vectors];
  L::numbers in_b_[most_vectors];
  L::numbers in_x_[most_vectors];
  V chunk_[most_diagonals + 1][chunk_vectors];
};

template <class L, int Reach, bool Pivots, class T>
void sweep_all(cpu_executor& ex, const job<T>& work) {
  const int64_t kept = kept_by_sweep(work);
  const int64_t steps = work.rows * work.systems;
  // Lanes to spare would multiply the memory of a long system.
  constexpr int64_t most_kept = 1 << 19;
  if (work.systems == 1 || kept > most_kept) {
    const auto parts = static_cast<int>(smaller<int64_t>(ex.parts_for(steps), work.systems));
    T* const room = ex.scratch<T>(scratch_area::operand, parts * kept);
    for_each_part(parts, [&](int part) {
      L::run([&, own = work] {
        for (int64_t system = part; system < own.systems; system += parts) {
          sweep_system<Reach, Pivots, 1>(own, system, room + part * kept, 1);
        }
      });
    });
    return;
  }
  const auto vectors = ceil_div<int64_t>(work.systems, L::count);
  const auto parts = static_cast<int>(smaller<int64_t>(ex.parts_for(steps), vectors));
  const int64_t wanted =
      work.is_interleaved() ? std::clamp<int64_t>(most_kept / 2 / kept, 2, most_vectors) : 2;
  const int64_t width = smaller(wanted, ceil_div<int64_t>(vectors, parts));
  auto* const room = ex.scratch<typename L::vector>(scratch_area::operand, parts * width * kept);
  for_each_part(parts, [&](int part) {
    const int64_t end = smaller(work.systems, part_start(vectors, part + 1, parts) * L::count);
    for (int64_t first = part_start(vectors, part, parts) * L::count; first < end;
         first += width * L::count) {
      bundle<L>(work, first, smaller(end, first + width * L::count))
          .template solve<Reach, Pivots>(room + part * width * kept);
    }
  });
}

}  // namespace

template <class T>
void solve_in_sweeps(cpu_executor& ex, const job<T>& work) {
  with_best_lanes<T>([&]<class L>(L) {
    if (work.reach == 1) {
      (work.pivots ? sweep_all<L, 1, true, T> : sweep_all<L, 1, false, T>)(ex, work);
    } else {
      (work.pivots ? sweep_all<L, 2, true, T> : sweep_all<L, 2, false, T>)(ex, work);
    }
  });
}

#define STIPPLE_INSTANTIATE(T) template void solve_in_sweeps(cpu_executor&, const job<T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(STIPPLE_INSTANTIATE)

}  // namespace stipple::detail::banded
