#include "solvers/surveyed.hpp"

#include <format>
#include <stipple/norms.hpp>
#include <stipple/vector_ops.hpp>

#include "exec/dispatch.hpp"
#include "portable/precondition/inverses.hpp"

namespace stipple::detail {

template <class T>
row_measures<T> measure_rows(context& ctx, const shared_rows<T>& a) {
  row_measures<T> found{{unchecked, ctx, a.rows()}, {unchecked, ctx, a.rows()}};
  found.summary = dispatch(ctx, [&](auto& ex) {
    return summarise_rows(ex, a.pattern(), a.values(), native(found.diagonal.data()),
                          native(found.magnitude_sums.data()));
  });
  return found;
}

template <class T>
vector<T> inverse_column_sums(context& ctx, const any_view<T>& a) {
  const vector<real_t<T>> sums = column_magnitude_sums(ctx, a);
  vector<T> result(unchecked, ctx, a.cols);
  dispatch(ctx,
           [&](auto& ex) { widen_without_zeros(ex, a.cols, sums.data(), native(result.data())); });
  invert_entrywise(ctx, result, result);
  return result;
}

template <class T>
symmetries symmetries_of(context& ctx, const shared_rows<T>& a, const row_measures<T>& measures) {
  if (a.rows() != a.view().cols) {
    return {};
  }
  vector<T> noise(unchecked, ctx, a.rows());
  vector<T> difference(unchecked, ctx, a.rows());
  dispatch(ctx, [&](auto& ex) {
    fill_with_noise(ex, a.rows(), static_cast<const native_t<T>*>(nullptr), native(noise.data()));
  });
  const auto acts_like = [&](const auto& mirrored) {
    multiply(ctx, a.plain(), noise, difference);
    multiply(ctx, scaled(-1, mirrored), noise, difference, difference);
    divide_entrywise(ctx, difference, measures.magnitude_sums, difference);
    return infinity_norm(ctx, difference) <= 256 * std::numeric_limits<real_t<T>>::epsilon();
  };
  const bool hermitian = acts_like(adjoint(a.plain()));
  return {hermitian, is_complex<T> ? acts_like(transposed(a.plain())) : hermitian};
}

template <class T>
std::optional<int> node_size_of(context& ctx, const shared_rows<T>& a,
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

void refuse_row(const any_pattern& a, int64_t row, const char* preconditioner, const char* fault) {
  if (row < a.rows) {
    throw error(errc::bad_pivot, std::format("{}: row {} {}", preconditioner, row + a.base, fault),
                row + a.base);
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define INSTANTIATE(T)                                                      \
  template row_measures<T> measure_rows(context&, const shared_rows<T>&);   \
  template std::optional<int> node_size_of(context&, const shared_rows<T>&, \
                                           const row_measures<T>&);         \
  template vector<T> inverse_column_sums(context&, const any_view<T>&);     \
  template symmetries symmetries_of(context&, const shared_rows<T>&, const row_measures<T>&);
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace stipple::detail
