// Streams and CUDA graphs through the C interface.
#include <cuda_runtime_api.h>

#include "c/fixture.hpp"

namespace {

WITH_EACH_HANDLE(c_streams);

TEST_P(c_streams, computing_is_captured_and_a_stream_may_go_before_the_next_is_set) {
  if (!GetParam().on_gpu) {
    EXPECT_EQ(stipple_set_stream(handle, reinterpret_cast<stipple_stream>(buffer)),
              stipple_status_invalid_value);
    return;
  }
  const table a = table::of(50, 50, [](int i, int j) { return i == j ? 4 : i == j + 1 ? 1 : 0; });
  const held_rows s = hold(block_rows(a, 0));
  const auto factors = hold(s.values.get());
  auto* const descr = describe(0);
  auto* const info = new_info();
  const auto one = scalar<complex>(1);
  const auto zero = scalar<complex>(0);
  const auto x = room<complex>(50);
  const auto y = room<complex>(50);
  OK(stipple_zcsrmv_analysis(handle, plain, 50, 50, s.count, descr, s.values, s.offsets, s.columns,
                             info));
  OK(stipple_zcsrsv_analysis(handle, plain, 50, s.count, descr, s.values, s.offsets, s.columns,
                             info, {}, policy, buffer));
  OK(stipple_zcsrilu0_analysis(handle, 50, s.count, descr, s.values, s.offsets, s.columns, info, {},
                               policy, buffer));

  for (unsigned round = 0; round < 3; ++round) {
    cudaStream_t stream = nullptr;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    OK(stipple_set_stream(handle, stream));
    OK(stipple_zcsrmv(handle, plain, 50, 50, s.count, one, descr, s.values, s.offsets, s.columns,
                      info, x, zero, y));
    OK(stipple_zcsrsv_solve(handle, plain, 50, s.count, one, descr, s.values, s.offsets, s.columns,
                            info, y, y, policy, buffer));
    OK(stipple_zcsrilu0(handle, 50, s.count, descr, factors, s.offsets, s.columns, info, policy,
                        buffer));
    ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    ASSERT_EQ(cudaGraphInstantiate(&executable, graph), cudaSuccess);

    const table given = table::random(50, 1, round);
    x.set(given.cells);
    EXPECT_EQ(cudaGraphLaunch(executable, stream), cudaSuccess);
    expect_near(y.get(), given.cells);
    EXPECT_EQ(factors.get()[1], std::pow(0.25, round + 1));
    cudaGraphExecDestroy(executable);
    cudaGraphDestroy(graph);
    cudaStreamDestroy(stream);
  }
  OK(stipple_set_stream(handle, nullptr));
}

}  // namespace
