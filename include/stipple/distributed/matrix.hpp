// Sparse matrices whose rows are spread over ranks: assembling and multiplying them.
#pragma once

#include <stipple/assemble.hpp>
#include <stipple/distributed/vector.hpp>

namespace stipple {

namespace detail {
template <value T>
struct spread_matrix;
template <value T>
struct spread_assembly;
}  // namespace detail

namespace mpi {

enum class op : std::uint8_t { none, transpose, adjoint };

struct matrix_options {
  /// Also packs the transpose of each rank's own block. Without it, a transposed product scatters.
  bool transpose = false;
  /// The format in which products read that block, if it is not to be packed. Not with `transpose`.
  std::optional<stipple::format> format;
  /// For the formats that have blocks.
  block_shape block;
};

template <value T>
struct product_options {
  mpi::op op = op::none;
  T alpha{1};
  /// If it is zero, y is not read.
  T beta{};
};

/// Each rank holds its rows. Copies share them, and none ever changes.
template <value T>
class STIPPLE_API matrix {
 public:
  using value_type = T;

  /// From each rank's own rows in their local order, with global columns, in any format and in the
  /// host's or the context's memory.
  static matrix from_rows(const distribution& rows, const distribution& cols,
                          const any_view<T>& own, const matrix_options& options = {});
  /// From the whole matrix on rank 0. The other ranks' views are not read.
  static matrix scatter(const distribution& rows, const distribution& cols,
                        const any_view<T>& whole, const matrix_options& options = {});

  explicit matrix(std::shared_ptr<const detail::spread_matrix<T>> state)
      : state_(std::move(state)) {}

  /// These three are local. The entries are those of all ranks.
  [[nodiscard]] const distribution& rows() const noexcept;
  [[nodiscard]] const distribution& cols() const noexcept;
  [[nodiscard]] std::int64_t nnz() const noexcept;

  /// y = alpha * op(A) * x + beta * y.
  void multiply(part<const T> x, part<T> y, const product_options<T>& options = {}) const;

  /// op(A) * B, whose rows must be distributed as the columns of op(A) are.
  [[nodiscard]] matrix times(const matrix& b, mpi::op op = op::none,
                             const matrix_options& options = {}) const;

  /// The whole matrix on rank 0's host. The others get one without entries or rows.
  [[nodiscard]] csr_matrix<T, std::int64_t> gather() const;

  /// The other ranks' columns that this one's rows have. Each further layer adds those of the rows
  /// with these indices.
  [[nodiscard]] std::vector<std::int64_t> halo_indices(int layers = 1) const;

  [[nodiscard]] const detail::spread_matrix<T>& state() const noexcept { return *state_; }

 private:
  std::shared_ptr<const detail::spread_matrix<T>> state_;
};

/// How many consecutive unknowns multigrid would take for a node of a matrix on rank 0's host. The
/// other ranks' views are not read.
template <value T>
STIPPLE_API int node_size_of(const communicator& ranks, const any_view<T>& whole);

/// Collects entries by their global indices, for any rank's rows. Repeats are added, in an order
/// that is the same on every run.
template <value T>
class STIPPLE_API assembler {
 public:
  assembler(const distribution& rows, const distribution& cols);
  assembler(assembler&&) noexcept;
  assembler& operator=(assembler&&) noexcept;
  assembler(const assembler&) = delete;
  assembler& operator=(const assembler&) = delete;
  ~assembler();

  /// Local. It copies triplets from the host's or the context's memory. What is wrong with them is
  /// thrown by the next call that all ranks make.
  template <class Rows, class Columns, dense_vector Values>
    requires detail::index_vectors<Rows, Columns>
  void insert(const Rows& rows, const Columns& columns, const Values& values) {
    insert_blocks({1, 1}, rows, columns, values);
  }

  /// The same for dense element matrices, as in stipple::assembler.
  template <class Rows, class Columns, dense_vector Values>
    requires detail::index_vectors<Rows, Columns>
  void insert_blocks(block_shape shape, const Rows& rows, const Columns& columns,
                     const Values& values) {
    append({shape, detail::bytes_of(view_of(rows)), detail::bytes_of(view_of(columns)),
            sizeof(element_t<Rows>) > sizeof(std::int32_t), view_of(values)});
  }

  /// Each of these three uses the insertions up, even if it throws.
  [[nodiscard]] matrix<T> assemble(const matrix_options& options = {});
  /// Also keeps the pattern.
  [[nodiscard]] matrix<T> freeze(const matrix_options& options = {});
  /// A matrix with the frozen pattern, whose values are the insertions. Nothing is sorted.
  [[nodiscard]] matrix<T> refill();

 private:
  void append(const detail::element_batch<T>& batch) noexcept;

  std::unique_ptr<detail::spread_assembly<T>> state_;
};

}  // namespace mpi
}  // namespace stipple
