// Making the list of terms: they are counted by entry, then numbered and coded.
#include "exec/parallel.hpp"
#include "kernels/cuda/combine/heavy.cuh"
#include "kernels/cuda/combine/terms.cuh"

namespace stipple::detail {
namespace {

constexpr int list_threads = 128;

/// A warp takes each piece, whose terms are added in the order of A.
__global__ void __launch_bounds__(list_threads)
    heavy_terms_kernel(factor_rows<int32_t> rows, csr_pattern c, const heavy_piece* pieces,
                       int64_t count, term_recorder record) {
  const int64_t number = thread_in_grid() / warp_size;
  if (number >= count) {
    return;
  }
  const heavy_piece piece = pieces[number];
  const int64_t start = c.starts()[piece.row] + piece.first_entry;
  const int64_t end = smaller(c.starts()[piece.row + 1], start + piece_entries);
  const int32_t first = rows.a.starts[static_cast<int32_t>(piece.row)];
  const int32_t last = rows.a.starts[static_cast<int32_t>(piece.row) + 1];
  for (int32_t done = first; done < last; done += warp_size) {
    const b_range<int32_t> whole = row_of_b(rows, done + lane_in_warp(), last);
    const auto own = clipped<int32_t>(rows.b, whole, static_cast<int32_t>(c.column(start)),
                                      static_cast<int32_t>(c.column(end - 1)));
    for (uint32_t left = lanes_where(own.first < own.last); left != 0; left &= left - 1) {
      const int lane = first_lane(left);
      const int32_t origin = from_lane(whole.first, lane);
      const int32_t stop = from_lane(own.last, lane);
      for (int32_t at = from_lane(own.first, lane) + lane_in_warp(); at < stop; at += warp_size) {
        record(entry_with(c, start, end, rows.b.columns[at]), done + lane, at - origin);
      }
      __syncwarp();
    }
  }
}

/// Whether a row is sliced or vast.
struct unlisted_rows {
  slicing_rule is_sliced;
  index_reader a_starts;
  index_reader c_starts;

  __device__ bool operator()(int64_t row) const {
    return is_sliced(a_starts[row + 1] - a_starts[row], c_starts[row + 1] - c_starts[row]);
  }
};

/// The first entry of an unlisted row takes a gap, so that no tile reaches across the row.
constexpr int gap_terms = group_terms * warp_size;

void record_terms(cuda_executor& ex, const gpu_product& product, const pattern_triple& p,
                  const unlisted_rows& is_unlisted, const term_recorder& record) {
  record_light_terms(ex, product, p, record);
  launch(ex,
         {.blocks = ceil_div<int64_t>(product.piece_count(), list_threads / warp_size),
          .threads = list_threads},
         heavy_terms_kernel, factor_rows<int32_t>(p.a, p.b), p.c, product.pieces.data(),
         product.piece_count(), record);
  for_each(ex, product.slices.count > 0 || product.vast ? p.a.rows : 0,
           [=] __device__(int64_t row) {
             if (is_unlisted(row)) {
               record.next_terms[is_unlisted.c_starts[row]] += gap_terms;
             }
           });
}

__device__ int64_t row_with(const csr_pattern& c, int64_t entry) {
  return partition_point(int64_t{0}, c.rows - 1,
                         [&](int64_t row) { return c.starts()[row + 1] <= entry; });
}

/// `listed_starts` lead from rows to plan.b_starts. Returns the most entries of A that the rows of
/// a tile have.
int64_t cut_tiles(cuda_executor& ex, term_plan& plan, const csr_pattern& c,
                  const unlisted_rows& is_unlisted, index_reader listed_starts,
                  const int64_t* first_terms) {
  plan.tiles = ex.allocate<term_tile>(plan.tile_count);
  term_tile* const tiles = plan.tiles.data();
  const int64_t stride = int64_t{plan.tile_groups} * group_terms;
  const index_reader a_starts = is_unlisted.a_starts;
  return largest(ex, plan.tile_count, [=] __device__(int64_t tile) -> int64_t {
    const int64_t origin = tile * stride;
    int64_t last = partition_point(int64_t{0}, c.stored,
                                   [&](int64_t n) { return first_terms[n] < origin + stride; });
    // An unlisted row may begin the tile with entries that have no terms, or end it with its gap.
    const int64_t first = partition_point(int64_t{0}, last, [&](int64_t n) {
      return first_terms[n] < origin || first_terms[n] == first_terms[n + 1];
    });
    last -= first < last && is_unlisted(row_with(c, last - 1)) ? 1 : 0;
    if (first == last) {
      tiles[tile] = {};
      return 1;
    }
    const int64_t row = row_with(c, first);
    tiles[tile] = {static_cast<int32_t>(first), static_cast<int32_t>(a_starts[row]),
                   static_cast<int32_t>(listed_starts[row]),
                   static_cast<std::int16_t>(first_terms[first] - origin),
                   static_cast<std::int16_t>(first_terms[last] - origin)};
    return a_starts[row_with(c, last - 1) + 1] - a_starts[row];
  });
}

/// Gives plan.b_starts the columns of A's listed rows, for now. Returns where each row's begin.
run_starts list_factors(cuda_executor& ex, term_plan& plan, const csr_pattern& a,
                        const unlisted_rows& is_unlisted) {
  const index_reader a_starts = a.starts();
  run_starts listed = lay_out(ex, a.rows, [=] __device__(int64_t row) -> int64_t {
    return is_unlisted(row) ? 0 : a_starts[row + 1] - a_starts[row];
  });
  plan.b_starts = ex.allocate<int32_t>(listed.total);
  int32_t* const columns = plan.b_starts.data();
  const index_reader starts = listed.offsets.reader();
  for_each_in_rows(ex, starts, a.rows, listed.total, [=] __device__(int64_t row, int64_t i) {
    columns[i] = static_cast<int32_t>(a.column(a_starts[row] + i - starts[row]));
  });
  return listed;
}

}  // namespace

std::shared_ptr<term_plan> list_terms(cuda_executor& ex,
                                      const std::shared_ptr<const gpu_product>& product,
                                      const pattern_triple& p, int64_t most_bytes) {
  const int64_t entries = product->entries;
  if (!has_narrow_words(p.a, p.b) || entries == 0 || entries > narrow_max) {
    return nullptr;
  }
  auto plan = std::make_shared<term_plan>();
  plan->entries = entries;
  plan->counted = product;
  const unlisted_rows is_unlisted{product->is_sliced, p.a.starts(), p.c.starts()};
  const run_starts factors = list_factors(ex, *plan, p.a, is_unlisted);
  const auto code_bytes = [](int bits) -> int64_t { return bits > 16 ? 4 : 2; };
  const auto fits = [&](int64_t terms, int bits) {
    // The tiles take less than a byte for every 8 terms.
    return bits <= 32 &&
           terms * code_bytes(bits) + terms / 8 + factors.total * int64_t{sizeof(int32_t)} <=
               most_bytes;
  };
  int32_t* const in_b = plan->b_starts.data();
  const index_reader b_starts = p.b.starts();
  const auto length_in_b = [=] __device__(int64_t i) -> int64_t {
    return b_starts[in_b[i] + 1] - b_starts[in_b[i]];
  };
  const int64_t products = total(ex, factors.total, length_in_b);
  if (products == 0) {
    plan->b_starts = {};
    return plan;
  }
  const int along_bits = bit_width(static_cast<int>(largest(ex, factors.total, length_in_b)) - 1);
  const auto bits_for = [&](int64_t span) {
    return 1 + along_bits + bit_width(static_cast<int>(span) - 1);
  };
  const index_reader listed_starts = factors.offsets.reader();
  // A tile spans whole rows.
  const int64_t longest = largest(ex, p.a.rows, [=] __device__(int64_t row) -> int64_t {
    const bool has_entries = is_unlisted.c_starts[row + 1] > is_unlisted.c_starts[row];
    return has_entries ? listed_starts[row + 1] - listed_starts[row] : 0;
  });
  if (along_bits > 30 || !fits(products, bits_for(longest))) {
    return nullptr;
  }
  const auto cursors = ex.allocate<int64_t>(entries + 1);
  int64_t* const next_terms = cursors.data();
  ex.clear(next_terms, entries * sizeof(int64_t));
  record_terms(ex, *product, p, is_unlisted, {next_terms, {}});
  const int64_t terms = sizes_to_offsets(ex, next_terms, entries);

  // The spare lanes end a tile's last entry, which seldom needs another round.
  plan->tile_groups = warp_size - 1 - static_cast<int>(smaller<int64_t>(terms / entries / 3, 3));
  plan->tile_count = ceil_div<int64_t>(terms, plan->tile_groups * group_terms);
  const int bits = bits_for(cut_tiles(ex, *plan, p.c, is_unlisted, listed_starts, next_terms));
  if (!fits(terms, bits)) {
    return nullptr;
  }
  // A round loads a whole warp's codes, wherever the terms end.
  const int64_t groups = ceil_div<int64_t>(terms, group_terms) + warp_size;
  plan->code_storage = ex.allocate<std::byte>(groups * group_terms * code_bytes(bits));
  ex.clear(plan->code_storage.data(), plan->code_storage.bytes());
  const term_codes codes{plan->code_storage.data(), groups, along_bits, code_bytes(bits) > 2};
  plan->codes = codes;
  record_terms(ex, *product, p, is_unlisted, {next_terms, codes});
  for_each(ex, entries, [=] __device__(int64_t entry) {
    if (entry == 0 || next_terms[entry] > next_terms[entry - 1]) {
      codes.add(next_terms[entry] - 1, 1);
    }
  });
  // A stand-in term is loaded even if its row of B is empty.
  const int64_t last_in_b = p.b.stored - 1;
  for_each(ex, factors.total, [=] __device__(int64_t i) {
    in_b[i] = static_cast<int32_t>(smaller(b_starts[in_b[i]], last_in_b));
  });
  return plan;
}

}  // namespace stipple::detail
