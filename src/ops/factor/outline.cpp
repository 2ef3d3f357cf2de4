#include "ops/factor/outline.hpp"

#include <algorithm>

#include "exec/dispatch.hpp"
#include "portable/edit/parts.hpp"

namespace stipple::detail {
namespace {

template <class N>
std::vector<N> downloaded(executor& ex, index_array indices, int64_t count, int base) {
  std::vector<N> result(count);
  with_typed(indices, [&]<class I>(const I* from) {
    std::vector<I> raw(count);
    if (count > 0) {
      ex.copy({from, count * sizeof(I), ex.space()}, raw.data(), memory::host);
    }
    std::ranges::transform(raw, result.begin(),
                           [&](I index) { return static_cast<N>(index - base); });
  });
  return result;
}

template <class N>
index_buffer uploaded(executor& ex, const std::vector<N>& indices, int64_t most) {
  index_buffer result = ex.indices_up_to(most, std::ssize(indices));
  if (!indices.empty()) {
    with_typed(result.array(), [&]<class I>(const I* /*to*/) {
      const std::vector<I> raw(indices.begin(), indices.end());
      ex.copy({raw.data(), raw.size() * sizeof(I), memory::host}, result.storage.data(),
              ex.space());
    });
  }
  return result;
}

}  // namespace

factor_outline outline_of(context& ctx, const row_order& source, bool lower_only) {
  return dispatch(ctx, [&](auto& ex) -> factor_outline {
    row_order kept = keep_region(ex, row_order{source.pattern},
                                 {.highest_diagonal = lower_only ? 0 : region::unbounded});
    kept.map = {};
    value_gather gather = plan_gather(ex, source, std::move(kept.sources), kept.pattern.stored);
    return {std::move(kept), std::move(gather)};
  });
}

factor_outline outline_of(context& ctx, const row_order& source, const host_rows& on_host,
                          const host_rows& wanted) {
  std::vector<int64_t> placed(wanted.columns.size());
  for (int64_t row = 0; row < wanted.rows(); ++row) {
    int64_t entry = on_host.offsets[row];
    const int64_t end = on_host.offsets[row + 1];
    for (int64_t p = wanted.offsets[row]; p < wanted.offsets[row + 1]; ++p) {
      while (entry < end && on_host.columns[entry] < wanted.columns[p]) {
        ++entry;
      }
      placed[p] = entry < end && on_host.columns[entry] == wanted.columns[p] ? entry : -1;
    }
  }
  return dispatch(ctx, [&](auto& ex) -> factor_outline {
    return {
        rows_in(ctx, wanted),
        plan_gather(ex, source, uploaded(ex, placed, source.pattern.stored), std::ssize(placed))};
  });
}

host_rows rows_on_host(context& ctx, const csr_pattern& a) {
  if (a.stored == 0) {
    return {std::vector<int64_t>(a.rows + 1)};
  }
  return {downloaded<int64_t>(ctx.state(), a.offsets, a.rows + 1, a.base),
          downloaded<int32_t>(ctx.state(), a.columns, a.stored, a.base)};
}

row_order rows_in(context& ctx, const host_rows& a) {
  const int64_t count = std::ssize(a.columns);
  row_order result{.offsets = uploaded(ctx.state(), a.offsets, larger(a.rows(), count)),
                   .columns = uploaded(ctx.state(), a.columns, a.rows())};
  result.pattern = {
      {a.rows(), a.rows(), count, 0, ctx.space()}, result.offsets.array(), result.columns.array()};
  return result;
}

}  // namespace stipple::detail
