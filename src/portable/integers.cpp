#include "portable/integers.hpp"

#include "exec/parallel.hpp"

namespace stipple::detail {

template <class Executor>
void write_ramp(Executor& ex, int64_t count, index_writer to) {
  for_each(ex, count, [=] STIPPLE_WORKER(int64_t i) { to.set(i, i); });
}

template <class Executor>
void write_lengths(Executor& ex, index_reader offsets, int64_t groups, index_writer to) {
  for_each(ex, groups, [=] STIPPLE_WORKER(int64_t i) { to.set(i, offsets[i + 1] - offsets[i]); });
}

template <class Executor>
int64_t sum_of_indices(Executor& ex, index_reader indices, int64_t count) {
  return total(ex, count, [=] STIPPLE_WORKER(int64_t i) { return indices[i]; });
}

template <class Executor>
bool are_equal(Executor& ex, index_reader a, index_reader b, int64_t count) {
  return none(ex, count, [=] STIPPLE_WORKER(int64_t i) { return a[i] != b[i]; });
}

template <class Executor, class From, class To>
void widen(Executor& ex, const From* from, int64_t count, To* to) {
  for_each(ex, count, [=] STIPPLE_WORKER(int64_t i) { to[i] = from[i]; });
}

template <class Executor>
void move_bytes(Executor& ex, const sparse_places& at, int8_t* sparse, int8_t* dense,
                bool gathers) {
  for_each(ex, at.count, [=] STIPPLE_WORKER(int64_t k) {
    if (gathers) {
      sparse[k] = dense[at.indices[k]];
    } else {
      dense[at.indices[k]] = sparse[k];
    }
  });
}

template <class Executor>
int64_t dot_of_bytes(Executor& ex, const sparse_places& at, const int8_t* x, const int8_t* y) {
  return total(ex, at.count,
               [=] STIPPLE_WORKER(int64_t k) { return int64_t{x[k]} * y[at.indices[k]]; });
}

template void write_ramp(this_executor&, int64_t, index_writer);
template void write_lengths(this_executor&, index_reader, int64_t, index_writer);
template int64_t sum_of_indices(this_executor&, index_reader, int64_t);
template bool are_equal(this_executor&, index_reader, index_reader, int64_t);
template void widen(this_executor&, const int8_t*, int64_t, float*);
template void widen(this_executor&, const float*, int64_t, double*);
template void move_bytes(this_executor&, const sparse_places&, int8_t*, int8_t*, bool);
template int64_t dot_of_bytes(this_executor&, const sparse_places&, const int8_t*, const int8_t*);

}  // namespace stipple::detail
