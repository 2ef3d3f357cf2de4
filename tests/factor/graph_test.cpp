// Factoring and applying in a CUDA graph.
#include <cuda_runtime_api.h>

#include "factor/product_check.hpp"
#include "support/shapes.hpp"

namespace {

TEST(FactorGraph, ANumericStepAndAnApplyAreCaptured) {
  if (!st::context::cuda_available()) {
    GTEST_SKIP() << "no GPU";
  }
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  const std::shared_ptr<CUstream_st> owner(stream, cudaStreamDestroy);
  auto ctx = st::context::cuda(st::context::current_device, stream);
  const sparsity a = grid(70, 60);
  auto matrix = as_csr(ctx, a, tame_values<double>(a, 1));
  const auto plan = st::plan_ilu0(ctx, matrix);
  auto m = st::factor_incompletely(ctx, matrix);
  const st::vector<double> b(ctx, random_values<double>(a.rows, 2));
  st::vector<double> x(ctx, a.rows);

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  plan.queue_factor(ctx, matrix.values(), matrix.values());
  m.apply(ctx, b, x);
  EXPECT_TRUE(fails_with(st::errc::invalid_argument, "capture",
                         [&] { plan.factor(ctx, matrix.values(), matrix.values()); }));
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiate(&executable, graph), cudaSuccess);
  for (std::uint64_t seed = 3; seed < 5; ++seed) {
    st::copy(ctx, tame_values<double>(a, seed), matrix.values());
    const auto rows = rows_of(ctx, matrix);
    m.update_values(ctx, matrix.values());
    ASSERT_EQ(cudaGraphLaunch(executable, stream), cudaSuccess);
    EXPECT_TRUE(product_is(rows, split_factors(rows_of(ctx, matrix), false)));
    const auto replayed = st::to_host(ctx, x);
    m.apply(ctx, b, x);
    EXPECT_EQ(replayed, st::to_host(ctx, x));
  }
  st::copy(ctx, std::vector<double>(a.nnz()), matrix.values());
  ASSERT_EQ(cudaGraphLaunch(executable, stream), cudaSuccess);
  EXPECT_TRUE(fails_with(st::errc::bad_pivot, "row 0 is zero", [&] { ctx.synchronize(); }));
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
}

}  // namespace
