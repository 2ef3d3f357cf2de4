#include "ops/vectors/operands.hpp"

namespace stipple::detail {
namespace {

void check_like(const context& ctx, const named_vector& first, const named_vector& vector) {
  if (vector.size < 0 || vector.size > largest_size) {
    check_size(formatted("the size of {}", vector.name).c_str(), vector.size);
  }
  if (vector.size != first.size) {
    fail(errc::shape_mismatch, "{} has {} elements, and {} has {}", vector.name, vector.size,
         first.name, first.size);
  }
  check_vector(ctx, vector.name, vector.bytes, vector.size, vector.size);
}

void check_same_or_apart(const char* name, const byte_range& output, named_vectors inputs) {
  for (const named_vector& input : inputs) {
    const bool same = input.bytes.data == output.data && input.bytes.bytes == output.bytes;
    if (!same && overlap(output, input.bytes)) {
      fail(errc::invalid_argument, "{} overlaps {}, without being it", name, input.name);
    }
  }
}

}  // namespace

void check_alike(const context& ctx, named_vectors vectors) {
  for (const named_vector& vector : vectors) {
    check_like(ctx, *vectors.begin(), vector);
  }
}

void check_same_or_apart(const named_vector& output, named_vectors inputs) {
  check_same_or_apart(output.name, output.bytes, inputs);
}

void check_update(const context& ctx, const named_vector& output, named_vectors inputs) {
  check_like(ctx, output, output);
  for (const named_vector& input : inputs) {
    check_like(ctx, output, input);
  }
  check_same_or_apart(output, inputs);
}

result_slot checked_slot(const context& ctx, const result_place& place, named_vectors operands) {
  check_space(ctx, "the result", place.element.space);
  check_same_or_apart("the result", place.element, operands);
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the caller's element is writable
  return {const_cast<void*>(place.element.data),
          place.element.bytes == (place.is_complex ? 2 : 1) * sizeof(double), place.is_complex};
}

}  // namespace stipple::detail
