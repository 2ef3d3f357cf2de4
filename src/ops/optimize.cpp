#include "core/fail.hpp"
#include "core/types.hpp"
#include "exec/dispatch.hpp"
#include "ops/checks.hpp"
#include "ops/prepared.hpp"
#include "ops/validate.hpp"

namespace stipple {
namespace detail {
namespace {

template <class Executor>
std::shared_ptr<const packed_pattern> share_pattern(Executor& ex, const csr_pattern& rows,
                                                    std::size_t value_bytes) {
  if constexpr (!Executor::is_serial) {
    if (strips::suits(ex, rows)) {
      auto pattern = strips::encode_pattern(ex, rows, strip_shape(ex, value_bytes));
      piece_sums<std::byte>::reserve(ex, 2 * pattern.strip_count, value_bytes);
      return std::make_shared<const packed_pattern>(std::move(pattern));
    }
  }
  auto pattern = packed::encode_pattern(ex, rows, packing_shape(ex, rows, value_bytes));
  piece_sums<std::byte>::reserve(ex, pattern.piece_count, value_bytes);
  return std::make_shared<const packed_pattern>(std::move(pattern));
}

template <class Executor>
void pack_patterns(Executor& ex, const pattern& a, bool with_transpose, std::size_t value_bytes,
                   packed_state& state) {
  row_order rows = order_rows(ex, a, layout_of(a).by_columns);
  state.entries = rows.pattern.stored;
  state.plain = {.pattern = share_pattern(ex, rows.pattern, value_bytes),
                 .map = rows.map,
                 .sources = std::move(rows.sources)};
  if (with_transpose && state.source.structure == structure::general) {
    row_order columns = order_rows(ex, a, !layout_of(a).by_columns);
    state.transposed = {.pattern = same_pattern(ex, rows.pattern, columns.pattern)
                                       ? state.plain.pattern
                                       : share_pattern(ex, columns.pattern, value_bytes),
                        .map = columns.map,
                        .sources = std::move(columns.sources)};
  }
}

/// Changes the state only once nothing can fail any more.
template <class Executor, class T>
void pack_values(Executor& ex, const T* values, packed_state& state) {
  const auto encode = [&](const packed_direction& direction) {
    const value_source<T> source{values, direction.map};
    if constexpr (!Executor::is_serial) {
      if (const auto* const found = std::get_if<strips::encoded_pattern>(direction.pattern.get())) {
        return std::make_shared<const packed_values>(
            encode_values(ex, *found, source, state.changing));
      }
    }
    return std::make_shared<const packed_values>(encode_values(
        ex, std::get<packed::encoded_pattern>(*direction.pattern), source, state.changing));
  };
  const auto mirrors = [&](bool conjugate) {
    return !state.changing && state.transposed.pattern == state.plain.pattern &&
           same_values(ex, value_source<T>{values, state.plain.map},
                       value_source<T>{values, state.transposed.map}, state.entries, conjugate);
  };
  auto plain = encode(state.plain);
  if (state.transposed.pattern) {
    const bool symmetric = mirrors(false);
    const bool hermitian = is_complex<T> && !symmetric && mirrors(true);
    state.transposed.values = symmetric || hermitian ? plain : encode(state.transposed);
    state.transposed.conjugated = hermitian;
  }
  state.plain.values = std::move(plain);
}

/// The bytes that `of` finds in both directions, counting what they share once.
template <class Part, class Bytes>
std::size_t bytes_once(const std::shared_ptr<Part>& plain, const std::shared_ptr<Part>& transposed,
                       const Bytes& of) {
  // Unlike std::visit, this cannot throw.
  const auto in = [&](Part* part) -> std::size_t {
    const auto* const in_slices = std::get_if<0>(part);
    const auto* const in_strips = std::get_if<1>(part);
    return (in_slices != nullptr ? of(*in_slices) : 0) +
           (in_strips != nullptr ? of(*in_strips) : 0);
  };
  return in(plain.get()) + (transposed != plain ? in(transposed.get()) : 0);
}

std::size_t product_bytes(const packed::encoded_pattern& a) {
  return a.tiles.bytes() + a.pieces.bytes();
}
std::size_t product_bytes(const strips::encoded_pattern& a) { return a.bytes(); }

std::size_t map_bytes(const packed::encoded_pattern& a) { return a.offsets.storage.bytes(); }
std::size_t map_bytes(const strips::encoded_pattern& a) {
  return a.offsets.storage.bytes() + a.sources.bytes();
}

}  // namespace
}  // namespace detail

template <value T>
optimized_matrix<T>::optimized_matrix(context& ctx, const any_view<T>& a,
                                      const optimize_options& options)
    : state_(std::make_unique<detail::packed_state>(detail::packed_state{
          .device = ctx.state().device,
          .source = {a.rows, a.cols, lengths_of(a).values, a.base, a.space, a.structure},
          .changing = options.values == values::changing})) {
  if (rows() > detail::narrow_max || cols() > detail::narrow_max) {
    detail::fail(errc::over_limit,
                 "optimize takes up to 2^31 - 1 rows and columns, not {} x {}; use inspect", rows(),
                 cols());
  }
  const detail::pattern pattern = detail::validated(ctx, a, a.values);
  if (state_->source.stored > 0) {
    detail::dispatch(ctx, [&](auto& ex) {
      detail::pack_patterns(ex, pattern, options.transpose, sizeof(T), *state_);
      detail::pack_values(ex, detail::native(a.values), *state_);
    });
  }
}

template <value T>
optimized_matrix<T>::optimized_matrix(optimized_matrix&&) noexcept = default;
template <value T>
optimized_matrix<T>& optimized_matrix<T>::operator=(optimized_matrix&&) noexcept = default;
template <value T>
optimized_matrix<T>::~optimized_matrix() = default;

template <value T>
std::int64_t optimized_matrix<T>::rows() const noexcept {
  return state_ ? state_->source.rows : 0;
}

template <value T>
std::int64_t optimized_matrix<T>::cols() const noexcept {
  return state_ ? state_->source.cols : 0;
}

template <value T>
std::size_t optimized_matrix<T>::bytes() const noexcept {
  if (!state_) {
    return 0;
  }
  return detail::bytes_once(state_->plain.pattern, state_->transposed.pattern,
                            [](const auto& part) { return detail::product_bytes(part); }) +
         detail::bytes_once(state_->plain.values, state_->transposed.values,
                            [](const auto& part) { return part.bytes(); });
}

template <value T>
std::size_t optimized_matrix<T>::update_bytes() const noexcept {
  if (!state_) {
    return 0;
  }
  return state_->plain.sources.storage.bytes() + state_->transposed.sources.storage.bytes() +
         detail::bytes_once(state_->plain.pattern, state_->transposed.pattern,
                            [](const auto& part) { return detail::map_bytes(part); });
}

template <value T>
void optimized_matrix<T>::update(context& ctx, vector_view<const T> values) {
  detail::check_not_null("the optimized matrix, which was moved from,", state_.get());
  detail::check_device(ctx, state_->device);
  detail::check_vector(ctx, "values", values, state_->source.stored);
  if (values.size == 0) {
    return;
  }
  detail::dispatch(ctx, [&](auto& ex) {
    const auto* const source = detail::native(values.data);
    if (!state_->changing) {
      detail::pack_values(ex, source, *state_);
      return;
    }
    for (const auto* direction : {&state_->plain, &state_->transposed}) {
      if (direction->pattern) {
        direction->visit(ex, [&](const auto& pattern, const auto& target) {
          overwrite_values(ex, pattern,
                           detail::value_source<detail::native_t<T>>{source, direction->map},
                           target);
        });
      }
    }
  });
}

#define INSTANTIATE(T) template class optimized_matrix<T>;
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple
