// From a C function to its body. The types of the body's parameters say how each argument is
// checked before it starts:
//
//   call&, checks&            the handle; or nothing, for a routine that has none
//   an enumeration            one of its enumerators
//   size, positive_size       in range
//   T&, const char*           not null
//   coefficient, result       not null
//   array, maybe<T>, T*       left to the body
//   a struct with `parts`     several arguments in a row, which make it
//
// cmake/c_interface.cmake writes the C functions from the header, each as one call of `enter`.
#pragma once

#include <algorithm>
#include <tuple>

#include "c_api/call.hpp"
#include "c_api/enumerators.hpp"

namespace stipple::detail::c_api {

/// A buffer of the caller's, or anything else that a body has no use for.
using unused = const void*;

/// Where a new object goes.
template <class Object>
struct created {
  void* place = nullptr;

  void set(std::unique_ptr<Object> object) const { *static_cast<void**>(place) = object.release(); }
};

template <class Object>
void destroy(Object* object) {
  delete object;
}

template <role Role>
struct one_argument {
  static constexpr std::array rules{rule{Role}};
};

template <class Parameter>
struct reader;

template <>
struct reader<call&> : one_argument<role::handle> {
  static call& read(call& c, int /*at*/) { return c; }
};

template <>
struct reader<checks&> {
  static constexpr std::array<rule, 0> rules{};
  static checks& read(call& c, int /*at*/) { return c; }
};

template <class Enum>
  requires std::is_enum_v<Enum>
struct reader<Enum> {
  static bool accepts(int64_t word) { return enumerator_name(static_cast<Enum>(word)) != nullptr; }
  static constexpr std::array rules{rule{role::enumerator, accepts}};
  static Enum read(call& c, int at) { return static_cast<Enum>(c.arguments[at].word); }
};

template <std::derived_from<size> Size>
struct reader<Size> : one_argument<std::same_as<Size, size> ? role::size : role::positive_size> {
  static Size read(call& c, int at) { return {size{c.arguments[at].word, at}}; }
};

template <std::integral Integer>
struct reader<Integer> : one_argument<role::integer> {
  static Integer read(call& c, int at) { return static_cast<Integer>(c.arguments[at].word); }
};

template <>
struct reader<std::complex<double>> : one_argument<role::number> {
  static std::complex<double> read(call& c, int at) { return c.arguments[at].number(); }
};

template <>
struct reader<double> : one_argument<role::number> {
  static double read(call& c, int at) { return c.arguments[at].number().real(); }
};

template <class Object>
struct reader<Object&> : one_argument<role::object> {
  static Object& read(call& c, int at) { return *static_cast<Object*>(c.arguments[at].pointer()); }
};

template <class Object>
struct reader<Object*>
    : one_argument<std::same_as<Object, const char> ? role::text : role::address> {
  static Object* read(call& c, int at) { return static_cast<Object*>(c.arguments[at].pointer()); }
};

template <class Holder, role Role>
struct address_reader : one_argument<Role> {
  static Holder read(call& c, int at) { return {c.arguments[at].pointer()}; }
};

template <>
struct reader<coefficient> : address_reader<coefficient, role::coefficient> {};

template <>
struct reader<optional_coefficient>
    : address_reader<optional_coefficient, role::optional_coefficient> {};

template <>
struct reader<result> : address_reader<result, role::object> {};

template <class Object>
struct reader<created<Object>> : address_reader<created<Object>, role::object> {};

template <>
struct reader<array> : one_argument<role::address> {
  static array read(call& c, int at) { return {c.arguments[at].pointer(), at}; }
};

template <class Object>
struct reader<maybe<Object>> : one_argument<role::address> {
  static maybe<Object> read(call& c, int at) {
    return {static_cast<Object*>(c.arguments[at].pointer()), at};
  }
};

template <class... Parameters>
struct sequence {
  static constexpr auto rules = [] {
    std::array<rule, (reader<Parameters>::rules.size() + ...)> all{};
    auto next = all.begin();
    ((next = std::ranges::copy(reader<Parameters>::rules, next).out), ...);
    return all;
  }();

  static constexpr auto starts = [] {
    int next = 0;
    return std::array{std::exchange(next, next + int{reader<Parameters>::rules.size()})...};
  }();

  template <class Use, std::size_t... Number>
  static auto give(call& c, int at, Use use, std::index_sequence<Number...> /*all*/) {
    return use(reader<Parameters>::read(c, at + starts[Number])...);
  }

  template <class Use>
  static auto give(call& c, int at, Use use) {
    return give(c, at, use, std::index_sequence_for<Parameters...>{});
  }
};

template <class Group>
  requires requires { typename Group::parts; }
struct reader<Group> {
  static constexpr auto rules = Group::parts::rules;
  static Group read(call& c, int at) {
    return Group::parts::give(c, at, [](auto&&... parts) { return Group{parts...}; });
  }
};

template <class Given>
argument argument_of(Given given) {
  if constexpr (std::is_pointer_v<Given>) {
    return {std::bit_cast<int64_t>(given)};
  } else if constexpr (std::floating_point<Given>) {
    return {std::bit_cast<int64_t>(double{given})};
  } else if constexpr (std::is_class_v<Given>) {
    return {std::bit_cast<int64_t>(double{given.x}), given.y};
  } else {
    return {static_cast<int64_t>(given)};
  }
}

template <class Given>
constexpr bool can_take(const rule& taker) {
  if constexpr (std::is_pointer_v<Given>) {
    return taker.role >= role::object ||
           (taker.role == role::handle && std::same_as<Given, stipple_handle>);
  } else if constexpr (std::is_enum_v<Given>) {
    return taker.role == role::enumerator && taker.is_enumerator == reader<Given>::accepts;
  } else if constexpr (std::integral<Given>) {
    return taker.role >= role::size && taker.role <= role::integer;
  } else {
    return taker.role == role::number;
  }
}

template <class... Parameters>
sequence<Parameters...> parameters_of(void (*body)(Parameters...));

template <auto Body>
void run_body(call& c) {
  decltype(parameters_of(Body))::give(c, 0, Body);
}

template <class... Given>
consteval bool can_take_all(std::span<const rule> rules) {
  auto next = rules.begin();
  return rules.size() == sizeof...(Given) && (can_take<Given>(*next++) && ...);
}

template <auto Body, class... Given>
stipple_status enter(const routine& about, Given... given) noexcept {
  static constexpr const auto& rules = decltype(parameters_of(Body))::rules;
  static_assert(can_take_all<Given...>(rules), "the body's parameters are not the header's");
  const argument arguments[]{argument_of(given)...};
  return run_guarded(about, rules, arguments, run_body<Body>);
}

}  // namespace stipple::detail::c_api
