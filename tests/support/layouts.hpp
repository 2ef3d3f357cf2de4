// Every format read back by its documented layout, without the library's help.
#pragma once

#include <map>
#include <stipple/stipple.hpp>

#include "support/oracle.hpp"

namespace st = stipple;

/// A target of conversions.
struct layout_choice {
  std::string name;
  st::format format;
  st::convert_options options{};
};

/// Each format, with blocks and slices of several sizes.
const std::vector<layout_choice>& every_layout();

/// Whether a matrix takes few enough slots in a layout for a quick test.
bool suits(st::context& ctx, const st::any_view<double>& a, const layout_choice& layout);

struct stored_entry {
  int64_t position;
  int64_t row;
  int64_t column;
};

/// Padding is left out, and fill is not.
std::vector<stored_entry> stored_entries(st::context& ctx, const st::any_pattern& a);

template <class T>
std::vector<T> values_of(st::context& ctx, const st::any_view<T>& a) {
  return st::to_host(ctx, st::vector_view{a.values, st::lengths_of(a).values, a.space});
}

/// The elements that are not zero, with repeats added.
template <class T>
using element_map = std::map<std::pair<int64_t, int64_t>, T>;

template <class T>
element_map<T> without_zeros(element_map<T> elements) {
  std::erase_if(elements, [](const auto& element) { return element.second == T{}; });
  return elements;
}

template <class T>
element_map<T> elements_of(const sparsity& a, const std::vector<T>& values) {
  element_map<T> result;
  for (int64_t i = 0; i < a.nnz(); ++i) {
    result[{a.entries[i].row, a.entries[i].column}] += values[i];
  }
  return without_zeros(std::move(result));
}

template <st::sparse_matrix M, class T = typename M::value_type>
element_map<T> elements_of(st::context& ctx, const M& matrix) {
  const auto a = st::as_any(matrix);
  const auto values = values_of(ctx, a);
  element_map<T> result;
  for (const auto [position, row, column] : stored_entries(ctx, a)) {
    if (values[position] != T{}) {
      result[{row, column}] += values[position];
    }
  }
  return without_zeros(std::move(result));
}

/// Multiples of 2^-12 below one, whose sums are exact in any order.
template <class T>
std::vector<T> summable_values(int64_t count, std::uint64_t seed) {
  const auto rounded = [](auto part) { return std::round(part * 4096) / 4096; };
  auto values = random_values<T>(count, seed);
  for (T& value : values) {
    if constexpr (is_complex<T>) {
      value = {rounded(value.real()), rounded(value.imag())};
    } else {
      value = rounded(value);
    }
  }
  return values;
}
