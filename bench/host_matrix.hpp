// The form in which the benchmark keeps a matrix, whatever its types on the device under test.
#pragma once

#include <algorithm>
#include <stipple/csr.hpp>
#include <tuple>

#include "host_data.hpp"

namespace stipple::bench {

/// CSR with base 0, from which every case makes its operands.
struct host_matrix {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  host_array<std::int32_t> offsets;
  host_array<std::int32_t> columns;
  host_array<double> real;
  /// Empty for a real matrix.
  host_array<double> imaginary;
  /// Along the diagonal, each with the same pattern.
  std::int64_t copies = 1;

  /// However they were made.
  bool operator==(const host_matrix& other) const {
    return std::tie(rows, cols, offsets, columns, real, imaginary) ==
           std::tie(other.rows, other.cols, other.offsets, other.columns, other.real,
                    other.imaginary);
  }

  [[nodiscard]] std::int64_t nnz() const { return std::ssize(columns); }
  [[nodiscard]] bool is_complex() const { return !imaginary.empty(); }
  [[nodiscard]] std::complex<double> entry(std::int64_t k) const {
    return {real[k], is_complex() ? imaginary[k] : 0};
  }

  /// Where row i, whose columns ascend, has column j or would have it.
  [[nodiscard]] std::int64_t position(std::int64_t i, std::int64_t j) const {
    return std::lower_bound(columns.begin() + offsets[i], columns.begin() + offsets[i + 1], j) -
           columns.begin();
  }

  /// The most entries in any row from `first` up to `last`.
  [[nodiscard]] std::int64_t longest_row(std::int64_t first, std::int64_t last) const {
    std::int32_t longest = 0;
    for (std::int64_t i = first; i < std::min(last, rows); ++i) {
      longest = std::max(longest, offsets[i + 1] - offsets[i]);
    }
    return longest;
  }

  template <class T>
  [[nodiscard]] host_array<T> entries() const {
    return tabulate<T>(nnz(), [this](auto k) { return rounded<T>(entry(k)); });
  }
};

/// `source` is in host memory and has base 0.
template <class T>
host_matrix to_host_matrix(const csr_matrix<T>& source) {
  const auto a = source.view();
  return {
      a.rows,
      a.cols,
      tabulate<std::int32_t>(a.rows + 1, [&](auto i) { return a.offsets[i]; }),
      tabulate<std::int32_t>(a.nnz, [&](auto k) { return a.columns[k]; }),
      tabulate<double>(a.nnz, [&](auto k) { return std::real(a.values[k]); }),
      tabulate<double>(is_complex<T> ? a.nnz : 0, [&](auto k) { return std::imag(a.values[k]); })};
}

}  // namespace stipple::bench
