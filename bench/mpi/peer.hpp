// A peer on the same ranks, with the same rows.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <stipple/csr.hpp>

#include "peers/petsc_outcome.hpp"

namespace stipple::bench {

class distributed_peer {
 public:
  virtual ~distributed_peer() = default;

  /// Arrays are a rank's own elements, on the host.
  virtual std::function<void()> product(std::span<const double> x, std::span<double> y) = 0;
  /// Throws unless it converges.
  virtual petsc_outcome solve(const std::string& options, std::span<const double> b,
                              std::span<double> x) = 0;
};

/// The rows have global columns, of which the rank owns so many.
std::unique_ptr<distributed_peer> petsc_with(const csr_view<double>& own_rows, int own_cols);

}  // namespace stipple::bench
