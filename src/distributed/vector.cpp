#include <numeric>

#include "core/types.hpp"
#include "distributed/state.hpp"
#include "solvers/spread/reductions.hpp"

namespace stipple {
namespace detail {
namespace {

struct placed_value {
  int64_t place;
  any_value value;
};

/// Returns those that are this rank's, by their local places and in the order of their senders.
std::vector<placed_value> to_owners(const distribution_state& layout, std::vector<int64_t> indices,
                                    const std::function<any_value(std::size_t)>& value_at) {
  layout.number("an index", indices);
  mail<placed_value> sent;
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const int owner = layout.numbers->owner_of(indices[i]);
    sent[owner].push_back({indices[i] - layout.numbers->start_of(owner), value_at(i)});
  }
  return numbering::in_rank_order(layout.all().exchange(std::move(sent)));
}

}  // namespace
}  // namespace detail

namespace mpi {

template <value T>
vector<T>::vector(const distribution& layout, T initial) : layout_(layout) {
  layout.ranks().together(
      [&] { local_ = {layout.ranks().context(), layout.local_size(), initial}; });
}

template <value T>
void vector<T>::add_at(std::span<const std::int64_t> indices, std::span<const T> values) {
  context& ctx = layout_.ranks().context();
  layout_.ranks().together([&] {
    if (indices.size() != values.size()) {
      detail::fail(errc::shape_mismatch, "there are {} indices and {} values", indices.size(),
                   values.size());
    }
    std::vector<T> own = to_host(ctx, local_);
    for (const auto [place, value] :
         detail::to_owners(layout_.state(), {indices.begin(), indices.end()},
                           [&](std::size_t i) { return detail::as_any_value(values[i]); })) {
      own[place] += detail::rounded_to<T>(value);
    }
    copy(ctx, own, local_);
  });
}

template <value T>
void vector<T>::scatter(std::span<const T> whole) {
  layout_.ranks().together([&] {
    std::vector<std::int64_t> indices(layout_.ranks().rank() == 0 ? whole.size() : 0);
    if (layout_.ranks().rank() == 0 && std::ssize(whole) != layout_.size()) {
      detail::fail(errc::shape_mismatch, "the array has {} elements, and the vector {}",
                   whole.size(), layout_.size());
    }
    std::ranges::iota(indices, 0);
    std::vector<T> own(local_.size());
    for (const auto [place, value] :
         detail::to_owners(layout_.state(), std::move(indices),
                           [&](std::size_t i) { return detail::as_any_value(whole[i]); })) {
      own[place] = detail::rounded_to<T>(value);
    }
    copy(layout_.ranks().context(), own, local_);
  });
}

template <value T>
std::vector<T> vector<T>::gather() const {
  detail::team& all = layout_.state().all();
  return detail::jointly(all, [&] {
    detail::mail<detail::placed_value> sent;
    std::vector<detail::placed_value>& own = sent[0];
    for (std::int32_t local = 0; const T element : to_host(all.ctx, local_)) {
      own.push_back({layout_.global_index(local++), detail::as_any_value(element)});
    }
    std::vector<T> whole(all.rank == 0 ? layout_.size() : 0);
    for (const auto& [from, elements] : all.exchange(std::move(sent))) {
      for (const auto [place, value] : elements) {
        whole[place] = detail::rounded_to<T>(value);
      }
    }
    return whole;
  });
}

template <value T>
T vector<T>::dot(const vector& other) const {
  detail::team& all = layout_.state().all();
  return detail::jointly(all, [&] {
    detail::check_part("the other vector", part<const T>(other), layout_);
    return detail::sum_of_values(all, conjugated_dot(all.ctx, local_, other.local_));
  });
}

template <value T>
double vector<T>::two_norm() const {
  detail::team& all = layout_.state().all();
  return detail::jointly(all, [&] { return detail::two_norm_across(all.ctx, &all, local_); });
}

#define INSTANTIATE(T) template class vector<T>;
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace mpi
}  // namespace stipple
