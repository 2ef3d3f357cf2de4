#include "solvers/spread/team.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/fail.hpp"

namespace stipple::detail {
namespace {

/// A reduction of this many takes hardly longer than that of one.
constexpr std::size_t numbers_in_meeting = 15;

}  // namespace

void team::together(const std::function<void()>& work) {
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
    failure.emplace(errc::out_of_memory, "the host's memory is exhausted");
  } catch (const std::exception& own) {
    failure.emplace(errc::invalid_argument, own.what());
  } catch (...) {
    failure.emplace(errc::invalid_argument, "the caller's code threw");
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
  std::string message = rank == first ? own_failure->what() : "";
  std::array<int64_t, 3> facts{};
  if (rank == first) {
    facts = {std::to_underlying(own_failure->code()), own_failure->row(), std::ssize(message)};
  }
  link_->broadcast(std::as_writable_bytes(std::span(facts)), first);
  message.resize(facts[2]);
  link_->broadcast(std::as_writable_bytes(std::span(message)), first);
  throw joint_error({static_cast<errc>(facts[0]),
                     size == 1 ? message : formatted("rank {}: {}", first, message), facts[1]},
                    this, first);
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
  agree();
  return link_->gather_all(own);
}

mail<std::byte> team::exchange_bytes(std::span<const transfer> sent) {
  agree();
  count(sent);
  return link_->exchange(sent);
}

void team::start(std::span<const transfer> sent, std::span<const transfer> received) {
  if (trust_ == 0) {
    agree();
  }
  count(sent);
  link_->start(sent, received);
}

void team::count(std::span<const transfer> sent) {
  for (const transfer& each : sent) {
    ++traffic.messages;
    traffic.bytes += std::ssize(each.bytes);
  }
}

}  // namespace stipple::detail
