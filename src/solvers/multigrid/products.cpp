#include "solvers/multigrid/products.hpp"

#include <algorithm>

#include "exec/dispatch.hpp"
#include "kernels/cpu/combine/chain.hpp"
#include "ops/owner.hpp"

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
auto batches_of(context& ctx, std::initializer_list<shared_rows<T>> of, bool conjugate_first,
                int64_t most) {
  std::vector<chain_factor<native_t<T>>> chain;
  for (const shared_rows<T>& each : of) {
    chain.push_back({each.pattern(), each.values()});
  }
  std::optional<std::vector<row_batch<native_t<T>>>> batches;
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
  plans_ = {};
  const bool is_narrow =
      std::ranges::none_of(of, [](const shared_rows<T>& each) { return each.view().wide_offsets; });
  if (ctx.space() == memory::host && rules.in_one_pass && is_narrow) {
    const auto batches = batches_of(ctx, of, conjugate_first, most);
    if (!batches) {
      return {};
    }
    any_pattern header{.rows = of.begin()->rows(), .cols = std::rbegin(of)->view().cols};
    for (const auto& batch : *batches) {
      header.nnz += batch.entries();
    }
    header.wide_offsets = header.nnz >= narrow_max;
    any_matrix<T> result(allocate_matrix(ctx, header, ranges_of(header, nullptr, sizeof(T))));
    on_cpu(ctx, [&](cpu_executor& ex) {
      join_batches(ex, *batches, std::get<csr_pattern>(resolve(result.view())),
                   native(result.values().data));
    });
    plan_owner(ctx, *result.state(), sizeof(T));
    return shared_rows<T>(std::move(result));
  }
  shared_rows<T> right = *std::rbegin(of);
  for (auto number = std::ssize(of) - 2; number >= 0; --number) {
    auto left = of.begin()[number].plain();
    left.conjugated = conjugate_first && number == 0;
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
    const auto batches = batches_of(ctx, of, conjugate_first_, result.nnz());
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
