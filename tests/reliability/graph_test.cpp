// What a graph captured must not go with the graph.
#include <cuda_runtime_api.h>

#include "support/forms.hpp"

namespace {

TEST(GraphPitfalls, AFirstSolveIsCapturedAndThePlanOutlivesTheGraph) {
  if (!st::context::cuda_available()) {
    GTEST_SKIP() << "no GPU";
  }
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  const std::shared_ptr<CUstream_st> kept(stream, cudaStreamDestroy);
  auto ctx = st::context::cuda(st::context::current_device, stream);
  const auto l =
      as_csr<double>(ctx, {"", 3, 3, {{0, 0}, {1, 0}, {1, 1}, {2, 1}, {2, 2}}}, {2, 1, 4, 3, 5});
  const auto plan = st::inspect(ctx, st::lower(l));
  const st::vector<double> b(ctx, {2, 9, 21});
  st::vector<double> x(ctx, 3);
  const auto expect_solution = [&] {
    EXPECT_EQ(st::to_host(ctx, x), (std::vector<double>{1, 2, 3}));
    st::copy(ctx, poisoned<double>(3), x);
  };

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  st::solve_triangular(ctx, plan, b, x);
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiate(&executable, graph), cudaSuccess);
  for (int replay = 0; replay < 2; ++replay) {
    EXPECT_EQ(cudaGraphLaunch(executable, stream), cudaSuccess);
    expect_solution();
  }
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
  st::solve_triangular(ctx, plan, b, x);
  expect_solution();
}

}  // namespace
