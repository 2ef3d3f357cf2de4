// The steps of a product, and the small kernels between those for its rows.
#include "core/types.hpp"
#include "kernels/cuda/combine/terms.cuh"

namespace stipple::detail {
namespace {

constexpr int survey_threads = 256;
constexpr int survey_batch = 4;

/// Returns this thread's share of the falls. Counting every one, less those from one row to the
/// next, needs no entry to know its row.
__device__ int64_t survey(const csr_pattern& a, int64_t vast_terms, uint32_t& obstacles) {
  bool invalid = false;
  int64_t falls = 0;
  for (int64_t first = thread_in_grid(); first < a.stored;
       first += survey_batch * threads_in_grid()) {
#pragma unroll
    for (int step = 0; step < survey_batch; ++step) {
      const int64_t i = first + step * threads_in_grid();
      const int64_t at = smaller(i, a.stored - 1);
      const int64_t column = a.column(at);
      const int64_t previous = a.column(larger<int64_t>(at - 1, 0));
      invalid |= !is_inside(column, 0, a.cols);
      falls += i == at && i > 0 && column <= previous ? 1 : 0;
    }
  }
  for (int64_t row = thread_in_grid(); row < a.rows; row += threads_in_grid()) {
    const int64_t first = a.starts()[row];
    const int64_t last = a.starts()[row + 1];
    invalid |= last < first || (row == 0 && first != 0) || (row == a.rows - 1 && last != a.stored);
    obstacles |= !invalid && last - first >= vast_terms ? product_status::vast_row : 0;
    if (first > 0 && first < smaller(last, a.stored)) {
      falls -= a.column(first) <= a.column(first - 1) ? 1 : 0;
    }
  }
  obstacles |= invalid ? product_status::invalid : 0;
  return falls;
}

/// The second layer of the grid, if any, takes A, which may be in any order.
__global__ void __launch_bounds__(survey_threads)
    survey_kernel(csr_pattern a, csr_pattern b, int64_t vast_terms, product_status* status) {
  __shared__ block_scan<int64_t, survey_threads> scan;
  admit_next_kernel();
  await_previous_kernel();
  uint32_t obstacles = 0;
  const bool takes_a = blockIdx.y + 1 == gridDim.y;
  const int64_t falls =
      scan(survey(blockIdx.y == 0 ? b : a, takes_a ? vast_terms : no_vast_rows, obstacles)).total;
  if (obstacles != 0) {
    atomicOr(&status->obstacles, obstacles);
  }
  if (threadIdx.x == 0 && blockIdx.y == 0 && falls != 0) {
    atomicAdd(&status->falls, static_cast<counter>(falls));
  }
}

template <class Word>
struct size_tiles {
  const Word* sizes;
  int64_t* totals;
  int64_t tile_rows;
  int64_t rows;

  size_tiles(const gpu_product& product, int64_t row_count)
      : sizes(reinterpret_cast<const Word*>(product.sizes)),
        totals(product.tile_sizes),
        tile_rows(product.tile_rows),
        rows(row_count) {}

  [[nodiscard]] launch_shape shape() const {
    return {.blocks = ceil_div(rows, tile_rows), .threads = survey_threads, .early = true};
  }
  [[nodiscard]] __device__ int64_t first() const { return blockIdx.x * tile_rows; }
  [[nodiscard]] __device__ int64_t last() const { return smaller(rows, first() + tile_rows); }
};

template <class Word>
__global__ void __launch_bounds__(survey_threads)
    tally_kernel(size_tiles<Word> tiles, counter* listed, product_status* status,
                 uint32_t* arrivals, product_status* report) {
  __shared__ block_scan<int64_t, survey_threads> scan;
  __shared__ int longest_light;
  admit_next_kernel();
  if (threadIdx.x == 0) {
    longest_light = 0;
  }
  __syncthreads();
  await_previous_kernel();
  int64_t entries = 0;
  int longest = 0;
  const int64_t last = status->refuses() ? 0 : tiles.last();
#pragma unroll 4
  for (int64_t row = tiles.first() + threadIdx.x; row < last; row += survey_threads) {
    const Word size = tiles.sizes[row];
    entries += size;
    longest = larger(longest, size <= most_light_entries ? static_cast<int>(size) : 0);
  }
  atomicMax(&longest_light, warp_largest(longest));
  entries = scan(entries).total;
  if (threadIdx.x == 0) {
    tiles.totals[blockIdx.x] = entries;
    atomicAdd(&status->entries, static_cast<counter>(entries));
    atomicMax(&status->longest_light, longest_light);
  }
  if (is_last_block(arrivals) && threadIdx.x < sizeof(product_status) / sizeof(counter)) {
    reinterpret_cast<counter*>(report)[threadIdx.x] =
        atomicExch(reinterpret_cast<counter*>(status) + threadIdx.x, 0);
    *listed = 0;
  }
}

template <class Word>
__global__ void __launch_bounds__(survey_threads)
    offsets_kernel(size_tiles<Word> tiles, index_writer offsets) {
  __shared__ block_scan<int64_t, survey_threads> scan;
  admit_next_kernel();
  await_previous_kernel();
  int64_t earlier = 0;
  for (uint32_t tile = threadIdx.x; tile < blockIdx.x; tile += survey_threads) {
    earlier += tiles.totals[tile];
  }
  earlier = scan(earlier).total;
  for (int64_t round = tiles.first(); round < tiles.last();
       round += survey_batch * survey_threads) {
    const int64_t first = round + survey_batch * threadIdx.x;
    Word sizes[survey_batch];
    int64_t own = 0;
#pragma unroll
    for (int i = 0; i < survey_batch; ++i) {
      sizes[i] = first + i < tiles.rows ? tiles.sizes[first + i] : 0;
      own += sizes[i];
    }
    __syncthreads();
    const auto sums = scan(own);
    int64_t offset = earlier + sums.before;
#pragma unroll
    for (int i = 0; i < survey_batch; ++i) {
      offset += sizes[i];
      if (first + i < tiles.rows) {
        offsets.set(first + i + 1, offset);
      }
    }
    earlier += sums.total;
  }
  if (thread_in_grid() == 0) {
    offsets.set(0, 0);
  }
}

/// Enough for a usual row of B in a step or two, and for a usual row of A to count as light. Rows
/// of a few partial products take a lane each.
int lanes_for(const csr_pattern& a, const csr_pattern& b) {
  const double terms = static_cast<double>(a.stored) / static_cast<double>(a.rows);
  const double length = static_cast<double>(b.stored) / static_cast<double>(b.rows);
  if (terms <= light_terms / 2 && terms * length <= 9.5) {
    return 1;
  }
  int lanes = 4;
  while (lanes < warp_size &&
         (length > larger(8.0, 1.2 * lanes) || terms > light_terms / 2 * lanes)) {
    lanes *= 2;
  }
  return lanes;
}

const gpu_product& counted_in(const outline& any) {
  if (const auto* const listed = dynamic_cast<const term_plan*>(&any)) {
    return *listed->counted;
  }
  const auto* const planned = dynamic_cast<const planned_product*>(&any);
  return planned != nullptr ? *planned->counted : static_cast<const gpu_product&>(any);
}

/// Stops at a row of A that has `vast_terms`. Waits.
void count_rows(cuda_executor& ex, gpu_product& product, const csr_pattern& a, const csr_pattern& b,
                int64_t vast_terms) {
  auto* const status = ex.scratch<product_status>(scratch_area::counters, 1);
  const int64_t steps = larger(larger(a.stored, b.stored) / survey_batch, larger(a.rows, b.rows));
  launch(
      ex,
      {.blocks = smaller<int64_t>(ceil_div<int64_t>(steps, survey_threads), 8 * ex.multiprocessors),
       .threads = survey_threads,
       .early = true,
       .layers = share_arrays(a, b) ? 1U : 2U},
      survey_kernel, a, b, vast_terms, status);
  if (product.leaders != nullptr) {
    list_leaders(ex, product, a, b, status);
  }
  count_light_rows(ex, product, a, b, status);
  count_heavy_rows(ex, product, a, b, status);
  with_product_word(a, b, [&]<class Word>(Word /*word*/) {
    const size_tiles<Word> tiles(product, a.rows);
    launch(ex, tiles.shape(), tally_kernel<Word>, tiles, product.listed, status,
           &ex.on_device()->arrivals, report_on_host<product_status>(ex));
  });
  product.found = await_report<product_status>(ex);
}

}  // namespace

shared_outline outline_product(cuda_executor& ex, const csr_pattern& a, const csr_pattern& b) {
  constexpr int64_t most_tiles = 1024;
  auto product = std::make_shared<gpu_product>();
  product->lanes = lanes_for(a, b);
  product->is_sliced = slicing_for(ex, a);
  product->tile_rows =
      round_up<int64_t>(ceil_div(a.rows, most_tiles), survey_batch * survey_threads);
  const bool wide = !has_narrow_words(a, b);
  const int64_t word_bytes = a.rows * static_cast<int64_t>(index_bytes(wide));
  const bool has_leaders = !wide && product->lanes > 1;
  product->storage = allocate_together(
      ex, std::pair{&product->sizes, word_bytes}, std::pair{&product->heavy_rows, word_bytes},
      std::pair{&product->tile_sizes, ceil_div(a.rows, product->tile_rows)},
      std::pair{&product->listed, int64_t{1}},
      std::pair{&product->sliced_rows, smaller(a.rows, a.stored / product->is_sliced.least)},
      std::pair{&product->leaders, has_leaders ? a.rows : 0},
      std::pair{&product->like_b, has_leaders ? b.rows : 0});
  product->leaders = has_leaders ? product->leaders : nullptr;
  count_rows(ex, *product, a, b, vast_length(b));
  if (product->found.falls == 0 && product->found.obstacles == product_status::vast_row) {
    product->vast = list_vast_rows(ex, a, b);
    if (product->vast) {
      write_vast_sizes(ex, *product->vast, {product->sizes, wide});
    }
    count_rows(ex, *product, a, b, no_vast_rows);
  }
  if (product->found.refuses()) {
    return nullptr;
  }
  product->entries = static_cast<int64_t>(product->found.entries);
  product->slices =
      list_slices(ex, product->sliced_rows, static_cast<int64_t>(product->found.sliced_rows),
                  product->entries, wide);
  list_pieces(ex, *product, a, b);
  if (product->vast) {
    place_vast_entries(ex, *product->vast, {{product->sizes, wide}});
  }
  return product;
}

void write_product_pattern(cuda_executor& ex, const outline& counted, const pattern_triple& p) {
  const gpu_product& product = counted_in(counted);
  with_product_word(p.a, p.b, [&]<class Word>(Word /*word*/) {
    const size_tiles<Word> tiles(product, p.a.rows);
    launch(ex, tiles.shape(), offsets_kernel<Word>, tiles, writer_of(p.c.offsets, p.c.base));
  });
  if (p.c.columns.data != nullptr) {
    write_light_columns(ex, product, p);
    write_heavy_columns(ex, product, p);
    if (product.vast) {
      write_vast_columns(ex, *product.vast, p.c);
    }
  }
}

shared_outline plan_product_values(cuda_executor& ex, const shared_outline& counted,
                                   const pattern_triple& p, int64_t spare_bytes) {
  auto plan = std::make_shared<planned_product>();
  plan->entries = counted->entries;
  plan->counted = std::static_pointer_cast<const gpu_product>(counted);
  const gpu_product& product = *plan->counted;
  const auto kept =
      static_cast<int64_t>(product.storage.bytes() + product.pieces.bytes() +
                           product.slices.all.bytes() + (product.vast ? product.vast->bytes() : 0));
  const int64_t unread = product.slices.count == 0 ? pattern_bytes(p) : 0;
  // With far more rows than entries there is nothing to spare, and a list adds little.
  if (auto listed =
          list_terms(ex, plan->counted, p, larger(spare_bytes + unread - kept, kept / 2))) {
    listed->reads_patterns = unread == 0;
    return listed;
  }
  plan->places = find_places(ex, *plan->counted, p, spare_bytes - kept);
  return plan->places.places.data() != nullptr ? plan : counted;
}

int64_t product_room(cuda_executor& /*ex*/, const outline& counted) {
  const gpu_product& product = counted_in(counted);
  return larger(product.slices.room, product.vast ? product.vast->room() : 0);
}

template <class T>
void write_product_values(cuda_executor& ex, const outline& counted, const pattern_triple& p,
                          const combined_values<T>& values, T* room) {
  const gpu_product& product = counted_in(counted);
  if (const auto* const listed = dynamic_cast<const term_plan*>(&counted)) {
    sum_slices(ex, product.slices, p, values, room);
    write_listed_values(ex, *listed, values);
  } else {
    const auto* const planned = dynamic_cast<const planned_product*>(&counted);
    write_light_values(ex, product, planned != nullptr ? &planned->places : nullptr, p, values);
    write_heavy_values(ex, product, p, values);
    sum_slices(ex, product.slices, p, values, room);
  }
  merge_slices(ex, product.slices, p.c, values, room);
  if (product.vast) {
    write_vast_values(ex, *product.vast, values, room);
  }
}

#define INSTANTIATE(T)                                                                      \
  template void write_product_values(cuda_executor&, const outline&, const pattern_triple&, \
                                     const combined_values<T>&, std::add_pointer_t<T>);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
