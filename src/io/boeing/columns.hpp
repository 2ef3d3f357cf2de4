// A matrix by columns, and the types of file that can hold it.
#pragma once

#include <cmath>

#include "io/assemble.hpp"
#include "io/tasks.hpp"
#include "io/values.hpp"

namespace stipple::detail::io {

/// The CSR arrays of the transpose: `offsets` go by column, and `columns` holds the rows.
template <class V>
using column_arrays = csr_arrays<V, std::int64_t, std::int64_t>;

/// The whole matrix, with its symmetry expanded. `name` starts any message.
template <class V>
column_arrays<V> gather_columns(context& host, std::string_view name, file_header header,
                                entry_list<V, std::int64_t> list) {
  const auto total = static_cast<double>(header.entries + list.mirrored);
  require_host_memory(
      name, static_cast<double>(header.cols) * sizeof(std::int64_t) +
                total * (sizeof(entry<V, std::int64_t>) + sizeof(V) + sizeof(std::int64_t)));
  run_tasks(host.threads(), std::ssize(list.blocks), [&](std::int64_t block) {
    for (auto& item : list.blocks[block]) {
      if (item.row != item.column && !has_mirror_image(item.value, header.symmetry)) {
        fail(errc::overflow, "{}: the negative of the entry at ({}, {}) does not fit in 64 bits",
             name, item.row + 1, item.column + 1);
      }
      std::swap(item.row, item.column);
    }
  });
  std::swap(header.rows, header.cols);
  return assemble_arrays<V, std::int64_t, std::int64_t>(
      host, {.name = name, .header = header, .exact = std::is_integral_v<V>, .transposed = true},
      std::move(list));
}

struct matrix_position {
  std::int64_t row;
  std::int64_t column;
};

/// The first entry, in the order of columns, for which test(row, column, value) holds.
template <class V, class Test>
std::optional<matrix_position> find_entry(const column_arrays<V>& a, const Test& test) {
  const std::int64_t* starts = a.offsets.data();
  for (std::int64_t column = 0; column + 1 < a.offsets.size(); ++column) {
    for (std::int64_t k = starts[column]; k < starts[column + 1]; ++k) {
      if (const std::int64_t row = a.columns.data()[k]; test(row, column, a.values.data()[k])) {
        return matrix_position{row, column};
      }
    }
  }
  return std::nullopt;
}

/// Whether a file of this field gives the number back unchanged.
template <class V>
bool field_holds(file_field field, const V& number) {
  if (field == file_field::pattern) {
    return number == V(1);
  }
  if constexpr (std::is_integral_v<V>) {
    return field == file_field::integer || holds_exactly<double>(number);
  } else {
    const double real = std::real(number);
    const bool whole = real == std::trunc(real) && real >= -0x1p63 && real < 0x1p63;
    return field == file_field::complex ||
           (std::imag(number) == 0 && (field == file_field::real || whole));
  }
}

template <class V>
std::optional<matrix_position> find_outside_field(const column_arrays<V>& a, file_field field) {
  return find_entry(a, [=](auto, auto, const V& number) { return !field_holds(field, number); });
}

/// An entry that its mirror image does not match, in a square matrix. NaNs match each other.
template <class V>
std::optional<matrix_position> find_asymmetry(const column_arrays<V>& a, file_symmetry symmetry) {
  const auto same = [](auto x, auto y) { return x == y || (std::isnan(x) && std::isnan(y)); };
  const std::int64_t* rows = a.columns.data();
  return find_entry(a, [&](std::int64_t row, std::int64_t column, const V& number) {
    const std::int64_t* end = rows + a.offsets.data()[row + 1];
    const std::int64_t* found = std::lower_bound(rows + a.offsets.data()[row], end, column);
    const V image = found != end && *found == column ? a.values.data()[found - rows] : V{};
    if (!has_mirror_image(number, symmetry)) {
      return true;
    }
    const V expected = mirror_image(number, symmetry);
    if constexpr (is_complex<V>) {
      return !same(image.real(), expected.real()) || !same(image.imag(), expected.imag());
    } else {
      return !same(image, expected);
    }
  });
}

/// Closes the arrays up, leaving their ends unused.
template <class V>
void keep_lower_triangle(column_arrays<V>& a) {
  std::int64_t from = 0;
  std::int64_t to = 0;
  for (std::int64_t column = 0; column + 1 < a.offsets.size(); ++column) {
    for (; from < a.offsets.data()[column + 1]; ++from) {
      if (a.columns.data()[from] >= column) {
        a.columns.data()[to] = a.columns.data()[from];
        a.values.data()[to++] = a.values.data()[from];
      }
    }
    a.offsets.data()[column + 1] = to;
  }
}

}  // namespace stipple::detail::io
