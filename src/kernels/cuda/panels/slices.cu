// ELL and DIA times a panel, and the packed format times a narrow one. Each lane decodes the
// entries of a row, as in the product with a vector, and hands them to the lanes of its group,
// which take a stripe of columns.
#include "core/packed_lane.hpp"
#include "kernels/cuda/panels/staged.cuh"

namespace stipple::detail {
namespace {

constexpr uint32_t hole = ~0U;

/// The sums of the rows of a group's lanes.
template <class A, class X, int Count, int Lanes>
struct group_sums {
  /// Slots that a lane decodes before any is used.
  static constexpr int slots = 4;

  lane_sums<X, Count> of_lane[Lanes]{};

  __device__ static int lane_of(int n) { return lane_in_warp() / Lanes * Lanes + n; }

  __device__ void add(const uint32_t (&column)[slots], const A (&value)[slots],
                      const lane_columns<X, Count>& x) {
    constexpr int at_once = smaller(slots * Lanes, 8);
    const auto of = [&](auto own, int n) { return Lanes == 1 ? own : from_lane(own, lane_of(n)); };
#pragma unroll
    for (int first = 0; first < slots * Lanes; first += at_once) {
      if (first > 0 && lanes_where(column[first / Lanes] != hole) == 0 && at_once == Lanes) {
        continue;
      }
      lane_vector<X, Count> factor[at_once];
      uint32_t row[at_once];
#pragma unroll
      for (int i = 0; i < at_once; ++i) {
        row[i] = of(column[(first + i) / Lanes], i % Lanes);
        if (row[i] != hole) {
          factor[i] = x[row[i]];
        }
      }
#pragma unroll
      for (int i = 0; i < at_once; ++i) {
        const A entry = of(value[(first + i) / Lanes], i % Lanes);
        if (row[i] != hole) {
          add_products(of_lane[i % Lanes], entry, factor[i]);
        }
      }
    }
  }

  /// Each row has 2^row_bits neighbouring lanes, and `own_row` is a hole in idle ones. Calls
  /// end(row, sums) in the lanes of one group for each row.
  template <class End>
  __device__ void finish(int row_bits, uint32_t own_row, const End& end) {
#pragma unroll
    for (int step = 1; step < Lanes; step *= 2) {
#pragma unroll
      for (int n = 0; n < Lanes; n += 2 * step) {
        if (step >> row_bits == 0) {
          of_lane[n] += of_lane[n + step];
        }
      }
    }
    of_lane[0] = sum_over_lanes(of_lane[0], Lanes, 1 << row_bits);
#pragma unroll 1
    for (int n = 0; n < Lanes; ++n) {
      const uint32_t row = from_lane(own_row, lane_of(n));
      if (row != hole && low_bits(lane_of(n), row_bits) == 0) {
        end(row, of_lane[0]);
      }
#pragma unroll
      for (int next = 1; next < Lanes; ++next) {
        of_lane[next - 1] = of_lane[next];
      }
    }
  }
};

/// What a lane reads of a panel.
template <class X, int Count>
struct lane_stripe {
  panel_factors<sum_of<X>> by;
  int column;
  lane_columns<X, Count> x;
};

template <int Count, class X>
__device__ lane_stripe<X, Count> await_stripe(const panel<X>& p, const stripes& plan) {
  admit_next_kernel();
  await_previous_kernel();
  const int column = plan.column(Count);
  return {p.factors(), column, {p.x, plan.matrix(), column < p.width ? column : 0}};
}

constexpr int blocks_for(int lanes) { return lanes > 2 ? 4 : 6; }

/// Calls body(Count{}, Lanes{}) with the columns of a lane, and the lanes of a group.
template <class A, class X, class Body>
void with_group(const panel<X>& p, const Body& body) {
  with_lane_width<A>(p, [&](auto lane_width) {
    constexpr int columns = decltype(lane_width)::value;
    if constexpr (columns < lane_elements<X>) {
      body(lane_width, std::integral_constant<int, 1>{});
    } else if (p.width <= 2 * columns) {
      body(lane_width, std::integral_constant<int, 2>{});
    } else {
      body(lane_width, std::integral_constant<int, (columns > 4 ? 4 : 8)>{});
    }
  });
}

template <int Count, int Lanes, class A, class X>
__global__ void __launch_bounds__(tile_threads, blocks_for(Lanes))
    run_kernel(const __grid_constant__ row_runs a, const A* values, int row_bits,
               const __grid_constant__ panel<X> p, const __grid_constant__ stripes plan) {
  using sums_type = group_sums<A, X, Count, Lanes>;
  const auto stripe = await_stripe<Count>(p, plan);
  const int64_t row = thread_in_grid() >> row_bits;
  const row_runs::run own = a.of(smaller(row, a.rows - 1));
  int64_t length = row < a.rows && !stripe.by.skips_matrix() ? own.keys.count : 0;
  values += plan.matrix() * p.value_step;
  sums_type sums;
#pragma unroll 1
  for (int64_t n = low_bits(threadIdx.x, row_bits); lanes_where(n < length) != 0;
       n += sums_type::slots << row_bits) {
    uint32_t columns[sums_type::slots];
    A entries[sums_type::slots];
#pragma unroll
    for (int i = 0; i < sums_type::slots; ++i) {
      const int64_t found = n + (i << row_bits) < length ? a.column(own, n + (i << row_bits)) : -1;
      columns[i] = is_inside(found, 0, p.depth) ? static_cast<uint32_t>(found) : hole;
    }
#pragma unroll
    for (int i = 0; i < sums_type::slots; ++i) {
      entries[i] =
          columns[i] == hole
              ? A{}
              : conjugate_if(
                    p.conjugate,
                    load_streaming(values, a.position(own, n + (i << row_bits), columns[i])));
    }
    length = a.ends_at_hole && columns[sums_type::slots - 1] == hole ? 0 : length;
    sums.add(columns, entries, stripe.x);
  }
  const lane_output<X, Count> output(p, plan, stripe.by, stripe.column);
  sums.finish(row_bits, row < a.rows ? static_cast<uint32_t>(row) : hole,
              [&](uint32_t ended, lane_sums<X, Count> total) { output.finish(ended, total); });
}

template <int Count, int Lanes, class A, class X>
__global__ void __launch_bounds__(tile_threads, blocks_for(Lanes))
    packed_kernel(const __grid_constant__ packed::matrix<A> a, const __grid_constant__ panel<X> p,
                  const __grid_constant__ stripes plan,
                  const __grid_constant__ panel_pieces<X> pieces) {
  using namespace packed;
  using sums_type = group_sums<A, X, Count, Lanes>;
  const auto stripe = await_stripe<Count>(p, plan);
  const auto& pattern = a.pattern.template at<pattern_tile>(blockIdx.x);
  const auto& values = a.values.template at<value_tile>(blockIdx.x);
  const int lane = lane_in_warp();
#pragma unroll 1
  for (int s = warp_in_block(); s < pattern.slice_count; s += tile_warps) {
    const auto in = bits_as<slice>(reinterpret_cast<const uint4*>(pattern.slices())[s]);
    column_reader<code_layout::by_lane> reader(pattern.stream(), in, lane);
    sums_type sums;
#pragma unroll 1
    for (int slot = 0; slot < (stripe.by.skips_matrix() ? 0 : in.slots); slot += sums_type::slots) {
      uint32_t columns[sums_type::slots];
      A entries[sums_type::slots];
      const auto place = [&](int i) { return in.first_slot + smaller(slot + i, in.slots - 1); };
#pragma unroll
      for (int i = 0; i < sums_type::slots; ++i) {
        const uint32_t found = in.first_row + reader.next({pattern.headers()[place(i)]});
        columns[i] = (shift_right(reader.mask, slot + i) & 1U) != 0 ? found : hole;
      }
      with_value_reader<A, code_layout::by_lane>(values, values.words(), lane, [&](auto coded) {
#pragma unroll
        for (int i = 0; i < sums_type::slots; ++i) {
          entries[i] = conjugate_if(p.conjugate, coded.read(place(i)));
        }
      });
      sums.add(columns, entries, stripe.x);
    }
    const lane_output<X, Count> output(p, plan, stripe.by, stripe.column);
    lane_sums<X, Count> piece{};
    sums.finish(in.group_bits, lane < in.used_lanes ? reader.row : hole,
                [&](uint32_t row, lane_sums<X, Count> total) {
                  if (in.piece == 0) {
                    output.finish(row, total);
                  } else {
                    piece = total;
                  }
                });
    if (in.piece != 0) {
      const piece_range all = a.pieces[in.piece - 1];
      if (pieces.hand_in(plan, {all.first, all.count, in.piece - 1 - all.first}, piece) &&
          lane < Lanes) {
        output.finish(in.first_row, piece);
      }
    }
  }
}

}  // namespace

template <class A, class X>
void multiply_runs(cuda_executor& ex, const row_runs& a, const A* values, const panel<X>& p) {
  with_group<A>(p, [&](auto columns, auto lanes) {
    const stripes plan(p, columns, bit_width(lanes - 1));
    // A row takes several lanes when there are too few to fill the GPU.
    int row_bits = 0;
    while (row_bits < 5 && 8 << row_bits < a.mean_length &&
           (a.rows << row_bits) * plan.layers * p.count < int64_t{ex.multiprocessors} * 512) {
      ++row_bits;
    }
    launch(ex, plan.shape(ceil_div<int64_t>(a.rows << row_bits, tile_threads), p.count),
           run_kernel<columns, lanes, A, X>, a, values, row_bits, p, plan);
  });
}

template <class A, class X>
void multiply_packed(cuda_executor& ex, const packed::matrix<A>& a, const panel<X>& p) {
  with_group<A>(p, [&](auto columns, auto lanes) {
    if constexpr (decltype(lanes)::value > 2) {
      multiply_staged(ex, a, p);
    } else {
      const stripes plan(p, columns, bit_width(lanes - 1));
      launch(ex, plan.shape(a.tile_count, p.count), packed_kernel<columns, lanes, A, X>, a, p, plan,
             panel_pieces<X>(ex, plan, p.count, a.piece_count));
    }
  });
}

#define INSTANTIATE(A, X) \
  template void multiply_runs(cuda_executor&, const row_runs&, const A*, const panel<X>&);
STIPPLE_FOR_EACH_PAIR(INSTANTIATE)
#undef INSTANTIATE
#define INSTANTIATE(A, X) \
  template void multiply_packed(cuda_executor&, const packed::matrix<A>&, const panel<X>&);
STIPPLE_FOR_EACH_PAIR_OF_VALUES(INSTANTIATE)

}  // namespace stipple::detail
