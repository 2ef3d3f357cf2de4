// The columns of light rows: found in a hash table in shared memory, and sorted in registers.
#include "kernels/cuda/combine/light.cuh"

namespace stipple::detail {
namespace {

constexpr int table_slots = 2 * most_light_entries;

/// Unsigned, as atomics are.
template <class Word>
using key_of = std::conditional_t<sizeof(Word) == sizeof(uint32_t), uint32_t, counter>;

template <class Key>
constexpr Key no_key = ~Key{0};

template <class Word, bool Lists>
struct alignas(16) table_memory {
  key_of<Word> table[table_slots];
  pattern_run<Word> stage[warp_size];
  key_of<Word> list[Lists ? most_light_entries : 1];
};

template <class Key>
__device__ uint32_t hash_of(Key key) {
  if constexpr (sizeof(Key) == sizeof(uint32_t)) {
    return key * 0x9e3779b1U;
  } else {
    return static_cast<uint32_t>(key * 0x9e3779b97f4a7c15ULL >> 32U);
  }
}

/// Returns how many columns the row has, or some number over the most that its group may take.
/// Each lane has 1 << lane_bits slots.
template <class Word, bool Lists>
__device__ int find_columns(const factor_rows<Word>& rows, const group_row<Word>& own,
                            bool takes_part, int lane_bits, table_memory<Word, Lists>& memory) {
  using Key = key_of<Word>;
  const lane_group group = own.group;
  constexpr int unit_keys = sizeof(uint4) / sizeof(Key);
#pragma unroll
  for (int i = 0; i < table_slots / unit_keys / warp_size; ++i) {
    if (i * unit_keys < 1 << lane_bits) {
      reinterpret_cast<uint4*>(memory.table)[i * warp_size + lane_in_warp()] = {~0U, ~0U, ~0U, ~0U};
    }
  }
  Key* const table = memory.table + (group.first << lane_bits);
  const uint32_t last_slot = (group.size << lane_bits) - 1;
  const int shift = 32 - bit_width(last_slot);
  const uint32_t members = group.mask;
  int count = 0;
  walk_products(
      rows, own, takes_part, memory.stage, [](auto& /*run*/, Word /*position*/) {},
      [&](const auto& /*runs*/, const lane_term<Word>* terms) {
        Key keys[light_batch];
        Key seen[light_batch];
#pragma unroll
        for (int i = 0; i < light_batch; ++i) {
          keys[i] = rows.b.columns[terms[i].position];
        }
#pragma unroll
        for (int i = 0; i < light_batch; ++i) {
          seen[i] = terms[i].exists
                        ? atomicCAS(table + (hash_of(keys[i]) >> shift), no_key<Key>, keys[i])
                        : keys[i];
        }
#pragma unroll
        for (int i = 0; i < light_batch; ++i) {
          for (uint32_t slot = hash_of(keys[i]) >> shift;
               seen[i] != keys[i] && seen[i] != no_key<Key>;) {
            // A step of the key's own keeps collisions from clustering.
            slot = (slot + (hash_of(keys[i]) >> 12U | 1U)) & last_slot;
            seen[i] = atomicCAS(table + slot, no_key<Key>, keys[i]);
          }
          const uint32_t fresh = lanes_where(seen[i] == no_key<Key>) & members;
          if (Lists && seen[i] == no_key<Key>) {
            memory.list[group.first * light_entries + count + count_ones(fresh & lanes_below())] =
                keys[i];
          }
          count += count_ones(fresh);
        }
        // One more batch cannot fill the table.
        return Lists || count <= light_entries * group.size;
      });
  return count;
}

template <class Word>
__global__ void __launch_bounds__(light_warps* warp_size)
    count_kernel(factor_rows<Word> rows, const leading_row* leaders, int lanes, Word* sizes,
                 Word* heavy_rows, int64_t vast_terms, product_status* status) {
  using memory_type = table_memory<Word, false>;
  auto& memory = *reinterpret_cast<memory_type*>(warp_memory(sizeof(memory_type)));
  admit_next_kernel();
  await_previous_kernel();
  if (status->refuses()) {
    return;
  }
  offer_rows(rows.a, {leaders, status->leaders}, lanes, [&](const group_row<Word>& own) {
    const int count = find_columns(rows, own, own.has_few_terms(),
                                   bit_width(table_slots / warp_size - 1), memory);
    const bool fits = own.has_few_terms() && count <= light_entries * own.group.size;
#pragma unroll 1
    for (int i = own.group.member; i < own.with_followers(); i += own.group.size) {
      if (fits) {
        sizes[own.row + i] = count;
      } else if (own.group.size == warp_size && own.terms < vast_terms) {
        heavy_rows[atomicAdd(&status->heavy_rows, 1)] = own.row + i;
      }
    }
    return fits;
  });
}

/// A bitonic network over a group. Each lane ends with `Keys` neighbours.
template <int Keys, class Key>
__device__ void sort_in_group(lane_group group, Key (&keys)[Keys]) {
  const auto order_within = [&](int partner_bits) {
#pragma unroll
    for (int i = 0; i < Keys; ++i) {
      if (const int other = i ^ partner_bits; i < other) {
        const Key low = smaller(keys[i], keys[other]);
        keys[other] = larger(keys[i], keys[other]);
        keys[i] = low;
      }
    }
  };
  const auto order_across = [&](int partner_bits, bool is_upper, bool mirrors) {
    Key theirs[Keys];
#pragma unroll
    for (int i = 0; i < Keys; ++i) {
      theirs[i] = from_lane(keys[mirrors ? Keys - 1 - i : i], lane_in_warp() ^ partner_bits);
    }
#pragma unroll
    for (int i = 0; i < Keys; ++i) {
      keys[i] = is_upper ? larger(keys[i], theirs[i]) : smaller(keys[i], theirs[i]);
    }
  };
#pragma unroll
  for (int run = 2; run <= Keys; run *= 2) {
    order_within(run - 1);
#pragma unroll
    for (int gap = run / 4; gap > 0; gap /= 2) {
      order_within(gap);
    }
  }
#pragma unroll 1
  for (int run = 2; run <= group.size; run *= 2) {
    order_across(run - 1, (group.member & run / 2) != 0, true);
#pragma unroll 1
    for (int gap = run / 4; gap > 0; gap /= 2) {
      order_across(gap, (group.member & gap) != 0, false);
    }
#pragma unroll
    for (int gap = Keys / 2; gap > 0; gap /= 2) {
      order_within(gap);
    }
  }
}

/// Spreads a lane's neighbours over the banks.
__device__ inline int padded(int place) { return place + place / warp_size; }

/// From the list to the table, at padded(group.first * Keys + place).
template <int Keys, class Word>
__device__ void sort_list(lane_group group, int count, table_memory<Word, true>& memory) {
  key_of<Word> keys[Keys];
#pragma unroll
  for (int i = 0; i < Keys; ++i) {
    const int place = i * group.size + group.member;
    keys[i] =
        place < count ? memory.list[group.first * light_entries + place] : no_key<key_of<Word>>;
  }
  sort_in_group(group, keys);
#pragma unroll
  for (int i = 0; i < Keys; ++i) {
    memory.table[padded(lane_in_warp() * Keys) + i] = keys[i];
  }
  __syncwarp();
}

template <class Word>
__global__ void __launch_bounds__(light_warps* warp_size)
    columns_kernel(factor_rows<Word> rows, leader_list leaders, int lanes, index_reader offsets,
                   index_writer columns) {
  using memory_type = table_memory<Word, true>;
  auto& memory = *reinterpret_cast<memory_type*>(warp_memory(sizeof(memory_type)));
  admit_next_kernel();
  await_previous_kernel();
  offer_rows(rows.a, leaders, lanes, [&](const group_row<Word>& own) {
    const lane_group group = own.group;
    const int64_t start = offsets[own.row];
    const int64_t size = offsets[own.row + 1] - start;
    const bool fits = own.has_few_terms() && size <= light_entries * group.size;
    const int count = fits ? static_cast<int>(size) : 0;
    const int most = warp_largest(count);
    if (most == 0) {
      return fits;
    }
    const int key_bits = larger(1, bit_width(most - 1) - bit_width(group.size - 1));
    find_columns(rows, own, fits, smaller(key_bits + 2, 5), memory);
    key_bits == 1   ? sort_list<2>(group, count, memory)
    : key_bits == 2 ? sort_list<4>(group, count, memory)
    : key_bits == 3 ? sort_list<8>(group, count, memory)
                    : sort_list<16>(group, count, memory);
#pragma unroll 1
    for (int i = 0; i < own.with_followers(); ++i) {
      const int shift = count_ones(low_bits(own.followers, i));
      const int64_t first = start + i * count;
#pragma unroll 1
      for (int place = group.member; place < count; place += group.size) {
        columns.set(first + place, memory.table[padded((group.first << key_bits) + place)] + shift);
      }
    }
    return fits;
  });
}

}  // namespace

void count_light_rows(cuda_executor& ex, const gpu_product& product, const csr_pattern& a,
                      const csr_pattern& b, product_status* status) {
  with_product_word(a, b, [&]<class Word>(Word /*word*/) {
    launch(ex, light_shape(a.rows, product.lanes, sizeof(table_memory<Word, false>)),
           count_kernel<Word>, factor_rows<Word>(a, b), product.leaders, product.lanes,
           reinterpret_cast<Word*>(product.sizes), reinterpret_cast<Word*>(product.heavy_rows),
           product.vast ? vast_length(b) : no_vast_rows, status);
  });
}

void write_light_columns(cuda_executor& ex, const gpu_product& product, const pattern_triple& p) {
  if (product.found.longest_light == 0) {
    return;
  }
  with_product_word(p.a, p.b, [&]<class Word>(Word /*word*/) {
    const leader_list leaders{product.leaders, product.found.leaders};
    launch(ex,
           light_shape(leaders.rows != nullptr ? leaders.count : p.a.rows, product.lanes,
                       sizeof(table_memory<Word, true>)),
           columns_kernel<Word>, factor_rows<Word>(p.a, p.b), leaders, product.lanes, p.c.starts(),
           writer_of(p.c.columns, p.c.base));
  });
}

}  // namespace stipple::detail
