// Operands whose value type is known only at run time.
#pragma once

#include <stipple/stipple.h>

#include <stipple/modifiers.hpp>

#include "c_api/call.hpp"
#include "core/mixed.hpp"

namespace stipple::detail::c_api {

/// A matrix in any format, dense too.
struct stored : any_pattern {
  void* values = nullptr;
  stipple_datatype type = no_datatype;

  template <class T>
  [[nodiscard]] any_view<T> as() const {
    return {*this, static_cast<const T*>(values)};
  }

  template <class T>
  [[nodiscard]] vector_view<T> values_as() const {
    return {static_cast<T*>(values), lengths_of(*this).values, space};
  }

  [[nodiscard]] operand under(stipple_operation op = stipple_operation_none) const {
    return {bare_matrix{*this, values}, op != stipple_operation_none,
            op == stipple_operation_conjugate_transpose};
  }
};

struct dense_array {
  void* values = nullptr;
  int64_t size = 0;
  stipple_datatype type = no_datatype;

  template <class T>
  [[nodiscard]] vector_view<T> as(const call& c) const {
    return {static_cast<T*>(values), size, c.space()};
  }
};

/// Of a matrix or its transpose.
struct extents {
  int64_t rows = 0;
  int64_t cols = 0;

  [[nodiscard]] extents under(stipple_operation op) const {
    return op == stipple_operation_none ? *this : extents{cols, rows};
  }
  bool operator==(const extents&) const = default;
};

inline extents extents_of(const any_pattern& a) { return {a.rows, a.cols}; }

template <class T>
inline constexpr stipple_datatype datatype_of =
    std::same_as<T, float>                  ? stipple_datatype_f32_r
    : std::same_as<T, double>               ? stipple_datatype_f64_r
    : std::same_as<T, std::complex<float>>  ? stipple_datatype_f32_c
    : std::same_as<T, std::complex<double>> ? stipple_datatype_f64_c
    : std::same_as<T, half>                 ? stipple_datatype_f16_r
    : std::same_as<T, bfloat16>             ? stipple_datatype_bf16_r
    : std::same_as<T, int8_t>               ? stipple_datatype_i8_r
                                            : stipple_datatype_i32_r;

inline bool is_value_type(stipple_datatype type) {
  return type >= stipple_datatype_f32_r && type <= stipple_datatype_f64_c;
}

inline std::size_t bytes_of(stipple_datatype type) {
  switch (type) {
    case stipple_datatype_i8_r:
    case stipple_datatype_u8_r:
      return 1;
    case stipple_datatype_f16_r:
    case stipple_datatype_bf16_r:
      return 2;
    case stipple_datatype_f64_r:
    case stipple_datatype_f32_c:
      return 8;
    case stipple_datatype_f64_c:
      return 16;
    default:
      return 4;
  }
}

template <template <class> class Of>
using of_any_value =
    std::variant<Of<float>, Of<double>, Of<std::complex<float>>, Of<std::complex<double>>>;

/// Calls body<T>() for one of the four value types.
template <class Body>
decltype(auto) with_value(stipple_datatype type, const Body& body) {
  switch (type) {
    case stipple_datatype_f32_r:
      return body.template operator()<float>();
    case stipple_datatype_f64_r:
      return body.template operator()<double>();
    case stipple_datatype_f32_c:
      return body.template operator()<std::complex<float>>();
    case stipple_datatype_f64_c:
      return body.template operator()<std::complex<double>>();
    default:
      reject(complaint::lacking, "it takes float, double and their complex types, not datatype {}",
             int{type});
  }
}

/// Calls body<R>() for the real type of one of those.
template <class Body>
decltype(auto) with_real(stipple_datatype type, const Body& body) {
  return type == stipple_datatype_f32_r || type == stipple_datatype_f32_c
             ? body.template operator()<float>()
             : body.template operator()<double>();
}

}  // namespace stipple::detail::c_api
