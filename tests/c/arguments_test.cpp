// Spoils each argument of each routine, one at a time and from a valid call.
#include "c/valid_call.hpp"

namespace {

struct exception_to_rule {
  const char* families;
  const char* parameters;
  stipple_status status = stipple_status_success;
};

/// Pointers are otherwise invalid_pointer when they are null.
constexpr exception_to_rule null_pointers[]{
    {"*", "handle", stipple_status_invalid_handle},
    {"create_*handle", "handle", stipple_status_invalid_pointer},
    {"*", "temp_buffer|buffer|stream|perm|reordering|options|host_tol|host_history"},
    {"get_stream", "stream", stipple_status_invalid_pointer},
    {"destroy_*", "descr|info|hyb|assembler|solver"},
    {"free", "pointer"},
    {"csrmv|bsrmv", "info"},
    {"csrsv_zero_pivot|csritsv_zero_pivot", "descr"},
    // A factor that is null leaves its term out.
    {"?srgemm*|spgemm", "alpha|beta"},
    // Only another stage needs it.
    {"sp?v|sp?m|spitsv|spgemm|check_spmat|sparse_to_dense|dense_to_sparse", "buffer_size"},
    // What has not been counted yet may have no arrays.
    {"prune_csr2csr*buffer_size", "*_C"},
    {"prune_dense2csr*buffer_size", "csr_*"},
    {"prune_csr2csr*buffer_size", "csr_descr_C", stipple_status_invalid_pointer},
    {"gebsr2gebsc_buffer_size", "bsr_val"},
    {"csr2gebsr_buffer_size", "csr_val|csr_col_ind"},
    // Without its descriptor, a term is left out.
    {"?srgemm_nnz*|csrgemm_symbolic", "descr_A|descr_D"}};

/// Integers are otherwise invalid_size when they are negative.
constexpr exception_to_rule negative_integers[]{
    {"*", "option|options", stipple_status_invalid_value},
    {"*", "enable_boost|user_ell_width|buffer_size"}};

/// Descriptors are otherwise refused when they are unsorted or symmetric.
constexpr const char* take_any_descriptor = "*_mat_*|cs?sort|*_clear|*_zero_pivot";

/// Only their arrays tell these routines whether another array may be null.
constexpr const char* read_lengths =
    "csr2ell|csr2hyb|csr2bsr*|csr2gebsr*|*bsr2csr|cs?2dense|dense2c??|ell2csr|*compress|prune_*|?"
    "srgeam|?srgemm";

stipple_status expected(std::span<const exception_to_rule> exceptions,
                        const listed_routine& routine, const parameter& p, stipple_status status) {
  for (const auto& [families, parameters, own] : exceptions) {
    status = matches(routine.family, families) && matches(p.name, parameters) ? own : status;
  }
  return status;
}

class spoiler {
 public:
  spoiler(const listed_routine& routine, stipple_handle handle)
      : routine_(routine), handle_(handle), call_(routine, handle) {}

  /// Returns the number of spoiled calls.
  int spoil_all() {
    for (at_ = 0; at_ < call_.parameters.size(); ++at_) {
      const parameter& p = call_.parameters[at_];
      SCOPED_TRACE(p.name);
      if (p.is_enumerator()) {
        spoil(-1, stipple_status_invalid_value);
        spoil(153, stipple_status_invalid_value);
      } else if (p.is_integer()) {
        spoil_integer(p);
      } else if (p.is_pointer()) {
        spoil_pointer(p);
      }
    }
    EXPECT_EQ(call_.run(call_.parameters), stipple_status_success) << stipple_get_last_error();
    return count_;
  }

 private:
  [[nodiscard]] bool is(const char* families) const { return matches(routine_.family, families); }

  void spoil_integer(const parameter& p) {
    spoil(std::int64_t{-1}, expected(negative_integers, routine_, p, stipple_status_invalid_size));
    if ((p.name.contains("block_dim") && !is("assemble")) || matches(p.name, "ld|ld?")) {
      spoil(std::int64_t{0}, stipple_status_invalid_size);
    }
  }

  void spoil_pointer(const parameter& p) {
    spoil(nullptr, expected(null_pointers, routine_, p, stipple_status_invalid_pointer),
          p.is_array && is(read_lengths));
    if (p.type == "stipple_mat_descr" && !is(take_any_descriptor)) {
      spoil(call_.descriptor_with(stipple_set_mat_storage_mode, stipple_storage_mode_unsorted),
            stipple_status_requires_sorted_storage);
      if (!is("csrmv*")) {
        spoil(call_.descriptor_with(stipple_set_mat_type, stipple_matrix_type_symmetric),
              stipple_status_not_implemented);
      }
    }
  }

  template <class T>
  void spoil(T value, stipple_status wanted, bool reads_arrays = false) {
    ++count_;
    // A call that may succeed gets operands of its own.
    std::optional<valid_call> own;
    if (wanted == stipple_status_success) {
      own.emplace(routine_, handle_);
    }
    std::vector<parameter> arguments = (own ? *own : call_).parameters;
    for (parameter& p : arguments) {
      if (p.is_array && !own && !reads_arrays) {
        // Touching it would end the test.
        p.set(std::uintptr_t{64});
      }
    }
    if (own && is("destroy_*")) {
      own->run(own->parameters);
    }
    arguments[at_].set(value);
    EXPECT_EQ(call_.run(arguments), wanted) << stipple_get_last_error();
    if (!own) {
      const std::string message = stipple_get_last_error();
      EXPECT_TRUE(message.starts_with(std::format("{}: {} ", routine_.name, arguments[at_].name)))
          << message;
    }
  }

  const listed_routine& routine_;
  stipple_handle handle_;
  valid_call call_;
  std::size_t at_ = 0;
  int count_ = 0;
};

WITH_EACH_HANDLE(c_arguments);

TEST_P(c_arguments, each_is_checked_before_any_array_is_touched) {
  if (GetParam().mode == stipple_pointer_mode_device) {
    GTEST_SKIP() << "the table's scalars are on the host";
  }
  int calls = 0;
  for (const listed_routine* routine = listed_routines; routine->name != nullptr; ++routine) {
    SCOPED_TRACE(routine->name);
    if (GetParam().on_gpu || routine->family != std::string_view("create_handle")) {
      calls += spoiler(*routine, handle).spoil_all();
    }
  }
  EXPECT_GT(calls, 8000);
}

TEST_P(c_arguments, several_faults_are_reported_in_one_order) {
  const held_rows a = hold(block_rows(table::random(3, 3, 1), 0));
  const auto one = scalar<complex>(1);
  const auto x = room<complex>(3);
  const auto y = room<complex>(3);
  stipple_mat_descr descr = describe(0);
  OK(stipple_set_mat_type(descr, stipple_matrix_type_symmetric));
  OK(stipple_set_mat_storage_mode(descr, stipple_storage_mode_unsorted));
  stipple_handle used = nullptr;
  auto op = static_cast<stipple_operation>(0);
  int columns = -1;
  const stipple_double_complex* beta = nullptr;
  int leading = 2;
  const int* offsets = nullptr;
  const auto multiply = [&] {
    return stipple_zcsrmm(used, plain, op, 3, columns, 3, a.count, one, descr, a.values, offsets,
                          a.columns, x, 3, beta, y, leading);
  };
  EXPECT_EQ(multiply(), stipple_status_invalid_handle);
  used = handle;
  EXPECT_EQ(multiply(), stipple_status_invalid_value);
  op = plain;
  EXPECT_EQ(multiply(), stipple_status_invalid_size);
  columns = 1;
  EXPECT_EQ(multiply(), stipple_status_invalid_pointer);
  beta = one;
  EXPECT_EQ(multiply(), stipple_status_invalid_size);
  EXPECT_STREQ(stipple_get_last_error(), "stipple_zcsrmm: ldc is 2; it must be at least 3");
  leading = 3;
  EXPECT_EQ(multiply(), stipple_status_not_implemented);
  OK(stipple_set_mat_type(descr, stipple_matrix_type_general));
  EXPECT_EQ(multiply(), stipple_status_requires_sorted_storage);
  OK(stipple_set_mat_storage_mode(descr, stipple_storage_mode_sorted));
  EXPECT_EQ(multiply(), stipple_status_invalid_pointer);
  offsets = a.offsets;
  OK(multiply());
}

}  // namespace
