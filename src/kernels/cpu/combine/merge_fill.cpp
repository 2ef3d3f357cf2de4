// Writing a sum or an entrywise product by its script.
#include "core/types.hpp"
#include "kernels/cpu/combine/merge.hpp"
#include "kernels/cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/combine/merge_fill.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stipple::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Positions in the operands and in the result.
struct merge_position {
  int64_t a;
  int64_t b;
  int64_t c;
};

/// Offers each full word to whole(word, position), unless vectors might read past an operand's end.
/// Unless that returns true, calls single(has_a, has_b, position) for each entry of the word.
template <class Whole, class Single>
HWY_INLINE void follow_tile(const merge_script& script, int64_t tile, const Whole& whole,
                            const Single& single) {
  const merge_cut<int64_t> from = script.cuts.data()[tile];
  const merge_cut<int64_t> end = script.cuts.data()[script.tiles];
  const merge_word* words = script.words.data() + tile * merge_script::tile_words;
  const bool intersects = script.intersects;
  merge_position at{from.a, from.b, script.starts.data()[tile]};
  for (int left = script.places.data()[tile]; left > 0; left -= merge_word::places) {
    const merge_word word = *words++;
    const uint32_t kept = intersects ? word.a & word.b : word.a | word.b;
    const bool has_room = at.a + merge_word::places <= end.a && at.b + merge_word::places <= end.b;
    if (kept != ~0U || !has_room || !whole(word, at)) {
      int64_t c = at.c;
      for (uint32_t rest = kept; rest != 0; rest &= rest - 1) {
        const uint32_t bit = rest & -rest;
        single((word.a & bit) != 0, (word.b & bit) != 0,
               merge_position{at.a + std::popcount(word.a & (bit - 1)),
                              at.b + std::popcount(word.b & (bit - 1)), c++});
      }
    }
    at = {at.a + std::popcount(word.a), at.b + std::popcount(word.b), at.c + std::popcount(kept)};
  }
}

/// Whether numbers of this type can be spread over a vector of 32 bytes.
template <class N>
inline constexpr bool spreads = HWY_MAX_BYTES >= 32 && std::is_arithmetic_v<N>;

/// For each set of lanes, the 32-bit part of a vector that each part takes, or -1.
template <int Lanes>
alignas(32) inline constexpr auto spreading = [] {
  constexpr int parts = 8 / Lanes;
  std::array<std::array<int32_t, 8>, 1U << Lanes> table{};
  for (uint32_t lanes = 0; lanes < table.size(); ++lanes) {
    for (int part = 0, taken = 0; part < 8; ++part) {
      table[lanes][part] = (lanes >> part / parts & 1U) != 0 ? taken++ : -1;
    }
  }
  return table;
}();

/// Gives the chosen lanes of each operand its next numbers, changed by `change`, and the others
/// zero. Stores join(those of a, those of b).
template <class N, class Change, class Join>
HWY_INLINE void spread_word(merge_word word, const N* a, const N* b, N* c, const Change& change,
                            const Join& join) {
  constexpr int lanes = 32 / sizeof(N);
  const hn::FixedTag<N, lanes> tag;
  const hn::Repartition<int32_t, decltype(tag)> parts;
  const auto spread = [&](const N*& from, uint32_t chosen, int operand) HWY_ATTR {
    const auto table = hn::Load(parts, spreading<lanes>[chosen].data());
    const auto numbers = hn::BitCast(parts, change(tag, hn::LoadU(tag, from), operand));
    from += std::popcount(chosen);
    const auto moved =
        hn::TableLookupLanes(numbers, hn::IndicesFromVec(parts, hn::And(table, hn::Set(parts, 7))));
    return hn::BitCast(tag, hn::AndNot(hn::BroadcastSignBit(table), moved));
  };
  constexpr uint32_t all = (1U << lanes) - 1;
#pragma GCC unroll 8
  for (int i = 0; i < merge_word::places; i += lanes) {
    hn::StoreU(join(spread(a, word.a >> i & all, 0), spread(b, word.b >> i & all, 1)), tag, c + i);
  }
}

template <class I>
void write_tile_pattern(const merge_script& script, const pattern_triple& p, int64_t tile) {
  const index_writer offsets = writer_of(p.c.offsets, p.c.base);
  const int64_t start = script.starts.data()[tile];
  const std::uint16_t* const row_ends = script.row_ends.data();
  for (int64_t row = script.cuts.data()[tile].row, end = script.cuts.data()[tile + 1].row;
       row < end; ++row) {
    offsets.set(row + 1, start + row_ends[row]);
  }
  if (p.c.columns.data == nullptr) {
    return;
  }
  const index_reader a{p.a.columns, p.a.base - p.c.base};
  const index_reader b{p.b.columns, p.b.base - p.c.base};
  I* const to = static_cast<I*>(writer_of(p.c.columns).data);
  follow_tile(
      script, tile,
      [&](merge_word word, merge_position at) HWY_ATTR {
        if constexpr (spreads<I>) {
          if (a.array.wide == p.c.columns.wide && b.array.wide == p.c.columns.wide) {
            spread_word(
                word, static_cast<const I*>(a.array.data) + at.a,
                static_cast<const I*>(b.array.data) + at.b, to + at.c,
                [&](auto tag, auto columns, int operand) HWY_ATTR {
                  return hn::Sub(columns, hn::Set(tag, operand == 0 ? a.base : b.base));
                },
                [](auto from_a, auto from_b) HWY_ATTR { return hn::Or(from_a, from_b); });
            return true;
          }
        }
        return false;
      },
      [&](bool has_a, bool /*has_b*/, merge_position at) {
        to[at.c] = static_cast<I>((has_a ? a : b)[has_a ? at.a : at.b]);
      });
}

template <class T>
void write_tile_values(const merge_script& script, const combined_values<T>& given, int64_t tile) {
  const combined_values<T> values = given;
  const entry_rule<T> rule(values);
  const bool intersects = script.intersects;
  const bool is_plain_sum = !intersects && !(rule.alpha == T{}) && !(rule.beta == T{});
  follow_tile(
      script, tile,
      [&](merge_word word, merge_position at) HWY_ATTR {
        if constexpr (spreads<T>) {
          if (is_plain_sum) {
            spread_word(
                word, values.a + at.a, values.b + at.b, values.c + at.c,
                [&](auto tag, auto numbers, int operand) HWY_ATTR {
                  return hn::Mul(numbers, hn::Set(tag, operand == 0 ? rule.alpha : rule.beta));
                },
                [](auto from_a, auto from_b) HWY_ATTR { return hn::Add(from_a, from_b); });
            return true;
          }
        }
        return false;
      },
      [&](bool has_a, bool has_b, merge_position at) {
        const T a = has_a ? values.a[at.a] : T{};
        const T b = has_b ? values.b[at.b] : T{};
        values.c[at.c] = intersects ? rule.product(a, b) : rule.sum(has_a, a, has_b, b);
      });
}

}  // namespace stipple::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stipple::detail {
namespace {

template <class Write, class Operands>
void write_tiles(cpu_executor& ex, const outline& counted, Write write, const Operands& operands) {
  const auto& script = static_cast<const merge_script&>(counted);
  for_each_chunk(ex, script.tiles, script.work(), [&](int64_t first, int64_t last) {
    for (int64_t tile = first; tile < last; ++tile) {
      write(script, operands, tile);
    }
  });
}

}  // namespace

void write_merge_pattern(cpu_executor& ex, const outline& counted, const pattern_triple& p) {
  writer_of(p.c.offsets, p.c.base).set(0, 0);
  write_tiles(ex, counted,
              p.c.columns.wide ? STIPPLE_BEST_BUILD(write_tile_pattern<int64_t>)
                               : STIPPLE_BEST_BUILD(write_tile_pattern<int32_t>),
              p);
}

template <class T>
void write_merge_values(cpu_executor& ex, const outline& counted, const combined_values<T>& values,
                        const pattern_triple* also) {
  if (also != nullptr) {
    write_merge_pattern(ex, counted, *also);
  }
  write_tiles(ex, counted, STIPPLE_BEST_BUILD(write_tile_values<T>), values);
}

#define INSTANTIATE(T)                                                                       \
  template void write_merge_values(cpu_executor&, const outline&, const combined_values<T>&, \
                                   const pattern_triple*);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
#endif
