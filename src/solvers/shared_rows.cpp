#include "solvers/shared_rows.hpp"

#include "exec/dispatch.hpp"
#include "ops/combine/job.hpp"
#include "ops/owner.hpp"
#include "portable/convert/targets.hpp"

namespace stipple::detail {

template <class T>
shared_rows<T>::shared_rows(any_matrix<T> owner)
    : view_(owner.view()),
      own_values_(owner.values().data),
      plan_(owner.state()->plan),
      pattern_keeper_(std::make_shared<any_matrix<T>>(std::move(owner))) {}

template <class T>
shared_rows<T>::shared_rows(context& ctx, const any_view<T>& a) : view_(a) {
  plan(ctx);
}

template <class T>
shared_rows<T>::shared_rows(context& ctx, row_order rows) {
  const csr_pattern a = rows.pattern;
  view_ = {{.wide_indices = a.columns.wide,
            .wide_offsets = a.offsets.wide,
            .rows = a.rows,
            .cols = a.cols,
            .nnz = a.stored,
            .base = a.base,
            .space = ctx.space(),
            .offsets = a.offsets.data,
            .columns = a.columns.data}};
  rows.sources = {};
  pattern_keeper_ = std::make_shared<row_order>(std::move(rows));
  plan(ctx);
  *this = with_own_values(ctx);
}

template <class T>
void shared_rows<T>::plan(context& ctx) {
  if (nnz() > 0) {
    plan_ = plan_product(ctx, view_, pattern(), sizeof(T), false);
  }
}

template <class T>
shared_rows<T> shared_rows<T>::with_own_values(context& ctx) const {
  const auto values = std::make_shared<vector<T>>(unchecked, ctx, nnz());
  shared_rows result = with_values(values->data());
  result.own_values_ = values->data();
  result.values_keeper_ = values;
  return result;
}

template <class T>
shared_rows<T> shared_rows<T>::with_values(const T* values) const {
  shared_rows result;
  result.view_ = view_;
  result.view_.values = values;
  result.plan_ = plan_;
  result.pattern_keeper_ = pattern_keeper_;
  result.outside = outside;
  return result;
}

template <class T>
shared_rows<T> shared_rows<T>::own_block() const {
  shared_rows result = *this;
  result.outside = nullptr;
  return result;
}

template <class T>
shared_rows<T> shared_rows<T>::filled(
    context& ctx, const any_pattern& header,
    const std::function<void(const csr_pattern&, native_t<T>*)>& fill) {
  any_matrix<T> result(allocate_matrix(ctx, header, ranges_of(header, nullptr, sizeof(T))));
  fill(std::get<csr_pattern>(resolve(result.view())), native(result.values().data));
  plan_owner(ctx, *result.state(), sizeof(T));
  return shared_rows(std::move(result));
}

template <class T>
shared_rows<T> shared_rows<T>::transpose(context& ctx) const {
  const any_pattern header{.wide_indices = view_.wide_indices,
                           .wide_offsets = view_.wide_offsets,
                           .rows = view_.cols,
                           .cols = view_.rows,
                           .nnz = nnz(),
                           .space = ctx.space()};
  shared_rows result = filled(ctx, header, [&](const csr_pattern& to, native_t<T>* to_values) {
    if (nnz() == 0) {
      return write_empty_offsets(ctx, to);
    }
    dispatch(ctx, [&](auto& ex) {
      detail::transpose(ex, pattern(), to, value_mover<native_t<T>>{values(), to_values});
    });
  });
  result.outside = outside ? std::make_shared<const border>(outside->transpose()) : nullptr;
  return result;
}

template <class T>
csr_pattern shared_rows<T>::pattern() const {
  return std::get<csr_pattern>(resolve(view_));
}

template <class T>
typed_operand<any_view<T>> shared_rows<T>::plain() const {
  if (!plan_) {
    return operand_of(view_);
  }
  return {{planned_matrix{plan_.get(), view_.values}}};
}

template <class T>
typed_operand<any_view<T>> shared_rows<T>::quickest() const {
  if (packed_ == nullptr) {
    return plain();
  }
  return {{packed_}};
}

template <class T>
bool shared_rows<T>::is_packed(bool both_ways) const {
  return packed_ != nullptr && (packed_both_ways_ || !both_ways);
}

template <class T>
void shared_rows<T>::pack(context& ctx, bool both_ways) {
  packed_ = nullptr;
  own_packed_.reset();
  own_packed_ = std::make_shared<optimized_matrix<T>>(ctx, view_, optimize_options{both_ways});
  packed_ = own_packed_->state();
  packed_both_ways_ = both_ways;
  if (outside) {
    outside->is_to_be_packed = true;
  }
}

template <class T>
void shared_rows<T>::borrow_packed(const optimized_matrix<T>& packed) {
  packed_ = packed.state();
  packed_both_ways_ =
      packed_->transposed.pattern != nullptr || packed_->source.structure != structure::general;
}

template <class T>
void shared_rows<T>::repack(context& ctx) {
  packed_ = nullptr;
  if (own_packed_) {
    own_packed_->update_values(ctx, own_values());
    packed_ = own_packed_->state();
  }
}

template <class T>
shared_rows<T> unpacked(context& ctx, const packed_state& a) {
  const any_pattern header{.wide_offsets = a.entries >= narrow_max,
                           .rows = a.source.rows,
                           .cols = a.source.cols,
                           .nnz = a.entries,
                           .base = a.source.base,
                           .space = ctx.space()};
  return shared_rows<T>::filled(ctx, header, [&](const csr_pattern& to, native_t<T>* values) {
    if (a.entries == 0) {
      return write_empty_offsets(ctx, to);
    }
    dispatch(ctx, [&](auto& ex) {
      a.plain.visit(ex, [&](const auto& indices, const auto& numbers) {
        copy_indices(ex, indices.offsets.reader(), to.rows + 1, writer_of(to.offsets, to.base));
        unpack(ex, indices, numbers, writer_of(to.columns, to.base), values);
      });
    });
  });
}

#define INSTANTIATE(T)           \
  template class shared_rows<T>; \
  template shared_rows<T> unpacked(context&, const packed_state&);
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple::detail
