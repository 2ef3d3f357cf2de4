#include "solvers/spread/team.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/fail.hpp"
#include "core/host_shortage.hpp"

namespace stipple::detail {
namespace {

/// A reduction of this many takes hardly longer than that of one.
constexpr std::size_t numbers_in_meeting = 15;

/// The other ranks wait for this one, whether or not it has room for a message.
error worded(const auto& make) {
  try {
    return make();
  } catch (const std::exception&) {
    return host_exhausted;
  }
}

/// `own` is null on all but the rank `first`.
error shared_error(transport& link, const error* own, int first) {
  const std::string_view text = own == nullptr ? "" : own->what();
  std::array<int64_t, 3> facts{};
  if (own != nullptr) {
    facts = {std::to_underlying(own->code()), own->row(), std::ssize(text)};
  }
  link.broadcast(std::as_writable_bytes(std::span(facts)), first);
  const auto [code, row, length] = facts;
  std::array<char, 256> piece{};
  int64_t done = 0;
  const auto next_piece = [&] {
    const std::span part(piece.data(), std::min(length - done, std::ssize(piece)));
    text.copy(part.data(), part.size(), own == nullptr ? 0 : done);
    link.broadcast(std::as_writable_bytes(part), first);
    done += std::ssize(part);
    return part;
  };
  const error result = worded([&] {
    std::string message = link.size == 1 ? "" : formatted("rank {}: ", first);
    while (done < length) {
      message.append_range(next_piece());
    }
    return error(static_cast<errc>(code), message, row);
  });
  while (done < length) {
    next_piece();
  }
  return result;
}

}  // namespace

void team::run_together(const std::function<void()>& work) {
  std::optional<error> failure;
  const int outer_trust = std::exchange(trust_, 0);
  try {
    work();
  } catch (const joint_error& shared) {
    if (shared.ranks == this) {
      trust_ = outer_trust;
      has_broken_trust_ = false;
      throw;
    }
    failure = shared;
  } catch (const error& own) {
    failure = own;
  } catch (const std::bad_alloc&) {
    failure = host_exhausted;
  } catch (const std::exception& own) {
    failure = worded([&] { return error(errc::invalid_argument, own.what()); });
  } catch (...) {
    failure = worded([] { return error(errc::invalid_argument, "the caller's code threw"); });
  }
  trust_ = outer_trust;
  if (std::exchange(has_broken_trust_, false) && failure && size > 1) {
    link_->abort(failure->what());
  }
  meet({}, failure ? &*failure : nullptr);
}

void team::meet(std::span<double> numbers, const error* own_failure) {
  std::array<double, numbers_in_meeting + 1> all{own_failure == nullptr ? 0.0 : 1.0};
  std::ranges::copy(numbers, all.begin() + 1);
  link_->sum(all);
  ++traffic.reductions;
  if (all[0] == 0) {
    std::copy_n(all.begin() + 1, numbers.size(), numbers.begin());
    return;
  }
  double from_last = own_failure == nullptr ? 0 : size - rank;
  link_->largest({&from_last, 1});
  const int first = size - static_cast<int>(from_last);
  throw joint_error(shared_error(*link_, rank == first ? own_failure : nullptr, first), this,
                    first);
}

void team::sum(std::span<double> numbers) {
  const bool fits = numbers.size() <= numbers_in_meeting;
  meet(fits ? numbers : std::span<double>(), nullptr);
  if (!fits) {
    link_->sum(numbers);
    ++traffic.reductions;
  }
}

void team::largest(std::span<double> numbers) {
  agree();
  for (double& each : numbers) {
    each = std::isnan(each) ? HUGE_VAL : each;
  }
  link_->largest(numbers);
  ++traffic.reductions;
}

void team::check_same(const char* what, std::initializer_list<double> numbers) {
  std::vector<double> firsts(numbers);
  agree();
  link_->broadcast(std::as_writable_bytes(std::span(firsts)), 0);
  if (!std::ranges::equal(std::as_bytes(std::span(firsts)), std::as_bytes(std::span(numbers)))) {
    fail(errc::invalid_argument, "{} must be the same on all ranks, and rank 0 has another", what);
  }
  agree();
}

std::vector<int64_t> team::gather_all(int64_t own) {
  std::vector<int64_t> all(size);
  agree();
  link_->gather_all(own, all);
  return all;
}

std::vector<notice> team::announce(std::span<const transfer> sent) {
  std::vector<notice> notices;
  for (const auto& [to, bytes] : sent) {
    if (!bytes.empty()) {
      notices.push_back({to, std::ssize(bytes)});
    }
  }
  std::vector<int64_t> coming(size);
  link_->reserve(sent, {});
  agree();
  link_->announce(notices, coming);
  notices.clear();
  for (int from = 0; from < size; ++from) {
    if (coming[from] > 0) {
      notices.push_back({from, coming[from]});
    }
  }
  return notices;
}

void team::start(std::span<const transfer> sent, std::span<const transfer> received, bool agrees) {
  link_->reserve(sent, received);
  if (agrees) {
    agree();
  }
  link_->start(sent, received);
  for (const transfer& each : sent) {
    ++traffic.messages;
    traffic.bytes += std::ssize(each.bytes);
  }
}

}  // namespace stipple::detail
