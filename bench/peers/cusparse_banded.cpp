// cuSPARSE's tridiagonal and pentadiagonal solvers.
#include <stipple/vector.hpp>

#include "peers/banded.hpp"
#include "peers/cusparse_library.hpp"

namespace stipple::bench {
namespace {

/// `find` returns a routine and the one that sizes its buffer, which share their other arguments.
template <class Find, class... Arguments>
peer banded_routine(const char* name, context& ctx, const Find& find, Arguments... arguments) {
  return {name, [=, &ctx]() -> call {
            const auto [solve, size_buffer] = find();
            cusparseHandle_t handle = cusparse_handle(ctx.stream());
            std::size_t bytes = 0;
            check_cusparse(size_buffer(handle, arguments..., &bytes), "sizing the buffer");
            const auto buffer = std::make_shared<vector<std::byte>>(ctx, bytes);
            return [=] { check_cusparse(solve(handle, arguments..., buffer->data()), "solving"); };
          }};
}

}  // namespace

#define STIPPLE_WITH_BUFFER(name)                                         \
  [type = job.type] {                                                     \
    return std::pair{STIPPLE_CUSPARSE_TYPED(type, name),                  \
                     STIPPLE_CUSPARSE_TYPED(type, name##_bufferSizeExt)}; \
  }

std::vector<peer> cusparse_banded_peers(const banded_problem& job, context& ctx) {
  const auto d = [&](int i) { return static_cast<double*>(job.diagonals.at(i)); };
  auto* const x = static_cast<double*>(job.x);
  if (job.reach == 2) {
    if (job.layout != banded_layout::interleaved) {
      return {};
    }
    return {banded_routine("cusparse_qr", ctx, STIPPLE_WITH_BUFFER(gpsvInterleavedBatch), 0,
                           job.rows, d(0), d(1), d(2), d(3), d(4), x, job.systems)};
  }
  std::vector<peer> peers;
  if (job.layout == banded_layout::interleaved) {
    constexpr std::array names{"cusparse_thomas", "cusparse_lu", "cusparse_qr"};
    for (int algorithm = job.pivots ? 1 : 0; algorithm < 3; ++algorithm) {
      peers.push_back(banded_routine(names.at(algorithm), ctx,
                                     STIPPLE_WITH_BUFFER(gtsvInterleavedBatch), algorithm, job.rows,
                                     d(0), d(1), d(2), x, job.systems));
    }
    return peers;
  }
  // A strided batch is also one long system, which is the only way to have it pivoted.
  const bool is_strided = job.layout == banded_layout::strided;
  const int rows = is_strided ? job.rows * job.systems : job.rows;
  const int columns = is_strided ? 1 : job.systems;
  peers.push_back(banded_routine("cusparse_gtsv2", ctx, STIPPLE_WITH_BUFFER(gtsv2), rows, columns,
                                 d(0), d(1), d(2), x, rows));
  if (!job.pivots) {
    peers.push_back(banded_routine("cusparse_nopivot", ctx, STIPPLE_WITH_BUFFER(gtsv2_nopivot),
                                   rows, columns, d(0), d(1), d(2), x, rows));
  }
  if (!job.pivots && is_strided) {
    peers.push_back(banded_routine("cusparse_strided", ctx, STIPPLE_WITH_BUFFER(gtsv2StridedBatch),
                                   job.rows, d(0), d(1), d(2), x, job.systems, job.rows));
  }
  return peers;
}

}  // namespace stipple::bench
