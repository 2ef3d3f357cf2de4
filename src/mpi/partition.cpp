// A distribution from METIS.
#include <metis.h>

#include <algorithm>
#include <format>
#include <numeric>
#include <stipple/mpi.hpp>

#include "core/types.hpp"

namespace stipple {
namespace detail {
namespace {

/// The graph of the nodes of A + A^T, without loops. `a` is COO with wide indices and base 0.
csr_matrix<float, idx_t> graph_of(context& host, const any_pattern& a, int node) {
  const auto* const rows = static_cast<const std::int64_t*>(a.row_indices);
  const auto* const columns = static_cast<const std::int64_t*>(a.columns);
  std::vector<std::int64_t> from;
  std::vector<std::int64_t> to;
  for (std::int64_t k = 0; k < a.nnz; ++k) {
    if (rows[k] / node != columns[k] / node) {
      from.push_back(rows[k] / node);
      to.push_back(columns[k] / node);
    }
  }
  const std::vector<float> ones(from.size(), 1);
  assembler<float> edges(host, a.rows / node, a.rows / node);
  edges.insert(host, from, to, ones);
  edges.insert(host, to, from, ones);
  return edges.assemble<csr_matrix<float, idx_t>>(host);
}

std::vector<int> owners_by_metis(context& host, const any_pattern& a, int node, idx_t parts) {
  if (a.rows != a.cols) {
    throw error(errc::shape_mismatch,
                std::format("partition needs a square matrix, and not {} x {}", a.rows, a.cols));
  }
  const std::int64_t nodes = a.rows / node;
  std::vector<idx_t> owners(nodes);
  if (nodes <= parts) {
    std::ranges::iota(owners, 0);
  } else if (parts > 1) {
    const csr_matrix<float, idx_t> graph = graph_of(host, a, node);
    std::vector<idx_t> offsets = to_host(host, graph.offsets());
    std::vector<idx_t> neighbours = to_host(host, graph.columns());
    // A product takes time for each row and for each entry.
    std::vector<idx_t> weights(nodes);
    for (std::int64_t row = 0; row < nodes; ++row) {
      weights[row] = 1 + (offsets[row + 1] - offsets[row]) / 2;
    }
    auto vertices = static_cast<idx_t>(nodes);
    idx_t constraints = 1;
    idx_t cut = 0;
    const int status = METIS_PartGraphKway(&vertices, &constraints, offsets.data(),
                                           neighbours.data(), weights.data(), nullptr, nullptr,
                                           &parts, nullptr, nullptr, nullptr, &cut, owners.data());
    if (status != METIS_OK) {
      throw error(status == METIS_ERROR_MEMORY ? errc::out_of_memory : errc::invalid_matrix,
                  "METIS could not partition the matrix");
    }
  }
  std::vector<int> of_rows(a.rows);
  for (std::int64_t row = 0; row < a.rows; ++row) {
    of_rows[row] = owners[row / node];
  }
  return of_rows;
}

}  // namespace
}  // namespace detail

template <value T>
mpi::distribution mpi::partition(const communicator& ranks, const any_view<T>& whole) {
  const int node = node_size_of(ranks, whole);
  std::vector<int> owners;
  ranks.together([&] {
    if (ranks.rank() == 0) {
      context host = context::cpu(ranks.context().threads());
      const any_matrix<T> listed = convert(host, whole, {format::coo, true}, {.base = 0});
      owners = detail::owners_by_metis(host, listed.view(), node, ranks.size());
    }
  });
  return distribution::from_owners(ranks, owners);
}

#define INSTANTIATE(T) \
  template mpi::distribution mpi::partition(const mpi::communicator&, const any_view<T>&);
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple
