// Setting a multigrid up.
#include "solvers/multigrid/hierarchy.hpp"

#include <stipple/vector_ops.hpp>

#include "exec/dispatch.hpp"
#include "portable/precondition/inverses.hpp"

namespace stipple::detail {
namespace {

/// A coarse matrix is of the finest one's kind.
template <class T>
surveyed_matrix<T> surveyed_like(context& ctx, const shared_rows<T>& coarse,
                                 const surveyed_matrix<T>& finest) {
  return {coarse, measure_rows(ctx, coarse), finest.is, finest.may_be_definite};
}

}  // namespace

template <class T>
hierarchy<T>::hierarchy(context& ctx, const surveyed_matrix<T>& a, const unknowns<T>& fine,
                        const amg& options, solver_use use)
    : is_definite(a.may_be_definite) {
  constexpr int64_t entries_worth_packing = 1 << 20;
  const bool lasts = use == solver_use::repeated;
  team* const ranks = a.entries.ranks();
  const bool may_change = lasts && ranks == nullptr;
  std::optional<surveyed_matrix<T>> coarse;
  unknowns<T> present = fine;
  double entries = 0;
  double finest_entries = 0;
  levels.emplace_back();
  for (std::size_t number = 0;; ++number) {
    const surveyed_matrix<T>& own = coarse ? *coarse : a;
    grid_level<T>& level = levels[number];
    entries += own.entries.all_entries();
    finest_entries = number == 0 ? entries : finest_entries;
    level.entries = may_change && coarse ? own.entries : shared_rows<T>();
    level.rows = own.entries.all_rows();
    level.is_direct = level.rows <= largest_inverted_block &&
                      sum_across(ranks, own.entries.rows() > 0 ? 1 : 0) <= 1;
    if (level.is_direct) {
      level.smoother.weights = vector<T>(ctx, own.entries.rows(), T{1});
      level.inverse = {unchecked, ctx, own.entries.rows() * own.entries.rows()};
      invert(ctx, level, own.entries);
    } else {
      level.smoother = relaxation<T>(ctx, own, options.degree);
    }
    if (lasts && level.smoother.step.nnz() >= entries_worth_packing) {
      level.smoother.step.pack(ctx, false);
    }
    add_vectors(ctx, number, options.cycle);
    weigh_restriction_to(ctx, number);
    // The coarse matrices of a complex symmetric one are to be symmetric too.
    level.to_next = coarsening<T>(a.is.hermitian || !a.is.symmetric, may_change);
    const auto found = level.is_direct
                           ? std::nullopt
                           : level.to_next.find(ctx, own, level.smoother.step, present, options);
    if (!found) {
      break;
    }
    present = found->unknowns;
    coarse = surveyed_like(ctx, found->entries, a);
    levels.emplace_back();
  }
  report = {static_cast<int>(levels.size()), entries == 0 ? 1 : entries / finest_entries};
}

template <class T>
void hierarchy<T>::refresh(context& ctx, const surveyed_matrix<T>& a) {
  std::optional<surveyed_matrix<T>> coarse;
  for (std::size_t number = 0; number < levels.size(); ++number) {
    grid_level<T>& level = levels[number];
    if (number > 0) {
      grid_level<T>& finer = levels[number - 1];
      finer.to_next.refresh(ctx, coarse ? coarse->entries : a.entries, finer.smoother.step,
                            level.entries);
      coarse = surveyed_like(ctx, level.entries, a);
    }
    const surveyed_matrix<T>& own = coarse ? *coarse : a;
    level.is_direct ? invert(ctx, level, own.entries) : level.smoother.refresh(ctx, own);
    weigh_restriction_to(ctx, number);
  }
}

template <class T>
void hierarchy<T>::invert(context& ctx, grid_level<T>& level, const shared_rows<T>& a) const {
  if (a.rows() == 0) {
    return;
  }
  // Converting puts the columns in order.
  const shared_rows<T> sorted(
      convert(ctx, a.view(), {format::csr, true}, {.repeats = repeats::add}));
  dispatch(ctx, [&](auto& ex) {
    invert_blocks(ex, sorted.pattern(), sorted.values(), static_cast<int>(a.rows()), is_definite,
                  native(level.inverse.data()));
  });
}

template <class T>
void hierarchy<T>::weigh_restriction_to(context& ctx, std::size_t number) {
  if (number > 0) {
    grid_level<T>& finer = levels[number - 1];
    finer.to_next.weigh_restriction(ctx, finer.smoother.weights, levels[number].smoother.weights);
  }
}

template <class T>
void hierarchy<T>::add_vectors(context& ctx, std::size_t number, cycle kind) {
  grid_level<T>& level = levels[number];
  const int64_t rows = level.smoother.weights.size();
  level.b = {unchecked, ctx, rows};
  level.rough = {unchecked, ctx, rows};
  if (number == 0) {
    return;
  }
  level.x = {unchecked, ctx, rows};
  // Second visits to levels that shrink less would add up to more than the finest one's work.
  if (kind == cycle::v || level.is_direct || 3 * level.rows > levels[number - 1].rows) {
    return;
  }
  const auto fresh = [&] { return vector<T>(unchecked, ctx, rows); };
  const auto dot = [&] { return stipple::number<T>(ctx); };
  level.is_visited_twice = true;
  level.second_visit = {fresh(), fresh()};
  if (kind == cycle::k) {
    level.krylov = {fresh(), fresh(), fresh(), dot(), dot(), dot(), dot(), dot()};
  }
}

#define INSTANTIATE(T) template class hierarchy<T>;
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple::detail
