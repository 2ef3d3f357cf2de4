// The values of a product from its list of terms. Each lane adds a group of them, and hands the sum
// of an unfinished entry to the next lane.
#include "core/types.hpp"
#include "kernels/cuda/combine/terms.cuh"

namespace stipple::detail {
namespace {

constexpr int warps = 4;
constexpr int round_terms = group_terms * warp_size;

struct term_list {
  term_codes codes;
  const int32_t* b_starts;
  const term_tile* tiles;
  int64_t tile_count;
  int tile_groups;
  /// Whether the previous kernel is that of the slices, and all work before that has ended.
  bool follows_slices;
};

template <class Code>
__device__ void load_codes(const term_codes& from, int64_t group, uint32_t (&codes)[group_terms]) {
#pragma unroll
  for (int i = 0; i < group_terms; ++i) {
    codes[i] = __ldcs(static_cast<const Code*>(from.data) + (group + i * from.groups));
  }
}

/// A lane's terms. Those of other tiles have stand-ins, whose sums are dropped.
template <class T>
struct term_group {
  T a[group_terms];
  T b[group_terms];
  /// A bit for each that ends an entry.
  uint32_t ends = 0;

  /// `wanted` has a bit for each term of the tile.
  template <class Code>
  __device__ void load(const term_list& list, const combined_values<T>& values,
                       const term_tile& tile, const uint32_t (&codes)[group_terms],
                       uint32_t wanted) {
    const int shift = list.codes.along_bits + 1;
    const uint32_t first_in_a = tile.first_in_a;
    const int32_t* const b_starts = in_register(list.b_starts + tile.first_start);
    const T* const a_values = in_register(values.a + first_in_a);
    const T* const b_values = in_register(values.b);
    uint32_t in_b[group_terms];
#pragma unroll
    for (int i = 0; i < group_terms; ++i) {
      const uint32_t code = (codes[i] - (first_in_a << shift)) &
                            ((wanted >> i & 1U) != 0 ? std::numeric_limits<Code>::max() : 0U);
      in_b[i] = b_starts[code >> shift] + (low_bits(code, shift) >> 1U);
      a[i] = a_values[code >> shift];
      ends |= (codes[i] & 1U) << i;
    }
#pragma unroll
    for (int i = 0; i < group_terms; ++i) {
      b[i] = b_values[in_b[i]];
      // The conjugate of a sum of conjugates, as in the other kernels.
      a[i] = conjugate_if(values.conjugate_a != values.conjugate_b, a[i]);
    }
  }

  /// Calls see(i, sum) after each term, and returns what is left.
  template <class See>
  __device__ T add_to(T sum, uint32_t at_ends, const See& see) const {
#pragma unroll
    for (int i = 0; i < group_terms; ++i) {
      sum = add_term(sum, a[i], b[i]);
      see(i, sum);
      sum = (at_ends >> i & 1U) != 0 ? T{} : sum;
    }
    return sum;
  }

  /// What the lanes before this one leave. An entry passes through a lane at a time, so that its
  /// terms are added strictly in order.
  __device__ T incoming(T before_warp, bool takes_part) const {
    const auto ignore = [](int /*i*/, T /*sum*/) {};
    const auto from_below = [&](T sum) {
      sum = from_lane_below(sum, 1);
      return lane_in_warp() == 0 ? before_warp : sum;
    };
    T left = add_to(T{}, ends, ignore);
    for (uint32_t open = lanes_where(takes_part && ends == 0); open != 0; open &= open << 1U) {
      const T through = add_to(from_below(left), 0, ignore);
      left = ends == 0 ? through : left;
    }
    return from_below(left);
  }
};

template <class Code, class T>
__global__ void __launch_bounds__(warps* warp_size, sizeof(T) > 8 ? 5 : 8)
    terms_kernel(term_list list, combined_values<T> values) {
  __shared__ T all_sums[warps][round_terms];
  admit_next_kernel();
  const int64_t tile = int64_t{blockIdx.x} * warps + warp_in_block();
  if (tile >= list.tile_count) {
    // There is always such a warp, so this kernel ends after the previous one.
    return await_previous_kernel();
  }
  int64_t group = tile * list.tile_groups + lane_in_warp();
  uint32_t codes[group_terms];
  load_codes<Code>(list.codes, group, codes);
  const auto own = bits_as<term_tile>(reinterpret_cast<const uint4*>(list.tiles)[tile]);
  // Counted from this lane's first term.
  int first = own.first_term - lane_in_warp() * group_terms;
  int last = own.last_term - lane_in_warp() * group_terms;
  if (!list.follows_slices) {
    await_previous_kernel();
  }
  if (first == last) {
    return;
  }
  T* const sums = in_register(all_sums[warp_in_block()]);
  T* to = values.c + own.first_entry;
  T unfinished{};
#pragma unroll 1
  while (true) {
    const auto below = [](int n) { return low_bits(~0U, smaller(larger(n, 0), group_terms)); };
    const uint32_t wanted = below(last) & ~below(first);
    term_group<T> terms;
    terms.template load<Code>(list, values, own, codes, wanted);
    const uint32_t kept = terms.ends & wanted;
    T* next = sums;
    int count = 0;
#pragma unroll
    for (int bit = 1; bit <= group_terms; bit *= 2) {
      const uint32_t lanes = lanes_where((count_ones(kept) & bit) != 0);
      next += bit * count_ones(lanes & lanes_below());
      count += bit * count_ones(lanes);
    }
    unfinished =
        terms.add_to(terms.incoming(unfinished, wanted != 0), terms.ends, [&](int i, T sum) {
          if ((kept >> i & 1U) != 0) {
            *next++ = sum;
          }
        });
    __syncwarp();
    const T alpha = values.alpha.get();
#pragma unroll 1
    for (int i = lane_in_warp(); i < count; i += warp_size) {
      to[i] = scaled_unless_zero(alpha, conjugate_if(values.conjugate_b, sums[i]));
    }
    if (last + lane_in_warp() * group_terms <= round_terms) {
      return;
    }
    __syncwarp();
    unfinished = from_lane(unfinished, warp_size - 1);
    to += count;
    first -= round_terms;
    last -= round_terms;
    group += warp_size;
    load_codes<Code>(list.codes, group, codes);
  }
}

}  // namespace

template <class T>
void write_listed_values(cuda_executor& ex, const term_plan& plan,
                         const combined_values<T>& values) {
  launch(ex,
         {.blocks = plan.tile_count > 0 ? plan.tile_count / warps + 1 : 0,
          .threads = warps * warp_size,
          .early = true},
         plan.codes.wide ? terms_kernel<uint32_t, T> : terms_kernel<std::uint16_t, T>,
         term_list{plan.codes, plan.b_starts.data(), plan.tiles.data(), plan.tile_count,
                   plan.tile_groups, plan.counted->slices.count > 0},
         values);
}

#define INSTANTIATE(T) \
  template void write_listed_values(cuda_executor&, const term_plan&, const combined_values<T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
