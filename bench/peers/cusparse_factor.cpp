// cuSPARSE factors in place, so each call first copies the values.
#include <format>

#include "machine/cuda_support.hpp"
#include "peers/cusparse_library.hpp"
#include "peers/factorisation.hpp"

namespace stipple::bench {
namespace {

/// The four families of routines differ in their names, and in the arguments for blocks.
class factoriser {
 public:
  factoriser(const factor_task& task, cusparseSolvePolicy_t policy, void* stream)
      : task_(task),
        policy_(policy),
        stream_(static_cast<cudaStream_t>(stream)),
        handle_(cusparse_handle(stream)),
        description_(cusparse_general_matrix(task.types.base)),
        family_(std::format("{}sr{}02", is_blocked() ? 'b' : 'c', task.cholesky ? "ic" : "ilu")) {
    if (task.types.index_bits != 32) {
      throw std::runtime_error("it takes only 32-bit indices");
    }
    const auto info_routine = [&](const char* verb) {
      return std::format("cusparse{}{}{}Info", verb, is_blocked() ? 'B' : 'C', family_.substr(1));
    };
    void* info = nullptr;
    run(info_routine("Create"), &info);
    info_.reset(info, cusparse_library().find<cusparseStatus_t(void*)>(info_routine("Destroy")));
    copy_values();
    int bytes = 0;
    on_matrix("_bufferSize", &bytes);
    buffer_ = device_buffer(bytes);
  }

  void copy_values() const {
    check_cuda(cudaMemcpyAsync(task_.factors, task_.a.values, task_.a.sizes(task_.types)[2],
                               cudaMemcpyDeviceToDevice, stream_),
               "cudaMemcpyAsync");
  }
  void analyse() const { on_matrix("_analysis", policy_, buffer_.get()); }
  void factor() const { on_matrix("", policy_, buffer_.get()); }
  void check_pivots() const {
    int row = 0;
    run("cusparseX" + family_ + "_zeroPivot", handle_, info_.get(), &row);
  }

 private:
  [[nodiscard]] bool is_blocked() const { return task_.a.format == format::bsr; }

  template <class... Arguments>
  static void run(const std::string& name, Arguments... arguments) {
    check_cusparse(cusparse_library().find<cusparseStatus_t(Arguments...)>(name)(arguments...),
                   name.c_str());
  }

  void on_matrix(const char* step, auto... last) const {
    const sparse_arrays& a = task_.a;
    const auto name =
        std::format("cusparse{:c}{}{}", std::toupper(task_.types.type), family_, step);
    const auto rows = static_cast<int>(a.block_rows());
    const auto count = static_cast<int>(a.count);
    if (is_blocked()) {
      run(name, handle_, cusparse_direction(a.block), rows, count, description_.get(),
          task_.factors, a.outer, a.inner, static_cast<int>(a.block.rows), info_.get(), last...);
    } else {
      run(name, handle_, rows, count, description_.get(), task_.factors, a.outer, a.inner,
          info_.get(), last...);
    }
  }

  factor_task task_;
  cusparseSolvePolicy_t policy_;
  cudaStream_t stream_;
  cusparseHandle_t handle_;
  std::shared_ptr<cusparseMatDescr> description_;
  std::string family_;
  std::shared_ptr<void> info_;
  std::shared_ptr<void> buffer_;
};

call prepare(const factor_task& task, cusparseSolvePolicy_t policy, void* stream) {
  const factoriser steps(task, policy, stream);
  if (task.numeric_only) {
    steps.analyse();
    return [steps] {
      steps.copy_values();
      steps.factor();
    };
  }
  return [steps] {
    steps.copy_values();
    steps.analyse();
    steps.factor();
    steps.check_pivots();
  };
}

}  // namespace

std::vector<peer> cusparse_peers(const factor_task& task, void* stream) {
  return {
      {"cusparse_levels", [=] { return prepare(task, CUSPARSE_SOLVE_POLICY_USE_LEVEL, stream); }},
      {"cusparse_no_levels",
       [=] { return prepare(task, CUSPARSE_SOLVE_POLICY_NO_LEVEL, stream); }}};
}

}  // namespace stipple::bench
