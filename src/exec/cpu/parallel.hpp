// The loops of exec/parallel.hpp on OpenMP.
#pragma once

#include <algorithm>
#include <atomic>
#include <utility>

#include "exec/cpu/executor.hpp"
#include "exec/cpu/team.hpp"
#include "exec/staged.hpp"

namespace stipple::detail {

using this_executor = cpu_executor;

/// Where part `part` of `count` items begins, when they are cut into `parts` equal ones.
inline int64_t part_start(int64_t count, int part, int parts) {
  return count / parts * part + count % parts * part / parts;
}

/// Runs body(part) for each part, a thread each. The body must not throw.
template <class Body>
void for_each_part(int parts, const Body& body) {
  if (parts == 1) {
    body(0);
    return;
  }
#pragma omp parallel for num_threads(team_for(parts)) schedule(static, 1)
  for (int part = 0; part < parts; ++part) {
    body(part);
  }
}

/// Runs body(first, last) on equal ranges of `count` items that take `work` steps in all.
template <class Body>
void for_each_range(cpu_executor& ex, int64_t count, int64_t work, const Body& body) {
  const int parts = ex.parts_for(work);
  for_each_part(parts, [&](int part) {
    body(part_start(count, part, parts), part_start(count, part + 1, parts));
  });
}

/// The same for items whose results do not depend on the ranges. Long work is handed out bit by
/// bit, which evens out items of unequal cost; short work stays with the core that has it in cache.
template <class Body>
void for_each_chunk(cpu_executor& ex, int64_t count, int64_t work, const Body& body) {
  constexpr int64_t chunk_work = 1 << 18;
  const int parts = ex.parts_for(work);
  const auto chunks = static_cast<int>(smaller<int64_t>(work / chunk_work, 1 << 16));
  if (parts == 1 || chunks < 4 * parts) {
    for_each_range(ex, count, work, body);
    return;
  }
#pragma omp parallel for num_threads(team_for(parts)) schedule(dynamic)
  for (int chunk = 0; chunk < chunks; ++chunk) {
    body(part_start(count, chunk, chunks), part_start(count, chunk + 1, chunks));
  }
}

template <class Body>
void for_each(cpu_executor& ex, int64_t count, const Body& body) {
  for_each_range(ex, count, count, [&](int64_t first, int64_t last) {
    // Stores through a pointer might change the original, as far as the compiler knows.
    const Body own = body;
    for (int64_t i = first; i < last; ++i) {
      own(i);
    }
  });
}

template <class Body>
void for_each_stretch(cpu_executor& ex, int64_t count, int64_t grain, const Body& body) {
  for_each_chunk(ex, ceil_div(count, grain), count, [&](int64_t first, int64_t last) {
    if (first < last) {
      body(first * grain, smaller(count, last * grain));
    }
  });
}

template <cell_order From, class Body>
void turn_cells(cpu_executor& ex, int64_t rows, int64_t slots, const Body& body) {
  // What lies row by row stays in cache while a band goes slot by slot.
  constexpr int64_t band_rows = 128;
  for_each_range(ex, rows, rows * slots, [&](int64_t first, int64_t last) {
    const Body own = body;
    for (int64_t band = first; band < last; band += band_rows) {
      const int64_t band_end = smaller(last, band + band_rows);
      for (int64_t slot = 0; slot < slots; ++slot) {
        for (int64_t row = band; row < band_end; ++row) {
          own(row, slot);
        }
      }
    }
  });
}

/// Runs body(row, position) for the positions in [first, last), in order. It takes copies, which
/// the compiler can keep in registers.
template <class Offsets, class Body>
void walk_rows(const Offsets offsets, int64_t rows, int64_t first, int64_t last, const Body body) {
  int64_t row = partition_point(0, rows, [&](int64_t r) { return offsets[r + 1] <= first; });
  for (int64_t position = first; position < last && row < rows; ++row) {
    const int64_t end = smaller(last, offsets[row + 1]);
    if constexpr (requires { body.open; }) {
      for (const auto opened = body.open(row); position < end; ++position) {
        body.visit(opened, position);
      }
    } else {
      for (; position < end; ++position) {
        body(row, position);
      }
    }
  }
}

template <class Offsets, class Body>
void for_each_in_rows(cpu_executor& ex, Offsets offsets, int64_t rows, int64_t entries,
                      const Body& body) {
  for_each_range(ex, entries, entries,
                 [&](int64_t first, int64_t last) { walk_rows(offsets, rows, first, last, body); });
}

template <class Check>
void spread_rows(cpu_executor& ex, index_reader offsets, int64_t rows, int64_t entries,
                 index_writer to, const Check& check) {
  for_each(ex, rows + 1, check);
  for_each_in_rows(ex, offsets, rows, entries,
                   [=](int64_t row, int64_t position) { to.set(position, row); });
}

template <class Number>
int64_t total(cpu_executor& ex, int64_t count, const Number& number) {
  std::atomic<int64_t> result = 0;
  for_each_range(ex, count, count, [&](int64_t first, int64_t last) {
    const Number own = number;
    int64_t sum = 0;
    for (int64_t i = first; i < last; ++i) {
      sum += own(i);
    }
    result += sum;
  });
  return result;
}

template <class Size>
int64_t write_starts(cpu_executor& ex, int64_t count, const Size& size_of, int64_t* starts) {
  for_each(ex, count + 1, [=](int64_t i) { starts[i] = i < count ? size_of(i) : 0; });
  exclusive_scan(ex, starts, count + 1);
  return starts[count];
}

template <class Number>
int64_t largest(cpu_executor& ex, int64_t count, Number number) {
  int64_t result = -1;
#pragma omp parallel for num_threads(team_for(ex.parts_for(count))) reduction(max : result) \
    firstprivate(number)
  for (int64_t i = 0; i < count; ++i) {
    result = larger<int64_t>(result, number(i));
  }
  return result;
}

template <class Flag>
void raise_flag(Flag& flag) {
  const std::atomic_ref<Flag> shared(flag);
  if (shared.load(std::memory_order_relaxed) == 0) {
    shared.store(1, std::memory_order_relaxed);
  }
}

inline void raise_to(uint64_t& cell, uint64_t value) {
  const std::atomic_ref<uint64_t> shared(cell);
  for (uint64_t seen = shared.load(std::memory_order_relaxed);
       seen < value && !shared.compare_exchange_weak(seen, value, std::memory_order_relaxed);) {
  }
}

inline void record(fault_log log, fault_kind kind, int64_t position) {
  raise_to(*log.word, fault_log::word_for(kind, position));
}

struct cpu_team {
  static constexpr int threads = 1;

  template <class Step>
  void for_each(int count, const Step& step) const {
    for (int i = 0; i < count; ++i) {
      step(i);
    }
  }

  /// Sorts a power of two of keys.
  static void sort(uint32_t* keys, int count) { std::sort(keys, keys + count); }

  // Atomic among the team's members. Each returns the old value.
  static uint32_t replace_if(uint32_t& cell, uint32_t expected, uint32_t value) {
    return std::exchange(cell, cell == expected ? value : cell);
  }
  static uint32_t lower_to(uint32_t& cell, uint32_t value) {
    return std::exchange(cell, smaller(cell, value));
  }
};

using this_team = cpu_team;

template <class Memory, class Body>
void for_each_team(cpu_executor& ex, int64_t count, const Body& body) {
  const auto parts = static_cast<int>(std::clamp<int64_t>(count / 2, 1, ex.threads));
  const auto memories = ex.allocate<Memory>(parts);
  for_each_part(parts, [&](int part) {
    for (int64_t i = part_start(count, part, parts); i < part_start(count, part + 1, parts); ++i) {
      body(cpu_team{}, memories.data()[part], i);
    }
  });
}

}  // namespace stipple::detail
