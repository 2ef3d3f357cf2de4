#include "solvers/surveyed.hpp"

#include <stipple/vector_ops.hpp>

#include "core/formatted.hpp"
#include "exec/dispatch.hpp"
#include "portable/precondition/inverses.hpp"
#include "solvers/spread/reductions.hpp"

namespace stipple::detail {
namespace {

void summarise_across(team& ranks, row_summary& own) {
  const auto against = [](bool holds) { return holds ? 0.0 : 1.0; };
  std::array all{against(own.full_diagonal), against(own.all_positive),
                 against(own.all_negative),  own.largest_sum,
                 1 / own.least_sum,          own.radius};
  ranks.largest(all);
  own = {own.first_empty, own.first_without_diagonal,
         all[0] == 0,     all[1] == 0,
         all[2] == 0,     all[3],
         1 / all[4],      all[5]};
}

/// What the rank with the most rows has found, if that suits the others' rows.
std::optional<int> node_size_across(team& ranks, int64_t rows, std::optional<int> own) {
  const bool has_most = ranks.largest(static_cast<double>(rows)) == static_cast<double>(rows);
  const auto size = static_cast<int>(ranks.largest(has_most ? own.value_or(0) : 0));
  return size == 0 || ranks.any(rows % size != 0) ? std::nullopt : std::optional(size);
}

template <class T>
std::optional<int> sampled_node_size(context& ctx, const shared_rows<T>& a,
                                     const row_measures<T>& measures) {
  if (a.rows() <= largest_inverted_block || a.rows() != a.view().cols) {
    return {};
  }
  const row_sample sample = dispatch(ctx, [&](auto& ex) {
    return sample_rows(ex, a.pattern(), a.values(), native(measures.diagonal.data()),
                       native(measures.magnitude_sums.data()));
  });
  if (sample.balanced[0] < 0.5) {
    return {};
  }
  for (int number = 1; number < node_size_count; ++number) {
    if (a.rows() % node_size(number) == 0 && sample.balanced[number] >= 0.5) {
      return node_size(number);
    }
  }
  return sample.diffusive >= 0.5 ? std::optional(1) : std::nullopt;
}

}  // namespace

template <class T>
row_measures<T> measure_rows(context& ctx, const shared_rows<T>& a) {
  row_measures<T> found{{unchecked, ctx, a.rows()}, {unchecked, ctx, a.rows()}};
  if (a.outside) {
    std::vector<T> sums(a.rows());
    for (const listed_entry& entry : a.outside->entries) {
      sums[entry.row] += std::abs(rounded_to<T>(entry.value));
    }
    copy(ctx, sums, found.magnitude_sums);
  }
  found.summary = dispatch(ctx, [&](auto& ex) {
    return summarise_rows(ex, a.pattern(), a.values(), native(found.diagonal.data()),
                          native(found.magnitude_sums.data()), a.outside != nullptr);
  });
  if (a.outside) {
    summarise_across(*a.ranks(), found.summary);
  }
  return found;
}

template <class T>
vector<T> inverse_column_sums(context& ctx, const shared_rows<T>& a) {
  vector<T> result = measure_rows(ctx, a.transpose(ctx)).magnitude_sums;
  invert_entrywise(ctx, result, result);
  return result;
}

template <class T>
symmetries symmetries_of(context& ctx, const shared_rows<T>& a, const row_measures<T>& measures) {
  if (a.all_rows() != a.all_cols()) {
    return {};
  }
  vector<T> noise(unchecked, ctx, a.rows());
  vector<T> difference(unchecked, ctx, a.rows());
  dispatch(ctx, [&](auto& ex) {
    fill_with_noise(ex, a.first_row(), a.rows(), static_cast<const native_t<T>*>(nullptr),
                    native(noise.data()));
  });
  const auto acts_like = [&](const auto& mirrored) {
    a.multiply_by(ctx, {{T{1}}, a.plain()}, noise.view(), difference.view());
    a.multiply_by(ctx, {{T{-1}}, mirrored}, noise.view(), difference.view(), difference.view());
    divide_entrywise(ctx, difference, measures.magnitude_sums, difference);
    return infinity_norm_across(ctx, a.ranks(), difference) <=
           256 * std::numeric_limits<real_t<T>>::epsilon();
  };
  const bool hermitian = acts_like(adjoint(a.plain()));
  return {hermitian, is_complex<T> ? acts_like(transposed(a.plain())) : hermitian};
}

template <class T>
std::optional<int> node_size_of(context& ctx, const shared_rows<T>& a,
                                const row_measures<T>& measures) {
  const std::optional<int> own = sampled_node_size(ctx, a, measures);
  return a.outside ? node_size_across(*a.ranks(), a.rows(), own) : own;
}

void refuse_row(const any_pattern& a, int64_t row, const char* preconditioner, const char* fault) {
  if (row < a.rows) {
    throw error(errc::bad_pivot, formatted("{}: row {} {}", preconditioner, row + a.base, fault),
                row + a.base);
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define INSTANTIATE(T)                                                      \
  template row_measures<T> measure_rows(context&, const shared_rows<T>&);   \
  template std::optional<int> node_size_of(context&, const shared_rows<T>&, \
                                           const row_measures<T>&);         \
  template vector<T> inverse_column_sums(context&, const shared_rows<T>&);  \
  template symmetries symmetries_of(context&, const shared_rows<T>&, const row_measures<T>&);
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace stipple::detail
