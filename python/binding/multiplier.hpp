// What does the products with a dense result, and the sampled ones.
#pragma once

#include <mutex>
#include <shared_mutex>

#include "binding.hpp"

namespace stipple::python {

/// Calls body.operator()<A, X>(). Half is 'e', and bfloat16 is 'E'.
void with_pair(char matrix, char dense, const auto& body) {
  if (matrix == 'e') {
    return body.template operator()<half, half>();
  }
  if (matrix == 'E') {
    return body.template operator()<bfloat16, bfloat16>();
  }
  with_value(matrix, [&]<class A> {
    with_value(dense, [&]<class X> {
      if constexpr (product_types<A, X, X>) {
        body.template operator()<A, X>();
      } else {
        throw nb::type_error("there is no product of these types");
      }
    });
  });
}

template <class X>
sum_t<X> factor_for(coefficient given) {
  if constexpr (std::floating_point<sum_t<X>>) {
    return static_cast<sum_t<X>>(given.real());
  } else {
    return static_cast<X>(given);
  }
}

/// A plan of a pattern, or a packed copy of a matrix.
class multiplier {
 public:
  multiplier(char type, const any_pattern& a, std::shared_ptr<const detail::product_plan> plan = {})
      : type_(type), rows_(a.rows), cols_(a.cols), plan_(std::move(plan)) {}

  static multiplier inspected(place where, char type, const any_pattern& a, address values,
                              bool transpose) {
    multiplier result(type, a);
    with_pair(type, type, [&]<class A, class /*X*/> {
      result.plan_ = released(where, [&](context& ctx) {
        return detail::inspect(ctx, a, pointer_to<const A>(values), sizeof(A), {transpose});
      });
    });
    return result;
  }

  static multiplier optimized(place where, char type, const any_pattern& a, address values,
                              bool transpose, bool changing) {
    multiplier result(type, a);
    run(where, type, [&]<class T>(context& ctx) {
      result.packed_ = std::make_shared<optimized_matrix<T>>(optimize(
          ctx, view_with<T>(a, values), {transpose, changing ? values::changing : values::steady}));
    });
    return result;
  }

  /// If so, it reads none of the matrix's arrays.
  [[nodiscard]] bool is_packed() const { return packed_ != nullptr; }

  void update(place where, vector_argument values) {
    run(where, type_, [&]<class T>(context& ctx) {
      const std::scoped_lock alone(*guard_);
      packed<T>().update_values(ctx, vector_in<const T>(ctx, values));
    });
  }

  void multiply_vector(place where, char type, address values, bool transposed, bool conjugated,
                       address x, address y, coefficient alpha, coefficient beta) const {
    with_operand(where, type, values, [&]<class X>(context& ctx, auto a) {
      const auto result = vector_in<X>(ctx, {y, transposed ? cols_ : rows_});
      multiply(ctx, scaled(factor_for<X>(alpha), under(a, transposed, conjugated)),
               vector_in<const X>(ctx, {x, transposed ? rows_ : cols_}),
               scaled(factor_for<X>(beta), result), result);
    });
  }

  void multiply_dense(place where, char type, address values, bool transposed, bool conjugated,
                      const dense_argument& x, const dense_argument& y, coefficient alpha,
                      coefficient beta, int64_t count, int64_t value_step) const {
    with_operand(where, type, values, [&]<class X>(context& ctx, auto a) {
      const auto each = [&](const auto& first, int64_t step) {
        return batched(first, step == 0 ? 1 : count, {.values = step});
      };
      const auto result = batched(dense_in<X>(ctx, y), count, {.values = std::get<5>(y)});
      multiply(
          ctx, scaled(factor_for<X>(alpha), each(under(a, transposed, conjugated), value_step)),
          each(dense_in<X>(ctx, x), std::get<5>(x)), scaled(factor_for<X>(beta), result), result);
    });
  }

  /// For each of `count` pairs, the entries of left * right.
  void sample(place where, bool transposed, const dense_argument& left, const dense_argument& right,
              vector_argument to, int64_t count) const {
    with_operand(where, type_, to.first,
                 [&]<class X, class View>(context& ctx, detail::typed_operand<View> a) {
                   if constexpr (std::same_as<typename View::value_type, X>) {
                     for (int64_t matrix = 0; matrix < count; ++matrix) {
                       auto values = vector_in<X>(ctx, to);
                       values.data += matrix * values.size;
                       multiply_sampled(ctx, dense_in<X>(ctx, left, matrix),
                                        dense_in<X>(ctx, right, matrix),
                                        under(a, transposed, false), values);
                     }
                   }
                 });
  }

  /// `a` is the pattern that was inspected.
  void copy_diagonal(place where, const any_pattern& a, address values, int64_t offset,
                     vector_argument to) const {
    run(where, type_, [&]<class T>(context& ctx) {
      detail::editor<T>::diagonal(ctx, view_with<T>(a, values), offset, vector_in<T>(ctx, to),
                                  plan_.get());
    });
  }

 private:
  template <class T>
  [[nodiscard]] optimized_matrix<T>& packed() const {
    return *static_cast<optimized_matrix<T>*>(packed_.get());
  }

  /// Runs work<X>(context, operand) without the GIL.
  void with_operand(place where, char dense, address values, const auto& work) const {
    with_pair(type_, dense, [&]<class A, class X> {
      released(where, [&](context& ctx) {
        detail::typed_operand<any_view<A>> a{
            {detail::planned_matrix{plan_.get(), pointer_to<const A>(values)}}};
        const std::shared_lock reading(*guard_);
        if constexpr (value<A>) {
          a = packed_ ? detail::operand_of(packed<A>()) : a;
        }
        work.template operator()<X>(ctx, a);
      });
    });
  }

  char type_;
  int64_t rows_;
  int64_t cols_;
  std::shared_ptr<const detail::product_plan> plan_;
  std::shared_ptr<void> packed_;
  /// An update frees what the products of other threads would be reading.
  std::shared_ptr<std::shared_mutex> guard_ = std::make_shared<std::shared_mutex>();
};

}  // namespace stipple::python
