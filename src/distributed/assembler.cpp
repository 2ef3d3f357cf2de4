// Each entry goes to the owner of its row, who assembles its rows as one joined matrix.
#include <algorithm>
#include <numeric>

#include "core/types.hpp"
#include "distributed/state.hpp"
#include "ops/formats.hpp"
#include "solvers/spread/joining.hpp"

namespace stipple {
namespace detail {
namespace {

/// The insertions' places. At first they are global indices.
struct insertion_places {
  std::vector<int64_t> rows;
  std::vector<int64_t> columns;

  /// Returns how many there are now.
  std::size_t append(context& ctx, block_shape shape, const byte_range& given_rows,
                     const byte_range& given_columns, bool wide, int64_t values) {
    const auto on_host = [&](const byte_range& array) {
      const auto count =
          static_cast<int64_t>(array.bytes) / static_cast<int64_t>(index_bytes(wide));
      if (check_size("the length of an insertion", count) > 0) {
        check_not_null("an array of an insertion", array.data);
      }
      if (wide) {
        return to_host(ctx,
                       vector_view{static_cast<const int64_t*>(array.data), count, array.space});
      }
      return std::vector<int64_t>(
          std::from_range,
          to_host(ctx, vector_view{static_cast<const int32_t*>(array.data), count, array.space}));
    };
    const std::vector<int64_t> i = on_host(given_rows);
    const std::vector<int64_t> j = on_host(given_columns);
    const int64_t blocks = shape.rows > 0 && shape.cols > 0 ? std::ssize(i) / shape.rows : -1;
    if (blocks < 0 || std::ssize(i) != blocks * shape.rows ||
        std::ssize(j) != blocks * shape.cols || values != std::ssize(i) * shape.cols) {
      fail(errc::shape_mismatch,
           "{} rows, {} columns and {} values were inserted, which make no blocks of {} x {}",
           i.size(), j.size(), values, shape.rows, shape.cols);
    }
    const bool by_row = shape.order == order::by_row;
    for (int64_t block = 0; block < blocks; ++block) {
      for (int64_t outer = 0; outer < (by_row ? shape.rows : shape.cols); ++outer) {
        for (int64_t inner = 0; inner < (by_row ? shape.cols : shape.rows); ++inner) {
          rows.push_back(i[block * shape.rows + (by_row ? outer : inner)]);
          columns.push_back(j[block * shape.cols + (by_row ? inner : outer)]);
        }
      }
    }
    return rows.size();
  }
};

}  // namespace

template <value T>
struct spread_assembly {
  /// Leaves each rank the entries of its rows, with local rows and numbered columns.
  void route() {
    if (complaint) {
      std::rethrow_exception(std::exchange(complaint, nullptr));
    }
    rows.state().number("a row index", places.rows);
    cols.state().number("a column index", places.columns);
    const numbering& owners = *rows.state().numbers;
    mail<listed_entry> sent;
    std::size_t kept = 0;
    for (std::size_t k = 0; k < values.size(); ++k) {
      const int64_t row = places.rows[k];
      if (owners.owns(row)) {
        places.rows[kept] = row - owners.first();
        places.columns[kept] = places.columns[k];
        values[kept++] = values[k];
      } else {
        const int owner = owners.owner_of(row);
        sent[owner].push_back(
            {row - owners.start_of(owner), places.columns[k], as_any_value(values[k])});
      }
    }
    places.rows.resize(kept);
    places.columns.resize(kept);
    values.resize(kept);
    for (const auto& [from, entries] : owners.ranks->exchange(std::move(sent))) {
      for (const auto [row, column, value] : entries) {
        places.rows.push_back(row);
        places.columns.push_back(column);
        values.push_back(rounded_to<T>(value));
      }
    }
  }

  void insert_into(context& ctx, assembler<T>& parts, std::span<const int64_t> ghosts) const {
    std::vector<int64_t> columns(places.columns.size());
    std::ranges::transform(places.columns, columns.begin(), [&](int64_t number) {
      return joined_column(number, *cols.state().numbers, ghosts);
    });
    parts.discard();
    parts.insert(ctx, places.rows, columns, values);
  }

  mpi::matrix<T> build(const mpi::matrix_options& options, bool freezes) {
    context& ctx = rows.ranks().context();
    route();
    std::vector<int64_t> ghosts;
    std::ranges::copy_if(places.columns, std::back_inserter(ghosts),
                         [&](int64_t number) { return !cols.state().numbers->owns(number); });
    make_distinct(ghosts);
    // The last column is for those that a refill has and the pattern lacks.
    assembler<T> parts(ctx, rows.local_size(), cols.local_size() + std::ssize(ghosts) + 1);
    insert_into(ctx, parts, ghosts);
    const any_format target{.wide_offsets = parts.inserted() >= narrow_max};
    discard();
    const shared_rows<T> joined(freezes ? parts.freeze(ctx, target) : parts.assemble(ctx, target));
    mpi::matrix<T> result = matrix_from(joined, ghosts, options);
    if (freezes) {
      frozen.emplace(std::move(parts), joined, std::move(ghosts), options);
    }
    return result;
  }

  mpi::matrix<T> refill() {
    context& ctx = rows.ranks().context();
    if (!frozen) {
      fail(errc::invalid_argument, "refill needs a pattern; call freeze first");
    }
    route();
    insert_into(ctx, frozen->parts, frozen->ghosts);
    bool fits = true;
    try {
      frozen->parts.refill(ctx, frozen->joined.own_values());
    } catch (const error& failure) {
      if (failure.code() != errc::invalid_matrix) {
        throw;
      }
      fits = false;
    }
    if (rows.state().all().any(!fits)) {
      refuse_stray(ctx);
    }
    discard();
    return matrix_from(frozen->joined, frozen->ghosts, frozen->options);
  }

  /// Names the first entry outside the frozen pattern, if this rank has one.
  void refuse_stray(context& ctx) const {
    const any_matrix<T> on_host = copy_to_host(ctx, frozen->joined.view());
    const auto a = std::get<csr_pattern>(resolve(on_host.view()));
    std::size_t stray = 0;
    for (; stray < values.size(); ++stray) {
      const int64_t column =
          joined_column(places.columns[stray], *cols.state().numbers, frozen->ghosts);
      const int64_t last = a.starts()[places.rows[stray] + 1];
      const int64_t found = partition_point(a.starts()[places.rows[stray]], last,
                                            [&](int64_t k) { return a.column(k) < column; });
      if (found == last || a.column(found) != column) {
        break;
      }
    }
    std::vector<int64_t> column(
        std::from_range,
        std::span(places.columns).subspan(stray).first(stray < values.size() ? 1 : 0));
    cols.state().name(column);
    if (!column.empty()) {
      fail(errc::invalid_matrix, "the entry at row {} and column {} is outside the frozen pattern",
           rows.global_index(static_cast<int32_t>(places.rows[stray])), column.front());
    }
    rows.state().all().agree();
  }

  [[nodiscard]] mpi::matrix<T> matrix_from(const shared_rows<T>& joined,
                                           std::span<const int64_t> ghosts,
                                           const mpi::matrix_options& options) const {
    return mpi::matrix<T>(std::make_shared<const spread_matrix<T>>(
        rows, cols,
        parted_rows(rows.ranks().context(), joined, ghosts, rows.state().numbers,
                    cols.state().numbers),
        options));
  }

  void discard() {
    places = {};
    values = std::vector<T>();
    complaint = nullptr;
  }

  mpi::matrix<T> use_up(const auto& make) {
    try {
      return jointly(rows.state().all(), make);
    } catch (const error&) {
      discard();
      throw;
    }
  }

  struct frozen_pattern {
    assembler<T> parts;
    shared_rows<T> joined;
    std::vector<int64_t> ghosts;
    mpi::matrix_options options;
  };

  mpi::distribution rows;
  mpi::distribution cols;
  insertion_places places{};
  std::vector<T> values{};
  /// The first fault of an insertion.
  std::exception_ptr complaint{};
  std::optional<frozen_pattern> frozen{};
};

}  // namespace detail

namespace mpi {

template <value T>
assembler<T>::assembler(const distribution& rows, const distribution& cols) {
  rows.ranks().together([&] {
    state_ = std::make_unique<detail::spread_assembly<T>>(rows, cols);
    if (rows.ranks().state() != cols.ranks().state()) {
      detail::fail(errc::invalid_argument, "the rows and the columns have different communicators");
    }
  });
}

template <value T>
assembler<T>::assembler(assembler&&) noexcept = default;
template <value T>
assembler<T>& assembler<T>::operator=(assembler&&) noexcept = default;
template <value T>
assembler<T>::~assembler() = default;

template <value T>
void assembler<T>::append(const detail::element_batch<T>& batch) noexcept {
  if (state_->complaint) {
    return;
  }
  try {
    context& ctx = state_->rows.ranks().context();
    std::vector<T>& values = state_->values;
    if (batch.values.size > 0) {
      detail::check_not_null("an array of an insertion", batch.values.data);
    }
    values.resize(state_->places.append(ctx, batch.shape, batch.rows, batch.columns,
                                        batch.wide_indices, batch.values.size));
    copy(ctx, batch.values, std::span(values).last(batch.values.size));
  } catch (...) {
    state_->complaint = std::current_exception();
  }
}

template <value T>
matrix<T> assembler<T>::assemble(const matrix_options& options) {
  return state_->use_up([&] { return state_->build(options, false); });
}

template <value T>
matrix<T> assembler<T>::freeze(const matrix_options& options) {
  return state_->use_up([&] { return state_->build(options, true); });
}

template <value T>
matrix<T> assembler<T>::refill() {
  return state_->use_up([&] { return state_->refill(); });
}

#define INSTANTIATE(T) template class assembler<T>;
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace mpi
}  // namespace stipple
