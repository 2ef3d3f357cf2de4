// What only a GPU shows: the caller's stream, kernels that overlap, and graphs.
#include <cuda_runtime.h>

#include <thread>

#include "support/backends.hpp"
#include "support/forms.hpp"
#include "support/shapes.hpp"

namespace {

using reals = std::vector<double>;

/// Lets the next kernel start at once, and writes only after a long wait.
__global__ void late_fill(double* array, int64_t size, double value, long long cycles) {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
  for (int64_t i = threadIdx.x; i < size; i += blockDim.x) {
    array[i] = value;
  }
}

class Stream : public testing::Test {
 protected:
  void SetUp() override {
    if (!st::context::cuda_available()) {
      GTEST_SKIP() << "no GPU";
    }
    ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    context_.emplace(st::context::cuda(st::context::current_device, stream));
  }

  void TearDown() override {
    if (context_) {
      context_.reset();
      cudaStreamDestroy(stream);
    }
  }

  st::context& ctx() { return *context_; }

  void fill_late(st::vector_view<double> array, double value, long long cycles = 4'000'000) {
    late_fill<<<1, 256, 0, stream>>>(array.data, array.size, value, cycles);
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  }

  /// Captures `work`, and calls check(launch) while the graph exists.
  template <class Work, class Check>
  void capture(const Work& work, const Check& check) {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    EXPECT_NO_THROW(work());
    ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    ASSERT_EQ(cudaGraphInstantiate(&executable, graph), cudaSuccess);
    check([&] { EXPECT_EQ(cudaGraphLaunch(executable, stream), cudaSuccess); });
    cudaGraphExecDestroy(executable);
    cudaGraphDestroy(graph);
  }

  /// The product of a matrix that holds `value` throughout with ones.
  reals row_sums(double value, bool transposed = false) const {
    reals sums(a.rows);
    for (const position& entry : a.entries) {
      sums[transposed ? entry.column : entry.row] += value;
    }
    return sums;
  }

  cudaStream_t stream = nullptr;
  const sparsity a = skewed(1300);
  const reals ones = reals(a.nnz(), 1);

 private:
  std::optional<st::context> context_;
};

TEST_F(Stream, MatrixProductsWaitForTheirFactorAndCanBeCaptured) {
  constexpr int64_t width = 6;
  for (const auto order : {st::order::by_row, st::order::by_column}) {
    auto b = st::make_dense<double>(ctx(), a.cols, width, order);
    auto c = st::make_dense<double>(ctx(), a.rows, width, st::order::by_column);
    double value = 0;
    const auto expect_sums = [&](bool transposed) {
      const reals all = st::to_host(ctx(), c.values());
      EXPECT_EQ(reals(all.end() - a.rows, all.end()), row_sums(value, transposed));
    };
    for (const auto& f : every_form(ctx(), a, ones)) {
      for (const bool transposed : {false, true}) {
        SCOPED_TRACE(f.name);
        const auto multiply = [&] { st::multiply(ctx(), f.under({transposed}), b, c); };
        capture(multiply, [&](const auto& launch) {
          fill_late(b.values(), ++value, 0);
          launch();
          expect_sums(transposed);
        });
        fill_late(b.values(), ++value);
        multiply();
        expect_sums(transposed);
      }
    }
  }
}

TEST_F(Stream, SampledProductsWaitForTheirFactorsAndCanBeCaptured) {
  auto c = as_csr(ctx(), a, ones);
  for (const int64_t depth : {3, 20}) {
    auto b = st::make_dense<double>(ctx(), a.rows, depth);
    const auto sample = [&] { st::multiply_sampled(ctx(), b, st::transposed(b), c, c.values()); };
    capture(sample, [&](const auto& launch) {
      fill_late(b.values(), 1, 0);
      launch();
      EXPECT_EQ(st::to_host(ctx(), c.values()), reals(a.nnz(), static_cast<double>(depth)));
    });
    fill_late(b.values(), 2);
    sample();
    EXPECT_EQ(st::to_host(ctx(), c.values()), reals(a.nnz(), 4.0 * static_cast<double>(depth)));
  }
}

TEST_F(Stream, ProductsWaitForTheKernelThatWritesX) {
  st::vector<double> x(ctx(), a.cols);
  st::vector<double> y(ctx(), a.rows);
  double value = 0;
  for (const auto& f : every_form(ctx(), a, ones)) {
    for (const bool transposed : {false, true}) {
      // A first call loads its kernels, which can outlast the delay.
      st::multiply(ctx(), f.under({transposed}), x, y);
      fill_late(x.view(), ++value);
      st::multiply(ctx(), f.under({transposed}), x, y);
      EXPECT_EQ(st::to_host(ctx(), y), row_sums(value, transposed)) << f.name;
    }
  }
}

TEST_F(Stream, EverythingWaitsForTheKernelThatWritesTheValues) {
  auto csr = as_csr(ctx(), a, ones);
  const auto inspected = st::inspect(ctx(), csr);
  auto steady = st::optimize(ctx(), csr);
  auto changing = st::optimize(ctx(), csr, {.values = st::values::changing});
  const st::vector<double> x(ctx(), a.cols, 1.0);
  st::vector<double> y(ctx(), a.rows);
  const auto result = [&](const auto& matrix) {
    st::multiply(ctx(), matrix, x, y);
    return st::to_host(ctx(), y);
  };
  changing.update_values(ctx(), csr.values());
  EXPECT_EQ(result(changing), result(inspected));
  fill_late(csr.values(), 2);
  EXPECT_EQ(result(inspected), row_sums(2));
  fill_late(csr.values(), 3);
  steady.update_values(ctx(), csr.values());
  EXPECT_EQ(result(steady), row_sums(3));
  fill_late(csr.values(), 4);
  changing.update_values(ctx(), csr.values());
  EXPECT_EQ(result(changing), row_sums(4));
  fill_late(csr.values(), 5, 100'000'000);
  EXPECT_EQ(result(st::convert<st::ell_matrix>(ctx(), csr)), row_sums(5));
}

TEST_F(Stream, DenseToCsrWaitsForTheKernelThatWritesIt) {
  st::vector<double> values(ctx(), 12);
  const st::dense_view<double> dense{
      .rows = 3, .cols = 4, .values = values.data(), .space = st::memory::device};
  EXPECT_EQ(st::convert<st::csr_matrix>(ctx(), dense).nnz(), 0);
  for (const auto& [position, value] : {std::pair{0, 2}, {2, 1}, {9, 3}, {11, 4}}) {
    fill_late({values.data() + position, 1}, value, 25'000'000);
  }
  const auto csr = st::convert<st::csr_matrix>(ctx(), dense);
  EXPECT_EQ(st::to_host(ctx(), csr.offsets()), (std::vector{0, 2, 2, 4}));
  EXPECT_EQ(st::to_host(ctx(), csr.values()), (reals{2, 1, 3, 4}));
}

TEST_F(Stream, ATimeStepIsOneGraph) {
  st::assembler<double> parts(ctx(), 3, 3);
  const std::vector nodes{0, 1, 1, 2};
  st::vector<double> elements(ctx(), 8);
  parts.insert_blocks(ctx(), {2, 2}, nodes, nodes, reals(8));
  auto csr = parts.freeze<st::csr_matrix>(ctx());
  const st::constraints fixed(ctx(), csr, st::vector<int>(ctx(), 1, 0));
  const auto job = st::count_conversion<st::bsr_matrix>(ctx(), csr, {.block = {2, 2}});
  auto bsr = job.make(ctx());
  const st::value_plan plan = job.plan(ctx());
  const st::vector<double> prescribed(ctx(), 1, 5.0);
  st::vector<double> b(ctx(), 3);
  st::vector<double> y(ctx(), 3);
  st::vector<int> rows(ctx(), csr.nnz());
  st::vector<int> offsets(ctx(), 4);
  capture(
      [&] {
        parts.refill(ctx(), elements, csr.values());
        fixed.apply(ctx(), csr.values(), prescribed, b);
        plan.apply(ctx(), csr.values(), bsr.values());
        st::multiply(ctx(), bsr, b, y);
        st::expand_rows(ctx(), csr.offsets(), rows);
        st::compress_rows(ctx(), rows, offsets);
      },
      [&](const auto& launch) {
        for (const double value : {1, 2}) {
          fill_late(b.view(), 0);
          fill_late(elements.view(), value);
          launch();
          EXPECT_EQ(st::to_host(ctx(), y), (reals{5, -10 * value * value, -5 * value * value}));
          EXPECT_EQ(st::to_host(ctx(), offsets), (std::vector{0, 2, 5, 7}));
        }
      });
}

TEST_F(Stream, AChainOfProductsSeesEachResult) {
  constexpr int64_t size = 50000;
  constexpr int64_t shift = 7919;
  constexpr int rounds = 100;
  sparsity rotation{"rotation", size, size};
  reals start(size);
  reals expected(size);
  for (int64_t row = 0; row < size; ++row) {
    rotation.entries.push_back({row, (row + shift) % size});
    start[row] = static_cast<double>(row);
    expected[row] = static_cast<double>((row + 2 * rounds * shift) % size);
  }
  for (const auto& f : every_form(ctx(), rotation, reals(size, 1))) {
    st::vector<double> x(ctx(), start);
    st::vector<double> y(ctx(), size);
    // Queued behind a delay, the products run back to back.
    fill_late(y.view(), 0, 4'000'000);
    for (int round = 0; round < rounds; ++round) {
      st::multiply(ctx(), f.matrix, x, y);
      st::multiply(ctx(), f.matrix, y, x);
    }
    EXPECT_TRUE(st::to_host(ctx(), x) == expected) << f.name;
  }
}

TEST_F(Stream, AFirstProductCanBeCaptured) {
  st::vector<double> x(ctx(), a.cols);
  st::vector<double> y(ctx(), a.rows);
  for (const auto& f : every_form(ctx(), a, ones)) {
    for (const bool transposed : {false, true}) {
      auto fresh = st::context::cuda(st::context::current_device, stream);
      capture([&] { st::multiply(fresh, f.under({transposed}), x, y); },
              [&](const auto& launch) {
                for (const double value : {1.0, 2.0}) {
                  fill_late(x.view(), value, 0);
                  launch();
                  EXPECT_EQ(st::to_host(ctx(), y), row_sums(value, transposed)) << f.name;
                }
              });
    }
  }
}

TEST_F(Stream, AGraphUpdatesChangingValuesAndSurvivesLargerWork) {
  auto csr = as_csr(ctx(), a, ones);
  auto packed = st::optimize(ctx(), csr, {.transpose = true, .values = st::values::changing});
  const st::vector<double> x(ctx(), a.cols, 1.0);
  st::vector<double> y(ctx(), a.rows);
  capture(
      [&] {
        packed.update_values(ctx(), csr.values());
        st::multiply(ctx(), packed, x, y);
      },
      [&](const auto& launch) {
        const sparsity larger = skewed(20000);
        st::optimize(ctx(), as_csr(ctx(), larger, reals(larger.nnz(), 1)));
        fill_late(csr.values(), 7);
        launch();
        EXPECT_EQ(st::to_host(ctx(), y), row_sums(7));
      });
}

TEST_F(Stream, RefusedCallsLeaveACaptureWhole) {
  const auto csr = as_csr(ctx(), a, ones);
  const st::vector<double> x(ctx(), a.cols, 1.0);
  st::vector<double> y(ctx(), a.rows);
  const auto is_refused = [](const auto& call) {
    return fails_with(st::errc::invalid_argument, "cannot capture", call);
  };
  capture(
      [&] {
        EXPECT_TRUE(is_refused([&] { st::optimize(ctx(), csr); }));
        EXPECT_TRUE(is_refused([&] { st::to_host(ctx(), x); }));
        EXPECT_TRUE(is_refused([&] { ctx().synchronize(); }));
        EXPECT_TRUE(is_refused([&] { st::vector<double>(ctx(), 1); }));
        st::multiply(ctx(), csr, x, y);
      },
      [&](const auto& launch) {
        launch();
        EXPECT_EQ(st::to_host(ctx(), y), row_sums(1));
      });
}

TEST_F(Stream, TwoStreamsShareAPreparedMatrix) {
  const auto forms = every_form(ctx(), a, ones);
  ctx().synchronize();
  const auto work = [&](double value) {
    auto own = st::context::cuda(st::context::current_device, cudaStreamPerThread);
    const st::vector<double> x(own, a.cols, value);
    st::vector<double> y(own, a.rows);
    for (const auto& f : forms) {
      for (int round = 0; round < 200; ++round) {
        st::multiply(own, f.matrix, x, y);
      }
      EXPECT_EQ(st::to_host(own, y), row_sums(value)) << f.name;
    }
  };
  const std::jthread other(work, 2.0);
  work(3.0);
}

TEST_F(Stream, WorkOnANewStreamFollowsTheOld) {
  const auto csr = as_csr(ctx(), a, ones);
  st::vector<double> x(ctx(), a.cols);
  st::vector<double> y(ctx(), a.rows);
  st::multiply(ctx(), csr, x, y);
  fill_late(x.view(), 3, 20'000'000);
  ctx().set_stream(nullptr);
  st::multiply(ctx(), csr, x, y);
  EXPECT_EQ(st::to_host(ctx(), y), row_sums(3));
}

TEST_F(Stream, AContextMovesToAThreadThatHasNotUsedTheGpu) {
  const auto packed = st::optimize(ctx(), as_csr(ctx(), a, ones));
  st::vector<double> y(ctx(), a.rows);
  double value = 1;
  for (const cudaStream_t next : {stream, cudaStream_t{}}) {
    ctx().set_stream(next);
    const st::vector<double> x(ctx(), a.cols, ++value);
    st::multiply(ctx(), st::scaled(2.0, packed), x, y);
    std::jthread([&] { EXPECT_NO_THROW(st::multiply(ctx(), packed, x, y)); }).join();
    EXPECT_EQ(st::to_host(ctx(), y), row_sums(value));
  }
}

TEST_F(Stream, APreparedMatrixStaysOnItsDevice) {
  const auto packed = st::optimize(ctx(), as_csr(ctx(), a, ones));
  auto cpu = st::context::cpu();
  EXPECT_TRUE(fails_with(st::errc::wrong_memory, "prepared on GPU",
                         [&] { product_of(cpu, packed, reals(a.cols), reals(a.rows)); }));
}

TEST_F(Stream, ForbiddenAtomicsNeedAPackedTranspose) {
  const auto packed = st::optimize(ctx(), as_csr(ctx(), a, ones));
  ctx().forbid_atomics();
  EXPECT_TRUE(fails_with(st::errc::invalid_argument, ".transpose = true", [&] {
    product_of(ctx(), st::transposed(packed), reals(a.rows), reals(a.cols));
  }));
}

}  // namespace
