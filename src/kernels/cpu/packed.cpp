// The product of the packed format.
#include "core/packed_lane.hpp"
#include "core/types.hpp"
#include "exec/parallel.hpp"
#include "kernels/cpu/pieces.hpp"

namespace stipple::detail {
using namespace packed;

shape packing_shape(cpu_executor& /*ex*/, const csr_pattern& /*a*/, std::size_t value_bytes) {
  return {.tile_slots = value_bytes > 8 ? 64 : 128};
}

template <class A, class X, class Y>
void multiply_packed(cpu_executor& ex, const matrix<A>& a, const product<X, Y>& p) {
  const auto pieces = reserve_pieces<Y>(ex, a.piece_count);
  const epilogue<Y> ending = p.ending();
  for_each_range(ex, a.tile_count, a.slot_count * lanes, [&](int64_t first, int64_t last) {
    for (int64_t tile = first; tile < last; ++tile) {
      const auto& indices = a.pattern.template at<pattern_tile>(tile);
      const auto& values = a.values.template at<value_tile>(tile);
      for (int s = 0; s < indices.slice_count; ++s) {
        const slice& in = indices.slices()[s];
        for (int lane = 0; lane < in.used_lanes; lane += 1 << in.group_bits) {
          Y sum{};
          for (int l = lane; l < lane + (1 << in.group_bits); ++l) {
            for_each_in_lane<A>(indices, values, in, l, [&](uint32_t, uint32_t column, A value) {
              sum = multiply_add(sum, conjugate_if(p.conjugate, value), p.x[column]);
            });
          }
          if (in.piece != 0) {
            pieces[in.piece - 1] = {in.first_row, sum};
          } else {
            ending.finish(column_reader(indices.stream(), in, lane).row, sum);
          }
        }
      }
    }
  });
  finish_pieces(pieces, ending);
}

#define INSTANTIATE(T) \
  template void multiply_packed(cpu_executor&, const matrix<T>&, const product<T, T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
