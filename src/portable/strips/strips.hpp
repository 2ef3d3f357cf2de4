// Building strips from general CSR with ascending columns and under 2^31 entries.
#pragma once

#include "core/strip_format.hpp"
#include "core/value_source.hpp"
#include "exec/executor.hpp"

namespace stipple::detail::strips {

/// The sizes that suit the kernel.
struct shape {
  /// Strips that are worked on at once.
  int at_once;
  int most_sums;
  /// About.
  int round_entries;
};

struct encoded_pattern {
  int64_t strip_count = 0;
  int64_t step_count = 0;
  int most_sums = 0;
  buffer<strip> strips;
  buffer<std::uint16_t> first_sums;
  buffer<int32_t> first_steps;
  buffer<group_header> groups;
  buffer<entry_code> codes;
  buffer<int32_t> far_columns;
  /// For each code, its entry of the source, or -1.
  buffer<int32_t> sources;
  /// The source's, with base 0.
  index_buffer offsets;

  [[nodiscard]] indices view() const {
    return {strip_count,        strips.data(), most_sums,    first_sums.data(),
            first_steps.data(), groups.data(), codes.data(), far_columns.data()};
  }

  /// What a product reads.
  [[nodiscard]] std::size_t bytes() const {
    return strips.bytes() + first_sums.bytes() + first_steps.bytes() + groups.bytes() +
           codes.bytes() + far_columns.bytes();
  }
};

struct encoded_values {
  buffer<std::byte> numbers;
  bool is_uniform = false;

  [[nodiscard]] std::size_t bytes() const { return numbers.bytes(); }
};

template <class T>
matrix<T> view_of(const encoded_pattern& pattern, const encoded_values& values) {
  return {pattern.view(), reinterpret_cast<const T*>(values.numbers.data()), values.is_uniform};
}

/// Whether a product is bound by gathering x, so that strips are the quicker. Waits.
template <class Executor>
bool suits(Executor& ex, const csr_pattern& a);

/// Waits.
template <class Executor>
encoded_pattern encode_pattern(Executor& ex, const csr_pattern& a, const shape& sizes);

/// Waits.
template <class Executor, class T>
encoded_values encode_values(Executor& ex, const encoded_pattern& pattern, value_source<T> values,
                             bool changing);

/// Replaces values that were encoded as changing, with one kernel.
template <class Executor, class T>
void overwrite_values(Executor& ex, const encoded_pattern& pattern, value_source<T> values,
                      const encoded_values& target);

/// Writes the columns and values of the source.
template <class Executor, class T>
void unpack(Executor& ex, const encoded_pattern& pattern, const encoded_values& values,
            index_writer columns, T* to);

}  // namespace stipple::detail::strips
