// Solving A x = b by Krylov methods, whose scalars and stopping test stay where the vectors are.
#pragma once

#include <functional>
#include <stipple/factor.hpp>

namespace stipple {

enum class method : std::uint8_t {
  automatic,
  cg,
  flexible_cg,
  cgs,
  bicg,
  bicgstab,
  bicgstab_l,
  gmres,
  flexible_gmres,
  gcr,
  minres,
  cocg,
  lsqr
};

/// What is held to the tolerance, for r = b - A x.
enum class criterion : std::uint8_t {
  /// |r| / |b|, in 2-norms.
  right_side,
  /// |r| / |the first r|, in 2-norms.
  initial_residual,
  /// |r| / (|A| |x| + |b|), in infinity norms.
  backward_error
};

enum class outcome : std::uint8_t {
  converged,
  iteration_cap,
  /// The method met a zero divisor, or a matrix or preconditioner of the wrong kind.
  breakdown,
  stagnation,
  not_finite,
  cancelled
};

/// The enumerator's name, with hyphens for underscores.
STIPPLE_API const char* name_of(method kind) noexcept;
STIPPLE_API const char* name_of(outcome kind) noexcept;

/// A matrix or a preconditioner that is known by what it does. Each call gets arrays that do not
/// overlap, writes all of y, and need not wait.
template <value T>
struct linear_operator {
  using value_type = T;
  using function = std::function<void(context&, vector_view<const T> x, vector_view<T> y)>;

  std::int64_t rows = 0;
  std::int64_t cols = 0;
  function apply{};
  /// For BiCG and LSQR.
  function apply_adjoint{};
  /// The infinity norm, for criterion::backward_error.
  std::optional<double> norm{};
};

struct automatic_preconditioner {};
struct no_preconditioner {};
/// Divides by the diagonal. For LSQR, by each column's sum of magnitudes.
struct jacobi {};
/// Divides by each row's sum of magnitudes.
struct l1_jacobi {};

/// Inverts square blocks along the diagonal.
struct block_jacobi {
  /// Up to 64. Those of a block format unless given, and else 4.
  std::optional<int> size{};
};
/// A polynomial in the matrix, once that is divided by its diagonal.
struct chebyshev {
  /// The steps of Chebyshev's iteration, up to 64. All but the first take a product.
  int degree = 4;
};
/// A sweep forwards and one backwards, through rows that are ordered by colour.
struct gauss_seidel {};
/// The product of two sparse triangles, with the pattern of A's lower one and of its transpose.
struct approximate_inverse {};

enum class cycle : std::uint8_t {
  v,
  w,
  /// Two steps of a Krylov method on each coarse level. It needs a flexible method.
  k
};

/// Algebraic multigrid by smoothed aggregation.
struct amg {
  stipple::cycle cycle = cycle::v;
  /// The unknowns of a node, which follow one another and stay together. Up to 64. Those of a
  /// block format unless given, and else what the values suggest.
  std::optional<int> block_size{};
  /// A link is weak below this share of the strongest ones at its two ends. From 0 to 1.
  double threshold = 0.2;
  /// The smoother's, as in `chebyshev`.
  int degree = 1;
  /// Makes the CPU find the aggregates that a GPU finds, which takes it longer.
  bool same_on_every_device = false;
};

template <value T>
using preconditioner = std::variant<automatic_preconditioner, no_preconditioner, jacobi, l1_jacobi,
                                    block_jacobi, chebyshev, gauss_seidel, ilu, ilut, ic0,
                                    iterative_ilu0, approximate_inverse, amg, linear_operator<T>>;

/// The names of those alternatives, in their order.
inline constexpr std::array preconditioner_names{
    "automatic",    "none",    "jacobi", "l1-jacobi", "block-jacobi",   "chebyshev",
    "gauss-seidel", "ilu",     "ilut",   "ic0",       "iterative-ilu0", "approximate-inverse",
    "amg",          "operator"};

/// That alternative with its defaults. Nothing for any other name, or for "operator".
template <value T>
std::optional<preconditioner<T>> preconditioner_named(std::string_view name) {
  return [&]<std::size_t... Number>(std::index_sequence<Number...> /*all*/) {
    std::optional<preconditioner<T>> found;
    ((name == preconditioner_names[Number] ? void(found.emplace(std::in_place_index<Number>))
                                           : void()),
     ...);
    return found;
  }(std::make_index_sequence<preconditioner_names.size() - 1>{});
}

/// What a solver is set up for.
enum class solver_use : std::uint8_t {
  /// It keeps its own copy of the matrix, and prepares for many solves and for new values.
  repeated,
  /// It prepares less, and takes no new values. The matrix must stay as it is while it lives.
  brief
};

struct solve_progress {
  std::int64_t iterations = 0;
  /// As in solve_report::history.
  double residual = 0;
};

template <value T>
struct solve_options {
  stipple::method method = method::automatic;
  stipple::preconditioner<T> preconditioner{};
  /// 1e-8, or 1e-5 in single precision, unless given.
  std::optional<double> tolerance{};
  /// A residual whose 2-norm is at most this also suffices.
  double absolute_tolerance = 0;
  stipple::criterion criterion = criterion::right_side;
  std::int64_t max_iterations = 20'000;
  /// Starts from what x holds, and not from zero.
  bool has_guess = false;
  /// The directions that GMRES, flexible GMRES and GCR keep: up to 1,000.
  int restart = 30;
  /// The l of BiCGSTAB(l): up to 8.
  int degree = 2;
  /// For the incomplete factorisations.
  pivot_options pivots{};
  /// Vectors that A maps to zero, in the context's memory. They are copied.
  std::vector<vector_view<const T>> null_space{};
  /// For multigrid: up to 64 vectors that A nearly maps to zero, such as the rigid motions of an
  /// elastic body. They are copied. Unless given, a constant for each unknown of a node.
  std::vector<vector_view<const T>> near_null_space{};
  /// Called every few iterations. Returning false ends the solve.
  std::function<bool(const solve_progress&)> progress{};
};

struct multigrid_report {
  int levels = 0;
  /// The entries of all the levels' matrices, over those of the finest.
  double operator_complexity = 0;
};

struct solve_report {
  stipple::outcome outcome = outcome::converged;
  /// The last method and preconditioner that improved x, or else the first to be tried.
  stipple::method method = method::automatic;
  std::string preconditioner;
  std::int64_t iterations = 0;
  /// The criterion's quantity, computed afresh from x. Where rows are badly scaled, the larger of
  /// that and the same for the row-scaled system.
  double residual = 0;
  /// The method's own estimate of it, at the start and after each iteration.
  std::vector<double> history;
  /// After CG, a lower bound on the condition number of the preconditioned matrix.
  std::optional<double> condition;
  std::optional<multigrid_report> multigrid;

  [[nodiscard]] bool converged() const noexcept { return outcome == outcome::converged; }
};

namespace detail {
template <value T>
struct solver_state;
template <value T>
struct distributed_system;
}  // namespace detail

/// Set up once, for many right-hand sides and new values. It serves one thread at a time.
template <value T>
class STIPPLE_API solver {
 public:
  using value_type = T;

  solver(context& ctx, const any_view<T>& a, const solve_options<T>& options, solver_use use);
  solver(context& ctx, const optimized_matrix<T>& a, const solve_options<T>& options,
         solver_use use);
  solver(context& ctx, const linear_operator<T>& a, const solve_options<T>& options);
  /// For mpi::solver.
  solver(context& ctx, const detail::distributed_system<T>& a, const solve_options<T>& options,
         solver_use use);
  solver(solver&&) noexcept;
  solver& operator=(solver&&) noexcept;
  solver(const solver&) = delete;
  solver& operator=(const solver&) = delete;
  ~solver();

  /// Not converging is no error: x is then the best iterate. x may not overlap b. Waits.
  template <dense_vector B, dense_vector X>
  [[nodiscard]] solve_report solve(context& ctx, const B& b, X&& x) {
    return run(ctx, view_of(b), view_of(std::forward<X>(x)));
  }

  /// Applies the preconditioner alone, for a method of the caller's own. z may not overlap r.
  template <dense_vector R, dense_vector Z>
  void precondition(context& ctx, const R& r, Z&& z) {
    apply_preconditioner(ctx, view_of(r), view_of(std::forward<Z>(z)));
  }

  /// Takes new values for the same pattern, in the order of the source's array of values. Waits.
  template <dense_vector V>
    requires std::same_as<element_t<V>, T>
  void update_values(context& ctx, const V& values) {
    update(ctx, view_of(values));
  }

 private:
  solve_report run(context& ctx, vector_view<const T> b, vector_view<T> x);
  void apply_preconditioner(context& ctx, vector_view<const T> r, vector_view<T> z);
  void update(context& ctx, vector_view<const T> values);

  std::unique_ptr<detail::solver_state<T>> state_;
};

/// Validates a view or owner in any format, or takes an optimized matrix or a linear_operator, and
/// sets up its solver. Waits.
template <class A, value T = typename A::value_type>
solver<T> make_solver(context& ctx, const A& a,
                      const solve_options<typename A::value_type>& options = {},
                      solver_use use = solver_use::repeated) {
  if constexpr (sparse_matrix<A>) {
    return {ctx, as_any(a), options, use};
  } else if constexpr (std::same_as<A, linear_operator<T>>) {
    return {ctx, a, options};
  } else {
    return {ctx, a, options, use};
  }
}

/// Sets up and solves.
template <class A, dense_vector B, dense_vector X>
[[nodiscard]] solve_report solve(context& ctx, const A& a, const B& b, X&& x,
                                 const solve_options<typename A::value_type>& options = {}) {
  return make_solver(ctx, a, options, solver_use::brief).solve(ctx, b, std::forward<X>(x));
}

}  // namespace stipple
