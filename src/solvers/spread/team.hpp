// Ranks that act as one, also when one of them fails.
//
// Every joint call starts with one and the same reduction, which also counts the ranks that have
// failed. A rank that throws within `together` enters that reduction too. So wherever the others
// have got to, they learn of it at their next joint call, and all throw alike.
#pragma once

#include <stipple/distributed/communicator.hpp>

#include "core/portability.hpp"

namespace stipple::detail {

/// What all the ranks are throwing.
class joint_error : public error {
 public:
  joint_error(const error& cause, const team* throwers, int failed_rank)
      : error(cause), ranks(throwers), rank(failed_rank) {}

  /// To any other team, it is one rank's error.
  const team* ranks;
  int rank;
};

class team {
 public:
  /// Takes the link unless it throws.
  explicit team(std::unique_ptr<transport>& link)
      : rank(link->rank), size(link->size), link_(std::move(link)) {}

  /// A copy of the work might not fit in one rank's memory.
  void together(const auto& work) { run_together(std::cref(work)); }
  /// Throws if another rank has failed.
  void agree() { sum(std::span<double>()); }

  void sum(std::span<double> numbers);
  double sum(double own) {
    sum({&own, 1});
    return own;
  }
  /// NaN counts as infinity.
  void largest(std::span<double> numbers);
  double largest(double own) {
    largest({&own, 1});
    return own;
  }
  bool any(bool own) { return sum(own ? 1 : 0) > 0; }
  /// Throws unless all ranks give the same numbers.
  void check_same(const char* what, std::initializer_list<double> numbers);
  std::vector<int64_t> gather_all(int64_t own);

  template <class Item>
  mail<Item> exchange(mail<Item> sent) {
    mail<Item> received;
    received.insert(sent.extract(rank));
    std::vector<transfer> outgoing;
    std::vector<transfer> incoming;
    for (auto& [to, items] : sent) {
      outgoing.push_back({to, std::as_writable_bytes(std::span(items))});
    }
    for (const auto [from, bytes] : announce(outgoing)) {
      std::vector<Item>& items = received[from];
      items.resize(bytes / sizeof(Item));
      incoming.push_back({from, std::as_writable_bytes(std::span(items))});
    }
    start(outgoing, incoming, true);
    finish();
    return received;
  }

  /// Between neighbours. Unless they are `trusted`, the ranks first agree.
  void start(std::span<const transfer> sent, std::span<const transfer> received) {
    start(sent, received, trust_ == 0);
  }
  void finish() { link_->finish(); }
  [[nodiscard]] const transport& link() const { return *link_; }

  /// While it lives, `start` does not agree. So if one rank throws, but within a `together` of its
  /// own, the others may be waiting for its message, and the enclosing `together` ends the job.
  class trusted {
   public:
    explicit trusted(team* ranks) : ranks_(ranks) { count(1); }
    trusted(const trusted&) = delete;
    trusted& operator=(const trusted&) = delete;
    ~trusted() {
      count(-1);
      if (ranks_ != nullptr && std::uncaught_exceptions() > exceptions_) {
        ranks_->has_broken_trust_ = true;
      }
    }

   private:
    void count(int change) const {
      if (ranks_ != nullptr) {
        ranks_->trust_ += change;
      }
    }

    team* ranks_;
    int exceptions_ = std::uncaught_exceptions();
  };

  const int rank;
  const int size;
  context ctx = context::cpu(1);
  mpi::traffic traffic;

 private:
  /// Returns only if no rank has failed.
  void meet(std::span<double> numbers, const error* own_failure);
  void run_together(const std::function<void()>& work);
  /// Returns what the others have for this rank.
  std::vector<notice> announce(std::span<const transfer> sent);
  void start(std::span<const transfer> sent, std::span<const transfer> received, bool agrees);

  std::unique_ptr<transport> link_;
  int trust_ = 0;
  bool has_broken_trust_ = false;
};

/// For work that may also have no ranks.
void together(team* ranks, const auto& work) { ranks == nullptr ? work() : ranks->together(work); }

inline double sum_across(team* ranks, auto own) {
  return ranks == nullptr ? static_cast<double>(own) : ranks->sum(static_cast<double>(own));
}

}  // namespace stipple::detail
