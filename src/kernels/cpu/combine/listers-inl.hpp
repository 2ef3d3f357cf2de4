// Three ways to find the columns in a row of a product. Each has open(row), which counts them, and
// then list().
#if defined(STIPPLE_LISTERS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef STIPPLE_LISTERS_INL
#undef STIPPLE_LISTERS_INL
#else
#define STIPPLE_LISTERS_INL
#endif

#include <hwy/highway.h>

#include <optional>
#include <span>

#include "kernels/cpu/combine/product.hpp"

HWY_BEFORE_NAMESPACE();
namespace stipple::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// How far a list may be written past its end.
inline constexpr int list_slack = 32;

struct row_count {
  int64_t entries;
  /// At least the columns from the first to the last.
  int64_t span;
};

inline constexpr auto bits_of_bytes = [] {
  std::array<std::array<int32_t, 8>, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    for (unsigned rest = byte, n = 0; rest != 0; rest &= rest - 1) {
      table[byte][n++] = std::countr_zero(rest);
    }
  }
  return table;
}();

/// For each of `count` numbers, how many are smaller. No branch depends on them. Both arrays have
/// room for whole vectors.
HWY_INLINE void rank_numbers(const int32_t* numbers, int count, int32_t* ranks) {
  const hn::CappedTag<int32_t, 8> tag;
  for (int i = 0; i < count; i += static_cast<int>(hn::Lanes(tag))) {
    const auto own = hn::LoadU(tag, numbers + i);
    auto rank = hn::Zero(tag);
    for (int other = 0; other < count; ++other) {
      rank = hn::Sub(rank, hn::VecFromMask(tag, hn::Lt(hn::Set(tag, numbers[other]), own)));
    }
    hn::StoreU(rank, tag, ranks + i);
  }
}

/// For rows with a few dozen partial products, whose time would go to mispredicted branches: their
/// columns are laid end to end and ranked. Columns have 32 bits.
template <class Reader>
class ranking_lister {
 public:
  ranking_lister(const csr_pattern& a, const csr_pattern& b)
      : a_(a), b_(b), rows_(a.rows), last_load_(b.stored - step) {}

  /// Gives up on a longer row.
  HWY_INLINE std::optional<row_count> open(int64_t row) {
    laid_row& own = laid_[row % 2];
    if (own.row != row) {
      lay(row, own);
    }
    // A row ahead, since loading a vector that spans several stores waits for them all to end.
    lay(smaller(row + 1, rows_ - 1), laid_[(row + 1) % 2]);
    if (own.count > most) {
      return {};
    }
    const int64_t entries = own.count <= step       ? settle<step>(own)
                            : own.count <= 2 * step ? settle<2 * step>(own)
                            : own.count <= 3 * step ? settle<3 * step>(own)
                                                    : settle<most>(own);
    return row_count{entries, entries == 0 ? 0 : int64_t{sorted_[entries - 1]} - sorted_[0] + 1};
  }

  HWY_INLINE void list(int32_t* to, int64_t entries) const {
    entries <= most / 2 ? std::memcpy(to, sorted_, sizeof sorted_ / 2)
                        : std::memcpy(to, sorted_, sizeof sorted_);
  }

 private:
  static constexpr int step = 8;
  static constexpr int most = list_slack;

  struct laid_row {
    int64_t row = -1;
    int64_t count = 0;
    /// Padded to a whole step with a number that is no column.
    int32_t columns[most + step]{};
  };

  HWY_INLINE void lay(int64_t row, laid_row& to) const {
    to.row = row;
    to.count = most + 1;
    int64_t count = 0;
    for (int64_t i = a_.starts[row], end = a_.starts[row + 1]; i < end; ++i) {
      const int64_t k = a_.columns[i];
      const int64_t first = b_.starts[k];
      const int64_t length = b_.starts[k + 1] - first;
      if (length == 0) {
        continue;
      }
      if (((step - length) | (most - count - length) | (last_load_ - first)) < 0) {
        return;
      }
      int32_t loaded[step];
      for (int j = 0; j < step; ++j) {
        loaded[j] = static_cast<int32_t>(stored_index(b_.columns, first + j)) -
                    static_cast<int32_t>(b_.columns.base);
      }
      std::memcpy(to.columns + count, loaded, sizeof loaded);
      count += length;
    }
    std::fill_n(to.columns + count, step, narrow_max);
    to.count = count;
  }

  /// Equal columns have equal ranks, so the ranks that occur number the distinct ones.
  template <int Padded>
  HWY_INLINE int64_t settle(const laid_row& own) {
    int32_t ranks[Padded];
    rank_numbers(own.columns, Padded, ranks);
    uint64_t taken = 0;
    for (const int32_t rank : ranks) {
      taken |= uint64_t{1} << rank;
    }
    const auto place_of = [&](int64_t rank) {
      return std::popcount(taken & ((uint64_t{1} << rank) - 1));
    };
    for (int i = 0; i < Padded; ++i) {
      sorted_[place_of(ranks[i])] = own.columns[i];
    }
    return place_of(own.count);
  }

  rows_of<Reader> a_;
  rows_of<Reader> b_;
  int64_t rows_;
  int64_t last_load_;
  std::array<laid_row, 2> laid_;
  int32_t sorted_[most]{};
};

/// Marks columns in a bitmap, so that only its words need sorting.
template <class Reader>
class marking_lister {
 public:
  marking_lister(cpu_executor& ex, const listed_product& found, const csr_pattern& a,
                 const csr_pattern& b)
      : a_(a), b_(b), words_(found.words.data()), word_runs_(found.word_runs.data()) {
    const auto words = ceil_div<int64_t>(b.cols, column_word::bits);
    const auto groups = ceil_div<int64_t>(words, column_word::bits);
    memory_ = ex.allocate<uint32_t>(2 * words + groups + 2 * few_words);
    marks_ = memory_.data();
    groups_ = marks_ + words;
    touched_ = reinterpret_cast<int32_t*>(groups_ + groups);
    std::fill_n(marks_, words + groups, 0);
  }

  row_count open(int64_t row) {
    uint32_t* const marks = marks_;
    int32_t* const touched = touched_;
    int64_t count = 0;
    const auto mark = [&](int32_t word, uint32_t mask) {
      const uint32_t old = marks[word];
      marks[word] = old | mask;
      touched[count] = word;
      count += old == 0 ? 1 : 0;
    };
    const rows_of<Reader> b = b_;
    for (int64_t i = a_.starts[row], end = a_.starts[row + 1]; i < end; ++i) {
      const int64_t k = a_.columns[i];
      if (words_ != nullptr) {
        for (const column_word word :
             std::span(words_ + word_runs_[k].first, words_ + word_runs_[k].last)) {
          mark(word.index, word.mask);
        }
        continue;
      }
      for (int64_t j = b.starts[k], last = b.starts[k + 1]; j < last; ++j) {
        const auto column = static_cast<uint32_t>(b.columns[j]);
        mark(static_cast<int32_t>(column / column_word::bits), 1U << column % column_word::bits);
      }
    }
    int64_t entries = 0;
    int32_t lowest = narrow_max;
    int32_t highest = 0;
    for (const int32_t word : std::span(touched, count)) {
      entries += std::popcount(marks[word]);
      lowest = smaller(lowest, word);
      highest = larger(highest, word);
    }
    count_ = count;
    lowest_ = lowest;
    highest_ = highest;
    return {entries, (int64_t{highest} - lowest + 1) * column_word::bits};
  }

  /// In place of list().
  void skip() {
    for (const int32_t word : std::span(touched_, count_)) {
      marks_[word] = 0;
    }
  }

  void list(int32_t* to) {
    uint32_t* const marks = marks_;
    int32_t ranked[few_words];
    for (const int32_t word : std::span(sort_words(ranked), count_)) {
      to = list_word(static_cast<uint32_t>(word) * column_word::bits, std::exchange(marks[word], 0),
                     to);
    }
  }

 private:
  static constexpr int64_t few_words = 64;

  static int32_t* list_word(uint32_t first, uint32_t mask, int32_t* to) {
    constexpr int few_bits = 3;
    const int count = std::popcount(mask);
    if (count <= few_bits) {
      for (int i = 0; i < few_bits; ++i, mask &= mask - 1) {
        to[i] = static_cast<int32_t>(first + std::countr_zero(mask));
      }
      return to + count;
    }
    const hn::CappedTag<int32_t, 8> tag;
    for (uint32_t shift = 0; shift < column_word::bits; shift += 8) {
      const uint32_t byte = mask >> shift & 0xffU;
      const auto origin = hn::Set(tag, static_cast<int32_t>(first + shift));
      for (std::size_t lane = 0; lane < 8; lane += hn::Lanes(tag)) {
        hn::StoreU(hn::Add(origin, hn::LoadU(tag, &bits_of_bytes[byte][lane])), tag, to + lane);
      }
      to += std::popcount(byte);
    }
    return to;
  }

  /// Returns where the sorted words are.
  const int32_t* sort_words(int32_t* ranked) {
    const std::span words(touched_, count_);
    if (count_ <= few_words) {
      int32_t ranks[few_words];
      rank_numbers(touched_, static_cast<int>(count_), ranks);
      for (std::size_t i = 0; i < words.size(); ++i) {
        ranked[ranks[i]] = words[i];
      }
      return ranked;
    }
    const int32_t first = lowest_ / column_word::bits;
    const int32_t last = highest_ / column_word::bits;
    if (last - first > 16 * count_) {
      std::ranges::sort(words);
      return touched_;
    }
    for (const uint32_t word : words) {
      groups_[word / column_word::bits] |= 1U << word % column_word::bits;
    }
    int32_t* to = touched_;
    for (int32_t group = first; group <= last; ++group) {
      to = list_word(group * column_word::bits, std::exchange(groups_[group], 0), to);
    }
    return touched_;
  }

  rows_of<Reader> a_;
  rows_of<Reader> b_;
  const column_word* words_;
  const word_run* word_runs_;
  buffer<uint32_t> memory_;
  /// A bit for each column, and one for each word of those. Zero between rows.
  uint32_t* marks_ = nullptr;
  uint32_t* groups_ = nullptr;
  /// The words that the open row has marked.
  int32_t* touched_ = nullptr;
  int64_t count_ = 0;
  int32_t lowest_ = 0;
  int32_t highest_ = 0;
};

/// Sorts the columns themselves, in room for a few times the distinct ones.
class sorting_lister {
 public:
  sorting_lister(const csr_pattern& a, const csr_pattern& b) : a_(a), b_(b) {}

  row_count open(int64_t row) {
    columns_.clear();
    std::size_t distinct = 0;
    const auto settle = [&] {
      std::ranges::sort(columns_);
      columns_.erase(std::ranges::unique(columns_).begin(), columns_.end());
      distinct = columns_.size();
    };
    for (int64_t i = a_.starts[row]; i < a_.starts[row + 1]; ++i) {
      for (int64_t k = a_.columns[i], j = b_.starts[k]; j < b_.starts[k + 1]; ++j) {
        columns_.push_back(b_.columns[j]);
      }
      if (columns_.size() > 2 * distinct + 256) {
        settle();
      }
    }
    settle();
    return {std::ssize(columns_), columns_.empty() ? 0 : columns_.back() - columns_.front() + 1};
  }

  [[nodiscard]] const int64_t* list() const { return columns_.data(); }

 private:
  rows_of<index_reader> a_;
  rows_of<index_reader> b_;
  std::vector<int64_t> columns_;
};

}  // namespace stipple::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
