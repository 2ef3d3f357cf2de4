// A sparse vector beside a dense one.
#include <stipple/sparse_vector.hpp>

#include "c_api/logging.hpp"
#include "c_api/operands.hpp"
#include "exec/dispatch.hpp"
#include "portable/integers.hpp"
#include "portable/validate.hpp"

namespace stipple::detail::c_api {
namespace {

struct vector_pair {
  sparse_vector_descr x;
  dense_array y;
  bool is_open_ended = false;

  template <class T>
  [[nodiscard]] any_sparse_vector<T> sparse(const call& c) const {
    any_sparse_vector<T> view;
    view.size = x.size;
    view.nnz = x.nnz;
    view.indices = x.indices;
    view.wide_indices = x.index_type == stipple_indextype_i64;
    view.values = static_cast<T*>(x.values);
    view.base = x.base;
    view.space = c.space();
    view.is_open_ended = is_open_ended;
    return view;
  }
};

/// Of y, only that it has an element if x has one is known.
vector_pair typed_pair(call& c, size nnz, array values, array indices, array y,
                       stipple_index_base base, stipple_datatype type) {
  const int64_t known = smaller<int64_t>(nnz, 1);
  return {
      {known, nnz, c.need(indices, nnz), c.need(values, nnz), stipple_indextype_i32, base, type},
      {c.need(y, nnz), known, type},
      true};
}

vector_pair described_pair(checks& c, const sparse_vector_descr& x, const dense_vector_descr& y) {
  need_length(c, y, x.size);
  need_type(c, &y, y.type, x.type);
  return {x, y};
}

template <class T>
quotient<T> factor_in(const call& c, coefficient given) {
  return quotient_of<T>(c.scalar_of<T>(given));
}

/// A null beta is one.
void add_sparse(call& c, coefficient alpha, const vector_pair& v, coefficient beta) {
  log_bench(c, "c/axpyi", v.x.type);
  context& ctx = c.ready();
  with_value(v.x.type, [&]<class T> {
    sparse_vector_ops<T>::add(
        ctx, factor_in<T>(c, alpha), v.sparse<const T>(c),
        {beta.address == nullptr ? quotient<T>{} : factor_in<T>(c, beta), v.y.as<const T>(c)},
        v.y.as<T>(c));
  });
}

void dot_sparse(call& c, const vector_pair& v, bool conjugates, result to) {
  log_bench(c, "c/doti", v.x.type);
  context& ctx = c.ready();
  with_value(v.x.type, [&]<class T> {
    const auto reduce = [&](const result_place& place) {
      return sparse_vector_ops<T>::dot(ctx, v.sparse<const T>(c), v.y.as<const T>(c), conjugates,
                                       place);
    };
    auto* address = static_cast<T*>(to.address);
    if (c.has_host_scalars()) {
      returned at_once;
      *address = deliver<T>(ctx, at_once, reduce);
    } else {
      deliver<T>(ctx, address, reduce);
    }
  });
}

/// Waits.
sparse_places valid_places(context& ctx, const sparse_vector_descr& x) {
  const sparse_places at{
      x.size, x.nnz, {{x.indices, x.index_type == stipple_indextype_i64}, x.base}};
  const int64_t outside =
      dispatch(ctx, [&](auto& ex) { return first_outside(ex, at.indices, at.count, at.size); });
  if (outside < at.count) {
    reject(complaint::value, "the index at position {} is outside the vector", outside);
  }
  return at;
}

void move_entries(call& c, const vector_pair& v, bool gathers) {
  log_bench(c, gathers ? "c/gthr" : "c/sctr", v.x.type);
  context& ctx = c.ready();
  if (bytes_of(v.x.type) == 1) {
    const sparse_places at = valid_places(ctx, v.x);
    dispatch(ctx, [&](auto& ex) {
      move_bytes(ex, at, static_cast<int8_t*>(v.x.values), static_cast<int8_t*>(v.y.values),
                 gathers);
    });
    return;
  }
  // Integers travel as the floats that have their bits.
  with_value(bytes_of(v.x.type) == 4 ? stipple_datatype_f32_r : v.x.type, [&]<class T> {
    gathers ? sparse_vector_ops<T>::gather(ctx, v.y.as<const T>(c), v.sparse<T>(c))
            : sparse_vector_ops<T>::scatter(ctx, v.sparse<const T>(c), v.y.as<T>(c));
  });
}

void rotate_pair(call& c, const vector_pair& v, coefficient cosine, coefficient sine) {
  log_bench(c, "c/roti", v.x.type);
  context& ctx = c.ready();
  with_value(v.x.type, [&]<class T> {
    sparse_vector_ops<T>::rotate(ctx, v.sparse<T>(c), v.y.as<T>(c), factor_in<T>(c, cosine),
                                 factor_in<T>(c, sine));
  });
}

void axpby(call& c, coefficient alpha, const sparse_vector_descr& x, coefficient beta,
           const dense_vector_descr& y) {
  add_sparse(c, alpha, described_pair(c, x, y), beta);
}

void gather(call& c, const dense_vector_descr& y, const sparse_vector_descr& x) {
  move_entries(c, described_pair(c, x, y), true);
}

void scatter(call& c, const sparse_vector_descr& x, const dense_vector_descr& y) {
  move_entries(c, described_pair(c, x, y), false);
}

void rot(call& c, coefficient cosine, coefficient sine, const sparse_vector_descr& x,
         const dense_vector_descr& y) {
  rotate_pair(c, described_pair(c, x, y), cosine, sine);
}

void spvv(call& c, stipple_operation trans, const sparse_vector_descr& x,
          const dense_vector_descr& y, maybe<std::byte> to, stipple_datatype compute_type,
          buffer_arguments buffer) {
  const vector_pair v = described_pair(c, x, y);
  const bool has_bytes =
      x.type == stipple_datatype_i8_r &&
      (compute_type == stipple_datatype_i32_r || compute_type == stipple_datatype_f32_r);
  if (!has_bytes) {
    need_type(c, &x, x.type, compute_type);
    need_values(c, &x, x.type);
  }
  if (buffer.memory == nullptr) {
    c.answer_buffer_size(c.need(buffer.bytes));
    return;
  }
  const result place{&c.need(to)};
  if (has_bytes) {
    const sparse_places at = valid_places(c.ready(), x);
    const int64_t sum = dispatch(c.ready(), [&](auto& ex) {
      return dot_of_bytes(ex, at, static_cast<int8_t*>(x.values), static_cast<int8_t*>(y.values));
    });
    compute_type == stipple_datatype_i32_r ? c.write(place, static_cast<int32_t>(sum))
                                           : c.write(place, static_cast<float>(sum));
  } else {
    dot_sparse(c, v, trans == stipple_operation_conjugate_transpose, place);
  }
}

void axpyi(call& c, size nnz, coefficient alpha, array values, array indices, array y,
           stipple_index_base base) {
  add_sparse(c, alpha, typed_pair(c, nnz, values, indices, y, base, c.type()), {});
}

template <bool Conjugates>
void typed_dot(call& c, size nnz, array values, array indices, array y, result to,
               stipple_index_base base) {
  dot_sparse(c, typed_pair(c, nnz, values, indices, y, base, c.type()), Conjugates, to);
}

constexpr auto doti = typed_dot<false>;
constexpr auto dotci = typed_dot<true>;

void gthr(call& c, size nnz, array y, array values, array indices, stipple_index_base base) {
  move_entries(c, typed_pair(c, nnz, values, indices, y, base, c.type()), true);
}

void gthrz(call& c, size nnz, array y, array values, array indices, stipple_index_base base) {
  const vector_pair v = typed_pair(c, nnz, values, indices, y, base, c.type());
  log_bench(c, "c/gthrz", c.type());
  with_value(c.type(), [&]<class T> {
    sparse_vector_ops<T>::gather_and_zero(c.ready(), v.y.as<T>(c), v.sparse<T>(c));
  });
}

void sctr(call& c, size nnz, array values, array indices, array y, stipple_index_base base) {
  move_entries(c, typed_pair(c, nnz, values, indices, y, base, c.type()), false);
}

void isctr(call& c, size nnz, array values, array indices, array y, stipple_index_base base) {
  move_entries(c, typed_pair(c, nnz, values, indices, y, base, stipple_datatype_i32_r), false);
}

void roti(call& c, size nnz, array values, array indices, array y, coefficient cosine,
          coefficient sine, stipple_index_base base) {
  rotate_pair(c, typed_pair(c, nnz, values, indices, y, base, c.type()), cosine, sine);
}

void gemvi_buffer_size(call& c, stipple_operation /*trans*/, size /*m*/, size /*n*/, size /*nnz*/,
                       std::size_t& bytes) {
  c.answer_buffer_size(bytes);
}

void gemvi(call& c, stipple_operation trans, size m, size n, coefficient alpha, column_array dense,
           size nnz, array values, array indices, coefficient beta, array y,
           stipple_index_base base, unused /*buffer*/) {
  const stored a = by_columns(c, {m, n}, dense);
  const extents shape = extents_of(a).under(trans);
  const vector_pair v{
      {shape.cols, nnz, c.need(indices, nnz), c.need(values, nnz), stipple_indextype_i32, base},
      vector_in(c, y, shape.rows)};
  log_bench(c, "c/gemvi", a);
  context& ctx = c.ready();
  with_value(c.type(), [&]<class T> {
    sparse_vector_ops<T>::multiply(ctx, factor_in<T>(c, alpha), a.under(trans),
                                   v.sparse<const T>(c),
                                   {factor_in<T>(c, beta), v.y.as<const T>(c)}, v.y.as<T>(c));
  });
}

}  // namespace
}  // namespace stipple::detail::c_api

#include "c_api/vectors_entries.inc"
