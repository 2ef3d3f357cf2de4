// The ranks' unknowns, numbered one rank after another. A ghost is another rank's unknown.
#pragma once

#include <utility>

#include "solvers/spread/team.hpp"

namespace stipple::detail {

class numbering {
 public:
  numbering(std::shared_ptr<team> all, int64_t own_count);

  [[nodiscard]] int64_t first() const { return starts_[ranks->rank]; }
  [[nodiscard]] int64_t count() const { return starts_[ranks->rank + 1] - first(); }
  [[nodiscard]] int64_t total() const { return starts_.back(); }
  [[nodiscard]] bool owns(int64_t number) const {
    return number >= first() && number < first() + count();
  }
  [[nodiscard]] int owner_of(int64_t number) const;
  [[nodiscard]] int64_t start_of(int rank) const { return starts_[rank]; }
  [[nodiscard]] bool operator==(const numbering&) const = default;

  /// Tells the owners of some ascending numbers. Returns the local indices that each rank has asked
  /// this one for.
  [[nodiscard]] mail<int64_t> requests_for(std::span<const int64_t> numbers) const;

  /// answer(local index), as the owner of each of those numbers gives it.
  template <class Answer>
  [[nodiscard]] auto ask_owners(std::span<const int64_t> numbers, const Answer& answer) const {
    mail<decltype(answer(0))> replies;
    for (const auto& [asker, indices] : requests_for(numbers)) {
      auto& reply = replies[asker];
      for (const int64_t index : indices) {
        reply.push_back(answer(index));
      }
    }
    return in_rank_order(ranks->exchange(std::move(replies)));
  }

  template <class Item>
  static std::vector<Item> in_rank_order(mail<Item> received) {
    std::vector<Item> all;
    for (auto& [from, items] : received) {
      all.empty() ? all.swap(items) : all.append_range(std::exchange(items, {}));
    }
    return all;
  }

  const std::shared_ptr<team> ranks;

 private:
  std::vector<int64_t> starts_;
};

using shared_numbering = std::shared_ptr<const numbering>;

/// Sorts them, and drops repeats.
void make_distinct(std::vector<int64_t>& numbers);

/// Of the first of some ascending numbers that is not below this one.
int64_t place_among(std::span<const int64_t> numbers, int64_t number);

}  // namespace stipple::detail
