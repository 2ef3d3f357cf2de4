#include "ops/checks.hpp"

#include "core/formatted.hpp"
#include "ops/formats.hpp"

namespace stipple::detail {
namespace {

const char* name_of(memory space) { return space == memory::host ? "host" : "device"; }

std::string name_of_device(int device) {
  return device == executor::no_device ? "the CPU" : formatted("GPU {}", device);
}

}  // namespace

int64_t check_size(const char* name, int64_t size) {
  if (size < 0) {
    fail(errc::invalid_argument, "{} is {}; it cannot be negative", name, size);
  }
  if (size > largest_size) {
    fail(errc::over_limit, "{} is {}; the limit is 2^56", name, size);
  }
  return size;
}

void check_base(int base) {
  if (base != 0 && base != 1) {
    fail(errc::invalid_argument, "base is {}; it must be 0 or 1", base);
  }
}

void check_not_null(const char* name, const void* data) {
  if (data == nullptr) {
    fail(errc::invalid_argument, "{} is null", name);
  }
}

void check_space(const context& ctx, const char* name, memory space) {
  if (space != ctx.space()) {
    fail(errc::wrong_memory, "{} is in {} memory, and the context works in {} memory", name,
         name_of(space), name_of(ctx.space()));
  }
}

void check_vector(const context& ctx, const char* name, const byte_range& array, int64_t length,
                  int64_t expected) {
  if (length != expected) {
    fail(errc::shape_mismatch, "{} has {} elements, and the matrix needs {}", name, length,
         expected);
  }
  if (length > 0) {
    check_not_null(name, array.data);
    check_space(ctx, name, array.space);
  }
}

bool overlap(const byte_range& a, const byte_range& b) {
  const auto first = reinterpret_cast<std::uintptr_t>(a.data);
  const auto second = reinterpret_cast<std::uintptr_t>(b.data);
  return larger(first, second) < smaller(first + a.bytes, second + b.bytes);
}

void check_apart(const char* output_name, const byte_range& output, const char* input_name,
                 const byte_range& input) {
  if (overlap(output, input)) {
    fail(errc::invalid_argument, "{} overlaps {}", output_name, input_name);
  }
}

void check_apart(const char* output_name, const byte_range& output, const array_ranges& matrix) {
  for (std::size_t i = 0; i < array_count; ++i) {
    if (overlap(output, matrix[i])) {
      fail(errc::invalid_argument, "{} overlaps the matrix's {}", output_name, array_names[i]);
    }
  }
}

void check_device(const context& ctx, int device) {
  if (device != ctx.state().device) {
    fail(errc::wrong_memory, "the matrix was prepared on {}, and the context works on {}",
         name_of_device(device), name_of_device(ctx.state().device));
  }
}

index_list check_indices(const context& ctx, const char* name, const byte_range& indices,
                         bool wide) {
  const int64_t count =
      static_cast<int64_t>(indices.bytes) / static_cast<int64_t>(index_bytes(wide));
  if (count < 0) {
    fail(errc::invalid_argument, "{} has a negative size", name);
  }
  check_vector(ctx, name, indices, count, count);
  return {{indices.data, wide}, count};
}

}  // namespace stipple::detail
