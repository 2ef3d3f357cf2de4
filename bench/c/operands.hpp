// One matrix, as both the C and the C++ interface take it.
#pragma once

#include <stipple/stipple.h>

#include <stipple/stipple.hpp>

#include "cases.hpp"

namespace stipple::bench {

/// Throws the last error unless the status is success.
void check(stipple_status status);

/// The same work through each interface.
struct twin_calls {
  call through_c;
  call through_cpp;
};

class c_operands {
  std::vector<std::shared_ptr<const void>> kept_;

 public:
  c_operands(context& context, const csr_matrix<double>& source);

  /// Lives as long as the operands.
  template <class Object>
  Object& keep(Object object) {
    const auto owner = std::make_shared<Object>(std::move(object));
    kept_.push_back(owner);
    return *owner;
  }

  template <class Object, class Destroy, class... Parameters>
  Object make(stipple_status (*create)(Object*, Parameters...), Destroy destroy,
              std::type_identity_t<Parameters>... arguments) {
    Object object = nullptr;
    check(create(&object, arguments...));
    kept_.emplace_back(object, destroy);
    return object;
  }

  /// Where both calls leave their results, which are compared.
  vector_view<double> result(std::int64_t size);
  vector_view<int> result_indices(std::int64_t size);
  void reset_results();
  std::pair<std::vector<double>, std::vector<int>> results();

  vector_view<double> input(std::int64_t size);
  stipple_dnvec_descr descr_of(vector_view<double> vector);
  stipple_spmat_descr descr_of_matrix();

  context& ctx;
  /// Square, with a dominant diagonal.
  csr_matrix<double> matrix;
  const csr_view<double> a;
  const int n;
  const int nnz;
  stipple_handle handle;
  stipple_mat_descr descr;
  stipple_mat_info info;
  const double one = 1;
  const double zero = 0;

 private:
  std::vector<vector_view<double>> results_;
  std::vector<vector_view<int>> result_indices_;
};

struct c_case {
  const char* name;
  twin_calls (*prepare)(c_operands& o);
};

/// Those whose results are dense, and those that count and fill.
std::span<const c_case> computing_cases();
std::span<const c_case> converting_cases();

}  // namespace stipple::bench
