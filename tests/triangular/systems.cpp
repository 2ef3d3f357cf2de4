#include "triangular/systems.hpp"

#include <set>

#include "support/shapes.hpp"

namespace {

/// The symmetric pattern in which each row names the earlier ones that `earlier` lists.
sparsity symmetric(std::string name, int64_t size,
                   const std::function<std::vector<int64_t>(int64_t)>& earlier) {
  std::vector<std::set<int64_t>> rows(size);
  for (int64_t row = 0; row < size; ++row) {
    rows[row].insert(row);
    for (const int64_t column : earlier(row)) {
      if (column >= 0 && column < row) {
        rows[row].insert(column);
        rows[column].insert(row);
      }
    }
  }
  sparsity a{std::move(name), size, size, {}};
  for (int64_t row = 0; row < size; ++row) {
    for (const int64_t column : rows[row]) {
      a.entries.push_back({row, column});
    }
  }
  return a;
}

std::vector<int64_t> up_to(int64_t end) {
  std::vector<int64_t> all(end);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

}  // namespace

sparsity with_diagonal(const sparsity& a) {
  const int64_t size = std::min(a.rows, a.cols);
  sparsity result{a.name, size, size, {}, a.structure};
  auto entry = a.entries.begin();
  for (int64_t row = 0; row < size; ++row) {
    for (; entry != a.entries.end() && entry->row == row; ++entry) {
      if (entry->column < size) {
        result.entries.push_back(*entry);
      }
    }
    result.entries.push_back({row, row});
  }
  return result;
}

const std::vector<sparsity>& dependent_shapes() {
  using list = std::vector<int64_t>;
  static const std::vector<sparsity> shapes = [] {
    std::mt19937_64 random(1);
    const auto random_among = [&](int64_t row, int64_t count, int64_t reach) {
      list columns(count);
      std::ranges::generate(columns, [&] { return row - static_cast<int64_t>(random() % reach); });
      return columns;
    };
    return std::vector{
        symmetric("one row", 1, [](int64_t /*row*/) { return list{}; }),
        symmetric("diagonal", 3000, [](int64_t /*row*/) { return list{}; }),
        symmetric("chain", 2500, [](int64_t row) { return list{row - 1}; }),
        symmetric("full", 200, up_to),
        symmetric("arrows", 3000,
                  [](int64_t row) { return row % 997 == 996 ? up_to(row) : list{row - 700}; }),
        symmetric("near", 3000, [&](int64_t row) { return random_among(row, 3, 40); }),
        symmetric("every length", 1500,
                  [&](int64_t row) { return random_among(row, 1 << (row % 9), row + 1); }),
        grid(11, 150),
        grid(45, 70)};
  }();
  return shapes;
}

std::string triangle_choice::name() const {
  return std::string(diagonal == st::diagonal::unit ? "unit " : "") +
         (part == st::triangle::lower ? "lower" : "upper") + (op.transposed ? ", transposed" : "") +
         (op.conjugated ? ", conjugated" : "");
}

const std::vector<triangle_choice>& every_triangle() {
  using enum st::triangle;
  using enum st::diagonal;
  static const std::vector<triangle_choice> choices{{lower, stored},
                                                    {upper, stored},
                                                    {lower, unit},
                                                    {upper, unit, {false, true}},
                                                    {lower, unit, {true}},
                                                    {upper, stored, {true}},
                                                    {lower, stored, {true, true}}};
  return choices;
}

void for_each_chosen(const sparsity& a, const std::vector<exact_number>& values,
                     const triangle_choice& choice,
                     const std::function<void(int64_t, int64_t, exact_number)>& add) {
  using enum st::structure;
  const bool hermitian = a.structure == hermitian_lower || a.structure == hermitian_upper;
  const bool holds_lower = a.structure == symmetric_lower || a.structure == hermitian_lower;
  const bool unit = choice.diagonal == st::diagonal::unit;
  const auto offer = [&](int64_t row, int64_t column, exact_number value) {
    if (row == column ? !unit : (row > column) == (choice.part == st::triangle::lower)) {
      add(choice.op.transposed ? column : row, choice.op.transposed ? row : column,
          choice.op.conjugated ? std::conj(value) : value);
    }
  };
  for (int64_t i = 0; i < a.nnz(); ++i) {
    const auto [row, column] = a.entries[i];
    if (a.structure == general || row == column) {
      offer(row, column, hermitian ? values[i].real() : values[i]);
    } else if (holds_lower == (row > column)) {
      offer(row, column, values[i]);
      offer(column, row, hermitian ? std::conj(values[i]) : values[i]);
    }
  }
  for (int64_t row = 0; unit && row < a.rows; ++row) {
    add(row, row, 1);
  }
}

testing::AssertionResult is_backward_stable(const sparsity& a,
                                            const std::vector<exact_number>& values,
                                            const triangle_choice& choice,
                                            const std::vector<exact_number>& b,
                                            const std::vector<exact_number>& x, double epsilon) {
  std::vector<exact_number> rests = b;
  std::vector<long double> sizes(a.rows);
  std::vector<int> terms(a.rows);
  for_each_chosen(a, values, choice, [&](int64_t row, int64_t column, exact_number value) {
    rests[row] -= value * x[column];
    sizes[row] += size_of(value * x[column]);
    ++terms[row];
  });
  for (int64_t row = 0; row < a.rows; ++row) {
    if (!(size_of(rests[row]) <= (terms[row] + 6) * epsilon * (sizes[row] + size_of(b[row])))) {
      return testing::AssertionFailure() << a.name << ", " << choice.name() << ": row " << row
                                         << " is " << x[row] << " and leaves " << rests[row];
    }
  }
  return testing::AssertionSuccess();
}
