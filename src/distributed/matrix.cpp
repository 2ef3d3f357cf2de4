#include <numeric>

#include "core/types.hpp"
#include "distributed/state.hpp"
#include "solvers/multigrid/products.hpp"
#include "solvers/spread/joining.hpp"
#include "solvers/surveyed.hpp"

namespace stipple {
namespace detail {
namespace {

/// From a handler, in a call that has no `together` unless it fails.
void share_failure(team& ranks) {
  ranks.together([failure = std::current_exception()] { std::rethrow_exception(failure); });
}

void check_shape(const any_pattern& a, int64_t rows, int64_t cols) {
  if (a.rows != rows || a.cols != cols) {
    fail(errc::shape_mismatch, "the matrix is {} x {}, and its distributions need {} x {}", a.rows,
         a.cols, rows, cols);
  }
}

/// The rows are local ones if a distribution is given.
template <class T>
void insert_entries(mpi::assembler<T>& parts, context& ctx, const any_view<T>& a,
                    const mpi::distribution* of_rows) {
  context host = context::cpu(ctx.threads());
  const any_matrix<T> listed = convert(a.space == memory::host ? host : ctx, a, {format::coo, true},
                                       {.base = 0, .whole = true});
  const auto indices = [&](const void* array) {
    return vector_view{static_cast<const int64_t*>(array), listed.nnz(), a.space};
  };
  std::vector<int64_t> rows = to_host(ctx, indices(listed.view().row_indices));
  for (int64_t& row : rows) {
    row = of_rows == nullptr ? row : of_rows->global_index(static_cast<int32_t>(row));
  }
  parts.insert(rows, indices(listed.view().columns), listed.values());
}

/// On rank 0, with global indices.
entry_list gathered(const mpi::distribution& rows, const mpi::distribution& cols, entry_list own) {
  std::vector<int64_t> columns;
  for (const listed_entry& entry : own) {
    columns.push_back(entry.column);
  }
  cols.state().name(columns);
  for (std::size_t k = 0; k < own.size(); ++k) {
    own[k] = {rows.global_index(static_cast<int32_t>(own[k].row)), columns[k], own[k].value};
  }
  mail<listed_entry> sent;
  sent[0] = std::move(own);
  return numbering::in_rank_order(rows.state().all().exchange(std::move(sent)));
}

}  // namespace

template <value T>
spread_matrix<T>::spread_matrix(mpi::distribution of_rows, mpi::distribution of_cols,
                                shared_rows<T> own, const mpi::matrix_options& options)
    : rows(std::move(of_rows)), cols(std::move(of_cols)), entries(std::move(own)) {
  context& ctx = rows.ranks().context();
  if (options.format && options.transpose) {
    fail(errc::invalid_argument,
         "only a packed block keeps its transpose; leave out either option");
  }
  if (!options.format) {
    entries.pack(ctx, options.transpose);
  } else if (*options.format != format::csr) {
    formatted = convert(ctx, entries.view(), {*options.format, entries.view().wide_offsets},
                        {.block = options.block});
  }
  nnz = static_cast<int64_t>(entries.all_entries());
}

}  // namespace detail

namespace mpi {

template <value T>
matrix<T> matrix<T>::from_rows(const distribution& rows, const distribution& cols,
                               const any_view<T>& own, const matrix_options& options) {
  return detail::jointly(rows.state().all(), [&] {
    assembler<T> parts(rows, cols);
    detail::check_shape(own, rows.local_size(), cols.size());
    detail::insert_entries(parts, rows.ranks().context(), own, &rows);
    return parts.assemble(options);
  });
}

template <value T>
matrix<T> matrix<T>::scatter(const distribution& rows, const distribution& cols,
                             const any_view<T>& whole, const matrix_options& options) {
  return detail::jointly(rows.state().all(), [&] {
    assembler<T> parts(rows, cols);
    if (rows.ranks().rank() == 0) {
      detail::check_shape(whole, rows.size(), cols.size());
      detail::insert_entries(parts, rows.ranks().context(), whole, nullptr);
    }
    return parts.assemble(options);
  });
}

template <value T>
const distribution& matrix<T>::rows() const noexcept {
  return state_->rows;
}

template <value T>
const distribution& matrix<T>::cols() const noexcept {
  return state_->cols;
}

template <value T>
std::int64_t matrix<T>::nnz() const noexcept {
  return state_->nnz;
}

template <value T>
void matrix<T>::multiply(part<const T> x, part<T> y, const product_options<T>& options) const {
  detail::team& all = rows().state().all();
  const bool is_transposed = options.op != op::none;
  try {
    detail::check_enumerator("op", options.op, op::adjoint);
    detail::check_part("x", x, is_transposed ? rows() : cols());
    detail::check_part("y", y, is_transposed ? cols() : rows());
    detail::check_apart("y", detail::bytes_of(y.view), "x", detail::bytes_of(x.view));
  } catch (const error&) {
    detail::share_failure(all);
  }
  // This is the product's only reduction.
  std::array<double, 3> votes{};
  votes[std::to_underlying(options.op)] = 1;
  all.sum(votes);
  if (votes[std::to_underlying(options.op)] != all.size) {
    detail::fail(errc::invalid_argument, "op must be the same on all ranks");
  }
  const detail::shared_rows<T>& a = state_->entries;
  detail::operand own = state_->formatted ? detail::operand_of(*state_->formatted) : a.quickest();
  own.transposed = is_transposed;
  own.conjugated = options.op == op::adjoint;
  const auto product = [&] {
    detail::multiply_whole<T>(all.ctx, a.outside.get(), {{options.alpha}, own}, x.view,
                              {{options.beta}, y.view}, y.view);
  };
  if (!a.outside->products[is_transposed ? 1 : 0]) {
    return all.together(product);
  }
  try {
    const detail::team::trusted trust(&all);
    product();
  } catch (const std::exception&) {
    detail::share_failure(all);
  }
}

template <value T>
matrix<T> matrix<T>::times(const matrix& b, mpi::op op, const matrix_options& options) const {
  detail::team& all = rows().state().all();
  return detail::jointly(all, [&] {
    detail::check_enumerator("op", op, op::adjoint);
    all.check_same("op", {static_cast<double>(op)});
    const distribution& outer = op == op::none ? rows() : cols();
    const distribution& inner = op == op::none ? cols() : rows();
    if (!inner.state().is_like(b.rows().state())) {
      detail::fail(errc::shape_mismatch,
                   "op(A) is {} x {} and B is {} x {}; a product needs one distribution for the "
                   "columns of A and the rows of B",
                   outer.size(), inner.size(), b.rows().size(), b.cols().size());
    }
    const detail::shared_rows<T> left =
        op == op::none ? state_->entries : state_->entries.transpose(all.ctx);
    return matrix(std::make_shared<const detail::spread_matrix<T>>(
        outer, b.cols(),
        detail::repeated_product<T>()
            .form(all.ctx, {left, b.state_->entries}, {.wide_offsets = true}, op == op::adjoint)
            .value(),
        options));
  });
}

template <value T>
csr_matrix<T, std::int64_t> matrix<T>::gather() const {
  detail::team& all = rows().state().all();
  return detail::jointly(all, [&] {
    std::vector<std::int64_t> own_rows(rows().local_size());
    std::ranges::iota(own_rows, 0);
    std::vector<std::int64_t> i;
    std::vector<std::int64_t> j;
    std::vector<T> values;
    for (const auto [row, column, value] :
         detail::gathered(rows(), cols(), detail::whole_rows(all.ctx, state_->entries, own_rows))) {
      i.push_back(row);
      j.push_back(column);
      values.push_back(detail::rounded_to<T>(value));
    }
    context host = context::cpu(all.ctx.threads());
    stipple::assembler<T> parts(host, all.rank == 0 ? rows().size() : 0, cols().size());
    parts.insert(host, i, j, values);
    return parts.template assemble<csr_matrix<T, std::int64_t>>(host);
  });
}

template <value T>
std::vector<std::int64_t> matrix<T>::halo_indices(int layers) const {
  detail::team& all = rows().state().all();
  return detail::jointly(all, [&] {
    all.check_same("layers", {static_cast<double>(detail::check_size("layers", layers))});
    if (layers > 1 && !rows().state().is_like(cols().state())) {
      detail::fail(errc::invalid_argument,
                   "further layers need one distribution for the rows and the columns");
    }
    std::vector<std::int64_t> ghosts = detail::ghosts_within(all.ctx, state_->entries, layers);
    cols().state().name(ghosts);
    return ghosts;
  });
}

template <value T>
int node_size_of(const communicator& ranks, const any_view<T>& whole) {
  return detail::jointly(*ranks.state(), [&] {
    int size = 1;
    if (ranks.rank() == 0) {
      context host = context::cpu(ranks.context().threads());
      const detail::shared_rows<T> a(convert(host, whole, {format::csr, true},
                                             {.base = 0, .repeats = repeats::add, .whole = true}));
      size = detail::node_size_of(host, a, detail::measure_rows(host, a)).value_or(1);
    }
    return static_cast<int>(ranks.largest(size));
  });
}

#define INSTANTIATE(T)      \
  template class matrix<T>; \
  template int node_size_of(const communicator&, const any_view<T>&);
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)
#undef INSTANTIATE

}  // namespace mpi

#define INSTANTIATE(T) template struct detail::spread_matrix<T>;
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple
