#include "solvers/multigrid/coarsening.hpp"

#include <stipple/vector_ops.hpp>

#include "exec/dispatch.hpp"
#include "ops/formats.hpp"
#include "portable/precondition/transfers.hpp"

namespace stipple::detail {
namespace {

template <class T>
vector_view<const T> values_of(const shared_rows<T>& a) {
  return {a.view().values, a.nnz(), a.view().space};
}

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

template <class T>
void apply_product(context& ctx, const std::shared_ptr<const combination_steps>& plan,
                   vector_view<const T> left, vector_view<const T> right, vector_view<T> to) {
  combination_plan<T, combining::product>(plan).apply(ctx, left, right, to);
}

}  // namespace

template <class T>
auto coarsening<T>::find_prolongator(context& ctx, const surveyed_matrix<T>& a,
                                     const shared_rows<T>& step, const unknowns<T>& fine,
                                     const amg& options) -> std::optional<unknowns<T>> {
  vector<link_strength> links(unchecked, ctx, step.nnz());
  dispatch(ctx, [&](auto& ex) {
    measure_links(ex, a.entries.pattern(), a.entries.values(), native(a.rows.diagonal.data()),
                  native(a.rows.magnitude_sums.data()), links.data());
  });
  const aggregation groups = aggregate_nodes(ctx, step.view(), links, fine.block_size, options);
  unknowns<T> coarse{fine.mode_count == 0 ? fine.block_size : fine.mode_count, fine.mode_count};
  const int64_t coarse_rows = groups.count * coarse.block_size;
  if (coarse_rows == 0 || coarse_rows > step.rows() - step.rows() / 4) {
    return {};
  }
  const shared_rows<T> tentative(ctx, dispatch(ctx, [&](auto& ex) {
                                   return tentative_pattern(ex, groups, fine.block_size,
                                                            fine.mode_count);
                                 }));
  if (fine.mode_count == 0) {
    fill(ctx, 1, tentative.own_values());
  } else {
    const auto modes = std::make_shared<vector<T>>(unchecked, ctx, coarse_rows * fine.mode_count);
    dispatch(ctx, [&](auto& ex) {
      fit_modes(ex, groups, tentative.pattern(), fine.mode_count, native(fine.modes->data()),
                native(tentative.own_values().data), native(modes->data()));
    });
    coarse.modes = modes;
  }
  // Smoothing across many weak links would fill the coarse matrices for little gain. Lumping them
  // keeps only a constant as it was.
  dispatch(ctx, [&](auto& ex) {
    if (fine.block_size == 1 && fine.mode_count == 0 &&
        count_weak_links(ex, step.nnz(), links.data()) > step.nnz() / 4) {
      strong_ = shared_rows<T>(ctx, strong_entries(ex, step.pattern(), links.data()));
      links_ = std::move(links);
    }
  });
  links = {};
  prolongator =
      product_of(ctx, smoother_from(ctx, step).plain(), tentative, step.nnz(), smoothing_);
  if (for_updates_) {
    tentative_ = tentative;
  } else {
    links_ = {};
    strong_ = {};
  }
  return coarse;
}

template <class T>
void coarsening<T>::refresh_prolongator(context& ctx, const shared_rows<T>& step) const {
  apply_product(ctx, smoothing_, values_of(smoother_from(ctx, step)), values_of(tentative_),
                prolongator.own_values());
}

template <class T>
shared_rows<T> coarsening<T>::find_matrix(context& ctx, const shared_rows<T>& p_transposed,
                                          bool conjugated, const shared_rows<T>& a) {
  auto r = p_transposed.plain();
  r.conjugated = conjugated;
  const shared_rows<T> half = product_of(ctx, a.plain(), prolongator, a.nnz(), galerkin_[0]);
  half_entries_ = half.nnz();
  return product_of(ctx, r, half, a.nnz(), galerkin_[1]);
}

template <class T>
void coarsening<T>::refresh_matrix(context& ctx, const shared_rows<T>& p_transposed,
                                   const shared_rows<T>& a, const shared_rows<T>& coarse) const {
  vector<T> half(unchecked, ctx, half_entries_);
  apply_product(ctx, galerkin_[0], values_of(a), values_of(prolongator), half.view());
  apply_product<T>(ctx, galerkin_[1], values_of(p_transposed), half.view(), coarse.own_values());
}

template <class T>
shared_rows<T> coarsening<T>::product_of(context& ctx, const typed_operand<any_view<T>>& left,
                                         const shared_rows<T>& right, int64_t entries,
                                         plan& kept) const {
  // The offsets leave room for the level's entries to grow many times over.
  const auto job = combiner<T>::count(ctx, combining::product, matrix_terms(left, right.plain()),
                                      any_format{.wide_offsets = entries > narrow_max / 8});
  kept = for_updates_ ? plan_values(ctx, job.get()) : nullptr;
  return shared_rows<T>(any_matrix<T>(combiner<T>::make(ctx, job.get())));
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
