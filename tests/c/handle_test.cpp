// Handles, messages and logs.
#include <stipple/rocsparse_names.h>
#include <unistd.h>

#include <fstream>
#include <stipple/context.hpp>
#include <thread>

#include "c/fixture.hpp"

namespace {

static_assert(rocsparse_status_requires_sorted_storage == 12 &&
              rocsparse_operation_transpose == 112 && rocsparse_datatype_f64_c == 155 &&
              rocsparse_spmm_alg_csr_merge_path == 9);

TEST(c_handle, a_gpu_handle_needs_a_gpu) {
  stipple_handle handle = nullptr;
  const stipple_status status = stipple_create_handle(&handle);
  if (stipple::context::cuda_available()) {
    OK(status);
    OK(stipple_destroy_handle(handle));
    return;
  }
  EXPECT_EQ(status, stipple_status_arch_mismatch);
  EXPECT_EQ(handle, nullptr);
  EXPECT_TRUE(std::string_view(stipple_get_last_error())
                  .starts_with("stipple_create_handle: no usable GPU"));
}

TEST(c_handle, each_thread_has_its_own_last_error) {
  EXPECT_EQ(stipple_synchronize(nullptr), stipple_status_invalid_handle);
  std::jthread([] { EXPECT_STREQ(stipple_get_last_error(), ""); }).join();
  EXPECT_STREQ(stipple_get_last_error(), "stipple_synchronize: handle is null");
  EXPECT_STREQ(stipple_get_status_name(stipple_status_zero_pivot), "stipple_status_zero_pivot");
  EXPECT_STREQ(stipple_get_status_description(stipple_status_invalid_handle), "the handle is null");
  EXPECT_STREQ(stipple_get_status_name(stipple_status{99}), "unknown status");
}

TEST(c_handle, the_environment_asks_for_logs) {
  const std::string path = testing::TempDir() + std::format("stipple-log-{}", getpid());
  const auto logged = [&](const char* layers) {
    setenv("STIPPLE_LAYER", layers, 1);
    for (const char* const log : {"TRACE", "BENCH", "DEBUG"}) {
      setenv(std::format("STIPPLE_LOG_{}_PATH", log).c_str(), path.c_str(), 1);
    }
    stipple_handle handle = nullptr;
    stipple_mat_descr descr = nullptr;
    stipple_spmat_descr matrix = nullptr;
    must(stipple_create_host_handle(&handle));
    must(stipple_create_mat_descr(&descr));
    must(stipple_set_mat_index_base(descr, one_based));
    const stipple_double_complex alpha{2.5, -1};
    const stipple_double_complex beta{0, 0};
    must(stipple_zellmv(handle, stipple_operation_transpose, 0, 0, &alpha, descr, nullptr, nullptr,
                        0, nullptr, &beta, nullptr));
    EXPECT_NE(stipple_read_matrix(handle, "two\nlines", i32, z64, &matrix), stipple_status_success);
    must(stipple_destroy_mat_descr(descr));
    must(stipple_destroy_handle(handle));
    unsetenv("STIPPLE_LAYER");
    std::vector<std::string> lines;
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
      lines.push_back(line);
    }
    std::remove(path.c_str());
    return lines;
  };
  EXPECT_TRUE(logged("0").empty());

  const auto trace = logged("1");
  ASSERT_EQ(trace.size(), 2);
  EXPECT_TRUE(trace[0].starts_with("stipple_zellmv,0x") &&
              trace[0].contains(",112,0,0,(2.5 -1),0x"))
      << trace[0];
  EXPECT_TRUE(trace[1].contains(R"(,"two\nlines",2,155,)")) << trace[1];

  EXPECT_EQ(logged("2").at(0),
            "stipple-bench spmv/ell --matrices A.mtx --class small --device cpu --type z --index "
            "32 --base 1 --op t --alpha='(2.5,-1)' --beta='0'");

  const auto failures = logged("4");
  ASSERT_EQ(failures.size(), 1);
  EXPECT_TRUE(failures[0].contains("stipple_read_matrix: ")) << failures[0];
}

WITH_EACH_HANDLE(c_objects);

TEST_P(c_objects, descriptors_give_back_what_they_were_given) {
  auto* const descr = describe(1, stipple_fill_mode_upper, stipple_diag_type_unit);
  auto* const copy = describe(0);
  OK(stipple_copy_mat_descr(copy, descr));
  EXPECT_EQ(std::tuple(stipple_get_mat_index_base(copy), stipple_get_mat_fill_mode(copy),
                       stipple_get_mat_diag_type(copy)),
            std::tuple(one_based, stipple_fill_mode_upper, stipple_diag_type_unit));

  const held_rows b = hold(block_rows(table::random(6, 9, 1), 1, 3, 3));
  auto* const matrix =
      make(stipple_create_bsr_descr, stipple_destroy_spmat_descr, 2, 3, 6, directions[1], 3,
           b.offsets, b.columns, b.values, i32, i32, one_based, z64);
  std::array<std::int64_t, 4> sizes{};
  std::array<void*, 3> arrays{};
  stipple_direction dir{};
  stipple_indextype indices = stipple_indextype_i64;
  stipple_index_base base{};
  stipple_datatype type = stipple_datatype_f32_r;
  OK(stipple_bsr_get(matrix, &sizes[0], &sizes[1], &sizes[2], &dir, &sizes[3], &arrays[0],
                     &arrays[1], &arrays[2], &indices, &indices, &base, &type));
  EXPECT_EQ(sizes, (std::array<std::int64_t, 4>{2, 3, 6, 3}));
  EXPECT_EQ(arrays, (std::array<void*, 3>{b.offsets, b.columns, b.values}));
  EXPECT_EQ(std::tuple(dir, indices, base, type), std::tuple(directions[1], i32, one_based, z64));
  stipple_format format{};
  OK(stipple_spmat_get_format(matrix, &format));
  EXPECT_EQ(format, stipple_format_bsr);
  EXPECT_EQ(stipple_csr_set_pointers(matrix, b.offsets, b.columns, b.values),
            stipple_status_invalid_value);
  EXPECT_EQ(stipple_free(handle, &format), stipple_status_invalid_pointer);
}

}  // namespace
