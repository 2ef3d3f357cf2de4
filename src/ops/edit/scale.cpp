// Changing values in place.
#include <stipple/scale.hpp>

#include "exec/dispatch.hpp"
#include "ops/checks.hpp"
#include "ops/validate.hpp"
#include "portable/edit/write.hpp"

namespace stipple::detail {
namespace {

template <class T>
pattern checked(context& ctx, const any_pattern& a, vector_view<T> values) {
  const char* const name = "the matrix's array of values";
  check_vector(ctx, name, values, lengths_of(a).values);
  array_ranges indices = check_header(a, values.data, sizeof(T));
  indices.back() = {};
  check_apart(name, bytes_of(values), indices);
  return validated(ctx, a, values.data);
}

}  // namespace

template <value T>
void value_editor<T>::scale(context& ctx, const any_pattern& a, vector_view<T> values,
                            factors of_rows, factors of_columns) {
  using N = native_t<T>;
  const pattern source = checked(ctx, a, values);
  const auto checked_factors = [&](const char* name, factors given, int64_t count) -> const N* {
    if (!given) {
      return nullptr;
    }
    check_vector(ctx, name, *given, count);
    check_apart("the matrix's array of values", bytes_of(values), name, bytes_of(*given));
    return native(given->data);
  };
  scale_factors<N> stored{checked_factors("the array of row factors", of_rows, a.rows),
                          checked_factors("the array of column factors", of_columns, a.cols)};
  if (layout_of(source).by_columns) {
    std::swap(stored.of_rows, stored.of_columns);
  }
  dispatch(ctx, [&](auto& ex) {
    const bool hermitian = is_hermitian(a.structure);
    if (a.structure != structure::general &&
        !(of_rows && of_columns &&
          same_values(ex, value_source<N>{stored.of_rows}, value_source<N>{stored.of_columns},
                      a.rows, hermitian))) {
      fail(errc::invalid_argument,
           "a {} matrix that is given by one triangle can be scaled only on both sides, by {} "
           "factors; convert it with `whole` first",
           hermitian ? "Hermitian" : "symmetric", hermitian ? "conjugate" : "equal");
    }
    scale_entries(ex, source, stored, native(values.data));
  });
}

template <value T>
void value_editor<T>::pad(context& ctx, const any_pattern& a, vector_view<T> values, T diagonal) {
  if (a.format != format::bsr && a.format != format::bsc) {
    fail(errc::invalid_argument, "only bsr and bsc have a last block to pad, and the matrix is {}",
         name_of(a.format));
  }
  const auto blocks = std::get<block_pattern>(checked(ctx, a, values));
  if (a.rows != a.cols || blocks.height != blocks.breadth) {
    fail(errc::shape_mismatch,
         "padding needs a square matrix of square blocks, not {} x {} with blocks of {} x {}",
         a.rows, a.cols, a.block.rows, a.block.cols);
  }
  if (a.rows % blocks.height == 0) {
    return;
  }
  dispatch(ctx, [&](auto& ex) {
    const int64_t first = first_corner_block(ex, blocks);
    if (first == blocks.blocks) {
      fail(errc::invalid_matrix,
           "the last diagonal block, at block row {0} and block column {0}, is not stored",
           blocks.block_rows() - 1 + a.base);
    }
    pad_corner_blocks(ex, blocks, first, bits_as<native_t<T>>(diagonal), native(values.data));
    ex.synchronize();
  });
}

#define INSTANTIATE(T) template struct value_editor<T>;
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple::detail
