// Checks of arguments that touch no array.
#pragma once

#include <stipple/matrix.hpp>

#include "core/fail.hpp"
#include "exec/executor.hpp"

namespace stipple::detail {

/// Far beyond any memory, and it leaves room to count bytes and to add sizes in 64 bits.
inline constexpr int64_t largest_size = int64_t{1} << 56;

/// Returns the size.
int64_t check_size(const char* name, int64_t size);
void check_base(int base);
void check_not_null(const char* name, const void* data);
void check_space(const context& ctx, const char* name, memory space);

template <class Enum>
void check_enumerator(const char* name, Enum given, Enum last) {
  if (given > last) {
    fail(errc::invalid_argument, "{} is none of its enumerators", name);
  }
}

/// Checks that an array has the length that the matrix needs, and is in the context's memory.
void check_vector(const context& ctx, const char* name, const byte_range& array, int64_t length,
                  int64_t expected);

template <class T>
void check_vector(const context& ctx, const char* name, vector_view<T> array, int64_t expected) {
  check_vector(ctx, name, bytes_of(array), array.size, expected);
}

bool overlap(const byte_range& a, const byte_range& b);
void check_apart(const char* output_name, const byte_range& output, const char* input_name,
                 const byte_range& input);
void check_apart(const char* output_name, const byte_range& output, const array_ranges& matrix);

/// Checks that a prepared matrix lives where the context works.
void check_device(const context& ctx, int device);

/// An array of indices that the caller gave, in the context's memory.
struct index_list {
  index_array array;
  int64_t count = 0;
};

index_list check_indices(const context& ctx, const char* name, const byte_range& indices,
                         bool wide);

}  // namespace stipple::detail
