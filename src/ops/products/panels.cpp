// A product with dense matrices: cutting them into panels, and the choice of kernel.
#include "core/one_block.hpp"
#include "exec/dispatch.hpp"
#include "ops/products/dense_operand.hpp"

namespace stipple::detail {
namespace {

/// The part of an output from one matrix and one column on.
template <class X>
panel_output<X> part_of(panel_output<X> c, int64_t matrix, int64_t count, int64_t column,
                        int64_t width) {
  const int64_t bytes = c.rounds ? sizeof(X) : sizeof(sum_of<X>);
  c.y = static_cast<char*>(c.y) + c.steps(matrix, 0, column) * bytes;
  c.addend.data =
      static_cast<const char*>(c.addend.data) + c.addend.steps(matrix, 0, column) * bytes;
  c.count = smaller(count, c.count - matrix);
  c.width = smaller(width, c.width - column);
  return c;
}

/// Multiplies panel after panel by one sparse matrix, or by a batch that one kernel can take.
template <class Executor, class A, class X>
class panel_multiplier {
 public:
  /// `columns` counts those of all the panels.
  panel_multiplier(Executor& ex, const sparse_operand& a, int64_t columns)
      : ex_(ex),
        a_(a),
        values_(static_cast<const A*>(a.values)),
        rows_(a.planned() != nullptr ? &a.planned()->order : nullptr) {
    if (a.packed != nullptr) {
      scatters_ = scatters_packed(ex, a);
      if constexpr (Executor::is_serial && is_packable<A>) {
        if (scatters_) {
          unpack_slices();
        }
      } else if constexpr (is_packable<A>) {
        // Unpacking costs about as much as so many products with a vector.
        const int64_t few_columns = scatters_ ? 12 : 5;
        if (std::holds_alternative<strips::encoded_pattern>(*direction_of(a).pattern)) {
          by_columns_ = std::same_as<A, X> && columns <= few_columns;
          if (!by_columns_) {
            unpack_strips();
          }
        }
      }
    } else if (rows_ == nullptr && scatters(a.source, a.transposed)) {
      scatters_ = true;
      if (Executor::is_serial || ex.atomics_forbidden) {
        sort(a.source);
      } else {
        coordinates_ = coordinates_of(ex, a.source);
      }
    }
  }

  void operator()(const panel<X>& p) const {
    if (by_columns_) {
      multiply_each_column(p);
    } else if (pairs_.pattern.stored > 0) {
      multiply_rows(ex_, pairs_, p);
    } else if (rows_ != nullptr) {
      if (rows_->pattern.stored == 0) {
        return finish_panel(ex_, p, nullptr);
      }
      multiply_rows(ex_,
                    row_batch<A>{rows_->pattern,
                                 {values_, rows_->map},
                                 rows_ == &sorted_ ? nullptr : &a_.planned()->tiles},
                    p);
    } else if (a_.packed != nullptr && coordinates_.stored == 0) {
      multiply_optimized(p);
    } else if (!scatters_) {
      std::visit([&](const auto& format) { multiply(format, values_, p); }, a_.source);
    } else if constexpr (!Executor::is_serial) {
      scatter(ex_, coordinates_, {a_.stored().structure, a_.transposed}, values_, p);
    }
  }

 private:
  void sort(const pattern& entries) {
    sorted_ = order_rows(ex_, entries, a_.transposed);
    rows_ = &sorted_;
  }

  /// A strip has room for the sums of only one column.
  void multiply_each_column(const panel<X>& p) const {
    if constexpr (!Executor::is_serial && is_packable<A> && std::same_as<A, X>) {
      X* const x = ex_.template scratch<X>(scratch_area::second_factor, p.depth + p.rows);
      const product<X, X> of_vector{.alpha = p.alpha,
                                    .x = x,
                                    .y = x + p.depth,
                                    .x_size = p.depth,
                                    .y_size = p.rows,
                                    .conjugate = p.conjugate};
      const cell_steps steps{.row = p.x.pitch / int64_t{sizeof(X)}, .column = 1};
      for (int64_t i = 0; i < p.count * p.width; ++i) {
        const auto* const first = reinterpret_cast<const X*>(p.x.of(i / p.width)) + i % p.width;
        pack_rows<X>(ex_, {first, steps}, {1, p.depth, 1}, 1, x);
        with_packed_view<A>(ex_, a_, [&](const auto& view) {
          scatters_ ? scatter_transposed(ex_, view, of_vector)
                    : multiply_packed(ex_, view, of_vector);
        });
        panel_output<X> column = part_of<X>(p, i / p.width, 1, i % p.width, 1);
        column.alpha = {X{1}};
        finish_panel(ex_, column, of_vector.y);
      }
    }
  }

  /// A value and its column go together where they can, which halves the scattered stores.
  void unpack_strips() {
    const auto& pattern = std::get<strips::encoded_pattern>(*direction_of(a_).pattern);
    const int64_t count = a_.packed->entries;
    const int64_t bytes_each = sizeof(A) + (scatters_ ? sizeof(int32_t) : sizeof(A));
    A* const values = reinterpret_cast<A*>(
        ex_.template scratch<std::byte>(scratch_area::second_factor, count * bytes_each));
    auto* const columns = reinterpret_cast<int32_t*>(values + (scatters_ ? count : 1));
    const auto& numbers = std::get<strips::encoded_values>(*direction_of(a_).values);
    scatters_ ? unpack(ex_, pattern, numbers, {columns}, values)
              : unpack_in_pairs(ex_, pattern, numbers, values);
    values_ = values;
    const csr_pattern rows{
        {scatters_ ? a_.cols : a_.rows, scatters_ ? a_.rows : a_.cols, count, 0, ex_.space()},
        pattern.offsets.array(),
        erase(columns)};
    if (scatters_) {
      coordinates_ = coordinates_of(ex_, rows);
    } else {
      pairs_ = {.pattern = rows,
                .values = {values},
                .column_step = 2 * sizeof(A) / sizeof(int32_t),
                .value_spacing = 2};
    }
  }

  void unpack_slices() {
    const int64_t count = a_.packed->entries;
    const auto indices = ex_.template allocate<int32_t>(2 * count);
    unpacked_ = ex_.template allocate<A>(count);
    list_entries(packed_view<A>(a_), indices.data(), indices.data() + count, unpacked_.data());
    values_ = unpacked_.data();
    sort(coo_pattern{
        {a_.cols, a_.rows, count}, erase(indices.data()), erase(indices.data() + count)});
  }

  void multiply_optimized(const panel<X>& p) const {
    if constexpr (is_packable<A>) {
      if (!scatters_) {
        multiply_packed(ex_, packed_view<A>(a_), p);
      } else if constexpr (!Executor::is_serial) {
        scatter_transposed(ex_, packed_view<A>(a_), p);
      }
    }
  }

  void multiply(const csr_pattern& a, const A* values, const panel<X>& p) const {
    multiply_rows(
        ex_, row_batch<A>{a, {values}, nullptr, a_.batch.strides.offsets, a_.batch.strides.indices},
        p);
  }

  void multiply(const coo_pattern& a, const A* values, const panel<X>& p) const {
    multiply_rows(
        ex_,
        row_batch<A>{
            .pattern = compressed_in_scratch(ex_, a), .values = {values}, .column_step = a.step},
        p);
  }

  void multiply(const ell_pattern& a, const A* values, const panel<X>& p) const {
    multiply_runs(ex_, row_runs(a), values, p);
  }

  void multiply(const hybrid_pattern& a, const A* values, panel<X> p) const {
    if (a.regular.stored > 0) {
      multiply(a.regular, values, p);
      p.beta = {sum_of<X>{1}};
      p.addend = {p.y, p.steps};
    }
    if (a.overflow.stored > 0) {
      multiply(a.overflow, values + a.regular.stored, p);
    }
  }

  void multiply(const block_pattern& a, const A* values, const panel<X>& p) const {
    multiply_blocks(ex_, a, values, p);
  }

  void multiply(const diagonal_pattern& a, const A* values, const panel<X>& p) const {
    multiply_runs(ex_, row_runs(a, a_.transposed), values, p);
  }

  void multiply(const dense_pattern& a, const A* values, const panel<X>& p) const {
    multiply_blocks(ex_, as_one_block(a, a_.transposed), values, p);
  }

  Executor& ex_;
  const sparse_operand& a_;
  const A* values_;
  /// Null unless the matrix is taken as CSR that is not its own.
  const row_order* rows_;
  bool scatters_ = false;
  bool by_columns_ = false;
  row_order sorted_;
  buffer<A> unpacked_;
  row_batch<A> pairs_;
  coo_pattern coordinates_;
};

/// Whether one kernel can take several matrices of the batch.
bool goes_together(const sparse_operand& a) {
  return (a.batch.strides.offsets == 0 && a.batch.strides.indices == 0) ||
         (std::holds_alternative<csr_pattern>(a.source) && !scatters(a.source, a.transposed));
}

template <class A, class Executor, class X>
void multiply_in_parts(Executor& ex, const sparse_operand& a, const dense_operand& b,
                       const panel_output<X>& c) {
  constexpr int64_t most_columns = panel_bytes / sizeof(sum_of<X>);
  // Several matrices go together only while the scratch that they may need stays small.
  constexpr int64_t most_cells = int64_t{1} << 24;
  const int64_t cells =
      (a.rows + a.cols + a.stored().stored / 128) * smaller(c.width, most_columns);
  const int64_t at_once =
      goes_together(a) ? std::clamp<int64_t>(most_cells / cells, 1, panel_matrices) : 1;
  const bool is_empty =
      !a.leaves_rows() && (a.stored().stored == 0 || a.cols == 0 || is_known_zero(ex, c.alpha));
  const bool varies = a.batch.count > 1;
  const int64_t step = takes_one_column<A, X> && c.width == 1 ? 1 : lane_elements<X>;
  sparse_operand own = a;
  own.batch.strides = {};
  std::optional<panel_multiplier<Executor, A, X>> multiply;
  for (int64_t matrix = 0; matrix < c.count; matrix += at_once) {
    if (varies) {
      multiply.reset();
      own = a.matrix_at(matrix);
      own.batch.strides = a.batch.strides;
    }
    if (!is_empty && !multiply) {
      multiply.emplace(ex, own, c.count * c.width);
    }
    for (int64_t column = 0; column < c.width; column += most_columns) {
      const panel_output<X> part = part_of(c, matrix, at_once, column, most_columns);
      if (!multiply) {
        finish_panel(ex, part, nullptr);
        continue;
      }
      const bool reads_b = a.cols > 0 && !is_known_zero(ex, c.alpha);
      const panel_rows x =
          reads_b ? rows_for_kernels<X, X>(ex, scratch_area::aligned_x, b.from(matrix, column),
                                           {part.count, a.cols, part.width}, step)
                  : panel_rows{};
      (*multiply)({part, x, a.cols, a.conjugated, own.batch.strides.values});
    }
  }
}

}  // namespace

template <class A, class X>
void multiply_panels(context& ctx, const sparse_operand& a, const dense_operand& b,
                     const panel_output<X>& c) {
  check_panel_limits(a);
  if (c.rows > 0 && c.width > 0) {
    dispatch(ctx, [&](auto& ex) { multiply_in_parts<A>(ex, a, b, c); });
  }
}

#define INSTANTIATE(A, X)                                                                 \
  template void multiply_panels<A>(context&, const sparse_operand&, const dense_operand&, \
                                   const panel_output<X>&);
STIPPLE_FOR_EACH_PAIR(INSTANTIATE)

}  // namespace stipple::detail
