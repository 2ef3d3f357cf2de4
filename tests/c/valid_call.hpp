// A valid call of any routine, made up from the types and names of its parameters. Every matrix is
// 4 x 4 and full, so that each result has the pattern of its operands.
#pragma once

#include <functional>
#include <string>

#include "c/fixture.hpp"
#include "c/routines.h"

struct parameter {
  std::string type;
  std::string name;
  /// The argument, in its first bytes.
  std::array<std::uint64_t, 2> bits{};
  /// Whether it points into the handle's memory, and is no scalar.
  bool is_array = false;

  template <class T>
  void set(T value) {
    bits = {};
    std::memcpy(bits.data(), static_cast<const void*>(&value), sizeof(T));
  }

  [[nodiscard]] bool is_integer() const;
  [[nodiscard]] bool is_number() const;
  [[nodiscard]] bool is_pointer() const;
  [[nodiscard]] bool is_enumerator() const {
    return !is_integer() && !is_number() && !is_pointer();
  }
};

/// Whether `text` is one of some alternatives between bars, where a star is any text.
bool matches(std::string_view text, std::string_view patterns);

class valid_call {
 public:
  /// `shared` is in host pointer mode.
  valid_call(const listed_routine& routine, stipple_handle shared);
  valid_call(const valid_call&) = delete;
  valid_call& operator=(const valid_call&) = delete;
  ~valid_call();

  /// Takes any arguments, such as a spoiled copy of `parameters`.
  stipple_status run(std::vector<parameter> arguments);

  /// Another descriptor, with one attribute changed.
  template <class Enum>
  stipple_mat_descr descriptor_with(stipple_status (*set)(stipple_mat_descr, Enum), Enum value) {
    auto* const descr = object(stipple_create_mat_descr, stipple_destroy_mat_descr);
    must(set(descr, value));
    return descr;
  }

  std::vector<parameter> parameters;

 private:
  template <class Object, class Destroy, class... Parameters>
  Object object(stipple_status (*create)(Object*, Parameters...), Destroy destroy,
                std::type_identity_t<Parameters>... arguments) {
    Object made = nullptr;
    must(create(&made, arguments...));
    if (!is("destroy_*")) {
      clean_ups_.emplace_back([=] { destroy(made); });
    }
    return made;
  }

  [[nodiscard]] bool is(std::string_view families) const {
    return matches(routine_.family, families);
  }
  [[nodiscard]] int integer_for(const parameter& p) const;
  [[nodiscard]] int enumerator_for(const parameter& p) const;
  void* pointer_for(parameter& p);
  void* object_for(const parameter& p);
  void* array_for(const parameter& p);
  stipple_spmat_descr sparse_matrix();
  stipple_assembler filled_assembler();
  void* on_host(const std::vector<std::byte>& contents);
  void* in_handle(const std::vector<std::byte>& contents);
  void* indices(const ints& items);
  void* values();

  const listed_routine& routine_;
  stipple_handle handle_;
  /// The routine's letter, or d.
  char letter_;
  stipple_assembler assembler_ = nullptr;
  std::vector<std::function<void()>> clean_ups_;
};
