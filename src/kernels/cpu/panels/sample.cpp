// Dense products at a pattern's entries, a vector of entries at a time.
#include "exec/parallel.hpp"
#include "kernels/cpu/panels/bands.hpp"
#include "kernels/cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/panels/sample.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stipple::detail::HWY_NAMESPACE {

/// A lane for each of the entries that are summed together.
template <class T>
using group_of = values_of<T, most_in_group>;

/// Adds the halves of a vector until it is as short as a Group.
template <class Group, class Vector>
HWY_INLINE Group narrowed_to(const Vector& sums) {
  if constexpr (Vector::size == Group::size) {
    return {sums.re, sums.im};
  } else {
    static_assert(Vector::size == 2 * Group::size);
    const auto fold = [](auto part) HWY_ATTR {
      return LowerHalf(Group::d, part) + UpperHalf(Group::d, part);
    };
    return {fold(sums.re), fold(sums.im)};
  }
}

/// Lane i gets the total of vector i.
template <class Group>
HWY_INLINE Group totals_of(const Group (&sums)[Group::size]) {
  if constexpr (Group::size < 4) {
    return Group::size == 1 ? sums[0] : Group::pair_sums(sums[0], sums[Group::size - 1]);
  } else {
    // Blends cost less than shuffles, and only one of these crosses the middle of a vector.
    const auto pairs = [](auto even, auto odd) HWY_ATTR {
      return OddEven(odd, even) + Reverse2(Group::d, OddEven(even, odd));
    };
    const auto fold = [&](auto part) HWY_ATTR {
      const auto low = pairs(sums[0].*part, sums[1].*part);
      const auto high = pairs(sums[2].*part, sums[3].*part);
      return ConcatUpperLower(Group::d, high, low) + ConcatLowerUpper(Group::d, high, low);
    };
    return {fold(&Group::re), fold(&Group::im)};
  }
}

template <class T>
struct dot_operands {
  panel_rows left;
  panel_rows right;
  int64_t depth;
  bool conjugate_left;

  [[nodiscard]] HWY_INLINE static const T* row_of(const panel_rows& x, int64_t row) {
    return reinterpret_cast<const T*>(x.of(0) + row * x.pitch);
  }

  [[nodiscard]] HWY_INLINE T dot(T sum, int64_t row, int64_t column, int64_t first) const {
    for (int64_t k = first; k < depth; ++k) {
      sum = multiply_add(sum, conjugate_if(conjugate_left, row_of(left, row)[k]),
                         row_of(right, column)[k]);
    }
    return sum;
  }

  /// The processor follows a long row once it has its beginning.
  HWY_INLINE void fetch(const int32_t* columns, int first, int last) const {
    const auto bytes = smaller<int64_t>(depth * sizeof(T), 8 * cache_line);
    for (; first < last; ++first) {
      for (int64_t line = 0; line < bytes; line += cache_line) {
        __builtin_prefetch(right.of(0) + columns[first] * right.pitch + line);
      }
    }
  }

  /// The products over whole vectors for a group of entries, whose sums fold into one vector.
  template <class Vector, int Steps, class Row>
  HWY_INLINE void dots(const Row& left_of, const int32_t* columns, T* to) const {
    using group = group_of<T>;
    Vector sums[group::size];
    const T* others[group::size];
    HWY_UNROLL(4)
    for (int i = 0; i < group::size; ++i) {
      sums[i] = Vector::zero();
      others[i] = row_of(right, columns[i]);
    }
    const int64_t end = Steps > 0 ? Steps * Vector::size : depth / Vector::size * Vector::size;
    const auto add = [&](Vector* to_sums, int64_t k) HWY_ATTR {
      HWY_UNROLL(4)
      for (int i = 0; i < group::size; ++i) {
        to_sums[i].add_product(Vector::load(left_of(i) + k).conjugated_if(conjugate_left),
                               Vector::load(others[i] + k));
      }
    };
    int64_t k = 0;
    if constexpr (Steps == 0 && !is_complex<T>) {
      // So few sums would each wait for their last addition.
      Vector odd[group::size];
      HWY_UNROLL(4)
      for (Vector& sum : odd) {
        sum = Vector::zero();
      }
      for (; k + Vector::size < end; k += 2 * Vector::size) {
        add(sums, k);
        add(odd, k + Vector::size);
      }
      HWY_UNROLL(4)
      for (int i = 0; i < group::size; ++i) {
        sums[i] += odd[i];
      }
    }
    HWY_UNROLL(4)
    for (; k < end; k += Vector::size) {
      add(sums, k);
    }
    group parts[group::size];
    HWY_UNROLL(4)
    for (int i = 0; i < group::size; ++i) {
      parts[i] = narrowed_to<group>(sums[i]);
    }
    totals_of(parts).store(to);
  }
};

/// A row's last group may spill into the entries after it, which are then written over.
template <class Vector, int Steps, class T>
HWY_NOINLINE void sample_vectors(const dot_operands<T> x, const entry_batch at, T* sums) {
  constexpr int size = group_of<T>::size;
  const int ahead = x.depth * sizeof(T) <= 2 * cache_line ? 32 : size;
  const auto take = [&](int first, const auto& left_of) HWY_ATTR {
    if (at.fetches) {
      x.fetch(at.columns, first + ahead, smaller(at.count, first + ahead + size));
    }
    if (at.later_values.first != nullptr) {
      __builtin_prefetch(at.later_columns.from(first).first);
      __builtin_prefetch(at.later_values.from(first).first);
    }
    x.template dots<Vector, Steps>(left_of, at.columns + first, sums + first);
  };
  if (at.ends == nullptr) {
    for (int first = 0; first < at.count; first += size) {
      take(first, [&](int i) HWY_ATTR { return x.row_of(x.left, at.rows[first + i]); });
    }
    return;
  }
  for (int run = 0, first = 0; first < at.count; first = at.ends[run++]) {
    const T* const left = x.row_of(x.left, at.rows[run]);
    for (const int end = at.ends[run]; first < end; first += size) {
      take(first, [&](int /*i*/) HWY_ATTR { return left; });
    }
  }
}

/// Returns how many terms of each product it has summed.
template <class Vector, class T>
int64_t sample_in_steps(const dot_operands<T>& x, const entry_batch& at, T* sums) {
  const int64_t steps = x.depth / Vector::size;
  (steps == 1   ? sample_vectors<Vector, 1, T>
   : steps == 4 ? sample_vectors<Vector, 4, T>
                : sample_vectors<Vector, 0, T>)(x, at, sums);
  return steps * Vector::size;
}

template <class T>
void sample_entries(const panel_rows& left, const panel_rows& right, int64_t depth,
                    bool conjugate_left, const entry_batch& at, T* sums) {
  const dot_operands<T> x{left, right, depth, conjugate_left};
  int64_t done = 0;
  // The compiler itself turns sums of integers into vectors.
  if constexpr (!std::integral<T>) {
    using wide = values_of<T, is_complex<T> ? 4 : 8>;
    if (depth >= group_of<T>::size) {
      done = depth >= wide::size ? sample_in_steps<wide>(x, at, sums)
                                 : sample_in_steps<group_of<T>>(x, at, sums);
    }
  }
  for (int i = 0, run = 0; (done < depth || done == 0) && i < at.count; ++i) {
    run = at.ends == nullptr ? i : run + (i == at.ends[run] ? 1 : 0);
    sums[i] = x.dot(done > 0 ? sums[i] : T{}, at.rows[run], at.columns[i], done);
  }
}

}  // namespace stipple::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stipple::detail {
namespace {

constexpr int batch_entries = 1024;
constexpr int spill = 16;

/// list(first, count, rows, ends, columns) gives entries' places, and a negative row for a gap. It
/// returns whether it has listed runs.
template <class X, class List>
void sample_listed(cpu_executor& ex, const layout& at, const sampled_panel<X>& p, bool has_gaps,
                   entry_bytes stored_columns, const List& list) {
  using sum_type = sum_of<X>;
  const auto sample_batch = STIPPLE_BEST_BUILD(sample_entries<sum_type>);
  const int64_t depth = p.factors().skips_matrix() ? 0 : p.depth;
  const auto batches = ceil_div<int64_t>(p.rows, batch_entries);
  const entry_bytes values{p.y, static_cast<int64_t>(p.rounds ? sizeof(X) : sizeof(sum_type))};
  const bool is_large =
      std::cmp_greater(p.rows * (values.step + stored_columns.step), cached_bytes);
  for_each_chunk(
      ex, batches, p.rows * (1 + depth / 8), [&](int64_t first_batch, int64_t last_batch) {
        int32_t rows[batch_entries + spill];
        int32_t ends[batch_entries];
        int32_t columns[batch_entries + most_in_group];
        bool fetches = false;
        bool is_gap[batch_entries];
        alignas(cache_line) sum_type sums[batch_entries + most_in_group];
        for (int64_t batch = first_batch; batch < last_batch; ++batch) {
          const int64_t first = batch * batch_entries;
          const auto count = static_cast<int>(smaller<int64_t>(batch_entries, p.rows - first));
          const bool has_runs = list(first, count, rows, ends, columns);
          std::fill_n(rows + count, most_in_group, 0);
          std::fill_n(columns + count, most_in_group, 0);
          for (int i = 0; has_gaps && i < count; ++i) {
            is_gap[i] = rows[i] < 0;
            rows[i] = larger(rows[i], 0);
            columns[i] = larger(columns[i], 0);
          }
          fetches = (batch - first_batch) % 16 == 0
                        ? looks_scattered(columns, count, at.cols * p.right.pitch)
                        : fetches;
          entry_batch entries{count, rows, has_runs ? ends : nullptr, columns, fetches};
          if (is_large && batch + 2 < batches) {
            entries.later_columns = stored_columns.from(first + count);
            entries.later_values = values.from(first);
          }
          sample_batch(p.left, p.right, depth, p.conjugate_left, entries, sums);
          for (int i = 0; p.conjugate_sum && i < count; ++i) {
            sums[i] = conjugate_if(true, sums[i]);
          }
          for (int begin = 0; begin < count;) {
            const int end =
                has_gaps
                    ? static_cast<int>(std::find(is_gap + begin, is_gap + count, true) - is_gap)
                    : count;
            if (end > begin) {
              finish_band(p, 0, first + begin, end - begin, sums + begin);
            }
            begin = end + 1;
          }
        }
      });
}

entry_bytes entry_bytes_of(index_array indices, int64_t step) {
  return {indices.data, step * static_cast<int64_t>(index_bytes(indices.wide))};
}

void list_indices(index_array from, int base, int step, int64_t first, int count, int32_t* to) {
  with_typed(from, [=](const auto* indices) {
    const auto list_with = [=](auto known_step) {
#pragma omp simd
      for (int i = 0; i < count; ++i) {
        to[i] = static_cast<int32_t>(indices[(first + i) * known_step] - base);
      }
    };
    step == 1 ? list_with(std::integral_constant<int, 1>{}) : list_with(step);
  });
}

}  // namespace

template <class X>
void sample(cpu_executor& ex, const csr_pattern& at, const csr_tiles* /*tiles*/,
            const sampled_panel<X>& p) {
  sample_listed(ex, at, p, false, entry_bytes_of(at.columns, 1),
                [&](int64_t first, int count, int32_t* rows, int32_t* ends, int32_t* columns) {
                  list_indices(at.columns, at.base, 1, first, count, columns);
                  const index_reader starts = at.starts();
                  const auto guess = static_cast<int64_t>(static_cast<double>(first) /
                                                          static_cast<double>(at.stored) *
                                                          static_cast<double>(at.rows - 1));
                  int64_t row = partition_point_near(
                      0, at.rows, guess, [&](int64_t r) { return starts[r + 1] <= first; });
                  // Short rows would leave most of a group idle.
                  if (at.stored >= 2 * most_in_group * at.rows) {
                    for (int run = 0, begin = 0; begin < count; ++row) {
                      const auto end =
                          static_cast<int>(smaller<int64_t>(starts[row + 1] - first, count));
                      rows[run] = static_cast<int32_t>(row);
                      ends[run] = end;
                      run += end > std::exchange(begin, end) ? 1 : 0;
                    }
                    return true;
                  }
                  for (int64_t begin = 0; begin < count; ++row) {
                    const auto end = smaller<int64_t>(starts[row + 1] - first, count);
                    // What spills past a row is written over by the next.
                    do {
                      std::fill_n(rows + begin, spill, static_cast<int32_t>(row));
                    } while ((begin += spill) < end);
                    begin = end;
                  }
                  return false;
                });
}

template <class X>
void sample(cpu_executor& ex, const coo_pattern& at, const sampled_panel<X>& p) {
  sample_listed(ex, at, p, at.has_gaps, entry_bytes_of(at.columns, at.step),
                [&](int64_t first, int count, int32_t* rows, int32_t* /*ends*/, int32_t* columns) {
                  list_indices(at.row_indices, at.base, at.step, first, count, rows);
                  list_indices(at.columns, at.base, at.step, first, count, columns);
                  return false;
                });
}

#define INSTANTIATE(X)                                                      \
  template void sample(cpu_executor&, const csr_pattern&, const csr_tiles*, \
                       const sampled_panel<X>&);                            \
  template void sample(cpu_executor&, const coo_pattern&, const sampled_panel<X>&);
STIPPLE_FOR_EACH_DENSE_TYPE(INSTANTIATE)

}  // namespace stipple::detail
#endif
