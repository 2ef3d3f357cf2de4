// Preconditioned CG on cuSPARSE and cuBLAS. Its scalars stay on the device.
#include <cublas_v2.h>

#include <cmath>
#include <numeric>
#include <stipple/vector.hpp>

#include "convert/operands.hpp"
#include "machine/cuda_support.hpp"
#include "peers/cusparse_library.hpp"
#include "peers/factorisation.hpp"
#include "peers/krylov.hpp"
#include "peers/substitution.hpp"

/// The loaded library's function of that name.
#define STIPPLE_CUBLAS(name) cublas_library().find<decltype(name)>(#name)

namespace stipple::bench {
namespace {

const shared_library& cublas_library() {
  static const shared_library library = load_cuda_library("cublas", CUBLAS_VER_MAJOR);
  return library;
}

void check_cublas(cublasStatus_t status, const char* action) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw std::runtime_error(std::string(action) + ": " +
                             STIPPLE_CUBLAS(cublasGetStatusString)(status));
  }
}

std::shared_ptr<cublasContext> cublas_handle(cudaStream_t stream) {
  // With a workspace of its own, a captured call allocates nothing. Setting the stream resets it.
  constexpr std::size_t workspace_bytes = std::size_t{32} << 20U;
  const auto workspace = device_buffer(workspace_bytes);
  cublasHandle_t raw = nullptr;
  check_cublas(STIPPLE_CUBLAS(cublasCreate_v2)(&raw), "cublasCreate");
  std::shared_ptr<cublasContext> owner(raw, [workspace, destroy = STIPPLE_CUBLAS(cublasDestroy_v2)](
                                                cublasHandle_t handle) { destroy(handle); });
  check_cublas(STIPPLE_CUBLAS(cublasSetStream_v2)(raw, stream), "cublasSetStream");
  check_cublas(STIPPLE_CUBLAS(cublasSetWorkspace_v2)(raw, workspace.get(), workspace_bytes),
               "cublasSetWorkspace");
  check_cublas(STIPPLE_CUBLAS(cublasSetPointerMode_v2)(raw, CUBLAS_POINTER_MODE_DEVICE),
               "cublasSetPointerMode");
  return owner;
}

/// The lower triangle, with its diagonal multiplied by `boost`. Columns ascend.
sparse_arrays upload_lower(context& ctx, const host_matrix& a, double boost) {
  host_matrix lower{a.rows, a.cols, tabulate<std::int32_t>(a.rows + 1, [&](auto i) {
                      return i == 0 ? 0 : a.position(i - 1, i - 1) + 1 - a.offsets[i - 1];
                    })};
  std::inclusive_scan(lower.offsets.begin(), lower.offsets.end(), lower.offsets.begin());
  lower.columns.resize(lower.offsets.back());
  lower.real.resize(lower.offsets.back());
#pragma omp parallel for
  for (std::int64_t i = 0; i < a.rows; ++i) {
    const std::int32_t length = lower.offsets[i + 1] - lower.offsets[i];
    std::copy_n(&a.columns[a.offsets[i]], length, &lower.columns[lower.offsets[i]]);
    std::copy_n(&a.real[a.offsets[i]], length, &lower.real[lower.offsets[i]]);
    lower.real[lower.offsets[i + 1] - 1] *= boost;
  }
  auto arrays = upload_pattern(ctx, {}, lower);
  copy(ctx, lower.real, typed_arrays<double, std::int32_t>(arrays, ctx.space()).values);
  return arrays;
}

class cuda_cg {
 public:
  cuda_cg(const krylov_task& task, machine& device, bool sliced = false)
      : task_(task), device_(device) {
    const product job{.rows = rows_,
                      .cols = rows_,
                      .nnz = task.a.nnz,
                      .offsets = task.a.offsets,
                      .columns = task.a.columns,
                      .values = task.a.values,
                      .x = p_.data(),
                      .y = q_.data(),
                      .alpha = 1};
    double least_us = INFINITY;
    for (const peer& each : sliced
                                ? std::vector{cusparse_sliced_ell_peer(job, task.on_host, stream_)}
                                : cusparse_peers(job, stream_)) {
      const call candidate = each.prepare();
      if (const double us = median_us(device, candidate, device.milliseconds()); us < least_us) {
        least_us = us;
        multiply_ = candidate;
      }
    }
  }

  void use_jacobi(bool in_graph) {
    batch_size_ = iterations_per_batch;
    in_graph_ = in_graph;
    set_up_ = [this] {
      launch_inverse_diagonal(stream_, rows_, task_.a.offsets, task_.a.columns, task_.a.values,
                              spare_.data());
    };
    precondition_ = [this] { launch_scaling(stream_, rows_, spare_.data(), r_.data(), z_.data()); };
  }

  /// Throws if the factorisation breaks down.
  void use_ic0(std::size_t variant, double boost) {
    const sparse_arrays lower = upload_lower(ctx_, task_.on_host, boost);
    factors_ = vector<double>(ctx_, lower.count);
    const factor_task factoring{.cholesky = true, .a = lower, .factors = factors_.data()};
    const call factor = cusparse_peers(factoring, stream_).at(variant).prepare();
    factor();
    sparse_arrays l = lower;
    l.values = factors_.data();
    const auto down = prepare_cusparse({.a = l, .b = r_.data(), .x = spare_.data()}, stream_);
    const auto up =
        prepare_cusparse({.a = l, .op = 't', .b = spare_.data(), .x = z_.data()}, stream_);
    set_up_ = [=] {
      factor();
      down.analyse();
      up.analyse();
    };
    precondition_ = [=] {
      down.solve();
      up.solve();
    };
    // A negative pivot may show only as a NaN.
    start();
    iterate();
    residual_norm();
  }

  std::int64_t solve() {
    set_up_();
    const double goal = task_.tolerance * start();
    call batch = [this] { iterate(); };
    if (in_graph_) {
      // Making the graph is part of a solve, and not of an iteration.
      if (!graph_ || task_.tolerance > 0) {
        graph_ = device_.launches()->captured(batch, 1);
      }
      batch = graph_;
    }
    std::int64_t iterations = 0;
    for (bool done = false; !done;) {
      batch();
      iterations += batch_size_;
      done = residual_norm() <= goal || iterations >= task_.max_iterations;
    }
    return iterations;
  }

 private:
  /// Returns the norm of b.
  double start() {
    const vector_view x{task_.x, rows_, memory::device};
    device_.fill(std::as_writable_bytes(std::span(x.data, x.size)), std::byte{0});
    copy(ctx_, vector_view{task_.b, rows_, memory::device}, r_);
    precondition_();
    copy(ctx_, z_, p_);
    dot(r_, z_, &scalars_->rho);
    dot(r_, r_, &scalars_->squares);
    return residual_norm();
  }

  /// Queues a batch, and the norm of its last residual.
  void iterate() {
    for (std::int64_t i = 0; i < batch_size_; ++i) {
      multiply_();
      dot(p_, q_, &scalars_->curvature);
      launch_step_length(stream_, scalars_);
      add(&scalars_->alpha, p_, task_.x);
      add(&scalars_->minus_alpha, q_, r_.data());
      precondition_();
      dot(r_, z_, &scalars_->rho);
      launch_next_direction(stream_, rows_, scalars_, z_.data(), p_.data());
    }
    dot(r_, r_, &scalars_->squares);
  }

  /// Waits.
  double residual_norm() {
    double squares = 0;
    check_cuda(cudaMemcpyAsync(&squares, &scalars_->squares, sizeof squares, cudaMemcpyDeviceToHost,
                               stream_),
               "cudaMemcpyAsync");
    check_cuda(cudaStreamSynchronize(stream_), "waiting for the residual");
    if (!std::isfinite(squares)) {
      throw std::runtime_error("its residual is not finite");
    }
    return std::sqrt(squares);
  }

  void dot(const vector<double>& u, const vector<double>& v, double* to) {
    check_cublas(dot_(handle_.get(), rows_, u.data(), 1, v.data(), 1, to), "cublasDdot");
  }

  void add(const double* factor, const vector<double>& from, double* to) {
    check_cublas(axpy_(handle_.get(), rows_, factor, from.data(), 1, to, 1), "cublasDaxpy");
  }

  const krylov_task& task_;
  machine& device_;
  context& ctx_ = device_.ctx();
  cudaStream_t stream_ = static_cast<cudaStream_t>(ctx_.stream());
  int rows_ = static_cast<int>(task_.a.rows);
  std::shared_ptr<cublasContext> handle_ = cublas_handle(stream_);
  decltype(cublasDdot_v2)* dot_ = STIPPLE_CUBLAS(cublasDdot_v2);
  decltype(cublasDaxpy_v2)* axpy_ = STIPPLE_CUBLAS(cublasDaxpy_v2);
  std::shared_ptr<void> scalar_block_ = device_buffer(sizeof(cg_scalars));
  cg_scalars* scalars_ = static_cast<cg_scalars*>(scalar_block_.get());
  vector<double> r_{ctx_, rows_};
  vector<double> z_{ctx_, rows_};
  vector<double> p_{ctx_, rows_};
  vector<double> q_{ctx_, rows_};
  /// The inverse diagonal, or what lies between two triangular solves.
  vector<double> spare_{ctx_, rows_};
  vector<double> factors_;
  /// An iteration with triangular solves takes far longer than a look.
  std::int64_t batch_size_ = 1;
  bool in_graph_ = false;
  call multiply_;
  call set_up_;
  call precondition_;
  call graph_;
};

krylov_peer jacobi_peer(const char* name, const krylov_task& task, machine& device, bool in_graph,
                        bool sliced = false) {
  return {name, [=, &task, &device]() -> solver_call {
            const auto cg = std::make_shared<cuda_cg>(task, device, sliced);
            cg->use_jacobi(in_graph);
            return [cg] { return cg->solve(); };
          }};
}

krylov_peer ic0_peer(const char* name, const krylov_task& task, machine& device,
                     std::size_t variant) {
  return {name, [=, &task, &device]() -> solver_call {
            const auto cg = std::make_shared<cuda_cg>(task, device);
            try {
              cg->use_ic0(variant, 1);
            } catch (const std::runtime_error&) {
              // The usual cure for a pivot that is not positive.
              cg->use_ic0(variant, 1.1);
            }
            return [cg] { return cg->solve(); };
          }};
}

}  // namespace

std::vector<krylov_peer> cusparse_jacobi_peers(const krylov_task& task, machine& device) {
  return {jacobi_peer("cusparse_jacobi", task, device, false),
          jacobi_peer("cusparse_jacobi_graph", task, device, true)};
}

krylov_peer cusparse_sliced_ell_peer(const krylov_task& task, machine& device) {
  return jacobi_peer("cusparse_jacobi_sliced_ell", task, device, true, true);
}

std::vector<krylov_peer> cusparse_ic0_peers(const krylov_task& task, machine& device) {
  return {ic0_peer("cusparse_ic0_levels", task, device, 0),
          ic0_peer("cusparse_ic0_no_levels", task, device, 1)};
}

}  // namespace stipple::bench
