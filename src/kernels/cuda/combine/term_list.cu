// Making the list of terms: they are counted by entry, then numbered and coded.
#include "exec/parallel.hpp"
#include "kernels/cuda/combine/heavy.cuh"
#include "kernels/cuda/combine/terms.cuh"

namespace stipple::detail {
namespace {

constexpr int list_threads = 128;

/// A warp takes each piece, whose terms are added in the order of A.
__global__ void __launch_bounds__(list_threads)
    heavy_terms_kernel(factor_rows<int32_t> rows, csr_pattern c, piece_list pieces,
                       term_recorder record) {
  const int64_t number = thread_in_grid() / warp_size;
  if (number >= static_cast<int64_t>(*pieces.listed)) {
    return;
  }
  const heavy_piece piece = pieces.all[number];
  const int64_t start = c.starts()[piece.row] + piece.first_entry;
  const int64_t end = smaller(c.starts()[piece.row + 1], start + piece_entries);
  const int32_t first = rows.a.starts[static_cast<int32_t>(piece.row)];
  const int32_t last = rows.a.starts[static_cast<int32_t>(piece.row) + 1];
  if (piece.slices > 1) {
    for (int64_t entry = start + lane_in_warp(); piece.slice == 0 && entry < end;
         entry += warp_size) {
      record(entry, first, 0);
    }
    return;
  }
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

void record_terms(cuda_executor& ex, const gpu_product& product, const pattern_triple& p,
                  const term_recorder& record) {
  record_light_terms(ex, product, p, record);
  launch(ex,
         {.blocks = ceil_div<int64_t>(product.most_pieces, list_threads / warp_size),
          .threads = list_threads},
         heavy_terms_kernel, factor_rows<int32_t>(p.a, p.b), p.c, product.all_pieces(), record);
}

__device__ int64_t row_with(const csr_pattern& c, int64_t entry) {
  return partition_point(int64_t{0}, c.rows - 1,
                         [&](int64_t row) { return c.starts()[row + 1] <= entry; });
}

/// Returns the most entries of A that the rows of a tile have.
int64_t cut_tiles(cuda_executor& ex, term_plan& plan, const pattern_triple& p,
                  const int64_t* first_terms) {
  plan.tiles = ex.allocate<term_tile>(plan.tile_count + 1);
  term_tile* const tiles = plan.tiles.data();
  const int64_t stride = int64_t{plan.tile_groups} * group_terms;
  const index_reader a_starts = p.a.starts();
  const csr_pattern c = p.c;
  for_each(ex, plan.tile_count + 1, [=] __device__(int64_t tile) {
    const int64_t entry = partition_point(
        int64_t{0}, c.stored, [&](int64_t n) { return first_terms[n] < tile * stride; });
    tiles[tile] = {first_terms[entry], static_cast<int32_t>(entry),
                   static_cast<int32_t>(a_starts[row_with(c, entry)])};
  });
  return largest(ex, plan.tile_count, [=] __device__(int64_t tile) -> int64_t {
    return a_starts[row_with(c, tiles[tile + 1].first_entry - 1) + 1] - tiles[tile].first_in_a;
  });
}

void find_b_starts(cuda_executor& ex, term_plan& plan, const pattern_triple& p) {
  plan.b_starts = ex.allocate<int32_t>(p.a.stored);
  int32_t* const starts = plan.b_starts.data();
  const factor_rows<int32_t> rows(p.a, p.b);
  // A stand-in term is loaded even if its row of B is empty.
  const auto last = static_cast<int32_t>(p.b.stored - 1);
  for_each(ex, p.a.stored, [=] __device__(int64_t i) {
    starts[i] = smaller(rows.b.starts[rows.a.columns[static_cast<int32_t>(i)]], last);
  });
}

void keep_sliced_pieces(cuda_executor& ex, term_plan& plan) {
  if (plan.counted->room == 0) {
    return;
  }
  const piece_list pieces = plan.counted->all_pieces();
  const auto is_sliced = [=] __device__(int64_t i) -> int64_t {
    return i < static_cast<int64_t>(*pieces.listed) && pieces.all[i].slices > 1 ? 1 : 0;
  };
  plan.sliced_count = total(ex, pieces.most, is_sliced);
  plan.sliced_pieces = ex.allocate<heavy_piece>(plan.sliced_count);
  plan.sliced_listed = ex.allocate<counter>(1);
  heavy_piece* const kept = plan.sliced_pieces.data();
  counter* const listed = plan.sliced_listed.data();
  ex.clear(listed, sizeof *listed);
  for_each(ex, pieces.most, [=] __device__(int64_t i) {
    if (is_sliced(i) != 0) {
      kept[atomicAdd(listed, 1)] = pieces.all[i];
    }
  });
}

}  // namespace

std::shared_ptr<term_plan> list_terms(cuda_executor& ex,
                                      const std::shared_ptr<const gpu_product>& product,
                                      const pattern_triple& p, int64_t most_bytes) {
  const int64_t entries = product->entries;
  if (!has_narrow_words(p.a, p.b) || entries == 0 || entries > narrow_max || product->vast) {
    return nullptr;
  }
  const auto fits = [&](int64_t terms, int64_t code_bytes) {
    // The tiles take less than a byte for every 8 terms.
    return terms * code_bytes + terms / 8 + p.a.stored * int64_t{sizeof(int32_t)} +
               static_cast<int64_t>(product->room > 0 ? product->pieces.bytes() : 0) <=
           most_bytes;
  };
  const csr_pattern a = p.a;
  const index_reader b_starts = p.b.starts();
  const auto length_in_b = [=] __device__(int64_t i) -> int64_t {
    return b_starts[a.column(i) + 1] - b_starts[a.column(i)];
  };
  if (!fits(total(ex, a.stored, length_in_b), sizeof(std::uint16_t))) {
    return nullptr;
  }
  const auto cursors = ex.allocate<int64_t>(entries + 1);
  int64_t* const next_terms = cursors.data();
  ex.clear(next_terms, entries * sizeof(int64_t));
  record_terms(ex, *product, p, {next_terms, {}});
  const int64_t terms = sizes_to_offsets(ex, next_terms, entries);

  auto plan = std::make_shared<term_plan>();
  plan->entries = entries;
  plan->counted = product;
  // The spare lanes end a tile's last entry, which seldom needs another round.
  plan->tile_groups = warp_size - 1 - static_cast<int>(smaller<int64_t>(terms / entries / 3, 3));
  plan->tile_count = ceil_div<int64_t>(terms, plan->tile_groups * group_terms);
  const int along_bits = bit_width(static_cast<int>(largest(ex, a.stored, length_in_b)) - 1);
  const int bits =
      1 + along_bits + bit_width(static_cast<int>(cut_tiles(ex, *plan, p, next_terms)) - 1);
  const bool wide = bits > 16;
  const int64_t code_bytes = wide ? sizeof(uint32_t) : sizeof(std::uint16_t);
  if (bits > 32 || along_bits > 30 || !fits(terms, code_bytes)) {
    return nullptr;
  }
  // A round loads a whole warp's codes, wherever the terms end.
  const int64_t groups = ceil_div<int64_t>(terms, group_terms) + warp_size;
  plan->code_storage = ex.allocate<std::byte>(groups * group_terms * code_bytes);
  ex.clear(plan->code_storage.data(), plan->code_storage.bytes());
  const term_codes codes{plan->code_storage.data(), groups, along_bits, wide};
  plan->codes = codes;
  record_terms(ex, *product, p, {next_terms, codes});
  for_each(ex, entries, [=] __device__(int64_t entry) { codes.add(next_terms[entry] - 1, 1); });
  find_b_starts(ex, *plan, p);
  keep_sliced_pieces(ex, *plan);
  return plan;
}

}  // namespace stipple::detail
