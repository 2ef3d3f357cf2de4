// The transposed product of CSR, and so the plain one of CSC.
#include "core/types.hpp"
#include "kernels/cpu/ragged.hpp"
#include "kernels/cpu/scatter.hpp"

namespace stipple::detail {
namespace {

int64_t row_at(const csr_pattern& a, int64_t position) {
  return partition_point(0, a.rows, [&](int64_t row) { return a.starts()[row + 1] <= position; });
}

/// Whether rows from this one on are short, and of such changing lengths that a loop over each
/// would mispredict.
bool is_ragged(const csr_pattern& a, int64_t row) {
  constexpr int64_t samples = 16;
  constexpr int64_t longest = 8;
  const index_reader starts = a.starts();
  return a.rows >= learnt_rows && row + samples < a.rows &&
         starts[row + samples] - starts[row] <= longest * samples &&
         lengths_change(starts, row, samples + 1);
}

/// Calls add(column with its base, share) for the entries from `first` up to `last`. Ragged rows
/// leave marks where they begin, from which one loop over the entries learns its row.
template <class T, class I, class Add>
[[gnu::noinline]] void add_shares(const csr_pattern& a, const I* columns, const T* values,
                                  const product<T, T>& p, int64_t first, int64_t last,
                                  const Add add) {
  constexpr int64_t stretch = 1024;
  const index_reader starts = a.starts();
  const T alpha = p.alpha.get();
  const T* const x = p.x;
  const auto share_of = [=, conjugate = p.conjugate](int64_t position, T factor) {
    return conjugate_if(conjugate, values[position]) * factor;
  };
  // Long rows form a vector of shares at a time.
  constexpr int batch = 4;
  const bool takes_batches = a.stored >= int64_t{3} * batch * a.rows;
  int64_t row = row_at(a, first);
  for (int64_t origin = first; origin < last; origin += stretch) {
    const int64_t end = smaller(last, origin + stretch);
    if (is_ragged(a, row)) {
      int64_t marks[stretch]{};
      int64_t current = row;
      for (; starts[row + 1] < end; ++row) {
        marks[starts[row + 1] - origin] = row + 1;
      }
      for (int64_t position = origin; position < end; ++position) {
        current = larger(current, marks[position - origin]);
        add(columns[position], share_of(position, alpha * x[current]));
      }
      continue;
    }
    int64_t position = origin;
    const auto add_up_to = [&](int64_t row_end) {
      const T factor = alpha * x[row];
      for (; takes_batches && position + batch <= row_end; position += batch) {
        T shares[batch];
        for (int i = 0; i < batch; ++i) {
          shares[i] = share_of(position + i, factor);
        }
        for (int i = 0; i < batch; ++i) {
          add(columns[position + i], shares[i]);
        }
      }
      for (; position < row_end; ++position) {
        add(columns[position], share_of(position, factor));
      }
    };
    for (; starts[row + 1] < end; ++row) {
      add_up_to(starts[row + 1]);
    }
    add_up_to(end);
  }
}

template <class T>
void add_range(const csr_pattern& a, const T* values, const product<T, T>& p, int64_t first,
               int64_t last, T* target) {
  T* const y = target - a.base;
  with_typed(a.columns, [&]<class I>(const I* columns) {
    // Misses in a large y overlap only if they are asked for early.
    constexpr int64_t ahead = 32;
    const bool is_large = p.y_size * sizeof(T) > cached_bytes / 2;
    const int64_t middle = is_large ? larger(first, last - ahead) : first;
    add_shares(a, columns, values, p, first, middle, [y](const I& column, T share) {
      __builtin_prefetch(y + (&column)[ahead], 1);
      y[column] += share;
    });
    add_shares(a, columns, values, p, middle, last, [y](I column, T share) { y[column] += share; });
  });
}

/// Where most of each thread's entries have their columns, if they lie along the diagonal.
struct column_zones {
  csr_pattern a;
  int parts;

  [[nodiscard]] int64_t first_entry(int part) const { return part_start(a.stored, part, parts); }

  [[nodiscard]] int64_t first_column(int part) const {
    if (part == 0 || part == parts) {
      return part == 0 ? 0 : a.cols;
    }
    const double slope = static_cast<double>(a.cols) / static_cast<double>(a.rows);
    return static_cast<int64_t>(slope * static_cast<double>(row_at(a, first_entry(part))));
  }

  /// Room for a part's entries outside its zone, by a sample; zero if there are too many.
  [[nodiscard]] int64_t room_for_strays() const {
    constexpr int least_samples = 256;
    // Keeps the samples out of step with rows of one length.
    constexpr int jitter = 61;
    const int64_t samples = larger(8, least_samples / parts);
    const int64_t entries = a.stored / parts;
    int64_t strays = 0;
    for (int part = 0; part < parts && 20 * strays <= samples * parts; ++part) {
      const int64_t low = first_column(part);
      const int64_t count = first_column(part + 1) - low;
      for (int64_t i = 0; i < samples; ++i) {
        const int64_t position = first_entry(part) + (entries / samples * i + i % jitter) % entries;
        strays += is_inside(a.column(position) - low, 0, count) ? 0 : 1;
      }
    }
    return 20 * strays > samples * parts ? 0
                                         : entries / 32 + 3 * entries * strays / (samples * parts);
  }
};

/// For a band, where copies of y would cost as much as the entries. Each thread adds to its zone of
/// y, and lists its strays. One thread then adds those in order, and what full lists have left.
template <class T>
void scatter_in_zones(cpu_executor& ex, const column_zones& zones, int64_t room, const T* values,
                      const product<T, T>& p) {
  struct stray {
    int64_t to;
    T share;
  };
  const csr_pattern& a = zones.a;
  // A list begins with how far its part got, and ends in a negative index.
  const int64_t pitch = room + 2;
  auto* const lists = ex.scratch<stray>(scratch_area::partial_sums, zones.parts * pitch);
  for_each_part(zones.parts, [&](int part) {
    const int64_t low = zones.first_column(part);
    const int64_t count = zones.first_column(part + 1) - low;
    const epilogue<T> ending = p.ending();
    for (int64_t i = 0; i < count; ++i) {
      ending.start(low + i);
    }
    stray* const list = lists + part * pitch + 1;
    stray* next = list;
    const auto add = [&next, low, count, origin = low + a.base, y = p.y + low](int64_t column,
                                                                               T share) {
      if (is_inside(column - origin, 0, count)) [[likely]] {
        y[column - origin] += share;
      } else {
        *next++ = {column - origin + low, share};
      }
    };
    int64_t first = zones.first_entry(part);
    const int64_t last = zones.first_entry(part + 1);
    for (int64_t left = room; first < last && 8 * left > room; left = room - (next - list)) {
      const int64_t end = smaller(last, first + left);
      with_typed(a.columns,
                 [&](const auto* columns) { add_shares(a, columns, values, p, first, end, add); });
      first = end;
    }
    list[-1].to = first;
    next->to = -1;
  });
  for (int part = 0; part < zones.parts; ++part) {
    const stray* const list = lists + part * pitch + 1;
    for (const stray* each = list; each->to >= 0; ++each) {
      p.y[each->to] += each->share;
    }
    add_range(a, values, p, list[-1].to, zones.first_entry(part + 1), p.y);
  }
}

}  // namespace

template <class T>
void scatter_rows(cpu_executor& ex, const csr_pattern& a, const T* values, const product<T, T>& p) {
  const column_zones zones{a, ex.parts_for(a.stored)};
  const bool copies_cost = a.cols > a.stored / 8 / larger(zones.parts - 1, 1) && zones.parts > 1;
  if (const int64_t room = copies_cost ? zones.room_for_strays() : 0; room > 0) {
    scatter_in_zones(ex, zones, room, values, p);
    return;
  }
  start_rows(ex, p);
  add_to_copies(ex, a.stored, a.stored, p, [&](int64_t first, int64_t last, T* target) {
    add_range(a, values, p, first, last, target);
  });
}

#define INSTANTIATE(T) \
  template void scatter_rows(cpu_executor&, const csr_pattern&, const T*, const product<T, T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
