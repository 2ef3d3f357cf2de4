// Triangular solves in a CUDA graph, and from two streams at once.
#include <cuda_runtime_api.h>

#include "support/shapes.hpp"
#include "triangular/systems.hpp"

namespace {

class TriangularStreams : public testing::Test {
 protected:
  void SetUp() override {
    if (!st::context::cuda_available()) {
      GTEST_SKIP() << "no GPU";
    }
  }

  /// On a new stream, which lasts as long as the test.
  st::context new_context() {
    cudaStream_t stream = nullptr;
    EXPECT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    streams_.emplace_back(stream, cudaStreamDestroy);
    return st::context::cuda(st::context::current_device, stream);
  }

 private:
  std::vector<std::shared_ptr<CUstream_st>> streams_;
};

TEST_F(TriangularStreams, TheFirstSolveIsCapturedAndSeesNewValues) {
  auto ctx = new_context();
  auto* const stream = static_cast<cudaStream_t>(ctx.stream());
  const sparsity a = grid(70, 60);
  auto matrix = as_csr(ctx, a, tame_values<double>(a, 1));
  const triangle_choice turned{.op = {true}};
  auto fast = st::optimize(ctx, st::lower(matrix));
  const auto inspected = st::inspect(ctx, turned.of(matrix));
  const auto given = random_values<double>(a.rows, 2);
  const st::vector<double> b(ctx, given);
  st::vector<double> x(ctx, a.rows);
  st::vector<double> y(ctx, a.rows);

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  st::solve_triangular(ctx, fast, b, x);
  st::solve_triangular(ctx, inspected, x, y);
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiate(&executable, graph), cudaSuccess);
  for (std::uint64_t seed = 3; seed < 6; ++seed) {
    const auto values = tame_values<double>(a, seed);
    st::copy(ctx, values, matrix.values());
    fast.update_values(ctx, matrix.values());
    EXPECT_EQ(cudaGraphLaunch(executable, stream), cudaSuccess);
    EXPECT_TRUE(solves(a, values, {}, given, st::to_host(ctx, x)));
    EXPECT_TRUE(solves(a, values, turned, st::to_host(ctx, x), st::to_host(ctx, y)));
  }
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
  EXPECT_EQ(solution_of(ctx, fast, given), st::to_host(ctx, x));
}

TEST_F(TriangularStreams, TwoStreamsShareOnePlanAndTheGpu) {
  auto first = new_context();
  auto second = new_context();
  const sparsity a = grid(800, 500);
  const auto matrix = as_csr(first, a, tame_values<double>(a, 1));
  const auto fast = st::optimize(first, st::upper(matrix));
  st::vector<double> x(first, a.rows, 1);
  st::vector<double> y(second, a.rows, 1);
  for (int run = 0; run < 10; ++run) {
    st::solve_triangular(first, fast, x, x);
    st::solve_triangular(second, fast, y, y);
  }
  EXPECT_TRUE(st::to_host(first, x) == st::to_host(second, y));
}

}  // namespace
