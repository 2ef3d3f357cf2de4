// Each allocation of each C routine fails in turn.
#include "c/valid_call.hpp"
#include "reliability/shortage.hpp"

namespace {

WITH_EACH_HANDLE(c_out_of_memory);

/// Returns the status in the shortage. If that is a failure, the same call must then succeed.
stipple_status status_in(shortage& memory, const listed_routine& routine, bool on_gpu) {
  // A handle keeps what some calls allocate, until it goes.
  stipple_handle handle = nullptr;
  must((on_gpu ? stipple_create_handle : stipple_create_host_handle)(&handle));
  const std::shared_ptr<const void> owner(handle, stipple_destroy_handle);
  valid_call call(routine, handle);
  std::vector<void*> addresses;
  addresses.reserve(call.parameters.size());
  for (parameter& p : call.parameters) {
    addresses.push_back(p.bits.data());
  }
  const auto status =
      static_cast<stipple_status>(memory.during([&] { return routine.call(addresses.data()); }));
  if (status != stipple_status_success) {
    const std::string_view message = stipple_get_last_error();
    EXPECT_TRUE(memory.has_struck() && status == stipple_status_memory_error &&
                message.starts_with(routine.name))
        << message;
    EXPECT_EQ(call.run(call.parameters), stipple_status_success) << stipple_get_last_error();
  }
  return status;
}

TEST_P(c_out_of_memory, is_a_status_and_leaks_nothing) {
  if (GetParam().mode == stipple_pointer_mode_device) {
    GTEST_SKIP() << "the table's scalars are on the host";
  }
  int failures = 0;
  for (const listed_routine* routine = listed_routines; routine->name != nullptr; ++routine) {
    const std::string_view name = std::string_view(routine->name).substr(std::strlen("stipple_"));
    // One body serves all four types.
    if ((name != routine->family && !name.starts_with('d')) ||
        (name == "create_handle" && !GetParam().on_gpu)) {
      continue;
    }
    SCOPED_TRACE(name);
    shortage none(shortage::kind::lasting, INT64_MAX);
    status_in(none, *routine, GetParam().on_gpu);
    for (std::int64_t granted = 0;; ++granted) {
      const std::int64_t blocks = live_blocks();
      shortage memory(shortage::kind::lasting, granted);
      failures += status_in(memory, *routine, GetParam().on_gpu) != stipple_status_success ? 1 : 0;
      const std::int64_t leaked = live_blocks() - blocks;
      EXPECT_EQ(leaked, 0) << "after " << granted;
      if (!memory.has_struck() || leaked != 0) {
        break;
      }
    }
  }
  EXPECT_GT(failures, 500);
}

TEST_P(c_out_of_memory, a_stage_that_failed_is_right_when_repeated) {
  bool was_short = true;
  for (int granted = 0; was_short; ++granted) {
    // Each is another matrix, since freed memory may still hold the last one's result.
    const table a = table::random(40, 40, granted, 10);
    const table ones = table::of(40, 40, [&](int i, int j) { return std::abs(a[i, j]); });
    const table pattern = ones * ones;
    const block_rows wanted(a * a, 1, 1, 1, stipple_direction_row, &pattern);
    auto* const source = csr_of(a, hold(block_rows(a, 1)));
    const held_rows found{wanted.count(), room<complex>(wanted.count()), room<int>(41),
                          room<int>(wanted.count())};
    auto* const target = csr_of(a, found);
    const auto one = scalar<complex>(1);
    const auto run = [&](stipple_spgemm_stage stage) {
      return stipple_spgemm(handle, plain, plain, one, source, source, nullptr, nullptr, target,
                            z64, {}, stage, &bytes, buffer);
    };
    OK(run(stipple_spgemm_stage_nnz));
    shortage memory(shortage::kind::lasting, granted);
    if (memory.during([&] { return run(stipple_spgemm_stage_symbolic); }) !=
        stipple_status_success) {
      OK(run(stipple_spgemm_stage_symbolic));
    }
    OK(run(stipple_spgemm_stage_numeric));
    expect_rows(found, wanted);
    was_short = memory.has_struck();
  }
}

}  // namespace
