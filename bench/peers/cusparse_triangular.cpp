// cuSPARSE's triangular solves.
#include "machine/cuda_support.hpp"
#include "peers/cusparse_operands.hpp"
#include "peers/substitution.hpp"

namespace stipple::bench {
namespace {

template <class Object, class Create, class Destroy, class... Arguments>
std::shared_ptr<Object> created(Create* create, Destroy* destroy, const Arguments&... arguments) {
  Object* raw = nullptr;
  check_cusparse(create(&raw, arguments...), "creating a descriptor");
  return {raw, destroy};
}

/// `invoke(function, last...)` passes the arguments that the three steps share.
template <class Invoke, class Size, class Analyse, class Solve>
substitution_calls prepare_steps(const Invoke& invoke, Size* size, Analyse* analyse, Solve* solve) {
  std::size_t bytes = 0;
  check_cusparse(invoke(size, &bytes), "the size of the buffer");
  const auto buffer = device_buffer(bytes);
  substitution_calls calls{[=] { check_cusparse(invoke(analyse, buffer.get()), "the analysis"); },
                           [invoke, solve, buffer] { check_cusparse(invoke(solve), "the solve"); }};
  calls.analyse();
  return calls;
}

}  // namespace

substitution_calls prepare_cusparse(const substitution& job, void* stream) {
  cusparseHandle_t handle = cusparse_handle(stream);
  const auto a = cusparse_csr(job.types, job.a);
  cusparseFillMode_t lower = CUSPARSE_FILL_MODE_LOWER;
  check_cusparse(STIPPLE_CUSPARSE(cusparseSpMatSetAttribute)(a.get(), CUSPARSE_SPMAT_FILL_MODE,
                                                             &lower, sizeof lower),
                 "cusparseSpMatSetAttribute");
  const auto op = cusparse_operation(job.op);
  const auto type = cuda_type(job.types.type);
  const host_scalar alpha(job.types.type, job.alpha);
  if (job.width == 1) {
    const auto b = cusparse_input_vector(job.a.rows, job.b, job.types.type);
    const auto x = created<cusparseDnVecDescr>(STIPPLE_CUSPARSE(cusparseCreateDnVec),
                                               STIPPLE_CUSPARSE(cusparseDestroyDnVec), job.a.rows,
                                               job.x, type);
    const auto plan = created<cusparseSpSVDescr>(STIPPLE_CUSPARSE(cusparseSpSV_createDescr),
                                                 STIPPLE_CUSPARSE(cusparseSpSV_destroyDescr));
    const auto invoke = [=](auto* function, auto*... last) {
      return function(handle, op, &alpha, a.get(), b.get(), x.get(), type,
                      CUSPARSE_SPSV_ALG_DEFAULT, plan.get(), last...);
    };
    return prepare_steps(invoke, STIPPLE_CUSPARSE(cusparseSpSV_bufferSize),
                         STIPPLE_CUSPARSE(cusparseSpSV_analysis),
                         STIPPLE_CUSPARSE(cusparseSpSV_solve));
  }
  const auto b = created<const cusparseDnMatDescr>(
      STIPPLE_CUSPARSE(cusparseCreateConstDnMat), STIPPLE_CUSPARSE(cusparseDestroyDnMat),
      job.a.rows, job.width, job.width, job.b, type, CUSPARSE_ORDER_ROW);
  const auto x = created<cusparseDnMatDescr>(STIPPLE_CUSPARSE(cusparseCreateDnMat),
                                             STIPPLE_CUSPARSE(cusparseDestroyDnMat), job.a.rows,
                                             job.width, job.width, job.x, type, CUSPARSE_ORDER_ROW);
  const auto plan = created<cusparseSpSMDescr>(STIPPLE_CUSPARSE(cusparseSpSM_createDescr),
                                               STIPPLE_CUSPARSE(cusparseSpSM_destroyDescr));
  const auto invoke = [=](auto* function, auto*... last) {
    return function(handle, op, CUSPARSE_OPERATION_NON_TRANSPOSE, &alpha, a.get(), b.get(), x.get(),
                    type, CUSPARSE_SPSM_ALG_DEFAULT, plan.get(), last...);
  };
  return prepare_steps(invoke, STIPPLE_CUSPARSE(cusparseSpSM_bufferSize),
                       STIPPLE_CUSPARSE(cusparseSpSM_analysis),
                       STIPPLE_CUSPARSE(cusparseSpSM_solve));
}

substitution_calls prepare_cusparse_bsr(const substitution& job, int variant, void* stream) {
  const legacy_matrix a(job.a, job.types);
  const auto lower = cusparse_general_matrix(job.types.base);
  const auto plan = created<bsrsv2Info>(STIPPLE_CUSPARSE(cusparseCreateBsrsv2Info),
                                        STIPPLE_CUSPARSE(cusparseDestroyBsrsv2Info));
  const auto policy =
      variant == 0 ? CUSPARSE_SOLVE_POLICY_NO_LEVEL : CUSPARSE_SOLVE_POLICY_USE_LEVEL;
  const auto invoke = [handle = cusparse_handle(stream), job, a](auto* function, auto... rest) {
    check_cusparse(function(handle, cusparse_direction(job.a.block), cusparse_operation(job.op),
                            a.rows, a.count, rest...),
                   "bsrsv2");
  };
  const char type = job.types.type;
  int bytes = 0;
  invoke(STIPPLE_CUSPARSE_TYPED(type, bsrsv2_bufferSize), lower.get(), a.values, a.outer, a.inner,
         a.height, plan.get(), &bytes);
  const auto buffer = device_buffer(bytes);
  substitution_calls calls{[=, analyse = STIPPLE_CUSPARSE_TYPED(type, bsrsv2_analysis)] {
                             invoke(analyse, lower.get(), a.values, a.outer, a.inner, a.height,
                                    plan.get(), policy, buffer.get());
                           },
                           [=, alpha = host_scalar(type, job.alpha),
                            solve = STIPPLE_CUSPARSE_TYPED(type, bsrsv2_solve)] {
                             invoke(solve, as_doubles(&alpha), lower.get(), a.values, a.outer,
                                    a.inner, a.height, plan.get(), as_doubles(job.b),
                                    static_cast<double*>(job.x), policy, buffer.get());
                           }};
  calls.analyse();
  return calls;
}

}  // namespace stipple::bench
