#include "portable/edit/magnitudes.hpp"

#include <cmath>

#include "core/arithmetic.hpp"
#include "exec/parallel.hpp"
#include "portable/vectors/reductions.hpp"

namespace stipple::detail {
namespace {

constexpr int64_t infinity_bits = int64_t{0x7ff} << 52;
constexpr int64_t nan_bits = int64_t{0xfff} << 51;

/// Orders magnitudes as integers, with every NaN as one number above infinity.
STIPPLE_SHARED int64_t key_of(double size) {
  return std::isnan(size) ? nan_bits : bits_as<int64_t>(size);
}

}  // namespace

template <class Executor, class T>
magnitudes magnitudes_of(Executor& ex, const row_order& sorted, const T* values) {
  row_order merged = merge_repeats(ex, row_order{sorted.pattern, sorted.map}, true);
  auto sizes = ex.template allocate<double>(merged.pattern.stored);
  const summed_source<T> from = merged.values_from(values);
  double* const to = sizes.data();
  for_each(ex, merged.pattern.stored,
           [=] STIPPLE_WORKER(int64_t i) { to[i] = magnitude(from[i]); });
  return {std::move(merged), std::move(sizes)};
}

template <class Executor>
double largest_of(Executor& ex, const double* sizes, int64_t count) {
  return awaited(ex, [&](result_slot to) { fold_infinity_norm(ex, count, sizes, to); }).real();
}

template <class Executor>
double nth_smallest(Executor& ex, const double* sizes, int64_t count, int64_t rank) {
  index_buffer key_buffer = ex.allocate_indices(count, true);
  index_buffer unused_items = ex.indices_up_to(count, count);
  ex.clear(unused_items.storage.data(), unused_items.storage.bytes());
  const index_writer keys = key_buffer.writer();
  for_each(ex, count, [=] STIPPLE_WORKER(int64_t i) { keys.set(i, key_of(sizes[i])); });
  sort_by_key(ex, key_buffer, unused_items, count, 63);
  return bits_as<double>(smaller(ex.read(key_buffer.array(), rank), infinity_bits));
}

template <class Executor>
double root_of_squares(Executor& ex, const double* sizes, int64_t count) {
  return awaited(ex, [&](result_slot to) { fold_two_norm(ex, count, sizes, to); }).real();
}

template <class Executor>
row_order keep_above(Executor& ex, const row_order& sorted, const magnitudes& sizes,
                     double threshold) {
  const int64_t count = sorted.pattern.stored;
  const keep_flags flags = allocate_flags(ex, count);
  std::uint8_t* const keep = flags.data();
  const double* const size_of = sizes.values.data();
  const auto flag = [=] STIPPLE_WORKER(int64_t run, int64_t i) {
    keep[i] = size_of[run] <= threshold ? 0 : 1;
  };
  if (sizes.merged.pattern.stored == count) {
    for_each(ex, count, [=] STIPPLE_WORKER(int64_t i) { flag(i, i); });
  } else {
    for_each_in_rows(ex, sizes.merged.runs.reader(), sizes.merged.pattern.stored, count, flag);
  }
  return keep_entries(ex, sorted, flags);
}

template <class Executor>
void round_to_floats(Executor& ex, const double* from, int64_t count, float* to) {
  for_each(ex, count, [=] STIPPLE_WORKER(int64_t i) { to[i] = static_cast<float>(from[i]); });
}

template double largest_of(this_executor&, const double*, int64_t);
template double nth_smallest(this_executor&, const double*, int64_t, int64_t);
template double root_of_squares(this_executor&, const double*, int64_t);
template row_order keep_above(this_executor&, const row_order&, const magnitudes&, double);
template void round_to_floats(this_executor&, const double*, int64_t, float*);
#define INSTANTIATE(T) \
  template magnitudes magnitudes_of(this_executor&, const row_order&, const T*);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
