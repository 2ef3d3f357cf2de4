// All of Stipple's calls of MPI.
#include <cstdio>
#include <stipple/mpi.hpp>

#include "core/host_shortage.hpp"

#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

namespace stipple {
namespace detail {
namespace {

constexpr int notice_tag = 1;
constexpr int neighbour_tag = 2;

/// MPI counts in ints. Messages between two ranks keep their order.
void in_pieces(std::span<const transfer> transfers, const auto& post) {
  constexpr std::size_t longest = std::size_t{1} << 30U;
  for (const auto& [other, bytes] : transfers) {
    for (std::size_t first = 0; first < bytes.size(); first += longest) {
      post(other, bytes.data() + first, static_cast<int>(std::min(longest, bytes.size() - first)));
    }
  }
}

class mpi_transport final : public transport {
 public:
  mpi_transport() = default;

  void join(MPI_Comm given) {
    MPI_Comm_dup(given, &ranks_);
    // A fault of MPI itself leaves no way to tell the other ranks.
    MPI_Comm_set_errhandler(ranks_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(ranks_, &rank);
    MPI_Comm_size(ranks_, &size);
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(ranks_, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &node_rank);
    MPI_Comm_size(node, &node_size);
    MPI_Comm_free(&node);
#ifdef MPIX_CUDA_AWARE_SUPPORT
    takes_device_memory = MPIX_Query_cuda_support() != 0;
#endif
  }

  mpi_transport(const mpi_transport&) = delete;
  mpi_transport& operator=(const mpi_transport&) = delete;

  ~mpi_transport() override {
    int has_ended = 0;
    MPI_Finalized(&has_ended);
    if (has_ended == 0 && ranks_ != MPI_COMM_NULL) {
      MPI_Comm_free(&ranks_);
    }
  }

  void sum(std::span<double> numbers) override { reduce(numbers, MPI_SUM); }
  void largest(std::span<double> numbers) override { reduce(numbers, MPI_MAX); }

  void broadcast(std::span<std::byte> bytes, int root) override {
    MPI_Bcast(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, root, ranks_);
  }

  void gather_all(std::int64_t own, std::span<std::int64_t> all) override {
    MPI_Allgather(&own, 1, MPI_INT64_T, all.data(), 1, MPI_INT64_T, ranks_);
  }

  // After Hoefler, Siebert and Lumsdaine: a rank enters a barrier once all that it sent has been
  // taken, and goes on receiving until every rank has.
  void announce(std::span<const notice> sent, std::span<std::int64_t> coming) override {
    for (const notice& each : sent) {
      MPI_Issend(&each.bytes, 1, MPI_INT64_T, each.rank, notice_tag, ranks_,
                 &under_way_.emplace_back());
    }
    MPI_Request barrier = MPI_REQUEST_NULL;
    for (int is_sent = 0, is_over = 0; is_over == 0;) {
      receive_any(coming);
      if (is_sent != 0) {
        MPI_Test(&barrier, &is_over, MPI_STATUS_IGNORE);
        continue;
      }
      MPI_Testall(static_cast<int>(under_way_.size()), under_way_.data(), &is_sent,
                  MPI_STATUSES_IGNORE);
      if (is_sent != 0) {
        MPI_Ibarrier(ranks_, &barrier);
      }
    }
    under_way_.clear();
  }

  void reserve(std::span<const transfer> sent, std::span<const transfer> received) override {
    std::size_t pieces = 0;
    for (const auto transfers : {sent, received}) {
      in_pieces(transfers, [&](auto... /*piece*/) { ++pieces; });
    }
    under_way_.reserve(pieces);
  }

  void start(std::span<const transfer> sent, std::span<const transfer> received) override {
    in_pieces(received, [&](int from, std::byte* first, int count) {
      MPI_Irecv(first, count, MPI_BYTE, from, neighbour_tag, ranks_, &under_way_.emplace_back());
    });
    in_pieces(sent, [&](int to, std::byte* first, int count) {
      MPI_Isend(first, count, MPI_BYTE, to, neighbour_tag, ranks_, &under_way_.emplace_back());
    });
  }

  void finish() override {
    MPI_Waitall(static_cast<int>(under_way_.size()), under_way_.data(), MPI_STATUSES_IGNORE);
    under_way_.clear();
  }

  void abort(const char* cause) override {
    std::fprintf(stderr, "stipple: rank %d cannot go on, nor tell the others: %s\n", rank, cause);
    MPI_Abort(ranks_, 1);
  }

 private:
  void reduce(std::span<double> numbers, MPI_Op rule) {
    MPI_Allreduce(MPI_IN_PLACE, numbers.data(), static_cast<int>(numbers.size()), MPI_DOUBLE, rule,
                  ranks_);
  }

  void receive_any(std::span<std::int64_t> coming) {
    int is_there = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, notice_tag, ranks_, &is_there, &status);
    if (is_there != 0) {
      MPI_Recv(&coming[status.MPI_SOURCE], 1, MPI_INT64_T, status.MPI_SOURCE, notice_tag, ranks_,
               MPI_STATUS_IGNORE);
    }
  }

  MPI_Comm ranks_ = MPI_COMM_NULL;
  std::vector<MPI_Request> under_way_;
};

}  // namespace
}  // namespace detail

mpi::communicator mpi::connect(MPI_Comm ranks, mpi::device device) {
  int has_begun = 0;
  int has_ended = 0;
  MPI_Initialized(&has_begun);
  MPI_Finalized(&has_ended);
  if (has_begun == 0 || has_ended != 0 || ranks == MPI_COMM_NULL) {
    throw error(errc::invalid_argument,
                "connect needs a communicator, between MPI_Init and MPI_Finalize");
  }
  std::unique_ptr<detail::mpi_transport> link(new (std::nothrow) detail::mpi_transport);
  int any_is_short = link == nullptr ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &any_is_short, 1, MPI_INT, MPI_MAX, ranks);
  if (any_is_short != 0) {
    throw error(detail::host_exhausted);
  }
  link->join(ranks);
  return {std::move(link), device};
}

}  // namespace stipple
