// Vectors that are spread over ranks, and copies of other ranks' elements.
#pragma once

#include <stipple/distributed/distribution.hpp>
#include <stipple/vector.hpp>

namespace stipple {

namespace detail {
template <value T>
struct halo_state;
}

namespace mpi {

/// Each rank holds its own elements, in its context's memory.
template <value T>
class STIPPLE_API vector {
 public:
  using value_type = T;

  explicit vector(const distribution& layout, T initial = T{});

  /// These are local. The routines for plain vectors take `local()`.
  [[nodiscard]] const distribution& layout() const noexcept { return layout_; }
  [[nodiscard]] vector_view<T> local() noexcept { return local_.view(); }
  [[nodiscard]] vector_view<const T> local() const noexcept { return local_.view(); }

  /// Adds values at global indices, which may repeat and may be any rank's. Both are on the host.
  void add_at(std::span<const std::int64_t> indices, std::span<const T> values);
  /// Takes all the elements from rank 0's host. The other ranks' arrays are not read.
  void scatter(std::span<const T> whole);
  /// All the elements on rank 0, and none on the others.
  [[nodiscard]] std::vector<T> gather() const;

  /// With this one conjugated.
  [[nodiscard]] T dot(const vector& other) const;
  [[nodiscard]] double two_norm() const;

 private:
  distribution layout_;
  stipple::vector<T> local_;
};

/// A rank's elements of a distributed vector: a `vector`, or an array in the context's memory.
template <class T>
struct part {
  template <class Spread>
    requires requires(Spread& x) { vector_view<T>(x.local()); }
  part(Spread& x) : view(x.local()), layout(&x.layout()) {}

  template <class Array>
    requires requires(Array& x) { vector_view<T>(view_of(x)); }
  part(Array&& x) : view(view_of(std::forward<Array>(x))) {}

  template <class Writable>
    requires(std::same_as<T, const Writable> && !std::is_const_v<Writable>)
  part(const part<Writable>& x) : view(x.view), layout(x.layout) {}

  vector_view<T> view;
  /// Null for an array.
  const distribution* layout = nullptr;
};

/// Copies of some elements of distributed vectors: a rank's halo, or its overlap with others. They
/// lie in an array of the caller's, in the context's memory.
template <value T>
class STIPPLE_API halo {
 public:
  /// Global indices, in the order of the copies.
  halo(const distribution& layout, std::span<const std::int64_t> indices);

  void fetch(part<const T> x, part<T> copies) const;
  void add_to_owners(part<const T> copies, part<T> x) const;
  /// Gives each element and all its copies their mean.
  void average(part<T> x, part<T> copies) const;

 private:
  std::shared_ptr<const detail::halo_state<T>> state_;
};

}  // namespace mpi
}  // namespace stipple
