#include "solvers/system.hpp"

#include <stipple/vector_ops.hpp>

#include "core/types.hpp"
#include "exec/dispatch.hpp"
#include "ops/products/operand.hpp"
#include "ops/validate.hpp"
#include "portable/precondition/inverses.hpp"
#include "solvers/spread/reductions.hpp"

namespace stipple::detail {

namespace {

/// A copy of the map from the values that were packed to their rows, unless they were in order.
std::shared_ptr<const value_gather> gather_of(context& ctx, const packed_state& a) {
  const value_map& map = a.plain.map;
  if (map.sources.data == nullptr) {
    return nullptr;
  }
  executor& ex = ctx.state();
  auto plan = std::make_shared<value_gather>(
      value_gather{.device = ex.device,
                   .source_count = a.source.stored,
                   .target_count = a.entries,
                   .sources = ex.allocate_indices(a.entries, map.sources.wide),
                   .has_changes = map.has_changes});
  copy(ctx, {map.sources.data, a.entries * index_bytes(map.sources.wide), ctx.space()},
       plan->sources.storage.data(), a.entries * index_bytes(map.sources.wide), ctx.space());
  return plan;
}

template <class T>
unknowns<T> modes_from(context& ctx, team* ranks, const std::vector<vector_view<const T>>& given,
                       int64_t rows) {
  const auto modes = std::make_shared<vector<T>>(unchecked, ctx, std::ssize(given) * rows);
  for (int k = 0; k < std::ssize(given); ++k) {
    check_vector(ctx, "a vector of the near null space", given[k], rows);
    const double length = two_norm_across(ctx, ranks, given[k]);
    if (!(length > 0) || !std::isfinite(length)) {
      fail(errc::invalid_argument, "solve: vector {} of the near null space is zero or not finite",
           k);
    }
    scale(ctx, 1 / length, given[k], vector_view{modes->data() + k * rows, rows, ctx.space()});
  }
  return {.mode_count = static_cast<int>(given.size()), .modes = modes};
}

}  // namespace

template <class T>
linear_system<T>::linear_system(context& ctx, const any_view<T>& a, const solve_options<T>& options,
                                solver_use use)
    : rows(a.rows), cols(a.cols) {
  take_matrix(ctx, a, options, use);
}

template <class T>
linear_system<T>::linear_system(context& ctx, const optimized_matrix<T>& a,
                                const solve_options<T>& options, solver_use use)
    : rows(a.rows()), cols(a.cols()) {
  check_not_null("the optimized matrix, which was moved from,", a.state());
  check_device(ctx, a.state()->device);
  const shared_rows<T> own = unpacked<T>(ctx, *a.state());
  take_matrix(ctx, own.view(), options, use, &own);
  if (use == solver_use::brief) {
    matrix_->entries.borrow_packed(a);
  } else {
    given_values_ = a.state()->source.stored;
    gathers_[0] = gather_of(ctx, *a.state());
  }
}

template <class T>
linear_system<T>::linear_system(context& ctx, const distributed_system<T>& a,
                                const solve_options<T>& options, solver_use use)
    : rows(a.entries.rows()), cols(a.entries.view().cols), ranks(a.entries.ranks()) {
  preconditioned_matrix<T>& kept = take_options(ctx, options, use);
  kept.entries = a.entries;
  kept.overlap = a.overlap;
  survey(ctx, kept.entries);
}

template <class T>
preconditioned_matrix<T>& linear_system<T>::take_options(context& ctx,
                                                         const solve_options<T>& options,
                                                         solver_use use) {
  may_be_singular_ = options.method == method::lsqr || !options.null_space.empty();
  take_null_space(ctx, options);
  preconditioned_matrix<T>& kept = matrix_.emplace();
  kept.use = use;
  kept.modes = modes_from(ctx, ranks, options.near_null_space, cols);
  return kept;
}

template <class T>
void linear_system<T>::take_matrix(context& ctx, const any_view<T>& a,
                                   const solve_options<T>& options, solver_use use,
                                   const shared_rows<T>* own) {
  const pattern source = validated(ctx, a, a.values);
  const bool is_in_order = a.format == format::csr && a.structure == structure::general &&
                           a.nnz > 0 && dispatch(ctx, [&](auto& ex) {
                             return columns_ascend(ex, std::get<csr_pattern>(source), true);
                           });
  given_values_ = lengths_of(a).values;
  preconditioned_matrix<T>& kept = take_options(ctx, options, use);
  if (a.block.rows == a.block.cols && a.block.rows > 0 && a.block.rows <= largest_inverted_block) {
    kept.block_size = static_cast<int>(a.block.rows);
  }
  if (!is_in_order) {
    // A value that may change needs a place, even while it is zero.
    const bool lasts = use == solver_use::repeated;
    const bool is_wide = std::max(rows, cols) >= narrow_max;
    const auto job = converter<T>::count(
        ctx, a, {format::csr, is_wide, is_wide || given_values_ > narrow_max / 2},
        {.repeats = repeats::add, .zeros = lasts ? zeros::keep : zeros::automatic, .whole = true});
    kept.entries = shared_rows<T>(any_matrix<T>(converter<T>::make(ctx, job.get())));
    gathers_[1] = lasts ? plan_values(ctx, job.get()) : nullptr;
  } else if (own != nullptr) {
    kept.entries = *own;
  } else {
    kept.entries =
        use == solver_use::brief ? shared_rows<T>(ctx, a) : shared_rows<T>(any_matrix<T>(ctx, a));
  }
  survey(ctx, kept.entries);
}

template <class T>
linear_system<T>::linear_system(context& ctx, const linear_operator<T>& a,
                                const solve_options<T>& options)
    : rows(check_size("the operator's rows", a.rows)),
      cols(check_size("the operator's cols", a.cols)),
      traits{
          .square = rows == cols, .wide = rows < cols, .has_adjoint = a.apply_adjoint != nullptr},
      norm(a.norm),
      given_(a) {
  if (!a.apply) {
    fail(errc::invalid_argument, "solve: the operator has no apply");
  }
  if (options.criterion == criterion::backward_error && !(a.norm >= 0)) {
    fail(errc::invalid_argument, "solve: a backward error needs the operator's norm");
  }
  // Only its caller can know.
  traits.is.hermitian = needs_symmetry(options.method) && options.method != method::cocg;
  take_null_space(ctx, options);
}

template <class T>
void linear_system<T>::take_null_space(context& ctx, const solve_options<T>& options) {
  overlap_.emplace(ctx);
  for (const vector_view<const T> given : options.null_space) {
    check_vector(ctx, "a vector of the null space", given, cols);
    vector<T> own(ctx, given);
    const double rest = remove_null_space_fully(ctx, own.view());
    if (!(rest > 0) || !std::isfinite(rest)) {
      fail(errc::invalid_argument,
           "solve: vector {} of the null space is zero, not finite, or depends on earlier ones",
           null_basis_.size());
    }
    scale(ctx, 1 / rest, own, own);
    null_basis_.push_back(std::move(own));
  }
}

template <class T>
void linear_system<T>::remove_null_space(context& ctx, vector_view<T> x) const {
  for (const vector<T>& direction : null_basis_) {
    conjugated_dot_across(ctx, ranks, direction, x, *overlap_);
    add(ctx, x, scaled(-*overlap_, direction), x);
  }
}

template <class T>
double linear_system<T>::remove_null_space_fully(context& ctx, vector_view<T> x) const {
  const double length = two_norm_across(ctx, ranks, x);
  remove_null_space(ctx, x);
  remove_null_space(ctx, x);
  const double rest = two_norm_across(ctx, ranks, x);
  return rest < 64 * std::numeric_limits<real_t<T>>::epsilon() * length ? 0 : rest;
}

template <class T>
void linear_system<T>::survey(context& ctx, const shared_rows<T>& a) {
  row_measures<T> measures = measure_rows(ctx, a);
  const any_pattern whole{.rows = a.all_rows(), .cols = a.all_cols(), .space = ctx.space()};
  if (whole.rows == whole.cols && !may_be_singular_) {
    refuse_row(
        a.view(), measures.summary.first_empty, "solve",
        "is empty or all zeros, so the matrix is singular; give its null space, or choose LSQR");
  }
  const symmetries is = symmetries_of(ctx, a, measures);
  const std::optional<int> node_size = node_size_of(ctx, a, measures);
  matrix_traits found =
      traits_of(whole, measures.summary, is, matrix_->modes.mode_count > 0, node_size);
  // No rank has so many rows.
  found.huge = found.huge && ranks == nullptr;
  vector<T> weights(unchecked, ctx, found.uneven ? rows : 0);
  if (found.uneven) {
    invert_entrywise(ctx, measures.magnitude_sums, weights);
  }
  column_weights_ = found.uneven && found.is_tall() ? inverse_column_sums(ctx, a) : vector<T>();
  traits = found;
  norm = measures.summary.largest_sum;
  weights_ = std::move(weights);
  matrix_->rows = std::move(measures);
  matrix_->is = is;
  matrix_->node_size = node_size;
  matrix_->may_be_definite = found.may_be_definite;
}

template <class T>
void linear_system<T>::update_values(context& ctx, vector_view<const T> values) {
  if (!matrix_ || matrix_->use == solver_use::brief) {
    fail(errc::invalid_argument, "{} takes no new values",
         matrix_ ? "a solver for brief use" : "the solver of an operator");
  }
  check_vector(ctx, "values", values, given_values_);
  std::array<vector<T>, 2> gathered;
  for (std::size_t step = 0; step < gathers_.size(); ++step) {
    if (gathers_[step]) {
      gathered[step] = {unchecked, ctx, gathers_[step]->target_count};
      converter<T>::gather(ctx, gathers_[step].get(), values, gathered[step].view());
      values = gathered[step].view();
    }
  }
  shared_rows<T>& entries = matrix_->entries;
  survey(ctx, entries.with_values(values.data));
  copy(ctx, values, entries.own_values());
  // If this fails, the next solve packs the matrix anew.
  entries.repack(ctx);
}

template <class T>
void linear_system<T>::prepare_for(context& ctx, method kind) {
  if (matrix_ && (matrix_->use == solver_use::repeated || needs_adjoint(kind)) &&
      !matrix_->entries.is_packed(needs_adjoint(kind))) {
    matrix_->entries.pack(ctx, needs_adjoint(kind));
    is_packed_late_ = false;
  }
}

template <class T>
bool linear_system<T>::takes_packed(context& ctx) const {
  shared_rows<T>& entries = matrix_->entries;
  if (ctx.space() == memory::host || (entries.is_packed(false) && !is_packed_late_)) {
    return entries.is_packed(false);
  }
  // Launches take most of the time for a small matrix.
  constexpr int64_t many_entries = 1 << 22;
  if (products_ < (entries.nnz() > many_entries ? 60 : 300)) {
    return false;
  }
  if (!entries.is_packed(false)) {
    entries.pack(ctx, false);
    is_packed_late_ = true;
  }
  return true;
}

template <class T>
linear_map<T> linear_system<T>::product() const {
  if (!matrix_) {
    return map_of(given_);
  }
  return [this](context& ctx, const map_call<T>& call) {
    const auto a = takes_packed(ctx) ? matrix_->entries.quickest() : matrix_->entries.plain();
    ++products_;
    matrix_->entries.multiply_by(ctx, {call.wanted, call.adjoint ? adjoint(a) : a}, call.from,
                                 call.to);
  };
}

template <class T>
auto linear_system<T>::product_with_dot() const -> decltype(round_system<T>::a_with_dot) {
  return [this](context& ctx, const map_call<T>& call, const product_dot& dot) {
    if (!matrix_ || ranks != nullptr || !takes_packed(ctx) || matrix_->entries.nnz() == 0) {
      return false;
    }
    return dispatch(ctx, [&]<class Executor>(Executor& ex) {
      if constexpr (!Executor::is_serial) {
        using N = native_t<T>;
        const operand a = matrix_->entries.quickest();
        const detail::product<N, N> p{
            .alpha = factor_of<N>("alpha", call.wanted, "y", bytes_of(call.to)),
            .x = native(call.from.data),
            .y = native(call.to.data),
            .x_size = cols,
            .y_size = rows};
        with_packed_view<N>(ex, sparse_operand(ctx, a, sizeof(T)),
                            [&](const auto& view) { multiply_packed(ex, view, p, dot); });
      }
      return !Executor::is_serial;
    });
  };
}

template <class T>
const resident_matrix* linear_system<T>::resident(context& ctx) const {
  if (matrix_ && ranks == nullptr && !resident_) {
    const shared_rows<T>& a = matrix_->entries;
    resident_ = dispatch(ctx, [&]<class Executor>(Executor& ex) -> resident_matrix {
      if constexpr (Executor::is_serial) {
        return {};
      } else {
        return plan_resident(ex, a.pattern(), a.values(), sizeof(T));
      }
    });
  }
  return resident_ && resident_->blocks > 0 ? &*resident_ : nullptr;
}

#define INSTANTIATE(T) template class linear_system<T>;
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple::detail
