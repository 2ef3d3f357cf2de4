#include "solvers/multigrid/coarsening.hpp"

#include <stipple/vector_ops.hpp>

#include "exec/dispatch.hpp"
#include "ops/formats.hpp"
#include "portable/precondition/transfers.hpp"
#include "solvers/spread/coarse_owners.hpp"

namespace stipple::detail {
namespace {

/// `links` are those of the matrix's entries. If its nodes are its rows, the weak ones are marked.
aggregation aggregate_nodes(context& ctx, const any_pattern& a, vector<link_strength>& links,
                            int block_size, const amg& options) {
  const auto over = [&](const csr_pattern& nodes, link_strength* of_nodes) {
    return dispatch(ctx, [&](auto& ex) {
      mark_weak_links(ex, nodes, options.threshold, of_nodes);
      return aggregate(ex, nodes, of_nodes, !options.same_on_every_device);
    });
  };
  if (block_size == 1) {
    return over(std::get<csr_pattern>(resolve(a)), links.data());
  }
  const any_matrix<link_strength> blocks =
      convert(ctx, any_view<link_strength>{a, links.data()}, {format::bsr, a.wide_offsets},
              {.block = {block_size, block_size}, .padding_limit = SIZE_MAX});
  const any_pattern of_blocks = blocks.view();
  const int64_t count = a.rows / block_size;
  const csr_pattern nodes{{count, count, of_blocks.blocks, a.base, a.space},
                          {of_blocks.offsets, a.wide_offsets},
                          {of_blocks.columns, a.wide_offsets}};
  dispatch(ctx, [&](auto& ex) {
    link_blocks(ex, nodes, block_size * block_size, blocks.values().data, links.data());
  });
  return over(nodes, links.data());
}

}  // namespace

template <class T>
auto coarsening<T>::find(context& ctx, const surveyed_matrix<T>& a, const shared_rows<T>& step,
                         const unknowns<T>& fine, const amg& options)
    -> std::optional<coarse_level<T>> {
  vector<link_strength> links(unchecked, ctx, step.nnz());
  dispatch(ctx, [&](auto& ex) {
    measure_links(ex, a.entries.pattern(), a.entries.values(), native(a.rows.diagonal.data()),
                  native(a.rows.magnitude_sums.data()), links.data());
  });
  // An aggregate stays within a rank.
  const aggregation groups =
      step.rows() == 0 ? aggregation{}
                       : aggregate_nodes(ctx, step.view(), links, fine.block_size, options);
  const int64_t width = fine.mode_count == 0 ? fine.block_size : fine.mode_count;
  const auto coarse_rows = static_cast<int64_t>(sum_across(step.ranks(), groups.count * width));
  if (coarse_rows == 0 || coarse_rows > step.all_rows() - step.all_rows() / 4) {
    return {};
  }
  // Leaves room for the entries to grow many times over.
  rules_.wide_offsets = step.nnz() > narrow_max / (8 * width);
  rules_.in_one_pass = !options.same_on_every_device;
  unknowns<T> coarse = fit(ctx, groups, fine);
  if (step.outside) {
    share_out(ctx, step.outside->rows, tentative_, coarse);
  }
  // Smoothing across many weak links would fill the coarse matrices for little gain. Lumping them
  // keeps only a constant as it was.
  dispatch(ctx, [&](auto& ex) {
    if (fine.block_size == 1 && fine.mode_count == 0 &&
        count_weak_links(ex, step.nnz(), links.data()) > step.nnz() / 4) {
      strong_ = shared_rows<T>(ctx, strong_entries(ex, step.pattern(), links.data()));
      strong_.outside = step.outside;
      links_ = std::move(links);
    }
  });
  links = {};
  prolongator = smoothing_.form(ctx, {smoother_from(ctx, step), tentative_}, rules_).value();

  // On a mesh, a row of P reaches about five aggregates and the coarse matrix is the smaller one.
  // Hubs and small worlds would fill it, so for them P is left unsmoothed.
  constexpr double most_reach = 12;
  constexpr int64_t small_matrix = 1 << 16;
  const double terms =
      sum_across(step.ranks(), dispatch(ctx, [&](auto& ex) {
                   return galerkin_terms(ex, step.pattern(), prolongator.pattern());
                 }));
  const auto entries = static_cast<int64_t>(step.all_entries());
  const double longest = most_reach * static_cast<double>(width);
  std::optional<shared_rows<T>> next;
  if (terms <= longest * longest * static_cast<double>(entries + small_matrix)) {
    next = coarse_matrix(ctx, a.entries,
                         2 * ceil_div<int64_t>(width, fine.block_size) * entries + small_matrix);
  }
  const bool is_smoothed = next.has_value();
  if (!is_smoothed) {
    prolongator = tentative_;
    smoothing_ = {};
    next = coarse_matrix(ctx, a.entries, std::numeric_limits<int64_t>::max());
  }
  if (!is_smoothed || !rules_.for_updates) {
    tentative_ = {};
    links_ = {};
    strong_ = {};
  }
  return coarse_level<T>{next.value(), coarse};
}

template <class T>
void coarsening<T>::refresh(context& ctx, const shared_rows<T>& a, const shared_rows<T>& step,
                            const shared_rows<T>& coarse) {
  if (tentative_.rows() > 0) {
    smoothing_.refresh(ctx, {smoother_from(ctx, step), tentative_}, prolongator);
  }
  restriction = prolongator.transpose(ctx);
  galerkin_.refresh(ctx, {restriction, a, prolongator}, coarse);
}

template <class T>
void coarsening<T>::weigh_restriction(context& ctx, const vector<T>& fine_weights,
                                      const vector<T>& coarse_weights) {
  dispatch(ctx, [&](auto& ex) {
    rescale_entries(ex, restriction.pattern(), conjugates_, native(coarse_weights.data()),
                    native(fine_weights.data()), native(restriction.own_values().data));
  });
  if (restriction.outside) {
    restriction.outside = rescaled<T>(ctx, *restriction.outside, conjugates_, 1,
                                      coarse_weights.view(), fine_weights.view());
  }
}

template <class T>
unknowns<T> coarsening<T>::fit(context& ctx, const aggregation& groups, const unknowns<T>& fine) {
  tentative_ =
      shared_rows<T>(ctx, dispatch(ctx, [&](auto& ex) {
                       return tentative_pattern(ex, groups, fine.block_size, fine.mode_count);
                     }));
  if (fine.mode_count == 0) {
    fill(ctx, 1, tentative_.own_values());
    return fine;
  }
  const auto modes =
      std::make_shared<vector<T>>(unchecked, ctx, tentative_.view().cols * fine.mode_count);
  dispatch(ctx, [&](auto& ex) {
    fit_modes(ex, groups, tentative_.pattern(), fine.mode_count, native(fine.modes->data()),
              native(tentative_.own_values().data), native(modes->data()));
  });
  return {fine.mode_count, fine.mode_count, modes};
}

template <class T>
std::optional<shared_rows<T>> coarsening<T>::coarse_matrix(context& ctx, const shared_rows<T>& a,
                                                           int64_t most) {
  restriction = prolongator.transpose(ctx);
  return galerkin_.form(ctx, {restriction, a, prolongator}, rules_, conjugates_, most);
}

template <class T>
shared_rows<T> coarsening<T>::smoother_from(context& ctx, const shared_rows<T>& step) const {
  if (links_.size() == 0) {
    return step;
  }
  dispatch(ctx, [&](auto& ex) {
    lump_weak_entries(ex, step.pattern(), links_.data(), step.values(), strong_.pattern(),
                      native(strong_.own_values().data));
  });
  return strong_;
}

#define INSTANTIATE(T) template class coarsening<T>;
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple::detail
