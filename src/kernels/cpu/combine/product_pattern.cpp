// The pattern of a product. Counting finds each row's columns, and keeps them while there is room.
#include "kernels/cpu/combine/product.hpp"
#include "kernels/cpu/targets.hpp"
#include "portable/convert/targets.hpp"
#include "portable/rows/ascent.hpp"
#include "portable/rows/rows.hpp"
#include "portable/validate.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/combine/product_pattern.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/combine/listers-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stipple::detail::HWY_NAMESPACE {

/// Compares some rows of B with their neighbours, and gathers their columns into words.
template <class Reader>
HWY_FLATTEN void survey_rows(const csr_pattern& pattern, const listed_product& found, int64_t first,
                             int64_t last) {
  const rows_of<Reader> b(pattern);
  likeness* const like = found.like_b->data();
  column_word* const words = found.words.data();
  word_run* const runs = found.word_runs.data();
  int64_t count = first < last ? b.starts[first] : 0;
  for (int64_t row = first; row < last; ++row) {
    like[row] = row == 0 ? likeness::none : likeness_of(b, row);
    if (words == nullptr) {
      continue;
    }
    if (row > first && like[row] == likeness::same) {
      runs[row] = runs[row - 1];
      continue;
    }
    const int64_t start = count;
    column_word open{-1, 0};
    for (int64_t j = b.starts[row], end = b.starts[row + 1]; j < end; ++j) {
      const auto column = static_cast<uint32_t>(b.columns[j]);
      const auto index = static_cast<int32_t>(column / column_word::bits);
      const uint32_t is_new = index != open.index ? 1 : 0;
      open = {index, (open.mask & (is_new - 1)) | 1U << column % column_word::bits};
      count += is_new;
      words[count - 1] = open;
    }
    runs[row] = {static_cast<int32_t>(start), static_cast<int32_t>(count)};
  }
}

/// One thread's memory for the columns that it keeps.
class column_store {
 public:
  column_store(cpu_executor& ex, std::vector<buffer<int32_t>>& blocks, int64_t most)
      : ex_(ex), blocks_(blocks), most_(most) {}

  /// Null once the store is full.
  int32_t* take(int64_t count) {
    if (count + list_slack > end_ - next_) {
      if (taken_ + count > most_) {
        return nullptr;
      }
      const int64_t size = larger(count + list_slack, larger<int64_t>(taken_ / 2, 1024));
      next_ = blocks_.emplace_back(ex_.allocate<int32_t>(size)).data();
      end_ = next_ + size;
      taken_ += size;
    }
    return std::exchange(next_, next_ + count);
  }

 private:
  cpu_executor& ex_;
  std::vector<buffer<int32_t>>& blocks_;
  int64_t most_;
  int64_t taken_ = 0;
  int32_t* next_ = nullptr;
  int32_t* end_ = nullptr;
};

/// Leaves the length of each row in its offset, and returns the widest span.
template <class Reader, class Lister>
int64_t count_with(Lister lister, const csr_pattern& left, const csr_pattern& right,
                   const listed_product& found, row_queue& queue, column_store store) {
  const rows_of<Reader> a(left);
  const rows_of<Reader> b(right);
  const bool is_square = share_arrays(left, right);
  ranking_lister<Reader> ranker(left, right);
  const likeness* const like_b = found.like_b->data();
  const auto likeness_of_result = [&](int64_t row) {
    return likeness_in_product(a, row, is_square ? like_b[row] : likeness_of(a, row), like_b);
  };
  int64_t widest = 0;
  while (const auto run = queue.next()) {
    row_count count{};
    for (int64_t row = run.first; row < run.last; ++row) {
      if (const int64_t first = a.starts[row], last = a.starts[row + 1]; last - first <= 1) {
        found.offsets.data()[row] =
            first == last ? 0 : b.starts[a.columns[first] + 1] - b.starts[a.columns[first]];
        continue;
      }
      const likeness like = row == run.first ? likeness::none : likeness_of_result(row);
      found.like.data()[row] = like;
      if (like == likeness::none) {
        int32_t* kept = nullptr;
        if constexpr (std::is_same_v<Lister, sorting_lister>) {
          count = lister.open(row);
        } else if (const auto few = found.ranks ? ranker.open(row) : std::nullopt) {
          count = *few;
          kept = store.take(count.entries);
          if (kept != nullptr) {
            ranker.list(kept, count.entries);
          }
        } else {
          count = lister.open(row);
          kept = store.take(count.entries);
          kept != nullptr ? lister.list(kept) : lister.skip();
        }
        widest = larger(widest, count.span);
        found.listed.data()[row] = kept;
      }
      found.offsets.data()[row] = count.entries;
    }
  }
  return widest;
}

template <class Reader>
int64_t count_rows(cpu_executor& ex, const csr_pattern& a, const csr_pattern& b,
                   listed_product& found, row_queue& queue, int part) {
  // The result may prove too large to make, so only the operands can say how much to keep.
  constexpr int64_t kept_for_each_entry = 64;
  const column_store store(ex, found.lists[part],
                           kept_for_each_entry * (a.stored + b.stored) / found.parts);
  return found.marks ? count_with<Reader>(marking_lister<Reader>(ex, found, a, b), a, b, found,
                                          queue, store)
                     : count_with<Reader>(sorting_lister(a, b), a, b, found, queue, store);
}

template <class From, class I>
HWY_INLINE void copy_columns(const From* __restrict from, int64_t count, int shift,
                             I* __restrict to) {
  for (int64_t i = 0; i < count; ++i) {
    to[i] = static_cast<I>(static_cast<std::make_unsigned_t<I>>(from[i]) + shift);
  }
}

template <class I>
void write_rows(cpu_executor& ex, const pattern_triple& p, const listed_product& found,
                row_queue& queue) {
  const int64_t* const offsets = found.offsets.data();
  const index_writer to_offsets = writer_of(p.c.offsets, p.c.base);
  I* const columns = static_cast<I*>(writer_of(p.c.columns).data);
  const rows_of<index_reader> a(p.a);
  const rows_of<index_reader> b(p.b);
  sorting_lister sorter(p.a, p.b);
  std::optional<marking_lister<index_reader>> marker;
  std::vector<int32_t> marked;
  while (const auto run = queue.next()) {
    for (int64_t row = run.first; row < run.last; ++row) {
      const int64_t count = offsets[row + 1] - offsets[row];
      to_offsets.set(row, offsets[row]);
      if (count == 0) {
        continue;
      }
      I* const to = columns + offsets[row];
      if (const int64_t first = a.starts[row]; a.starts[row + 1] == first + 1) {
        for (int64_t i = 0, from = b.starts[a.columns[first]]; i < count; ++i) {
          to[i] = static_cast<I>(b.columns[from + i] + p.c.base);
        }
      } else if (const likeness like = found.like.data()[row]; like != likeness::none) {
        copy_columns(to - count, count, like == likeness::shifted ? 1 : 0, to);
      } else if (const int32_t* const kept = found.listed.data()[row]) {
        // A fixed count has no branch to mispredict, and later rows write over the excess.
        constexpr int64_t few = list_slack / 2;
        count <= few&& offsets[row] + few <= offsets[run.last]
            ? copy_columns(kept, few, p.c.base, to)
            : copy_columns(kept, count, p.c.base, to);
      } else if (found.marks) {
        (marker ? *marker : marker.emplace(ex, found, p.a, p.b)).open(row);
        marked.resize(larger<std::size_t>(marked.size(), count + list_slack));
        marker->list(marked.data());
        copy_columns(marked.data(), count, p.c.base, to);
      } else {
        sorter.open(row);
        copy_columns(sorter.list(), count, p.c.base, to);
      }
    }
  }
}

}  // namespace stipple::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stipple::detail {
namespace {

void choose_method(cpu_executor& ex, const csr_pattern& a, const csr_pattern& b,
                   listed_product& found) {
  constexpr int64_t small_bitmap = 1 << 18;
  constexpr int64_t worth_words = 8;
  const int64_t mean_length = smaller(ceil_div(b.stored, b.rows), int64_t{1} << 16);
  found.work = smaller(a.stored, int64_t{1} << 40) * mean_length;
  found.parts = ex.parts_for(found.work);
  found.marks =
      b.cols < narrow_max && b.cols <= small_bitmap + 32 * (a.stored + b.stored) / found.parts;
  found.ranks = found.work <= 40 * a.rows;
  if (found.marks && mean_length >= worth_words && a.stored >= 4 * b.rows &&
      b.stored < narrow_max) {
    found.words = ex.allocate<column_word>(b.stored);
    found.word_runs = ex.allocate<word_run>(b.rows);
  }
}

}  // namespace

shared_outline outline_product(cpu_executor& ex, const csr_pattern& a, const csr_pattern& b) {
  if (!is_valid_and_ascends(ex, b) || (!share_arrays(a, b) && !is_valid(ex, a))) {
    return nullptr;
  }
  auto found = std::make_shared<listed_product>();
  choose_method(ex, a, b, *found);
  found->like_b = std::make_shared<const buffer<likeness>>(ex.allocate<likeness>(b.rows));
  found->offsets = ex.allocate<int64_t>(a.rows + 1);
  found->like = ex.allocate<likeness>(a.rows);
  found->listed = ex.allocate<const int32_t*>(a.rows);
  found->lists.resize(found->parts);
  uint64_t widest = 0;
  with_reader(
      [&]<class Reader>(std::type_identity<Reader>) {
        const auto survey = STIPPLE_BEST_BUILD(survey_rows<Reader>);
        const auto count = STIPPLE_BEST_BUILD(count_rows<Reader>);
        for_each_range(ex, b.rows, b.stored,
                       [&](int64_t first, int64_t last) { survey(b, *found, first, last); });
        row_queue queue(a, found->parts);
        try_each_part(found->parts,
                      [&](int part) { raise_to(widest, count(ex, a, b, *found, queue, part)); });
      },
      a, b);
  const likeness* const like_b = found->like_b->data();
  found->joins_rows = total(ex, b.rows, [=](int64_t row) {
                        return like_b[row] == likeness::same ? 1 : 0;
                      }) > b.rows / 4;
  found->widest = static_cast<int64_t>(widest);
  found->entries = sizes_to_offsets(ex, found->offsets.data(), a.rows);
  return found;
}

void write_product_pattern(cpu_executor& ex, const outline& counted, const pattern_triple& p) {
  const auto& found = static_cast<const listed_product&>(counted);
  if (p.c.columns.data == nullptr) {
    copy_indices(ex, {{found.offsets.data(), true}}, p.c.rows + 1,
                 writer_of(p.c.offsets, p.c.base));
    return;
  }
  const auto write = p.c.columns.wide ? STIPPLE_BEST_BUILD(write_rows<int64_t>)
                                      : STIPPLE_BEST_BUILD(write_rows<int32_t>);
  // In the runs that were counted, whose first rows depend on no other.
  row_queue queue(p.a, found.parts);
  try_each_part(smaller(found.parts, ex.threads),
                [&](int /*part*/) { write(ex, p, found, queue); });
  writer_of(p.c.offsets, p.c.base).set(p.c.rows, found.entries);
}

}  // namespace stipple::detail
#endif
