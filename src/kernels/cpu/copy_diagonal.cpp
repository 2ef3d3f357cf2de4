// Rows may be unsorted, so all their columns are compared, a vector at a time.
#include "kernels/cpu/copy_diagonal.hpp"

#include "core/types.hpp"
#include "exec/parallel.hpp"
#include "kernels/cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/copy_diagonal.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stipple::detail::HWY_NAMESPACE {

/// `to` has the element of the first row.
template <class T, class I>
void copy_rows(const csr_pattern a, const I* columns, int64_t offset, int64_t first_row,
               int64_t last_row, const T* values, T* to) {
  constexpr hn::CappedTag<I, 8> d;
  constexpr auto lanes = static_cast<int64_t>(hn::MaxLanes(d));
  int64_t end = a.starts()[first_row];
  for (int64_t row = first_row; row < last_row; ++row) {
    int64_t position = std::exchange(end, a.starts()[row + 1]);
    const int64_t wanted = row + offset + a.base;
    T sum{};
    bool is_first = true;
    const auto add = [&](int64_t at) {
      // Adding to zero would lose the sign of a zero.
      sum = std::exchange(is_first, false) ? values[at] : sum + values[at];
    };
    for (const int64_t last = wanted == static_cast<I>(wanted) ? smaller(end, a.stored - lanes) : 0;
         position < last; position += lanes) {
      uint8_t bits[8];
      hn::StoreMaskBits(d, hn::LoadU(d, columns + position) == hn::Set(d, static_cast<I>(wanted)),
                        bits);
      for (uint32_t found = bits[0]; found != 0; found &= found - 1) {
        if (const int64_t at = position + std::countr_zero(found); at < end) {
          add(at);
        }
      }
    }
    for (; position < end; ++position) {
      if (columns[position] == wanted) {
        add(position);
      }
    }
    *to++ = sum;
  }
}

}  // namespace stipple::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stipple::detail {

template <class T>
void copy_diagonal(cpu_executor& ex, const csr_pattern& a, int64_t offset, int64_t count,
                   const T* values, T* to) {
  if (count == 0) {
    return;
  }
  constexpr int64_t entries_a_step = 8;
  const int64_t top = larger<int64_t>(0, -offset);
  const auto work_before = [&](int64_t i) {
    return i + (a.starts()[top + i] - a.starts()[top]) / entries_a_step;
  };
  const auto first_with = [&](int64_t work) {
    return partition_point(0, count, [&](int64_t i) { return work_before(i) < work; });
  };
  with_typed(a.columns, [&]<class I>(const I* columns) {
    const auto copy = STIPPLE_BEST_BUILD(copy_rows<T, I>);
    const int64_t work = work_before(count);
    for_each_range(ex, work, work / 2, [&](int64_t from, int64_t up_to) {
      const int64_t first = first_with(from);
      copy(a, columns, offset, top + first, top + first_with(up_to), values, to + first);
    });
  });
}

#define INSTANTIATE(T)                                                                       \
  template void copy_diagonal(cpu_executor&, const csr_pattern&, int64_t, int64_t, const T*, \
                              std::add_pointer_t<T>);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
#endif
