#include "peers/factorisation.hpp"
#include "peers/mkl_library.hpp"

namespace stipple::bench {
namespace {

/// dcsrilu0 takes 32-bit indices from one.
std::shared_ptr<host_array<int>> from_one(const element_types& types, const void* indices,
                                          std::int64_t count) {
  return std::make_shared<host_array<int>>(tabulate<int>(count, [&](std::int64_t i) {
    return (types.index_bits == 64 ? static_cast<const std::int64_t*>(indices)[i]
                                   : static_cast<const std::int32_t*>(indices)[i]) +
           1 - types.base;
  }));
}

call prepare_factor(const factor_task& task, int threads) {
  using routine =
      void(const int*, const void*, const int*, const int*, void*, const int*, const double*, int*);
  auto* const factor = mkl().find<routine>("dcsrilu0");
  set_mkl_threads(threads);
  return [=, offsets = from_one(task.types, task.a.outer, task.a.outer_count()),
          columns = from_one(task.types, task.a.inner, task.a.count)] {
    // Zeros ask for no messages, and for an error at a zero pivot.
    constexpr std::array<int, 128> switches{};
    constexpr std::array<double, 128> numbers{};
    const auto rows = static_cast<int>(task.a.rows);
    int status = 0;
    factor(&rows, task.a.values, offsets->data(), columns->data(), task.factors, switches.data(),
           numbers.data(), &status);
    check_mkl(status, "dcsrilu0");
  };
}

}  // namespace

std::vector<peer> mkl_peers(const factor_task& task, int threads) {
  if (task.types.type != 'd' || task.a.format != format::csr) {
    return {};
  }
  return {{"mkl_dcsrilu0", [=] { return prepare_factor(task, threads); }}};
}

}  // namespace stipple::bench
