// A product's sparse operand, once it is checked.
#pragma once

#include <stipple/multiply.hpp>

#include "ops/checks.hpp"
#include "ops/prepared.hpp"

namespace stipple::detail {

struct sparse_operand {
  /// Checks what can be checked without touching an array.
  sparse_operand(const context& ctx, const operand& given, std::size_t value_bytes);

  /// Of an optimized matrix, only the layout.
  pattern source;
  const void* values = nullptr;
  /// Each may be null.
  const product_plan* plan = nullptr;
  const packed_state* packed = nullptr;
  /// Of op(A).
  int64_t rows = 0;
  int64_t cols = 0;
  /// What is to be done to the stored matrix.
  bool transposed = false;
  bool conjugated = false;
  detail::batch batch;

  [[nodiscard]] const layout& stored() const { return layout_of(source); }

  /// Null unless this direction was planned as CSR.
  [[nodiscard]] const planned_rows* planned() const;

  /// Whether a product leaves some rows of its result as they are.
  [[nodiscard]] bool leaves_rows() const;

  /// One matrix of the batch, alone.
  [[nodiscard]] sparse_operand matrix_at(int64_t n) const;

  /// `but_values` allows an output to be the values.
  void check_apart_from(const char* name, const byte_range& output, bool but_values = false) const;

 private:
  const operand* given_;
  std::size_t value_bytes_;
  /// Of the whole batch.
  array_ranges arrays_{};
};

/// op(A) transposed.
inline operand turned(operand a) {
  a.transposed = !a.transposed;
  return a;
}

void check_batch(const batch& given);

/// The packed copy for a product, if that direction has one; else the plain one.
inline const packed_direction& direction_of(const sparse_operand& a) {
  return a.transposed && a.packed->transposed.pattern ? a.packed->transposed : a.packed->plain;
}

/// That copy, if it is known to be in slices.
template <class A>
packed::matrix<A> packed_view(const sparse_operand& a) {
  const auto& indices = std::get<packed::encoded_pattern>(*direction_of(a).pattern);
  const auto& values = std::get<packed::encoded_values>(*direction_of(a).values);
  return {.tile_count = indices.tile_count,
          .pattern = indices.tiles.view(),
          .values = values.tiles.view(),
          .pieces = indices.pieces.data(),
          .piece_count = indices.piece_count,
          .places = values.places.data(),
          .largest_stage = values.largest_stage,
          .total_units = indices.tiles.unit_count + values.tiles.unit_count,
          .slot_count = indices.slot_count,
          .in_flux = a.packed->changing};
}

/// Calls `body` with that copy as kernels take it.
template <class A, class Executor, class Body>
void with_packed_view(Executor& ex, const sparse_operand& a, const Body& body) {
  direction_of(a).visit(ex, [&]<class Pattern>(const Pattern& indices, const auto& values) {
    if constexpr (std::same_as<Pattern, strips::encoded_pattern>) {
      body(strips::view_of<A>(indices, values));
    } else {
      body(packed_view<A>(a));
    }
  });
}

/// Whether a product of an optimized matrix has to scatter. Throws if it may not.
bool scatters_packed(const executor& ex, const sparse_operand& a);

/// Whether a factor is zero, as far as the host can tell.
template <class Sum>
bool is_known_zero(const executor& ex, const factor<Sum>& alpha) {
  return (alpha.address == nullptr || ex.space() == memory::host) && alpha.get() == Sum{};
}

template <class Sum, class T>
factor<Sum> factor_of(const char* name, const scalar<T>& given, const char* output_name,
                      const byte_range& output) {
  if (given.address != nullptr) {
    check_apart(output_name, output, name, {given.address, sizeof(T)});
  }
  return {bits_as<Sum>(given.value), reinterpret_cast<const Sum*>(given.address)};
}

template <class... Call>
struct overloads : Call... {
  using Call::operator()...;
};

}  // namespace stipple::detail
