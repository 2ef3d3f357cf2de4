// Sweeps in a CUDA graph.
#include <cuda_runtime_api.h>

#include <stipple/sweeps.hpp>

#include "support/backends.hpp"
#include "support/forms.hpp"
#include "support/shapes.hpp"

namespace {

void check_captured_sweeps(cudaStream_t stream) {
  auto ctx = st::context::cuda(st::context::current_device, stream);
  const sparsity shape = grid(60, 50);
  const auto matrix = as_csr(ctx, shape, random_values<double>(shape.nnz(), 1));
  auto a = st::prepare_sweeps(ctx, st::lower(matrix));
  const st::vector<double> b(ctx, random_values<double>(shape.rows, 2));
  st::vector<double> x(ctx, shape.rows, not_a_number<double>);
  st::vector<double> expected(ctx, shape.rows);

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  EXPECT_NO_THROW(st::apply_sweeps(ctx, a, 5, b, x));
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiate(&executable, graph), cudaSuccess);
  for (std::uint64_t seed = 3; seed < 5; ++seed) {
    a.update_values(ctx, st::vector<double>(ctx, random_values<double>(shape.nnz(), seed)));
    EXPECT_EQ(cudaGraphLaunch(executable, stream), cudaSuccess);
    st::apply_sweeps(ctx, a, 5, b, expected);
    EXPECT_TRUE(st::to_host(ctx, x) == st::to_host(ctx, expected));
  }
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
}

TEST(SweepsGraph, FixedSweepsAreCapturedAndSeeNewValues) {
  if (!st::context::cuda_available()) {
    GTEST_SKIP() << "no GPU";
  }
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  check_captured_sweeps(stream);
  cudaStreamDestroy(stream);
}

}  // namespace
