#include "solvers/spread/border.hpp"

#include <algorithm>
#include <numeric>

#include "core/arithmetic.hpp"
#include "core/types.hpp"
#include "exec/dispatch.hpp"

namespace stipple::detail {

struct border_product {
  /// Of the elements of x that other ranks need.
  vector<int32_t> sent_places;
  std::vector<transfer> sent;
  std::vector<transfer> received;
  /// The transfers' memory. A GPU's is pinned on the host, unless MPI takes its own.
  std::shared_ptr<void> outbox;
  std::shared_ptr<void> inbox;
  /// Null if the product reads the inbox.
  allocation ghosts;
  int64_t ghost_count = 0;

  /// A matrix of rows by ghosts.
  operand entries;
  std::shared_ptr<void> entries_keeper;
  /// If few rows have entries, the matrix has those alone, and its product goes through `sums`.
  vector<int32_t> rows;
  allocation sums;
};

namespace {

std::shared_ptr<void> room_for_messages(team& ranks, std::size_t bytes) {
  return dispatch(ranks.ctx, [&]<class Executor>(Executor& ex) -> std::shared_ptr<void> {
    if constexpr (Executor::is_serial) {
      return ex.allocate_bytes(static_cast<int64_t>(bytes), 1);
    } else {
      return ex.allocate_for_messages(bytes, ranks.link().takes_device_memory);
    }
  });
}

void plan_transfers(border_product& plan, const numbering& cols, std::span<const int64_t> ghosts,
                    std::size_t value_bytes) {
  team& ranks = *cols.ranks;
  const mail<int64_t> requests = cols.requests_for(ghosts);
  std::vector<int32_t> places;
  for (const auto& [asker, indices] : requests) {
    places.append_range(indices);
  }
  plan.sent_places = {ranks.ctx, places};
  plan.ghost_count = std::ssize(ghosts);
  plan.outbox = room_for_messages(ranks, places.size() * value_bytes);
  plan.inbox = room_for_messages(ranks, ghosts.size() * value_bytes);
  if (ranks.ctx.space() == memory::device && !ranks.link().takes_device_memory) {
    plan.ghosts = allocate(ranks.ctx, plan.ghost_count, value_bytes);
  }
  auto* next = static_cast<std::byte*>(plan.outbox.get());
  for (const auto& [asker, indices] : requests) {
    plan.sent.push_back({asker, {next, indices.size() * value_bytes}});
    next += indices.size() * value_bytes;
  }
  for (int64_t first = 0, last = 0; first < plan.ghost_count; first = last) {
    const int owner = cols.owner_of(ghosts[first]);
    last = place_among(ghosts, cols.start_of(owner + 1));
    plan.received.push_back({owner,
                             {static_cast<std::byte*>(plan.inbox.get()) + first * value_bytes,
                              (last - first) * value_bytes}});
  }
}

struct compact_pattern {
  std::vector<int32_t> rows;
  std::vector<int64_t> offsets;
  std::vector<int32_t> columns;
};

compact_pattern compacted(const border& a, std::span<const int64_t> ghosts) {
  compact_pattern result;
  result.offsets.assign(a.rows->count() + 1, 0);
  for (const listed_entry& entry : a.entries) {
    if (++result.offsets[entry.row + 1] == 1) {
      result.rows.push_back(static_cast<int32_t>(entry.row));
    }
    result.columns.push_back(static_cast<int32_t>(place_among(ghosts, entry.column)));
  }
  std::inclusive_scan(result.offsets.begin(), result.offsets.end(), result.offsets.begin());
  if (2 * std::ssize(result.rows) > a.rows->count()) {
    result.rows.clear();
  } else {
    result.offsets.erase(std::ranges::unique(result.offsets).begin(), result.offsets.end());
  }
  return result;
}

template <class T>
std::shared_ptr<border_product> plan_border(context& ctx, const border& a, bool packs) {
  auto plan = std::make_shared<border_product>();
  const std::vector<int64_t> ghosts = ghosts_of(a.entries, *a.cols);
  plan_transfers(*plan, *a.cols, ghosts, sizeof(T));
  const compact_pattern pattern = compacted(a, ghosts);
  std::vector<T> values(a.entries.size());
  std::ranges::transform(a.entries, values.begin(),
                         [](const listed_entry& entry) { return rounded_to<T>(entry.value); });
  const any_view<T> on_host{{.wide_offsets = true,
                             .rows = std::ssize(pattern.offsets) - 1,
                             .cols = plan->ghost_count,
                             .nnz = std::ssize(values),
                             .offsets = pattern.offsets.data(),
                             .columns = pattern.columns.data()},
                            values.data()};
  const auto keep = [&]<class Matrix>(Matrix entries) {
    const auto kept = std::make_shared<Matrix>(std::move(entries));
    plan->entries = operand_of(*kept);
    plan->entries_keeper = kept;
  };
  any_matrix<T> placed(ctx, on_host);
  packs ? keep(optimize(ctx, placed)) : keep(std::move(placed));
  plan->rows = {ctx, pattern.rows};
  plan->sums = allocate(ctx, plan->rows.size(), sizeof(T));
  a.ranks().agree();
  return plan;
}

}  // namespace

void sort_entries(entry_list& entries) {
  const auto is_before = [](const listed_entry& a, const listed_entry& b) {
    return a.row != b.row ? a.row < b.row : a.column < b.column;
  };
  if (!std::ranges::is_sorted(entries, is_before)) {
    std::ranges::sort(entries, is_before);
  }
}

std::vector<int64_t> ghosts_of(const entry_list& entries, const numbering& cols) {
  // Neighbouring rows mostly share their columns, which need not all be sorted.
  constexpr std::size_t remembered = 4096;
  std::vector<int64_t> recent(remembered, -1);
  std::vector<int64_t> ghosts;
  for (const listed_entry& entry : entries) {
    if (!cols.owns(entry.column) &&
        std::exchange(recent[entry.column % remembered], entry.column) != entry.column) {
      ghosts.push_back(entry.column);
    }
  }
  make_distinct(ghosts);
  return ghosts;
}

border border::transpose() const {
  mail<listed_entry> sent;
  for (const auto [row, column, value] : entries) {
    const int owner = cols->owner_of(column);
    sent[owner].push_back({column - cols->start_of(owner), rows->first() + row, value});
  }
  border result{cols, rows, numbering::in_rank_order(ranks().exchange(std::move(sent)))};
  sort_entries(result.entries);
  return result;
}

template <class T>
void multiply_whole(context& ctx, const border* outside, const term_for<T, operand>& own,
                    vector_view<const T> x, const term_for<T, vector_view<const T>>& addend,
                    vector_view<T> y) {
  if (outside == nullptr) {
    return multiply_vector<T, T, T>(ctx, own, x, addend, y);
  }
  std::shared_ptr<border_product>& slot = outside->products[own.operand.transposed ? 1 : 0];
  if (!slot) {
    const bool packs = outside->is_to_be_packed;
    slot = own.operand.transposed ? plan_border<T>(ctx, outside->transpose(), packs)
                                  : plan_border<T>(ctx, *outside, packs);
  }
  const border_product& plan = *slot;
  const auto elements = [](const auto& block) { return static_cast<T*>(block.get()); };
  if (!plan.sent.empty() || !plan.received.empty()) {
    dispatch(ctx, [&](auto& ex) {
      take_at(ex, plan.sent_places.size(), plan.sent_places.data(), native(x.data),
              native(elements(plan.outbox)));
      // MPI knows nothing of streams. The last product has then also read its inbox.
      ex.synchronize();
    });
  }
  outside->ranks().start(plan.sent, plan.received);
  try {
    multiply_vector<T, T, T>(ctx, own, x, addend, y);
  } catch (...) {
    // The messages must not outlive their memory, nor meet the next set.
    outside->ranks().finish();
    throw;
  }
  outside->ranks().finish();
  if (plan.ghost_count == 0) {
    return;
  }
  dispatch(ctx, [&](auto& ex) {
    const T* ghosts = elements(plan.inbox);
    if (plan.ghosts) {
      take_at(ex, plan.ghost_count, nullptr, native(ghosts), native(elements(plan.ghosts)));
      ghosts = elements(plan.ghosts);
    }
    const vector_view<T> to =
        plan.sums ? vector_view{elements(plan.sums), plan.rows.size(), ctx.space()} : y;
    operand entries = plan.entries;
    entries.conjugated = own.operand.conjugated;
    multiply_vector<T, T, T>(ctx, {own.factor, entries}, {ghosts, plan.ghost_count, ctx.space()},
                             {{plan.sums ? T{} : T{1}}, to}, to);
    if (plan.sums) {
      add_at(ex, to.size, plan.rows.data(), native(static_cast<const T*>(to.data)), native(y.data));
    }
  });
}

template <class T>
std::shared_ptr<const border> rescaled(context& ctx, const border& a, bool conjugate, double sign,
                                       vector_view<const T> factors,
                                       std::optional<vector_view<const T>> divisors) {
  const std::vector<T> of_rows = to_host(ctx, factors);
  border result{a.rows, a.cols, a.entries};
  for (listed_entry& entry : result.entries) {
    entry.value =
        conjugate_if(conjugate, entry.value) * as_any_value(of_rows[entry.row]) * any_value(sign);
  }
  if (divisors) {
    const std::vector<T> own = to_host(ctx, *divisors);
    const std::vector<int64_t> ghosts = ghosts_of(a.entries, *a.cols);
    const std::vector<any_value> of_ghosts =
        a.cols->ask_owners(ghosts, [&](int64_t index) { return as_any_value(own[index]); });
    for (listed_entry& entry : result.entries) {
      entry.value = divided(entry.value, of_ghosts[place_among(ghosts, entry.column)]);
    }
  }
  return std::make_shared<const border>(std::move(result));
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define INSTANTIATE(T)                                                                         \
  template void multiply_whole(context&, const border*, const term_for<T, operand>&,           \
                               vector_view<const T>, const term_for<T, vector_view<const T>>&, \
                               vector_view<T>);                                                \
  template std::shared_ptr<const border> rescaled(context&, const border&, bool, double,       \
                                                  vector_view<const T>,                        \
                                                  std::optional<vector_view<const T>>);
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace stipple::detail
