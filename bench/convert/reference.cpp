#include "convert/reference.hpp"

#include <cstring>
#include <limits>
#include <numeric>

namespace stipple::bench {
namespace {

/// The ascending block columns of one block row of the result.
void list_columns(const block_layout& from, block_shape block, std::int64_t row,
                  std::vector<std::int32_t>& columns) {
  const block_shape old = from.shape.block;
  const std::int64_t first = row * block.rows / old.rows;
  const std::int64_t last =
      std::min(((row + 1) * block.rows - 1) / old.rows + 1, from.shape.block_rows());
  columns.clear();
  for (std::int64_t k = from.offsets[first]; k < from.offsets[last]; ++k) {
    const std::int64_t left = from.columns[k] * old.cols;
    for (std::int64_t j = left / block.cols; j * block.cols < left + old.cols; ++j) {
      if (columns.empty() || columns.back() != j) {
        columns.push_back(static_cast<std::int32_t>(j));
      }
    }
  }
  if (last - first > 1) {
    std::sort(columns.begin(), columns.end());
    columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
  }
}

void for_each_block_row(
    const block_layout& from, const sparse_arrays& to,
    const std::function<void(std::int64_t, const std::vector<std::int32_t>&)>& use) {
#pragma omp parallel
  {
    std::vector<std::int32_t> columns;
#pragma omp for schedule(dynamic, 64)
    for (std::int64_t row = 0; row < to.block_rows(); ++row) {
      list_columns(from, to.block, row, columns);
      use(row, columns);
    }
  }
}

}  // namespace

block_layout regroup(const block_layout& from, format target, block_shape block,
                     const admission& admit) {
  block_layout to{{.format = target,
                   .rows = round_up(from.shape.rows, block.rows),
                   .cols = round_up(from.shape.cols, block.cols),
                   .block = block}};
  to.offsets.resize(to.shape.block_rows() + 1);
  to.offsets[0] = 0;
  for_each_block_row(from, to.shape, [&](std::int64_t row, const auto& columns) {
    to.offsets[row + 1] = static_cast<std::int32_t>(columns.size());
  });
  to.shape.count = std::accumulate(to.offsets.begin(), to.offsets.end(), std::int64_t{0});
  admit(to.shape);
  if (to.shape.count >= std::numeric_limits<std::int32_t>::max()) {
    throw error(errc::over_limit, "the result is too large for 32-bit offsets");
  }
  std::partial_sum(to.offsets.begin(), to.offsets.end(), to.offsets.begin());
  to.columns.resize(to.shape.count);
  for_each_block_row(from, to.shape, [&](std::int64_t row, const auto& columns) {
    std::ranges::copy(columns, to.columns.begin() + to.offsets[row]);
  });
  return to;
}

conversion_reference::conversion_reference(const host_matrix& a, const element_types& types)
    : a_(a),
      types_(types),
      words_(types.value_bytes() / 4),
      pattern_{shape_in(format::csr), a.offsets, a.columns},
      rows_(a.nnz()),
      values_(a.nnz() * words_) {
#pragma omp parallel for
  for (std::int64_t i = 0; i < a.rows; ++i) {
    std::fill(rows_.begin() + a.offsets[i], rows_.begin() + a.offsets[i + 1], i);
  }
  with_value_type(types.type, [&](auto zero) {
    const auto values = random_array<decltype(zero)>(random_use::pattern_value, a.nnz());
    if (!values.empty()) {
      std::memcpy(values_.data(), values.data(), std::span(values).size_bytes());
    }
  });
}

sparse_arrays conversion_reference::shape_in(format kind) const {
  return {kind, a_.rows, a_.cols,
          kind == format::ell ? a_.rows * a_.longest_row(0, a_.rows) : a_.nnz()};
}

/// ELL's padding is -1 in either base.
template <class Index>
std::uint64_t conversion_reference::index_checksum(std::int64_t count, const Index& index) const {
  const std::int64_t words = types_.index_bytes() / 4;
  std::uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t plain = index(i);
    const auto bits = static_cast<std::uint64_t>(plain < 0 ? plain : plain + types_.base);
    for (std::int64_t word = 0; word < words; ++word) {
      sum += checksum_term(i * words + word, static_cast<std::uint32_t>(bits >> (32 * word)));
    }
  }
  return sum;
}

std::uint64_t conversion_reference::index_checksum(const host_array<std::int32_t>& indices) const {
  return index_checksum(std::ssize(indices), [&](std::int64_t i) { return indices[i]; });
}

/// Entry k goes to place(k), and all other places hold zero.
template <class Place>
std::uint64_t conversion_reference::value_checksum(const Place& place) const {
  std::uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (std::int64_t k = 0; k < a_.nnz(); ++k) {
    const std::int64_t first = place(k) * words_;
    for (std::int64_t word = 0; word < words_; ++word) {
      sum += checksum_term(first + word, value(k)[word]);
    }
  }
  return sum;
}

expected_matrix conversion_reference::in(format kind) const {
  if (kind == format::csc || kind == format::ell) {
    return kind == format::csc ? in_csc() : in_ell();
  }
  return {shape_in(kind),
          {index_checksum(kind == format::coo ? rows_ : a_.offsets), index_checksum(a_.columns),
           value_checksum([](std::int64_t k) { return k; })}};
}

expected_matrix conversion_reference::in(const block_layout& layout) const {
  const block_shape block = layout.shape.block;
  const auto place = [&](std::int64_t k) {
    const std::int64_t row = rows_[k] / block.rows;
    const std::int64_t u = rows_[k] % block.rows;
    const std::int64_t v = a_.columns[k] % block.cols;
    const auto first = layout.columns.begin();
    const auto found = std::lower_bound(
        first + layout.offsets[row], first + layout.offsets[row + 1], a_.columns[k] / block.cols);
    return (found - first) * block.rows * block.cols +
           (block.order == order::by_row ? u * block.cols + v : v * block.rows + u);
  };
  return {layout.shape,
          {index_checksum(layout.offsets), index_checksum(layout.columns), value_checksum(place)}};
}

expected_matrix conversion_reference::in_csc() const {
  auto offsets = tabulate<std::int32_t>(a_.cols + 1, [](auto /*j*/) { return 0; });
  for (const std::int32_t column : a_.columns) {
    ++offsets[column + 1];
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  const std::uint64_t of_offsets = index_checksum(offsets);

  host_array<std::int32_t> places(a_.nnz());
  for (std::int64_t k = 0; k < a_.nnz(); ++k) {
    places[k] = offsets[a_.columns[k]]++;
  }
  host_array<std::int32_t> rows(a_.nnz());
#pragma omp parallel for
  for (std::int64_t k = 0; k < a_.nnz(); ++k) {
    rows[places[k]] = rows_[k];
  }
  return {shape_in(format::csc),
          {of_offsets, index_checksum(rows),
           value_checksum([&](std::int64_t k) { return std::int64_t{places[k]}; })}};
}

expected_matrix conversion_reference::in_ell() const {
  const auto column = [&](std::int64_t slot) {
    const std::int64_t row = slot % a_.rows;
    const std::int64_t k = a_.offsets[row] + slot / a_.rows;
    return k < a_.offsets[row + 1] ? a_.columns[k] : -1;
  };
  const auto place = [&](std::int64_t k) {
    return (k - a_.offsets[rows_[k]]) * a_.rows + rows_[k];
  };
  const auto shape = shape_in(format::ell);
  return {shape, {0, index_checksum(shape.count, column), value_checksum(place)}};
}

}  // namespace stipple::bench
