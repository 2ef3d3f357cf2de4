#include "factor/product_check.hpp"

namespace {}  // namespace

exact_rows rows_of(st::context& ctx, const st::any_pattern& a,
                   const std::vector<exact_number>& values) {
  exact_rows listed(a.rows);
  for (const auto [position, row, column] : stored_entries(ctx, a)) {
    listed[row].push_back({column, values[position]});
  }
  exact_rows rows(a.rows);
  for (int64_t i = 0; i < a.rows; ++i) {
    std::ranges::stable_sort(listed[i], {}, &element::column);
    for (const element& each : listed[i]) {
      if (rows[i].empty() || rows[i].back().column != each.column) {
        rows[i].push_back(each);
      } else {
        rows[i].back().value += each.value;
      }
    }
  }
  return rows;
}

exact_rows adjoint_of(const exact_rows& a) {
  exact_rows result(a.size());
  for (int64_t i = 0; i < std::ssize(a); ++i) {
    for (const auto& [column, value] : a[i]) {
      result[column].push_back({i, std::conj(value)});
    }
  }
  return result;
}

factor_pair split_factors(const exact_rows& both, bool cholesky) {
  factor_pair result{exact_rows(both.size()), exact_rows(both.size())};
  for (int64_t i = 0; i < std::ssize(both); ++i) {
    for (const element& each : both[i]) {
      (each.column < i + (cholesky ? 1 : 0) ? result.lower : result.upper)[i].push_back(each);
    }
    if (!cholesky) {
      result.lower[i].push_back({i, 1});
    }
  }
  if (cholesky) {
    result.upper = adjoint_of(result.lower);
  }
  return result;
}

testing::AssertionResult product_is(const exact_rows& a, const factor_pair& factors,
                                    const product_terms& terms) {
  struct sum {
    int64_t row = -1;
    exact_number rest;
    long double size = 0;
    int count = 0;
  };
  std::vector<sum> sums(a.size());
  for (int64_t i = 0; i < std::ssize(a); ++i) {
    const auto add = [&](int64_t column, exact_number left, exact_number right) {
      if (sum& to = sums[column]; to.row == i) {
        to = {i, to.rest + left * right, to.size + size_of(left) * size_of(right), to.count + 1};
      }
    };
    std::vector<element> places = factors.lower[i];
    places.append_range(terms.cholesky ? std::vector<element>{} : factors.upper[i]);
    for (const element& place : places) {
      sums[place.column] = {i};
    }
    for (const auto& [column, value] : a[i]) {
      add(column, column == i ? -1 - terms.shift : -1,
          column == i && terms.cholesky ? value.real() : value);
    }
    for (const auto& [middle, left] : factors.lower[i]) {
      for (const auto& [column, right] : factors.upper[middle]) {
        add(column, left, right);
      }
    }
    for (const element& place : places) {
      const sum& found = sums[place.column];
      if (!(size_of(found.rest) <= (found.count + 8) * terms.epsilon * found.size) &&
          !(terms.skips_diagonal && place.column == i)) {
        return testing::AssertionFailure() << "row " << i << ", column " << place.column
                                           << " is off by " << found.rest << " of " << found.size;
      }
    }
  }
  return testing::AssertionSuccess();
}

std::vector<exact_number> times(const exact_rows& a, const std::vector<exact_number>& x) {
  std::vector<exact_number> y(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (const auto& [column, value] : a[i]) {
      y[i] += value * x[column];
    }
  }
  return y;
}

st::csr_matrix<double> small_matrix(st::context& ctx, const std::vector<std::vector<double>>& rows,
                                    int base) {
  sparsity a{"small", std::ssize(rows), std::ssize(rows)};
  std::vector<double> values;
  for (int64_t i = 0; i < a.rows; ++i) {
    for (int64_t j = 0; j < a.cols; ++j) {
      if (rows[i][j] != 0) {
        a.entries.push_back({i, j});
        values.push_back(rows[i][j]);
      }
    }
  }
  return as_csr(ctx, a, values, base);
}
