#include "solvers/spread/coarse_owners.hpp"

#include <numeric>

#include "core/types.hpp"
#include "solvers/spread/joining.hpp"

namespace stipple::detail {
namespace {

/// So many consecutive ranks leave their unknowns to the first of them.
int group_size_for(const numbering& found) {
  // With fewer, messages take longer than the work, and borders cut most aggregates.
  constexpr int64_t fewest_unknowns = 500;
  constexpr int growth = 4;
  const int ranks = found.ranks->size;
  int size = 1;
  while (size < ranks && found.total() < fewest_unknowns * ceil_div(ranks, size)) {
    size *= growth;
  }
  return size;
}

}  // namespace

template <class T>
void share_out(context& ctx, const shared_numbering& fine, shared_rows<T>& tentative,
               unknowns<T>& coarse) {
  team& ranks = *fine->ranks;
  const numbering found(fine->ranks, tentative.view().cols);
  const int group = group_size_for(found);
  const int leader = ranks.rank / group * group;
  const bool leads = leader == ranks.rank;
  const int64_t count =
      leads ? found.start_of(std::min(leader + group, ranks.size)) - found.first() : 0;
  std::vector<int64_t> ghosts(leads ? 0 : found.count());
  std::ranges::iota(ghosts, found.first());
  tentative = parted_rows(ctx, tentative, ghosts, fine,
                          std::make_shared<const numbering>(fine->ranks, count));
  if (group == 1 || coarse.mode_count == 0) {
    return;
  }
  const mail<T> parts = ranks.exchange(mail<T>{{leader, to_host(ctx, *coarse.modes)}});
  std::vector<T> modes;
  for (int mode = 0; mode < coarse.mode_count; ++mode) {
    for (const auto& [from, all] : parts) {
      const std::size_t length = all.size() / coarse.mode_count;
      modes.append_range(std::span(all).subspan(mode * length, length));
    }
  }
  coarse.modes = std::make_shared<const vector<T>>(ctx, modes);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define INSTANTIATE(T) \
  template void share_out(context&, const shared_numbering&, shared_rows<T>&, unknowns<T>&);
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace stipple::detail
