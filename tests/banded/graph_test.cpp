// Banded solves in a CUDA graph.
#include <cuda_runtime_api.h>

#include "banded/problems.hpp"

namespace {

/// The context is new, so its scratch grows during the capture.
void check_graph(cudaStream_t stream, const arrangement& cells, int reach) {
  auto ctx = st::context::cuda(st::context::current_device, stream);
  matrices<double> a(ctx, cells, reach, uniform);
  st::vector<double> b(ctx, cells.size());
  st::vector<double> x(ctx, cells.size(), not_a_number<double>);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  EXPECT_NO_THROW(st::solve_banded(ctx, a.batch(), b, x));
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiate(&executable, graph), cudaSuccess);
  for (std::uint64_t seed = 1; seed < 3; ++seed) {
    st::copy(ctx, make_array<double>(cells, 0, uniform, seed), b);
    EXPECT_EQ(cudaGraphLaunch(executable, stream), cudaSuccess);
    st::solve_banded(ctx, a.batch(), b, b);
    EXPECT_TRUE(same_bits(st::to_host(ctx, x), st::to_host(ctx, b)));
  }
  st::copy(ctx, std::vector(cells.size(), not_a_number<double>), a.stored[reach]);
  EXPECT_EQ(cudaGraphLaunch(executable, stream), cudaSuccess);
  EXPECT_TRUE(fails_with(st::errc::bad_pivot, "in system 0", [&] { ctx.synchronize(); }));
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
}

TEST(BandedGraph, SolvesAreCaptured) {
  if (!st::context::cuda_available()) {
    GTEST_SKIP() << "no GPU";
  }
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  check_graph(stream, {20'000, 2}, 1);
  check_graph(stream, {100, 50, true}, 1);
  check_graph(stream, {100, 50, true}, 2);
  cudaStreamDestroy(stream);
}

}  // namespace
