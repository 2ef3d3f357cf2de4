// One call through the C interface: its arguments, and the one order in which they are refused.
#pragma once

#include <stipple/stipple.h>

#include <span>
#include <stipple/scalar.hpp>

#include "core/formatted.hpp"
#include "core/portability.hpp"

namespace stipple::detail::c_api {

class handle_state;

inline constexpr stipple_datatype no_datatype{0};

/// What the header says of a routine.
struct routine {
  const char* name;
  /// Of its arguments, between commas.
  const char* argument_names;
  /// What its letter stands for, if it has one.
  stipple_datatype type = no_datatype;
};

/// An argument of any C type.
struct argument {
  /// An integer, an address, or the bits of a double.
  int64_t word = 0;
  double imaginary = 0;

  [[nodiscard]] void* pointer() const { return std::bit_cast<void*>(word); }
  [[nodiscard]] std::complex<double> number() const {
    return {std::bit_cast<double>(word), imaginary};
  }
};

enum class role : std::uint8_t {
  handle,
  enumerator,
  size,
  positive_size,
  integer,
  number,
  // The rest are pointers, of which these three cannot be null.
  object,
  text,
  coefficient,
  optional_coefficient,
  address
};

struct rule {
  c_api::role role;
  bool (*is_enumerator)(int64_t) = nullptr;
};

/// Of several faults, the caller hears of the first in this order, and then the first to be found.
/// Those up to `object` keep a routine's body from starting.
enum class complaint : std::uint8_t {
  handle,
  enumerator,
  size,
  object,
  /// Sizes that do not fit together.
  shape,
  value,
  /// Types that do not fit together.
  type,
  /// What the routine cannot do.
  lacking,
  unsorted,
  array,
  none
};

/// Ends a call with a status of its own.
class failure : public std::runtime_error {
 public:
  failure(stipple_status given, const std::string& message)
      : std::runtime_error(message), status(given) {}

  stipple_status status;
};

[[noreturn]] void throw_failure(complaint kind, std::string_view message, std::format_args values);

/// For what shows only once arrays have been read.
template <class... Values>
[[noreturn]] void reject(complaint kind, std::format_string<const Values&...> message,
                         const Values&... values) {
  throw_failure(kind, message.get(), std::make_format_args(values...));
}

/// An array that may be null if it is empty.
struct array {
  void* data = nullptr;
  int position = 0;
};

/// Zero or more.
struct size {
  int64_t count = 0;
  int position = 0;

  operator int64_t() const { return count; }
};

/// One or more.
struct positive_size : size {};

/// The address of a scalar, on the side that the pointer mode names.
struct coefficient {
  const void* address = nullptr;
};

struct optional_coefficient : coefficient {};

/// The place for a scalar, likewise.
struct result {
  void* address = nullptr;
};

/// An object that only some uses of a routine need.
template <class Object>
struct maybe {
  Object* object = nullptr;
  int position = 0;
};

/// Collects complaints, so that a body may check in any order.
class checks {
 public:
  checks(const routine& given, std::span<const rule> given_rules, const argument* given_arguments)
      : about(given), rules(given_rules), arguments(given_arguments) {}

  template <class... Values>
  void complain(complaint kind, std::format_string<const Values&...> message,
                const Values&... values) {
    record(kind, message.get(), std::make_format_args(values...));
  }

  /// Returns the array, which must not be null unless `length` is zero.
  void* need(array given, int64_t length) {
    if (given.data == nullptr && length > 0) [[unlikely]] {
      complain_of_null(complaint::array, given.position);
    }
    return given.data;
  }

  /// Throws if it is null, since nothing more can be checked.
  template <class Object>
  Object& need(maybe<Object> given) {
    if (given.object == nullptr) {
      complain_of_null(complaint::object, given.position);
      throw_first();
    }
    return *given.object;
  }

  void need_at_least(size given, int64_t least);

  /// Throws the first complaint, if there is any.
  void pass() const {
    if (first_ != complaint::none) [[unlikely]] {
      throw_first();
    }
  }

  void check_rules();

  [[nodiscard]] std::string_view name_at(int position) const;
  /// Of the argument that points to an object, or -1.
  [[nodiscard]] int position_of(const void* object) const;
  [[nodiscard]] std::string_view name_of(const void* object) const {
    return position_of(object) < 0 ? "the descriptor" : name_at(position_of(object));
  }

  const routine& about;
  const std::span<const rule> rules;
  const argument* const arguments;

 private:
  void record(complaint kind, std::string_view message, std::format_args values);
  void complain_of_null(complaint kind, int position);
  [[noreturn]] void throw_first() const;

  complaint first_ = complaint::none;
  std::string message_;
};

/// A call that has a handle.
class call : public checks {
 public:
  using checks::checks;

  [[nodiscard]] handle_state& handle() const {
    return *static_cast<handle_state*>(arguments[0].pointer());
  }
  [[nodiscard]] stipple_datatype type() const { return about.type; }
  [[nodiscard]] memory space() const;
  [[nodiscard]] bool has_host_scalars() const;

  /// The only way to the context, so that no array is touched before all checks have passed.
  context& ready() const;

  template <element T>
  [[nodiscard]] scalar<T> scalar_of(coefficient given) const {
    const auto* const address = static_cast<const T*>(given.address);
    return has_host_scalars() ? scalar<T>{*address} : scalar<T>{T{}, address};
  }

  /// Waits if the scalar is on the device.
  template <class T>
  [[nodiscard]] T read(coefficient given) const {
    const auto* const address = static_cast<const T*>(given.address);
    if (has_host_scalars()) {
      return *address;
    }
    return to_host(ready(), vector_view{address, 1, space()}).front();
  }

  template <class T>
  void write(result to, T value) const {
    if (has_host_scalars()) {
      *static_cast<T*>(to.address) = value;
    } else {
      detail::fill(ready(), to.address, 1, &value, sizeof value);
    }
  }

  /// Stipple uses no buffer. It asks for a little, since a null one means a query to some routines.
  void answer_buffer_size(std::size_t& bytes) const {
    pass();
    bytes = 16;
  }
};

/// Checks what the rules say, runs the body, and turns whatever it throws into a status.
stipple_status run_guarded(const routine& about, std::span<const rule> rules,
                           const argument* arguments, void (*body)(call&)) noexcept;

}  // namespace stipple::detail::c_api
