#include "solvers/multigrid/products.hpp"

#include <algorithm>

#include "exec/dispatch.hpp"
#include "kernels/cpu/combine/chain.hpp"
#include "solvers/spread/joining.hpp"

namespace stipple::detail {
namespace {

/// For a context that is known to be the CPU's.
template <class Body>
void on_cpu(context& ctx, const Body& body) {
  dispatch(ctx, [&]<class Executor>(Executor& ex) {
    if constexpr (Executor::is_serial) {
      body(ex);
    }
  });
}

template <class T>
auto batches_of(context& ctx, std::span<const shared_rows<T>> of, bool conjugate_first,
                int64_t most) {
  std::vector<chain_factor<native_t<T>>> chain;
  for (const shared_rows<T>& each : of) {
    chain.push_back({each.pattern(), each.values()});
  }
  std::optional<std::vector<finished_rows<native_t<T>>>> batches;
  on_cpu(ctx, [&](cpu_executor& ex) {
    batches = multiply_chain<native_t<T>>(ex, chain, conjugate_first, most);
  });
  return batches;
}

template <class T>
vector_view<const T> values_of(const shared_rows<T>& a) {
  return {a.view().values, a.nnz(), a.view().space};
}

}  // namespace

template <class T>
std::optional<shared_rows<T>> repeated_product<T>::form(context& ctx, factors of,
                                                        const product_rules& rules,
                                                        bool conjugate_first, int64_t most) {
  conjugate_first_ = conjugate_first;
  if (!of.begin()->outside) {
    return form_alone(ctx, of, rules, most);
  }
  // Each factor gets the rows of the ghosts among the columns of the one before.
  std::vector<shared_rows<T>> joined;
  std::vector<int64_t> ghosts;
  for (const shared_rows<T>& each : of) {
    entry_list others = border_and_rows(ctx, each, ghosts);
    const int64_t ghost_rows = std::ssize(ghosts);
    ghosts = ghosts_of(others, *each.outside->cols);
    joined.push_back(joined_rows(ctx, each, std::move(others), ghost_rows, ghosts));
  }
  const std::optional<shared_rows<T>> own = form_alone(ctx, joined, rules, most);
  joined.clear();
  if (of.begin()->ranks()->sum(own ? static_cast<double>(own->nnz()) : HUGE_VAL) >
      static_cast<double>(most)) {
    return {};
  }
  return parted_rows(ctx, *own, ghosts, of.begin()->outside->rows, std::rbegin(of)->outside->cols);
}

template <class T>
std::optional<shared_rows<T>> repeated_product<T>::form_alone(context& ctx,
                                                              std::span<const shared_rows<T>> of,
                                                              const product_rules& rules,
                                                              int64_t most) {
  plans_ = {};
  const bool is_narrow =
      std::ranges::none_of(of, [](const shared_rows<T>& each) { return each.view().wide_offsets; });
  if (ctx.space() == memory::host && rules.in_one_pass && is_narrow) {
    const auto batches = batches_of(ctx, of, conjugate_first_, most);
    if (!batches) {
      return {};
    }
    any_pattern header{.rows = of.begin()->rows(), .cols = std::rbegin(of)->view().cols};
    for (const auto& batch : *batches) {
      header.nnz += batch.entries();
    }
    header.wide_offsets = header.nnz >= narrow_max;
    return shared_rows<T>::filled(ctx, header, [&](const csr_pattern& to, native_t<T>* values) {
      on_cpu(ctx, [&](cpu_executor& ex) { join_batches(ex, *batches, to, values); });
    });
  }
  shared_rows<T> right = *std::rbegin(of);
  for (auto number = std::ssize(of) - 2; number >= 0; --number) {
    auto left = of.begin()[number].plain();
    left.conjugated = conjugate_first_ && number == 0;
    const auto job = combiner<T>::count(ctx, combining::product, matrix_terms(left, right.plain()),
                                        any_format{.wide_offsets = rules.wide_offsets});
    if (number == 0 && header_of(job.get()).nnz > most) {
      return {};
    }
    inner_entries_ = right.nnz();
    plans_[number] = rules.for_updates ? plan_values(ctx, job.get()) : nullptr;
    right = shared_rows<T>(any_matrix<T>(combiner<T>::make(ctx, job.get())));
  }
  return right;
}

template <class T>
void repeated_product<T>::refresh(context& ctx, factors of, const shared_rows<T>& result) const {
  if (!plans_[0]) {
    const auto batches = batches_of<T>(ctx, of, conjugate_first_, result.nnz());
    on_cpu(ctx, [&](cpu_executor& ex) {
      join_batches(ex, batches.value(), result.pattern(), native(result.own_values().data));
    });
    return;
  }
  using plan = combination_plan<T, combining::product>;
  vector<T> inner(unchecked, ctx, of.size() > 2 ? inner_entries_ : 0);
  if (of.size() > 2) {
    plan(plans_[1]).apply(ctx, values_of(of.begin()[1]), values_of(of.begin()[2]), inner);
  }
  plan(plans_[0]).apply(ctx, values_of(*of.begin()),
                        of.size() > 2 ? std::as_const(inner).view() : values_of(of.begin()[1]),
                        result.own_values());
}

#define INSTANTIATE(T) template class repeated_product<T>;
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple::detail
