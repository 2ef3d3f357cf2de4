// Ways to compare the columns of two matrices in a tile, row by row, and to check them. Highway
// includes this once for each instruction set.
#if defined(STIPPLE_COMPARERS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef STIPPLE_COMPARERS_INL
#undef STIPPLE_COMPARERS_INL
#else
#define STIPPLE_COMPARERS_INL
#endif

#include "kernels/cpu/combine/merge.hpp"
#include "kernels/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stipple::detail::HWY_NAMESPACE {

inline constexpr uint8_t in_a = 1;
inline constexpr uint8_t in_b = 2;

inline void pack_places(const uint8_t* places, int64_t count, merge_word* to) {
  constexpr uint64_t lowest_bits = 0x0101010101010101;
  constexpr uint64_t gathering = 0x0102040810204080;
  for (int64_t first = 0; first < count; first += merge_word::places) {
    merge_word word{};
    for (uint32_t i = 0; i < merge_word::places; i += sizeof(uint64_t)) {
      uint64_t bytes = 0;
      std::memcpy(&bytes, places + first + i, sizeof bytes);
      word.a |= static_cast<uint32_t>((bytes & lowest_bits) * gathering >> 56U) << i;
      word.b |= static_cast<uint32_t>((bytes >> 1U & lowest_bits) * gathering >> 56U) << i;
    }
    *to++ = word;
  }
}

/// Takes a place at a time.
template <class Reader>
class stepping_comparer {
 public:
  using reader = Reader;
  using memory = uint8_t[merge_script::tile_items + 2 * merge_word::places];

  HWY_INLINE stepping_comparer(const csr_pattern& a, const csr_pattern& b, memory& places)
      : a_({a.columns, a.base}), b_({b.columns, b.base}), cols_(a.cols), places_(places) {}

  /// Returns the places so far.
  HWY_INLINE int64_t compare(int64_t i, int64_t end_a, int64_t j, int64_t end_b) {
    int64_t previous = -1;
    const auto note = [&](int64_t column, int place) {
      is_bad_ |= column <= previous;
      previous = column;
      places_[count_++] = static_cast<uint8_t>(place);
    };
    while (i < end_a && j < end_b) {
      const int64_t column_a = a_[i];
      const int64_t column_b = b_[j];
      const int takes_a = column_a <= column_b ? 1 : 0;
      const int takes_b = column_b <= column_a ? 1 : 0;
      note(smaller(column_a, column_b), takes_a * in_a + takes_b * in_b);
      i += takes_a;
      j += takes_b;
    }
    for (; i < end_a; ++i) {
      note(a_[i], in_a);
    }
    for (; j < end_b; ++j) {
      note(b_[j], in_b);
    }
    is_bad_ |= previous >= cols_;
    return count_;
  }

  /// Returns whether the columns were in range and in order. Only then does it write.
  HWY_INLINE bool finish(merge_word* to) {
    if (is_bad_) {
      return false;
    }
    std::fill_n(places_ + count_, merge_word::places, 0);
    pack_places(places_, count_, to);
    return true;
  }

 private:
  Reader a_;
  Reader b_;
  int64_t cols_;
  uint8_t* places_;
  int64_t count_ = 0;
  bool is_bad_ = false;
};

#if HWY_MAX_BYTES >= 32

/// For each byte, how many bits are clear below each of its own.
alignas(32) inline constexpr auto clear_below = [] {
  std::array<std::array<int32_t, 8>, 256> table{};
  for (uint32_t byte = 0; byte < table.size(); ++byte) {
    for (uint32_t bit = 0; bit < 8; ++bit) {
      table[byte][bit] = std::popcount(~byte & ((1U << bit) - 1));
    }
  }
  return table;
}();

/// Takes a vector of each row at a time. A column of A finds its place by counting the smaller ones
/// of B, so no step waits for the one before it.
class ranking_comparer {
  using tag = hn::FixedTag<int32_t, 8>;
  using vector = hn::Vec<tag>;
  static constexpr tag d{};
  static constexpr int lanes = 8;

 public:
  using reader = typed_reader<int32_t>;
  using memory = merge_word[merge_script::tile_words + 2];

  /// For a tile that ends at `end`. It reads past that.
  static bool suits(const csr_pattern& a, const csr_pattern& b, merge_cut<int64_t> end) {
    return a.base == b.base && a.cols < narrow_max && end.a + lanes < a.stored &&
           end.b + lanes < b.stored;
  }

  HWY_INLINE ranking_comparer(const csr_pattern& a, const csr_pattern& b, memory& words)
      : a_(static_cast<const int32_t*>(a.columns.data)),
        b_(static_cast<const int32_t*>(b.columns.data)),
        base_(a.base),
        last_(static_cast<int32_t>(a.cols - 1 + a.base)),
        words_(words),
        lowest_(hn::Set(d, a.base)),
        falls_(hn::Zero(d)) {}

  HWY_INLINE int64_t compare(int64_t i, int64_t end_a, int64_t j, int64_t end_b) {
    while (i < end_a || j < end_b) {
      // A greater column might have to follow one that is not yet loaded.
      const int32_t limit = smaller(smaller(last_, end_a - i > lanes ? a_[i + lanes - 1] : last_),
                                    end_b - j > lanes ? b_[j + lanes - 1] : last_);
      const vector from_a = load(a_ + i, end_a - i);
      const vector from_b = load(b_ + j, end_b - j);
      const auto takes_a = from_a < hn::Set(d, limit + 1);
      const auto count_a = static_cast<int>(hn::CountTrue(d, takes_a));
      const auto count_b = static_cast<int>(hn::CountTrue(d, from_b < hn::Set(d, limit + 1)));
      if (count_a + count_b == 0) {
        // What is left lies outside the matrix.
        falls_ = hn::Set(d, -1);
        break;
      }
      i += count_a;
      j += count_b;

      vector ranks = hn::Zero(d);
      HWY_UNROLL(8)
      for (int lane = 0; lane < lanes; ++lane) {
        ranks -= hn::VecFromMask(d, pick(from_b, hn::Set(d, lane)) < from_a);
      }
      const auto is_shared =
          hn::And(takes_a, pick(from_b, ranks & hn::Set(d, lanes - 1)) == from_a);
      uint8_t shared[8];
      hn::StoreMaskBits(d, is_shared, shared);
      // The low half has a bit for each place of A, and the high half for those that B shares.
      const vector bits = hn::IfThenElse(is_shared, hn::Set(d, 0x10001), hn::Set(d, 1))
                          << (ranks + hn::Load(d, clear_below[shared[0]].data()));
      const auto halves =
          static_cast<uint32_t>(hn::GetLane(hn::SumOfLanes(d, hn::IfThenElseZero(takes_a, bits))));
      const int count = count_a + count_b - std::popcount(shared[0]);
      append(halves & 0xffffU, (~halves | halves >> 16U) & ((1U << count) - 1), count);
    }
    return count_;
  }

  HWY_INLINE bool finish(merge_word* to) {
    append(0, 0, 0);
    if (!hn::AllFalse(d, hn::Or(lowest_ < hn::Set(d, base_), falls_ < hn::Zero(d)))) {
      return false;
    }
    std::copy_n(words_, ceil_div<int64_t>(count_, merge_word::places), to);
    return true;
  }

 private:
  HWY_INLINE static vector pick(vector from, vector lane) {
    return hn::TableLookupLanes(from, hn::IndicesFromVec(d, lane));
  }

  /// Lanes past the row's end hold more than any column.
  HWY_INLINE vector load(const int32_t* columns, int64_t count) {
    const vector left = hn::Set(d, static_cast<int32_t>(count));
    const vector own = hn::IfThenElse(hn::Iota(d, 0) < left, hn::LoadU(d, columns),
                                      hn::Set(d, std::numeric_limits<int32_t>::max()));
    falls_ |=
        hn::VecFromMask(d, hn::AndNot(own < hn::LoadU(d, columns + 1), hn::Iota(d, 1) < left));
    lowest_ = hn::Min(lowest_, own);
    return own;
  }

  HWY_INLINE void append(uint64_t of_a, uint64_t of_b, int count) {
    const uint64_t filled = count_ % merge_word::places;
    open_a_ |= of_a << filled;
    open_b_ |= of_b << filled;
    words_[count_ / merge_word::places] = {static_cast<uint32_t>(open_a_),
                                           static_cast<uint32_t>(open_b_)};
    const uint64_t closed = (filled + count) & merge_word::places;
    open_a_ >>= closed;
    open_b_ >>= closed;
    count_ += count;
  }

  const int32_t* a_;
  const int32_t* b_;
  int32_t base_;
  int32_t last_;
  merge_word* words_;
  uint32_t count_ = 0;
  /// The bits of the word that is being filled.
  uint64_t open_a_ = 0;
  uint64_t open_b_ = 0;
  vector lowest_;
  vector falls_;
};

#endif

}  // namespace stipple::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
