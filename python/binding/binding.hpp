// What the parts of stipple._core share. The Python package checks and lays out every array, and
// passes its address; a value type is NumPy's character for it.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <format>
#include <stipple/stipple.hpp>

namespace stipple::python {

namespace nb = nanobind;
using std::int64_t;

using address = std::uintptr_t;
using coefficient = std::complex<double>;

/// A GPU's number, or -1 for the CPU, and a stream.
using place = std::pair<int, address>;

/// The calling thread's own.
context& context_at(place where);

/// Runs work(context) without the GIL.
auto released(place where, const auto& work) {
  const nb::gil_scoped_release release;
  return work(context_at(where));
}

/// Calls body.operator()<T>().
auto with_value(char type, const auto& body) {
  switch (type) {
    case 'f':
      return body.template operator()<float>();
    case 'd':
      return body.template operator()<double>();
    case 'F':
      return body.template operator()<std::complex<float>>();
    case 'D':
      return body.template operator()<std::complex<double>>();
    default:
      throw nb::type_error("values must be float32, float64, complex64 or complex128");
  }
}

/// Runs work<T>(context) without the GIL.
void run(place where, char type, const auto& work) {
  with_value(type, [&]<class T> {
    released(where, [&](context& ctx) { work.template operator()<T>(ctx); });
  });
}

template <class T>
T* pointer_to(address at) {
  return std::bit_cast<T*>(at);
}

/// An address and a length.
using vector_argument = std::pair<address, int64_t>;

template <class T>
vector_view<T> vector_in(const context& ctx, vector_argument given) {
  return {pointer_to<T>(given.first), given.second, ctx.space()};
}

/// An address, the rows and columns, whether it is stored by column, its pitch, and the elements
/// from one matrix of a batch to the next.
using dense_argument = std::tuple<address, int64_t, int64_t, bool, int64_t, int64_t>;

template <class T>
dense_span<T> dense_in(const context& ctx, const dense_argument& given, int64_t matrix = 0) {
  const auto [first, rows, cols, by_column, pitch, step] = given;
  return {.rows = rows,
          .cols = cols,
          .order = by_column ? order::by_column : order::by_row,
          .pitch = pitch,
          .values = pointer_to<T>(first) + matrix * step,
          .space = ctx.space()};
}

template <class T>
any_view<T> view_with(const any_pattern& pattern, address values) {
  return {pattern, pointer_to<const T>(values)};
}

template <class View>
auto under(detail::typed_operand<View> a, bool transposed, bool conjugated) {
  a.transposed = transposed;
  a.conjugated = conjugated;
  return a;
}

/// The enumerator with that place among `names`.
template <class Enum>
Enum enumerator_among(const char* what, std::string_view name, const auto& names) {
  const auto found = std::ranges::find(names, name);
  if (found == std::ranges::end(names)) {
    std::string known;
    for (const std::string_view each : names) {
      known += std::format("{}'{}'", known.empty() ? "" : ", ", each);
    }
    throw nb::value_error(std::format("{} '{}' is none of {}", what, name, known).c_str());
  }
  return static_cast<Enum>(found - std::ranges::begin(names));
}

/// One of the enumerators up to `last`, by what name_of calls it.
template <class Enum>
Enum enumerator_named(const char* what, std::string_view name, Enum last) {
  std::vector<std::string_view> names;
  for (int number = 0; number <= std::to_underlying(last); ++number) {
    names.emplace_back(name_of(static_cast<Enum>(number)));
  }
  return enumerator_among<Enum>(what, name, names);
}

/// A Multiplier with the plan that came with the matrix, or None.
nb::object multiplier_of(const detail::stored_matrix& a, char type);

/// A header, a DLPack object for each array that the format has, the Pattern and its Multiplier.
nb::tuple exported(detail::storage matrix, char type, int device);

/// A DLPack object for memory that `owner` keeps. The type may also be 'i' or 'l', for indices.
nb::object exported(const void* data, int64_t size, char type, int device, nb::handle owner);

/// Runs make<T>(context), which returns an owner, without the GIL.
nb::tuple made(place where, char type, const auto& make) {
  return exported(with_value(type,
                             [&]<class T> {
                               return released(where, [&](context& ctx) {
                                 auto owner = make.template operator()<T>(ctx);
                                 // Any stream may use the result.
                                 ctx.synchronize();
                                 return std::move(owner.state());
                               });
                             }),
                  type, where.first);
}

void bind_arrays(nb::module_& module);
void bind_patterns(nb::module_& module);
void bind_matrices(nb::module_& module);
void bind_products(nb::module_& module);
void bind_triangles(nb::module_& module);
void bind_solvers(nb::module_& module);

}  // namespace stipple::python
