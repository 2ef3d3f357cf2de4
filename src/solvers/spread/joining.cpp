#include "solvers/spread/joining.hpp"

#include <algorithm>
#include <numeric>
#include <stipple/vector_ops.hpp>

#include "core/types.hpp"
#include "exec/dispatch.hpp"
#include "ops/checks.hpp"

namespace stipple::detail {
namespace {

any_pattern header_for(context& ctx, int64_t rows, int64_t cols, int64_t entries) {
  if (std::max(rows, cols) >= narrow_max) {
    fail(errc::overflow, "a rank has {} unknowns with its halo; the limit is 2^31 - 2",
         std::max(rows, cols));
  }
  return {.wide_offsets = entries >= narrow_max,
          .rows = rows,
          .cols = cols,
          .nnz = entries,
          .space = ctx.space()};
}

/// Takes the own block's part of some rows, and puts the border's after each.
entry_list with_border(const entry_list& own, const border& outside,
                       std::span<const int64_t> rows) {
  entry_list whole;
  auto next = own.begin();
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    for (; next != own.end() && next->row == i; ++next) {
      whole.push_back({i, outside.cols->first() + next->column, next->value});
    }
    for (const listed_entry& entry :
         std::ranges::equal_range(outside.entries, rows[i], {}, &listed_entry::row)) {
      whole.push_back({i, entry.column, entry.value});
    }
  }
  return whole;
}

using row_source = std::function<entry_list(std::span<const int64_t>)>;

entry_list border_and_fetched(const border& outside, std::span<const int64_t> ghosts,
                              const row_source& own_rows) {
  const numbering& rows = *outside.rows;
  mail<listed_entry> replies;
  for (const auto& [asker, indices] : rows.requests_for(ghosts)) {
    replies[asker] = own_rows(indices);
  }
  entry_list all = outside.entries;
  for (const auto& [owner, entries] : outside.ranks().exchange(std::move(replies))) {
    const int64_t first_row = rows.count() + place_among(ghosts, rows.start_of(owner));
    for (const auto [row, column, value] : entries) {
      all.push_back({first_row + row, column, value});
    }
  }
  return all;
}

/// Gives the entries the columns of a joined matrix, and returns where each row's begin.
std::vector<int64_t> localise(entry_list& entries, int64_t rows, const numbering& cols,
                              std::span<const int64_t> ghosts) {
  for (listed_entry& entry : entries) {
    entry.column = joined_column(entry.column, cols, ghosts);
  }
  std::erase_if(entries, [past = cols.count() + std::ssize(ghosts)](const listed_entry& entry) {
    return entry.column == past;
  });
  std::vector<int64_t> starts(rows + 1);
  for (const listed_entry& entry : entries) {
    ++starts[entry.row + 1];
  }
  std::inclusive_scan(starts.begin(), starts.end(), starts.begin());
  for (auto first = entries.begin(); first != entries.end();) {
    const auto last = entries.begin() + starts[first->row + 1];
    std::ranges::sort(std::exchange(first, last), last, {}, &listed_entry::column);
  }
  return starts;
}

}  // namespace

int64_t joined_column(int64_t number, const numbering& cols, std::span<const int64_t> ghosts) {
  if (cols.owns(number)) {
    return number - cols.first();
  }
  const int64_t place = place_among(ghosts, number);
  const bool is_ghost = place < std::ssize(ghosts) && ghosts[place] == number;
  return cols.count() + (is_ghost ? place : std::ssize(ghosts));
}

template <class T>
entry_list whole_rows(context& ctx, const shared_rows<T>& a, std::span<const int64_t> rows) {
  const entry_list own = dispatch(ctx, [&](auto& ex) {
    const vector<int64_t> placed(ctx, rows);
    const entry_choice chosen = choose_rows(ex, a.pattern(), placed.data(), placed.size());
    vector<listed_entry> list(unchecked, ctx, chosen.count);
    list_entries(ex, a.pattern(), a.values(), placed.data(), placed.size(), chosen, list.data());
    return to_host(ctx, list);
  });
  return with_border(own, *a.outside, rows);
}

template <class T>
entry_list border_and_rows(context& ctx, const shared_rows<T>& a, std::span<const int64_t> ghosts) {
  return border_and_fetched(
      *a.outside, ghosts, [&](std::span<const int64_t> rows) { return whole_rows(ctx, a, rows); });
}

template <class T>
std::vector<int64_t> ghosts_within(context& ctx, const shared_rows<T>& a, int layers) {
  std::vector<int64_t> ghosts;
  for (int layer = 0; layer < layers; ++layer) {
    std::vector<int64_t> more = ghosts_of(border_and_rows(ctx, a, ghosts), *a.outside->cols);
    more.append_range(ghosts);
    make_distinct(more);
    if (!a.ranks()->any(more.size() > ghosts.size())) {
      break;
    }
    ghosts = std::move(more);
  }
  return ghosts;
}

template <class T>
shared_rows<T> joined_rows(context& ctx, const shared_rows<T>& a, entry_list others,
                           int64_t ghost_rows, std::span<const int64_t> ghosts) {
  if (ghost_rows == 0 && ghosts.empty()) {
    return a.own_block();
  }
  const int64_t rows = a.rows() + ghost_rows;
  const vector<int64_t> starts(ctx, localise(others, rows, *a.outside->cols, ghosts));
  const vector<listed_entry> list(ctx, others);
  return shared_rows<T>::filled(
      ctx, header_for(ctx, rows, a.view().cols + std::ssize(ghosts), a.nnz() + list.size()),
      [&](const csr_pattern& to, native_t<T>* values) {
        dispatch(ctx, [&](auto& ex) {
          join_entries(ex, a.pattern(), a.values(), starts.data(), list.data(), to, values);
          ex.synchronize();
        });
      });
}

template <class T>
shared_rows<T> parted_rows(context& ctx, const shared_rows<T>& a, std::span<const int64_t> ghosts,
                           shared_numbering rows, shared_numbering cols) {
  const int64_t own_cols = cols->count();
  border outside{std::move(rows), std::move(cols)};
  shared_rows<T> own = a;
  if (a.view().cols != own_cols || !ghosts.empty()) {
    dispatch(ctx, [&](auto& ex) {
      const entry_choice chosen = choose_columns(ex, a.pattern(), own_cols);
      vector<listed_entry> list(unchecked, ctx, chosen.count);
      own = shared_rows<T>::filled(ctx, header_for(ctx, a.rows(), own_cols, a.nnz() - chosen.count),
                                   [&](const csr_pattern& to, native_t<T>* values) {
                                     split_entries(ex, a.pattern(), a.values(), chosen, list.data(),
                                                   to, values);
                                   });
      outside.entries = to_host(ctx, list);
    });
  }
  for (listed_entry& entry : outside.entries) {
    entry.column = ghosts[entry.column - own_cols];
  }
  sort_entries(outside.entries);
  own.outside = std::make_shared<const border>(std::move(outside));
  return own;
}

template <class T>
shared_rows<T> selection_of(context& ctx, std::span<const int64_t> numbers,
                            const shared_numbering& cols) {
  std::vector<int64_t> ghosts;
  std::ranges::copy_if(numbers, std::back_inserter(ghosts),
                       [&](int64_t number) { return !cols->owns(number); });
  make_distinct(ghosts);
  const int64_t count = std::ssize(numbers);
  any_view<T> on_host{header_for(ctx, count, cols->count() + std::ssize(ghosts), count)};
  std::vector<int32_t> offsets(count + 1);
  std::ranges::iota(offsets, 0);
  std::vector<int32_t> columns;
  for (const int64_t number : numbers) {
    columns.push_back(static_cast<int32_t>(joined_column(number, *cols, ghosts)));
  }
  const std::vector<T> ones(count, T{1});
  on_host.space = memory::host;
  on_host.offsets = offsets.data();
  on_host.columns = columns.data();
  on_host.values = ones.data();
  shared_rows<T> result = parted_rows(ctx, shared_rows<T>(any_matrix<T>(ctx, on_host)), ghosts,
                                      std::make_shared<const numbering>(cols->ranks, count), cols);
  result.pack(ctx, true);
  return result;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define INSTANTIATE(T)                                                                            \
  template entry_list whole_rows(context&, const shared_rows<T>&, std::span<const int64_t>);      \
  template entry_list border_and_rows(context&, const shared_rows<T>&, std::span<const int64_t>); \
  template std::vector<int64_t> ghosts_within(context&, const shared_rows<T>&, int);              \
  template shared_rows<T> joined_rows(context&, const shared_rows<T>&, entry_list, int64_t,       \
                                      std::span<const int64_t>);                                  \
  template shared_rows<T> parted_rows(context&, const shared_rows<T>&, std::span<const int64_t>,  \
                                      shared_numbering, shared_numbering);                        \
  template shared_rows<T> selection_of(context&, std::span<const int64_t>, const shared_numbering&);
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace stipple::detail
