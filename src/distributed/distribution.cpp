#include <algorithm>
#include <numeric>
#include <ranges>

#include "distributed/state.hpp"

namespace stipple {
namespace detail {
namespace {

struct index_and_number {
  int64_t index;
  int64_t number;
};

shared_numbering numbering_of(const mpi::communicator& ranks, int64_t own_count) {
  if (check_size("the number of a rank's indices", own_count) >= narrow_max) {
    fail(errc::over_limit, "a rank would own {} indices; the limit is 2^31 - 2", own_count);
  }
  return std::make_shared<const numbering>(ranks.state(), own_count);
}

int64_t even_share(int64_t size, const team& ranks) {
  return size / ranks.size + (ranks.rank < size % ranks.size ? 1 : 0);
}

void check_index(const char* what, int64_t index, int64_t size) {
  if (index < 0 || index >= size) {
    fail(errc::invalid_argument, "{} is {}, and the distribution has {} indices from 0", what,
         index, size);
  }
}

/// As many indices are claimed as there are, so none is missing unless another repeats.
void fill_directory(distribution_state& state) {
  const numbering& shares = *state.shares;
  mail<index_and_number> claims;
  for (int64_t number = state.numbers->first(); const int64_t index : state.indices) {
    check_index("an index", index, shares.total());
    claims[shares.owner_of(index)].push_back({index, number++});
  }
  state.directory.assign(shares.count(), -1);
  for (const auto& [claimant, entries] : state.all().exchange(std::move(claims))) {
    for (const auto [index, number] : entries) {
      const int64_t earlier = std::exchange(state.directory[index - shares.first()], number);
      if (earlier >= 0) {
        fail(errc::invalid_argument, "index {} is listed by rank {}, and again by rank {}", index,
             state.numbers->owner_of(earlier), claimant);
      }
    }
  }
}

/// Replaces each by what its owner answers. Those for which `known` gives one need no message.
void translate(std::span<int64_t> items, const numbering& owners,
               const std::function<int64_t(int64_t)>& known, std::span<const int64_t> answers) {
  std::vector<std::size_t> open;
  std::vector<int64_t> asked;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (const int64_t answer = known(items[i]); answer >= 0) {
      items[i] = answer;
    } else {
      open.push_back(i);
      asked.push_back(items[i]);
    }
  }
  make_distinct(asked);
  const std::vector<int64_t> found =
      owners.ask_owners(asked, [&](int64_t local) { return answers[local]; });
  for (const std::size_t i : open) {
    items[i] = found[place_among(asked, items[i])];
  }
}

}  // namespace

int32_t distribution_state::local_index(int64_t global) const {
  if (!shares) {
    return numbers->owns(global) ? static_cast<int32_t>(global - numbers->first()) : -1;
  }
  const auto found =
      std::ranges::lower_bound(by_index, global, {}, [&](int32_t local) { return indices[local]; });
  return found != by_index.end() && indices[*found] == global ? *found : -1;
}

void distribution_state::number(const char* what, std::span<int64_t> global) const {
  for (const int64_t index : global) {
    check_index(what, index, numbers->total());
  }
  if (shares) {
    const auto own = [&](int64_t index) {
      const int32_t local = local_index(index);
      return local < 0 ? -1 : numbers->first() + local;
    };
    translate(global, *shares, own, directory);
  }
}

void distribution_state::name(std::span<int64_t> numbered) const {
  if (shares) {
    const auto own = [&](int64_t number) {
      return numbers->owns(number) ? indices[number - numbers->first()] : -1;
    };
    translate(numbered, *numbers, own, indices);
  }
}

bool distribution_state::is_like(const distribution_state& other) const {
  return this == &other || (*numbers == *other.numbers && indices == other.indices);
}

}  // namespace detail

namespace mpi {

using detail::distribution_state;

distribution distribution::from_counts(const communicator& ranks, std::int64_t own_count) {
  return detail::jointly(*ranks.state(), [&] {
    return distribution(
        std::make_shared<const distribution_state>(ranks, detail::numbering_of(ranks, own_count)));
  });
}

distribution distribution::evenly(const communicator& ranks, std::int64_t size, int node_size) {
  detail::team& all = *ranks.state();
  return detail::jointly(all, [&] {
    all.check_same("the size", {static_cast<double>(detail::check_size("the size", size)),
                                static_cast<double>(node_size)});
    if (node_size < 1 || size % node_size != 0) {
      detail::fail(errc::invalid_argument, "{} indices are no whole number of nodes of {}", size,
                   node_size);
    }
    return from_counts(ranks, node_size * detail::even_share(size / node_size, all));
  });
}

distribution distribution::from_indices(const communicator& ranks,
                                        std::span<const std::int64_t> own) {
  detail::team& all = *ranks.state();
  return detail::jointly(all, [&] {
    distribution_state state{ranks, detail::numbering_of(ranks, std::ssize(own))};
    const std::int64_t first = state.numbers->first();
    if (all.any(!std::ranges::equal(own, std::views::iota(first, first + std::ssize(own))))) {
      state.shares = detail::numbering_of(ranks, detail::even_share(state.numbers->total(), all));
      state.indices.assign_range(own);
      state.by_index.resize(own.size());
      std::ranges::iota(state.by_index, 0);
      std::ranges::sort(state.by_index, {}, [&](std::int32_t local) { return own[local]; });
      detail::fill_directory(state);
    }
    return distribution(std::make_shared<const distribution_state>(std::move(state)));
  });
}

distribution distribution::from_owners(const communicator& ranks, std::span<const int> owners) {
  detail::team& all = *ranks.state();
  return detail::jointly(all, [&] {
    detail::mail<std::int64_t> lists;
    for (std::int64_t index = 0; all.rank == 0 && index < std::ssize(owners); ++index) {
      if (owners[index] < 0 || owners[index] >= all.size) {
        detail::fail(errc::invalid_argument, "the owner of index {} is {}, and there are {} ranks",
                     index, owners[index], all.size);
      }
      lists[owners[index]].push_back(index);
    }
    return from_indices(ranks, all.exchange(std::move(lists))[0]);
  });
}

const communicator& distribution::ranks() const noexcept { return state_->ranks; }
std::int64_t distribution::size() const noexcept { return state_->numbers->total(); }

std::int32_t distribution::local_size() const noexcept {
  return static_cast<std::int32_t>(state_->numbers->count());
}

std::int64_t distribution::global_index(std::int32_t local) const {
  if (local < 0 || local >= local_size()) {
    detail::fail(errc::invalid_argument, "the local index is {}, and this rank has {}", local,
                 local_size());
  }
  return state_->shares ? state_->indices[local] : state_->numbers->first() + local;
}

std::int32_t distribution::local_index(std::int64_t global) const {
  return state_->local_index(global);
}

}  // namespace mpi
}  // namespace stipple
