// Matrix Market files, plain or gzipped. The work is done on the context's host threads, results do
// not depend on their number, and every call waits.
#pragma once

#include <filesystem>
#include <functional>
#include <stipple/csr.hpp>

namespace stipple {

enum class file_layout : std::uint8_t { coordinate, array };
enum class file_field : std::uint8_t { real, integer, complex, pattern };
enum class file_symmetry : std::uint8_t { general, symmetric, skew_symmetric, hermitian };

/// The word that a Matrix Market banner uses.
STIPPLE_API const char* name_of(file_layout layout) noexcept;
STIPPLE_API const char* name_of(file_field field) noexcept;
STIPPLE_API const char* name_of(file_symmetry symmetry) noexcept;

struct file_header {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  /// Entries that the file lists, before symmetry is expanded and repeats are summed.
  std::int64_t entries = 0;
  file_layout layout = file_layout::coordinate;
  file_field field = file_field::real;
  file_symmetry symmetry = file_symmetry::general;
  /// The comment lines before the size line, each with its % and a newline.
  std::string comments;
};

/// Told the fraction done, from any thread but one at a time. An exception from it ends the call.
using progress_callback = std::function<void(double)>;

struct read_options {
  /// Rounds the entries of an integer file that the value type cannot hold, instead of refusing.
  bool round_integers = false;
  progress_callback progress;
  /// Host memory that the caller will need besides. A header whose matrix would not leave that much
  /// is refused before anything is allocated.
  double reserved_bytes = 0;
};

struct write_options {
  progress_callback progress;
};

namespace detail {
struct open_file;
}

/// A file whose header has been read and whose entries have not. It lets a caller choose types from
/// the header and then read on, which is the only way with a pipe.
class STIPPLE_API matrix_file {
 public:
  explicit matrix_file(const std::filesystem::path& path);
  matrix_file(matrix_file&&) noexcept;
  matrix_file& operator=(matrix_file&&) noexcept;
  matrix_file(const matrix_file&) = delete;
  matrix_file& operator=(const matrix_file&) = delete;
  ~matrix_file();

  [[nodiscard]] const file_header& header() const;
  [[nodiscard]] detail::open_file& state() const;

 private:
  std::unique_ptr<detail::open_file> state_;
};

inline file_header read_header(const std::filesystem::path& path) {
  return matrix_file(path).header();
}

/// Reads any kind of Matrix Market file into the context's memory, with base 0. Symmetry is
/// expanded, columns are sorted, repeats are summed in the file's order, zeros stay stored, and the
/// entries of a pattern are ones. A complex file needs a complex T.
template <value T, index I = std::int32_t, index O = I>
STIPPLE_API csr_matrix<T, I, O> read_matrix(context& ctx, matrix_file file,
                                            const read_options& options = {});

template <value T, index I = std::int32_t, index O = I>
csr_matrix<T, I, O> read_matrix(context& ctx, const std::filesystem::path& path,
                                const read_options& options = {}) {
  return read_matrix<T, I, O>(ctx, matrix_file(path), options);
}

/// Reads a file of one column or one row. Entries that it leaves out are zeros.
template <value T>
STIPPLE_API vector<T> read_vector(context& ctx, matrix_file file, const read_options& options = {});

template <value T>
vector<T> read_vector(context& ctx, const std::filesystem::path& path,
                      const read_options& options = {}) {
  return read_vector<T>(ctx, matrix_file(path), options);
}

namespace detail {
template <value T>
STIPPLE_API void write_matrix(context& ctx, const std::filesystem::path& path, const csr_pattern& a,
                              const T* values, const write_options& options);
template <value T>
STIPPLE_API void write_vector(context& ctx, const std::filesystem::path& path,
                              vector_view<const T> x, const write_options& options);
}  // namespace detail

/// Validates a CSR view or owner and writes it as coordinates, with digits that read back exactly.
/// A matrix given by one triangle gets a symmetric or Hermitian banner. A name that ends in .gz is
/// compressed. A failure leaves the old file whole.
template <sparse_matrix M>
void write_matrix(context& ctx, const std::filesystem::path& path, const M& a,
                  const write_options& options = {}) {
  const auto view = view_of(a);
  detail::write_matrix(ctx, path, pattern_of(view), view.values, options);
}

/// Writes a vector in any memory as an array of one column, in the manner of write_matrix.
template <dense_vector V>
void write_vector(context& ctx, const std::filesystem::path& path, const V& x,
                  const write_options& options = {}) {
  detail::write_vector<element_t<V>>(ctx, path, view_of(x), options);
}

/// Checks a file and writes it again in clean form, keeping its layout, field, symmetry, leading
/// comments and order of entries. Integers are carried in 64 bits and reals as doubles.
STIPPLE_API void convert_file(context& ctx, matrix_file from, const std::filesystem::path& to,
                              const write_options& options = {});

}  // namespace stipple
