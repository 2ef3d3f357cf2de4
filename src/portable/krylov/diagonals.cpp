#include "portable/krylov/diagonals.hpp"

#include "core/arithmetic.hpp"
#include "core/types.hpp"
#include "exec/parallel.hpp"

namespace stipple::detail {

template <class Executor, class T>
int64_t first_zero(Executor& ex, int64_t size, const T* x) {
  return first_where(ex, size, [=] STIPPLE_WORKER(int64_t i) { return is_zero(x[i]); });
}

template <class Executor, class T>
bool has_one_sign(Executor& ex, int64_t size, const T* x) {
  const int64_t signs = total(ex, size, [=] STIPPLE_WORKER(int64_t i) {
    const real_t<T> part = *reinterpret_cast<const real_t<T>*>(x + i);
    return part > 0 ? 1 : part < 0 ? -1 : 0;
  });
  return signs == size || signs == -size;
}

template <class Executor, class T>
void widen_without_zeros(Executor& ex, int64_t size, const real_t<T>* from, T* to) {
  for_each(ex, size, [=] STIPPLE_WORKER(int64_t i) { to[i] = T{from[i] == 0 ? 1 : from[i]}; });
}

template <class Executor, class T>
void fill_with_noise(Executor& ex, int64_t size, T* to) {
  for_each(ex, size, [=] STIPPLE_WORKER(int64_t i) {
    constexpr uint64_t golden = 0x9e3779b97f4a7c15U;
    const uint64_t mixed = static_cast<uint64_t>(i + 1) * golden;
    to[i] = T{
        static_cast<real_t<T>>(1 + static_cast<double>((mixed ^ mixed >> 32U) * golden) * 0x1p-64)};
  });
}

#define INSTANTIATE(T)                                                         \
  template int64_t first_zero(this_executor&, int64_t, const T*);              \
  template bool has_one_sign(this_executor&, int64_t, const T*);               \
  template void widen_without_zeros(this_executor&, int64_t, const real_t<T>*, \
                                    std::add_pointer_t<T>);                    \
  template void fill_with_noise(this_executor&, int64_t, std::add_pointer_t<T>);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
