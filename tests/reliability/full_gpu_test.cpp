// A program of its own: it takes all of a GPU's memory, and needs kernels that have not run yet.
#include <cuda_runtime.h>

#include <memory>

#include "support/backends.hpp"

namespace {

std::vector<std::shared_ptr<void>> take_all_memory() {
  std::vector<std::shared_ptr<void>> blocks;
  for (std::size_t bytes = std::size_t{1} << 33U; bytes >= std::size_t{1} << 21U;) {
    if (void* block = nullptr; cudaMalloc(&block, bytes) == cudaSuccess) {
      blocks.emplace_back(block, cudaFree);
    } else {
      bytes /= 2;
    }
  }
  cudaGetLastError();
  return blocks;
}

TEST(FullGpu, CallsAreRefusedAndWorkOnceThereIsRoom) {
  if (!st::context::cuda_available()) {
    GTEST_SKIP() << "no GPU";
  }
  auto ctx = st::context::cuda();
  const auto a = st::generate<double>(ctx, "poisson7", 40);
  const st::vector<double> ones(ctx, a.rows(), 1.0);
  st::vector<double> y(ctx, a.rows());
  const auto sum_of_entries = [&] {
    st::multiply(ctx, st::optimize(ctx, a), ones, y);
    return st::dot(ctx, ones, y);
  };
  auto taken = take_all_memory();
  EXPECT_TRUE(fails_with(st::errc::out_of_memory, "memory", [] { st::context::cuda(); }));
  EXPECT_TRUE(fails_with(st::errc::out_of_memory, "memory", sum_of_entries));
  taken.clear();
  EXPECT_EQ(sum_of_entries(), 6 * 40 * 40);
  EXPECT_EQ(st::context::cuda().space(), st::memory::device);
}

}  // namespace
