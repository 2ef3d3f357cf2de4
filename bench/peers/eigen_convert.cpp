// Eigen's assembly and its transposed copy. Both allocate their result.
#include <Eigen/SparseCore>

#include "peers/conversion.hpp"

namespace stipple::bench {
namespace {

template <class T, int Order>
using sparse = Eigen::SparseMatrix<T, Order, std::int32_t>;

/// A call that runs `fill` on a matrix, and shows that matrix to the check.
template <class Matrix, class Fill>
call filling(const conversion_task& task, const Fill& fill) {
  return [fill, result = task.result, a = std::make_shared<Matrix>(task.to.rows, task.to.cols)] {
    fill(*a);
    result->count = a->nonZeros();
    result->outer = a->outerIndexPtr();
    result->inner = a->innerIndexPtr();
    result->values = a->valuePtr();
    result->owner = a;
  };
}

template <class T>
call prepare(const conversion_task& task) {
  const auto* outer = static_cast<const std::int32_t*>(task.from.outer);
  const auto* inner = static_cast<const std::int32_t*>(task.from.inner);
  const auto* values = static_cast<const T*>(task.from.values);
  using by_rows = sparse<T, Eigen::RowMajor>;
  if (task.kind == conversion_kind::convert) {
    const Eigen::Map<const by_rows> from(task.from.rows, task.from.cols, task.from.count, outer,
                                         inner, values);
    return filling<sparse<T, Eigen::ColMajor>>(task, [from](auto& a) { a = from; });
  }
  using triplet = Eigen::Triplet<T, std::int32_t>;
  const auto triplets = std::make_shared<host_array<triplet>>(tabulate<triplet>(
      task.from.count, [&](auto k) { return triplet(outer[k], inner[k], values[k]); }));
  return filling<by_rows>(
      task, [triplets](auto& a) { a.setFromTriplets(triplets->begin(), triplets->end()); });
}

}  // namespace

call prepare_eigen(const conversion_task& task) {
  if (task.types.index_bits != 32 || task.types.base != 0) {
    throw std::runtime_error("it is built for 32-bit indices with base 0");
  }
  return with_value_type(task.types.type, [&](auto zero) { return prepare<decltype(zero)>(task); });
}

}  // namespace stipple::bench
