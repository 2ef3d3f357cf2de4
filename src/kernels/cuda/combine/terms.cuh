// A plan that lists the partial products of each entry of the result, in the order in which the
// kernels for light and heavy rows add them. Following it gives the same bits with no search.
// It leaves out sliced and vast rows.
#pragma once

#include "kernels/cuda/combine/product.cuh"

namespace stipple::detail {

/// A lane takes a group of neighbouring terms. An odd number spreads the lanes over all banks.
inline constexpr int group_terms = 7;

/// From its lowest bit, a term's code says whether it is its entry's last, how far along its row
/// of B it is, and as many low bits of its position in A as then fit.
struct term_codes {
  /// The n-th terms of all groups lie together.
  void* data = nullptr;
  int64_t groups = 0;
  int along_bits = 0;
  /// Whether each takes four bytes, or else two.
  bool wide = false;

  __device__ void add(int64_t term, uint32_t bits) const {
    const int64_t at = term % group_terms * groups + term / group_terms;
    if (wide) {
      static_cast<uint32_t*>(data)[at] |= bits;
    } else {
      static_cast<std::uint16_t*>(data)[at] |= static_cast<std::uint16_t>(bits);
    }
  }
};

/// Gives each entry's terms their numbers in turn. Without codes, that only counts them.
struct term_recorder {
  int64_t* next_terms;
  term_codes codes;

  __device__ void operator()(int64_t entry, uint32_t in_a, uint32_t along) const {
    const int64_t term = next_terms[entry]++;
    if (codes.data != nullptr) {
      codes.add(term, (in_a << codes.along_bits | along) << 1U);
    }
  }
};

/// A warp takes the entries whose first terms lie in a fixed number of groups.
struct alignas(16) term_tile {
  int32_t first_entry;
  /// Where that entry's row starts in A, and in the plan's `b_starts`.
  int32_t first_in_a;
  int32_t first_start;
  /// Its terms, counted from those of its first group.
  std::int16_t first_term;
  std::int16_t last_term;
};

struct term_plan : outline {
  std::shared_ptr<const gpu_product> counted;
  term_codes codes;
  buffer<std::byte> code_storage;
  /// For each entry of A in a listed row, where its row of B starts.
  buffer<int32_t> b_starts;
  buffer<term_tile> tiles;
  int64_t tile_count = 0;
  int tile_groups = 0;
};

/// In light_values.cu.
void record_light_terms(cuda_executor& ex, const gpu_product& product, const pattern_triple& p,
                        const term_recorder& record);

/// Null if the plan would take more than `most_bytes`, or its codes more than 32 bits. Waits.
std::shared_ptr<term_plan> list_terms(cuda_executor& ex,
                                      const std::shared_ptr<const gpu_product>& product,
                                      const pattern_triple& p, int64_t most_bytes);

/// Must come straight after sum_slices.
template <class T>
void write_listed_values(cuda_executor& ex, const term_plan& plan,
                         const combined_values<T>& values);

}  // namespace stipple::detail
