// What holds for every format: views of owners, one-triangle matrices and validation.
#pragma once

#include <stipple/detail/pattern.hpp>
#include <stipple/vector.hpp>

namespace stipple {

template <class M>
concept matrix_view = requires(const M& m) {
  { pattern_of(m) } -> std::convertible_to<detail::pattern>;
};

template <class M>
concept matrix_owner = requires(const M& m) {
  { m.view() } -> matrix_view;
};

/// A view or an owner in any format.
template <class M>
concept sparse_matrix = matrix_view<M> || matrix_owner<M>;

template <sparse_matrix M>
auto view_of(const M& a) {
  if constexpr (matrix_view<M>) {
    return a;
  } else {
    return a.view();
  }
}

namespace detail {

/// Deduced from an argument `M&&` that will not outlive the statement, and takes its arrays along.
template <class M>
concept temporary_owner = !std::is_reference_v<M> && !std::is_trivially_destructible_v<M>;

}  // namespace detail

enum class triangle : std::uint8_t { lower, upper };

/// The symmetric matrix that one triangle of `a` stands for.
template <sparse_matrix M>
auto symmetric(const M& a, triangle part) {
  auto view = view_of(a);
  view.structure =
      part == triangle::lower ? structure::symmetric_lower : structure::symmetric_upper;
  return view;
}

/// The Hermitian matrix that one triangle of `a` stands for.
template <sparse_matrix M>
auto hermitian(const M& a, triangle part) {
  auto view = view_of(a);
  view.structure =
      part == triangle::lower ? structure::hermitian_lower : structure::hermitian_upper;
  return view;
}

// A view would outlive the arrays of a temporary owner.
void symmetric(detail::temporary_owner auto&& a, triangle part) = delete;
void hermitian(detail::temporary_owner auto&& a, triangle part) = delete;

namespace detail {

STIPPLE_API void validate(context& ctx, const pattern& a, const void* values);
/// Checks sizes and null pointers alone, without touching an array.
STIPPLE_API void check_header(const pattern& a, const void* values);
STIPPLE_API void check_length(const char* name, std::int64_t length, std::int64_t expected);
STIPPLE_API void check_space(const context& ctx, const char* name, memory space);

template <class T>
void check_array(const context& ctx, const char* name, const vector<T>& array,
                 std::int64_t expected) {
  check_length(name, array.size(), expected);
  if (expected > 0) {
    check_space(ctx, name, array.space());
  }
}

/// The view, once its sizes can be trusted as the lengths of its arrays.
template <matrix_view View>
const View& checked_header(const View& a) {
  check_header(pattern_of(a), a.values);
  return a;  // NOLINT(bugprone-return-const-ref-from-parameter): callers pass a named view
}

}  // namespace detail

/// Throws errc::invalid_matrix, naming the first entry that breaks the format's rules. Unsorted
/// columns and repeated entries break none. Reads every index once, and waits.
template <sparse_matrix M>
void validate(context& ctx, const M& a) {
  const auto view = view_of(a);
  detail::validate(ctx, pattern_of(view), view.values);
}

}  // namespace stipple
