// Saad's ILUT.
#include <algorithm>

#include "ops/factor/growing_row.hpp"
#include "ops/factor/host_rows.hpp"
#include "portable/factor/pivots.hpp"

namespace stipple::detail {
namespace {

template <class T>
struct candidate {
  int32_t column;
  real_t<T> size;
  T value;
};

/// Appends the largest to the row that is being written. Of equals, the lowest columns stay.
template <class T>
void keep_largest(std::vector<candidate<T>>& found, int64_t most, host_factors<T>& to) {
  if (std::ssize(found) > most) {
    std::ranges::nth_element(found, found.begin() + most, {}, [](const candidate<T>& each) {
      return std::pair(-each.size, each.column);
    });
    found.resize(most);
  }
  std::ranges::sort(found, {}, &candidate<T>::column);
  for (const candidate<T>& each : found) {
    to.pattern.columns.push_back(each.column);
    to.values.push_back(each.value);
  }
  found.clear();
}

}  // namespace

template <class T>
host_factors<T> factor_by_threshold(const host_rows& a, const T* values, const ilut& limits,
                                    const pivot_rule<T>& rule) {
  host_factors<T> result;
  const row_judge<T> judge{rule, &result.tally};
  std::vector<int64_t> diagonals(a.rows());
  std::vector<candidate<T>> found;
  growing_row<T> work(a.rows());
  for (int32_t row = 0; row < a.rows() && result.tally.fault == 0; ++row) {
    work.begin(row, T{});
    double greatest = 0;
    for (int64_t p = a.offsets[row]; p < a.offsets[row + 1]; ++p) {
      work.at(a.columns[p]) = values[p];
      greatest = larger<double>(greatest, magnitude(values[p]));
    }
    work.at(row) = judge.shifted(work.at(row));
    const auto consider = [&](int32_t column, T value) {
      const real_t<T> size = magnitude(work.at(column));
      if (!is_finite(value)) {
        judge.refuse(row, pivot_problem::beside_not_finite);
      } else if (size > limits.threshold * greatest) {
        found.push_back({column, size, value});
        return true;
      }
      return false;
    };
    work.eliminate([&](int32_t column) {
      const T multiple = divided(work.at(column), result.values[diagonals[column]]);
      if (consider(column, multiple)) {
        for (int64_t p = diagonals[column] + 1; p < result.pattern.offsets[column + 1]; ++p) {
          T& entry = work.at(result.pattern.columns[p]);
          entry = entry - multiple * result.values[p];
        }
      }
    });
    keep_largest(found, limits.fill, result);

    diagonals[row] = std::ssize(result.values);
    result.pattern.columns.push_back(row);
    result.values.push_back(judge.diagonal_for(work.at(row)));
    judge.examine(row, work.at(row), result.values.back());

    for (const int32_t column : work.right()) {
      consider(column, work.at(column));
    }
    keep_largest(found, limits.fill, result);
    result.pattern.end_row();
  }
  return result;
}

#define INSTANTIATE(T)                                                                  \
  template host_factors<T> factor_by_threshold(const host_rows&, const T*, const ilut&, \
                                               const pivot_rule<T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
