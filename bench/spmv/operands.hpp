// The arrays of one product on the device under test, shared by all its cases and their peers.
#pragma once

#include <stipple/convert.hpp>
#include <stipple/multiply.hpp>

#include "spmv/reference.hpp"
#include "trial.hpp"

namespace stipple::bench {

/// How a family of cases departs from the options and the suite's values.
struct product_variant {
  char op = 'n';
  /// Scales the entries above the diagonal, so that no transpose can share the plain copy.
  bool unsymmetric = false;
};

/// All but the arrays.
inline product describe_product(const workbench& bench, char op) {
  return {.type = bench.chosen.type,
          .op = op == 'c' && !bench.chosen.is_complex() ? 't' : op,
          .index_bits = bench.chosen.index_bits,
          .base = bench.chosen.base,
          .rows = bench.matrix.rows,
          .cols = bench.matrix.cols,
          .nnz = bench.matrix.nnz(),
          .alpha = bench.chosen.alpha,
          .beta = bench.chosen.beta};
}

template <class T>
host_array<T> typed_entries(const host_matrix& a, bool unsymmetric) {
  // One factor for all keeps a real matrix's repeated values, and leaves no imaginary part zero.
  const std::complex<double> turn = is_complex<T> && !a.is_complex() ? std::polar(1.0, 0.7) : 1;
  const auto upper =
      unsymmetric && a.rows == a.cols ? turn * random_factor(random_use::upper_factor, 0) : turn;
  host_array<T> result(a.nnz());
#pragma omp parallel for schedule(dynamic, 1024)
  for (std::int64_t i = 0; i < a.rows; ++i) {
    for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
      result[k] = rounded<T>((a.columns[k] > i ? upper : turn) * a.entry(k));
    }
  }
  return result;
}

/// Refuses what does not fit.
template <class T>
any_matrix<T> converted(const workbench& bench, const any_view<T>& a, format storage,
                        block_shape block) {
  context& ctx = bench.device.ctx();
  try {
    const bool wide = a.wide_indices && storage != format::dense;
    const auto counted = count_conversion(ctx, a, {storage, wide}, {.block = block});
    bench.refuse_unless_fits(bytes_of(counted.header(), sizeof(T)));
    return counted.make(ctx);
  } catch (const error& failure) {
    // Padding that outgrows the index type is a refusal too.
    throw failure.code() == errc::overflow ? error(errc::over_limit, failure.what()) : failure;
  }
}

/// Of the packed copy that a product reads: the transpose, unless it is shared with the plain one.
template <class T>
std::size_t bytes_of_direction(context& ctx, const any_view<T>& a,
                               const optimized_matrix<T>& packed, bool transposes) {
  if (!transposes) {
    return packed.bytes();
  }
  const std::size_t plain = optimize(ctx, a).bytes();
  return packed.bytes() > plain ? packed.bytes() - plain : packed.bytes();
}

/// An array that starts one element past an aligned address if the options say so. `spare` zeros
/// follow it.
template <class T>
class placed_array {
 public:
  placed_array() = default;
  placed_array(const workbench& bench, const host_array<T>& elements, std::int64_t spare = 0)
      : room_(bench.device.ctx(), std::ssize(elements) + spare + 1),
        view_{room_.data() + int{bench.chosen.misaligned}, std::ssize(elements), room_.space()} {
    copy(bench.device.ctx(), elements, view_);
  }

  [[nodiscard]] vector_view<T> view() const { return view_; }
  [[nodiscard]] T* data() const { return view_.data; }

 private:
  vector<T> room_;
  vector_view<T> view_;
};

/// The values and vectors, which do not depend on the index type.
template <class T>
class product_values final : public checked_output {
 public:
  product_values(const workbench& bench, const product_variant& variant)
      : ctx_(bench.device.ctx()),
        job_(describe_product(bench, variant.op)),
        host_y_(job_.y_size()) {
    const auto entries = typed_entries<T>(bench.matrix, variant.unsymmetric);
    const auto x = random_array<T>(random_use::x, job_.x_size());
    const auto old_y = random_array<T>(random_use::y, job_.y_size());
    reference_.emplace(job_, bench.matrix, entries.data(), x.data(), old_y.data());

    entries_ = {bench, entries};
    // Zeros follow x and y, for a peer that works on whole blocks.
    const std::int64_t overhang = std::max(bench.chosen.block.rows, bench.chosen.block.cols);
    padded_x_ = {bench, x, overhang};
    padded_y_ = {bench, old_y, overhang};
    x_ = padded_x_.view();
    y_ = padded_y_.view();
    old_y_ = vector<T>(ctx_, old_y);
    constexpr double nan = std::numeric_limits<double>::quiet_NaN();
    poison_ = vector<T>(ctx_, job_.y_size(), rounded<T>({nan, nan}));
    job_.values = entries_.data();
    job_.x = x_.data;
    job_.y = y_.data;
  }

  void reset(bool poison) override {
    copy(ctx_, poison && job_.beta == 0.0 ? poison_ : old_y_, y_);
  }

  double check() override {
    copy(ctx_, y_, host_y_);
    return reference_->check(host_y_.data());
  }

  /// All but the index arrays.
  [[nodiscard]] const product& job() const { return job_; }
  [[nodiscard]] vector_view<T> entries() const { return entries_.view(); }

  /// Stipple's product with `a`, which must outlive the call.
  template <class Matrix>
  call product_with(const Matrix& a) {
    const auto alpha = rounded<T>(job_.alpha);
    if (job_.op == 'n') {
      return bind(scaled(alpha, a));
    }
    return bind(scaled(alpha, job_.op == 't' ? transposed(a) : adjoint(a)));
  }

  /// What any product must move besides the matrix.
  [[nodiscard]] std::size_t vector_bytes() const {
    return (job_.x_size() + job_.y_size() * (job_.beta == 0.0 ? 1 : 2)) * sizeof(T);
  }

 private:
  template <class Scaled>
  call bind(const Scaled& a) {
    return [this, a, addend = scaled(rounded<T>(job_.beta), y_)] {
      multiply(ctx_, a, x_, addend, y_);
    };
  }

  context& ctx_;
  product job_;
  host_array<T> host_y_;
  std::optional<reference_product<T>> reference_;
  placed_array<T> entries_;
  vector<T> old_y_;
  vector<T> poison_;
  placed_array<T> padded_x_;
  placed_array<T> padded_y_;
  vector_view<T> x_;
  vector_view<T> y_;
};

/// The index arrays, in the chosen type and base.
template <class I>
struct product_pattern {
  explicit product_pattern(const workbench& bench)
      : offsets(upload(bench, bench.matrix.offsets)),
        columns(upload(bench, bench.matrix.columns)) {}

  placed_array<I> offsets;
  placed_array<I> columns;

 private:
  static placed_array<I> upload(const workbench& bench, const host_array<std::int32_t>& indices) {
    const I base = bench.chosen.base;
    if constexpr (std::same_as<I, std::int32_t>) {
      if (base == 0) {
        return {bench, indices};
      }
    }
    return {bench, tabulate<I>(std::ssize(indices), [&](auto i) { return indices[i] + base; })};
  }
};

}  // namespace stipple::bench
