// The values of light rows, summed in shared memory a row of B at a time. Each partial product
// searches for its place, unless a plan has kept it.
#include "core/types.hpp"
#include "exec/parallel.hpp"
#include "kernels/cuda/combine/light.cuh"
#include "kernels/cuda/combine/terms.cuh"

namespace stipple::detail {
namespace {

/// The entries of the result that a warp prepares at once.
constexpr int row_batch = 2 * warp_size;

/// A row of B, and the entry of A that it is multiplied by.
template <class Word, class T>
struct alignas(16) value_run {
  Word start;
  int length;
  T factor;
};

/// With void, there are no places.
template <class Place>
struct kept_places {
  index_reader starts;
  const Place* places;
};

template <class Word, class T, class Place>
STIPPLE_SHARED int bytes_for(int capacity) {
  return static_cast<int>(warp_size * sizeof(value_run<Word, T>) +
                          capacity * (sizeof(T) + (std::is_void_v<Place> ? sizeof(Word) : 0)));
}

/// The rows of a warp's groups lie end to end in `capacity` sums, as they do in the result.
template <class Word>
__device__ bool fits_in(int capacity, const group_row<Word>& own, int64_t start, int64_t end) {
  const int64_t origin = from_lane(start, 0);
  return own.has_few_terms() && end - origin <= capacity;
}

template <class Word, class T, class Place>
__global__ void __launch_bounds__(light_warps* warp_size)
    values_kernel(factor_rows<Word> rows, csr_pattern c, int lanes, int capacity,
                  kept_places<Place> kept, combined_values<T> values) {
  constexpr bool searches = std::is_void_v<Place>;
  auto* const stage =
      reinterpret_cast<value_run<Word, T>*>(warp_memory(bytes_for<Word, T, Place>(capacity)));
  T* const all_sums = reinterpret_cast<T*>(stage + warp_size);
  Word* const all_keys = reinterpret_cast<Word*>(all_sums + capacity);
  admit_next_kernel();
  await_previous_kernel();
  offer_rows(rows.a, {}, lanes, [&](const group_row<Word>& own) {
    const int64_t start = c.starts()[own.row];
    const int64_t end = c.starts()[own.row + 1];
    [[maybe_unused]] const Place* own_places = nullptr;
    if constexpr (!searches) {
      own_places = in_register(kept.places + kept.starts[own.row]);
    }
    const int64_t origin = from_lane(start, 0);
    const bool fits = fits_in(capacity, own, start, end);
    const int shift = fits ? static_cast<int>(start - origin) : 0;
    const int count = fits ? static_cast<int>(end - start) : 0;
    const int total = warp_largest(shift + count);
    // Capacities are whole batches.
#pragma unroll 1
    for (int done = 0; done < total; done += row_batch) {
      const int first = done + lane_in_warp();
      Word keys[row_batch / warp_size];
#pragma unroll
      for (int i = 0; i < row_batch; i += warp_size) {
        keys[i / warp_size] =
            searches ? static_cast<Word>(c.column(origin + smaller(first + i, total - 1))) : 0;
      }
#pragma unroll
      for (int i = 0; i < row_batch; i += warp_size) {
        all_sums[first + i] = T{};
        if constexpr (searches) {
          all_keys[first + i] = keys[i / warp_size];
        }
      }
    }
    T* const sums = all_sums + shift;
    walk_products(
        rows, own, fits, stage,
        [&](value_run<Word, T>& run, Word position) {
          // The conjugate of a sum of conjugates spares the inner loop.
          run.factor = conjugate_if(values.conjugate_a != values.conjugate_b, values.a[position]);
        },
        [&](const value_run<Word, T>* runs, const lane_term<Word>* terms) {
          T b[light_batch];
          Word columns[light_batch];
          int places[light_batch];
#pragma unroll
          for (int i = 0; i < light_batch; ++i) {
            if constexpr (searches) {
              columns[i] = rows.b.columns[terms[i].position];
            } else {
              places[i] = own_places[terms[i].number];
            }
            b[i] = values.b[terms[i].position];
          }
          if constexpr (searches) {
            search_together(all_keys + shift, count, columns, places);
          }
#pragma unroll
          for (int i = 0; i < light_batch; ++i) {
            __syncwarp();
            if (terms[i].exists) {
              sums[places[i]] = add_term(sums[places[i]], runs[i].factor, b[i]);
            }
          }
          return true;
        });
    const T alpha = values.alpha.get();
    T* const to = values.c + origin;
#pragma unroll 2
    for (int i = lane_in_warp(); i < total; i += warp_size) {
      to[i] = scaled_unless_zero(alpha, conjugate_if(values.conjugate_b, all_sums[i]));
    }
    return fits;
  });
}

/// The partial products of a light row that has places of its own, and else zero.
struct place_counter {
  factor_rows<int32_t> rows;
  index_reader offsets;

  [[nodiscard]] __device__ int products(int32_t row) const {
    const int32_t first = rows.a.starts[row];
    const int32_t last = rows.a.starts[row + 1];
    int count = 0;
    if (is_light<int64_t>(last - first, offsets[row + 1] - offsets[row])) {
      for (int32_t i = first; i < last; ++i) {
        count += rows.b.starts[rows.a.columns[i] + 1] - rows.b.starts[rows.a.columns[i]];
      }
    }
    return count;
  }

  __device__ int64_t operator()(int64_t any_row) const {
    const auto row = static_cast<int32_t>(any_row);
    const int32_t first = rows.a.starts[row];
    const int32_t terms = rows.a.starts[row + 1] - first;
    bool repeats =
        row > 0 && terms <= light_terms * warp_size && first - rows.a.starts[row - 1] == terms;
    for (int32_t i = first; repeats && i < first + terms; ++i) {
      repeats = rows.a.columns[i] == rows.a.columns[i - terms];
    }
    return repeats ? 0 : products(row);
  }
};

__global__ void __launch_bounds__(light_warps* warp_size)
    places_kernel(factor_rows<int32_t> rows, csr_pattern c, index_reader laid, std::byte* places,
                  bool wide) {
  auto* const stage = reinterpret_cast<pattern_run<int32_t>*>(
      warp_memory(warp_size * sizeof(pattern_run<int32_t>)));
  await_previous_kernel();
  offer_rows(rows.a, {}, warp_size, [&](const group_row<int32_t>& own) {
    const int64_t first = laid[own.row];
    const int64_t start = c.starts()[own.row];
    const int64_t end = c.starts()[own.row + 1];
    walk_products(
        rows, own, first < laid[own.row + 1], stage, [](auto& /*run*/, int32_t /*position*/) {},
        [&](const auto& /*runs*/, const lane_term<int32_t>* terms) {
#pragma unroll
          for (int i = 0; i < light_batch; ++i) {
            if (!terms[i].exists) {
              continue;
            }
            const int64_t place =
                entry_with(c, start, end, rows.b.columns[terms[i].position]) - start;
            if (wide) {
              reinterpret_cast<std::uint16_t*>(places)[first + terms[i].number] =
                  static_cast<std::uint16_t>(place);
            } else {
              places[first + terms[i].number] = static_cast<std::byte>(place);
            }
          }
          return true;
        });
    return true;
  });
}

/// Meets the terms in the same order as values_kernel.
__global__ void __launch_bounds__(light_warps* warp_size)
    record_kernel(factor_rows<int32_t> rows, csr_pattern c, int lanes, int capacity,
                  term_recorder record) {
  using run_type = value_run<int32_t, int32_t>;
  auto* const stage = reinterpret_cast<run_type*>(warp_memory(warp_size * sizeof(run_type)));
  await_previous_kernel();
  offer_rows(rows.a, {}, lanes, [&](const group_row<int32_t>& own) {
    const int64_t start = c.starts()[own.row];
    const int64_t end = c.starts()[own.row + 1];
    const bool fits = fits_in(capacity, own, start, end);
    walk_products(
        rows, own, fits, stage, [](run_type& run, int32_t position) { run.factor = position; },
        [&](const run_type* runs, const lane_term<int32_t>* terms) {
#pragma unroll
          for (int i = 0; i < light_batch; ++i) {
            __syncwarp();
            if (terms[i].exists) {
              record(entry_with(c, start, end, rows.b.columns[terms[i].position]), runs[i].factor,
                     terms[i].position - runs[i].start);
            }
          }
          return true;
        });
    return fits;
  });
}

/// Room for the longest light row, and for the usual rows of a warp's groups.
int capacity_for(const gpu_product& product, int64_t rows) {
  const int64_t usual =
      smaller<int64_t>(product.found.longest_light, 2 * ceil_div(product.entries, rows));
  const int64_t wanted =
      larger<int64_t>(product.found.longest_light, usual * (warp_size / product.lanes));
  return static_cast<int>(
      round_up<int64_t>(smaller<int64_t>(wanted, most_light_entries), row_batch));
}

template <class Word, class Place, class T>
void launch_values(cuda_executor& ex, const gpu_product& product, const pattern_triple& p,
                   kept_places<Place> kept, const combined_values<T>& values) {
  const int capacity = capacity_for(product, p.a.rows);
  launch(ex, light_shape(p.a.rows, product.lanes, bytes_for<Word, T, Place>(capacity)),
         values_kernel<Word, T, Place>, factor_rows<Word>(p.a, p.b), p.c, product.lanes, capacity,
         kept, values);
}

}  // namespace

void record_light_terms(cuda_executor& ex, const gpu_product& product, const pattern_triple& p,
                        const term_recorder& record) {
  launch(ex, light_shape(p.a.rows, product.lanes, warp_size * sizeof(value_run<int32_t, int32_t>)),
         record_kernel, factor_rows<int32_t>(p.a, p.b), p.c, product.lanes,
         capacity_for(product, p.a.rows), record);
}

product_places find_places(cuda_executor& ex, const gpu_product& product, const pattern_triple& p,
                           int64_t most_bytes) {
  if (!has_narrow_words(p.a, p.b) || product.found.longest_light == 0) {
    return {};
  }
  const place_counter counter{{p.a, p.b}, p.c.starts()};
  const run_starts laid = lay_out(ex, p.a.rows, counter);
  product_places found{.wide = product.found.longest_light > 256};
  const int64_t bytes = laid.total * (found.wide ? 2 : 1);
  if (bytes + p.a.rows * static_cast<int64_t>(index_bytes(laid.total >= narrow_max)) > most_bytes) {
    return {};
  }
  found.starts = ex.indices_up_to(laid.total, p.a.rows);
  // A row without products loads the place after the last.
  found.places = ex.allocate<std::byte>(bytes + sizeof(std::uint16_t));
  const index_reader ends = laid.offsets.reader();
  const index_writer starts = found.starts.writer();
  for_each(ex, p.a.rows, [=] __device__(int64_t row) {
    starts.set(row, ends[row + 1] - counter.products(static_cast<int32_t>(row)));
  });
  launch(ex, light_shape(p.a.rows, warp_size, warp_size * sizeof(pattern_run<int32_t>)),
         places_kernel, counter.rows, p.c, ends, found.places.data(), found.wide);
  return found;
}

template <class T>
void write_light_values(cuda_executor& ex, const gpu_product& product, const product_places* places,
                        const pattern_triple& p, const combined_values<T>& values) {
  const auto follow = [&]<class Place>(Place /*place*/) {
    launch_values<int32_t, Place>(
        ex, product, p,
        {places->starts.reader(), reinterpret_cast<const Place*>(places->places.data())}, values);
  };
  if (places != nullptr) {
    places->wide ? follow(std::uint16_t{}) : follow(std::uint8_t{});
  } else if (product.found.longest_light > 0) {
    with_product_word(p.a, p.b, [&]<class Word>(Word /*word*/) {
      launch_values<Word, void>(ex, product, p, {}, values);
    });
  }
}

#define INSTANTIATE(T)                                                                        \
  template void write_light_values(cuda_executor&, const gpu_product&, const product_places*, \
                                   const pattern_triple&, const combined_values<T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
