// One run of a Krylov method on one back end.
#pragma once

#include "core/product_dot.hpp"
#include "kernels/resident_cg.hpp"
#include "portable/krylov/iteration.hpp"
#include "solvers/maps.hpp"
#include "solvers/spread/team.hpp"

namespace stipple::detail {

/// Memory that one run after another uses.
class workspace {
 public:
  /// Zero bytes, which are the caller's until `start_over`.
  void* take(executor& ex, int64_t count, std::size_t item_bytes);
  void start_over() { taken_ = 0; }

 private:
  std::vector<buffer<std::byte>> blocks_;
  std::size_t taken_ = 0;
};

struct round_rules {
  stipple::method method = method::automatic;
  int restart = 0;
  int degree = 0;
  /// As in the monitor.
  double target = 0;
  double normal_target = 0;
  int64_t max_iterations = 0;
  bool shows_progress = false;
  /// Gets the entries of new iterations, and returns whether to go on.
  std::function<bool(std::span<const monitor::entry>)> observe{};
};

template <class T>
struct round_system {
  int64_t rows = 0;
  int64_t cols = 0;
  linear_map<T> a;
  linear_map<T> preconditioner;
  /// Of the residual's elements in its norm, if not null.
  const T* weights = nullptr;
  /// The preconditioner's factors, if it only multiplies each element by one.
  const T* diagonal = nullptr;
  /// If there is one, it may do the work of `a` together with a dot, and says whether it did.
  std::function<bool(context&, const map_call<T>&, const product_dot&)> a_with_dot{};
  /// If not null, the vectors are spread over these.
  team* ranks = nullptr;
  /// The same matrix, if it can stay on a GPU's chip.
  const resident_matrix* resident = nullptr;
};

enum class round_end : std::uint8_t {
  reached,
  /// The method has used all its directions.
  restart,
  iteration_cap,
  breakdown,
  stagnation,
  not_finite,
  cancelled
};

template <class T>
struct round_result {
  round_end end;
  /// The best iterate, in the workspace.
  vector_view<const T> x;
};

/// Starts from zero, and overwrites `r`, whose norm is one. Waits.
template <class T>
round_result<T> run_round(context& ctx, workspace& memory, const round_system<T>& system,
                          const round_rules& rules, vector_view<T> r);

}  // namespace stipple::detail
