// Choosing the rows to slice, and cutting them. They are few, so the host does it.
#include <algorithm>

#include "kernels/cuda/combine/piece.cuh"

namespace stipple::detail {
namespace {

constexpr int shortest_slice = 256;
/// Starting and ending a block takes as long as that many entries of A.
constexpr int slice_overhead = 1024;
/// More would leave too little cache for the loads that are under way.
constexpr int most_slice_bytes = 163 << 10;

/// The shortest slices that give each multiprocessor one block at most, or several small ones, and
/// whose sums fit in `most_room`.
int64_t slice_length(const std::vector<sliced_row>& rows, int64_t piece, int multiprocessors,
                     int64_t most_room) {
  const auto is_too_short = [&](int64_t length) {
    int64_t load = 0;
    int64_t room = 0;
    for (const sliced_row& row : rows) {
      const int64_t slices = ceil_div(row.length, length);
      load += ceil_div(row.entries, piece) *
              (slices > 1 ? slices * length : smaller(length, row.length + slice_overhead));
      room += slices > 1 ? slices * row.entries : 0;
    }
    return load > multiprocessors * length || room > most_room;
  };
  int64_t enough = shortest_slice;
  while (is_too_short(enough)) {
    enough *= 2;
  }
  return partition_point(larger<int64_t>(enough / 2, shortest_slice), enough, is_too_short);
}

}  // namespace

slicing_rule slicing_for(const cuda_executor& ex, const csr_pattern& a) {
  // Where many rows are as long, none holds up the rest. No light row is sliced, and every vast
  // one would be.
  return {std::clamp<int64_t>(a.stored / (16 * ex.multiprocessors), light_terms * warp_size + 1,
                              shortest_vast / slicing_rule::roomy)};
}

slice_list list_slices(cuda_executor& ex, const sliced_row* listed, int64_t count, int64_t entries,
                       bool has_wide_words) {
  if (count == 0) {
    return {};
  }
  std::vector<sliced_row> rows(count);
  ex.copy({listed, count * sizeof(sliced_row), ex.space()}, rows.data(), memory::host);
  // Short rows go last, to fill the gaps.
  std::ranges::sort(rows, std::greater{}, &sliced_row::length);

  // The pieces serve every type of value. A launch keeps a kilobyte for itself.
  constexpr int sum_bytes = sizeof(complex<double>);
  slice_list list{.shared_bytes = smaller(most_slice_bytes, ex.most_shared_bytes - (1 << 10))};
  const int64_t piece =
      smaller<int64_t>(thread_entries * slice_threads,
                       list.shared_bytes / (sum_bytes + index_bytes(has_wide_words)));
  list.index_bytes = static_cast<int>(list.shared_bytes - piece * sum_bytes);
  // The sums take no more room than the result's values, or than a small result needs to keep the
  // GPU busy.
  const int64_t length =
      slice_length(rows, piece, ex.multiprocessors, larger<int64_t>(entries, 1 << 17));
  std::vector<row_slice> all;
  for (const sliced_row& row : rows) {
    const int64_t slices = ceil_div(row.length, length);
    const int64_t pieces = ceil_div(row.entries, piece);
    const int64_t share = ceil_div(row.entries, pieces);
    for (int64_t first = 0; first < row.entries; first += share) {
      const int64_t size = smaller(share, row.entries - first);
      for (int64_t slice = 0; slice < slices; ++slice) {
        all.push_back({row.row, first, row.first + row.length * slice / slices,
                       row.first + row.length * (slice + 1) / slices, list.room,
                       static_cast<std::int16_t>(size), static_cast<std::int16_t>(slice),
                       static_cast<std::int16_t>(slices), pieces > 1});
      }
      list.room += slices > 1 ? slices * size : 0;
    }
  }
  list.count = std::ssize(all);
  list.all = ex.allocate<row_slice>(list.count);
  ex.copy({all.data(), all.size() * sizeof(row_slice), memory::host}, list.all.data(), ex.space());
  return list;
}

}  // namespace stipple::detail
