// Gives a generator's pattern its values and its index types.

#include <array>
#include <stipple/generate.hpp>

#include "core/formatted.hpp"
#include "core/types.hpp"
#include "io/generate/patterns.hpp"
#include "io/host.hpp"
#include "io/tasks.hpp"
#include "io/values.hpp"

namespace stipple {
namespace detail::io {
namespace {

enum class value_rule : std::uint8_t { laplacian, positive_definite, independent };

struct generator {
  std::string_view name;
  std::string_view size_means;
  /// Keeps counts within 64 bits, and the points of a random pattern within 32.
  std::int64_t largest_size;
  pattern_recipe (*pattern)(std::int64_t size);
  value_rule rule;
};

constexpr std::array<generator, 5> generators{{
    {"poisson7", "the grid's edge", 100'000, poisson7_pattern, value_rule::laplacian},
    {"box27", "the grid's edge", 100'000, box27_pattern, value_rule::positive_definite},
    {"elastic3", "the grid's edge", 100'000, elastic3_pattern, value_rule::positive_definite},
    {"cloud", "the number of points", 4'000'000'000, cloud_pattern, value_rule::positive_definite},
    {"rmat", "log2 of the number of rows", 32, rmat_pattern, value_rule::independent},
}};

const generator& find_generator(std::string_view kind, std::int64_t size) {
  const auto* found = std::ranges::find(generators, kind, &generator::name);
  if (found == generators.end()) {
    fail(errc::invalid_argument, "generate: unknown kind '{}'; the kinds are {}", kind,
         formatted("{:n:s}", generator_kinds()));
  }
  if (size < 1 || size > found->largest_size) {
    fail(errc::invalid_argument, "generate: the size of {} is {}, from 1 to {}, not {}", kind,
         found->size_means, found->largest_size, size);
  }
  return *found;
}

template <class T>
T random_value(random_stream random, std::int64_t row, std::int64_t column) {
  using real = real_t<T>;
  const random_stream of_row = random.substream(row);
  if constexpr (std::same_as<T, real>) {
    return of_row.uniform<real>(column);
  } else {
    return {of_row.uniform<real>(2 * column), of_row.uniform<real>(2 * column + 1)};
  }
}

template <class T>
void fill_positive_definite(random_stream random, std::int64_t row,
                            std::span<const std::int64_t> columns, T* values) {
  using real = real_t<T>;
  double bound = 0;
  T* diagonal = values;
  for (const std::int64_t column : columns) {
    const T above = random_value<T>(random, std::min(row, column), std::max(row, column));
    bound += std::abs(std::real(above)) + std::abs(std::imag(above));
    diagonal += column < row ? 1 : 0;
    *values++ = column < row ? conjugate_of(above) : above;
  }
  // The bound includes the diagonal's own random number, so that no two diagonals are equal.
  *diagonal = static_cast<real>(bound + 1);
}

template <class T>
void fill_values(value_rule rule, random_stream random, std::int64_t row,
                 std::span<const std::int64_t> columns, T* values) {
  if (rule == value_rule::positive_definite) {
    fill_positive_definite(random, row, columns, values);
    return;
  }
  for (const std::int64_t column : columns) {
    *values++ = rule == value_rule::independent ? random_value<T>(random, row, column)
                                                : T(column == row ? 6.0F : -1.0F);
  }
}

using row_visitor = std::function<void(std::int64_t row, std::span<const std::int64_t> columns)>;

void for_each_row(int threads, std::int64_t rows, const row_lister& list,
                  const row_visitor& visit) {
  for_each_block(threads, rows, [&](std::int64_t begin, std::int64_t end) {
    std::vector<std::int64_t> columns;
    for (std::int64_t row = begin; row < end; ++row) {
      const std::int64_t length = list(row, columns);
      visit(row, std::span(columns).first(length));
    }
  });
}

template <class T, class I, class O>
csr_matrix<T, I, O> build(context& host, std::string_view subject, const pattern_recipe& recipe,
                          value_rule rule, random_stream random) {
  const int threads = host.threads();
  const std::int64_t rows = recipe.rows;
  const row_lister list = recipe.prepare(threads, random.substream(0));

  vector<O> offsets(host, rows + 1);
  // Lengths, then starts, and once the rows are filled, ends.
  O* const cursors = offsets.data() + 1;
  for_each_row(threads, rows, list, [=](std::int64_t row, std::span<const std::int64_t> listed) {
    cursors[row] = static_cast<O>(listed.size());
  });
  const std::int64_t nnz = counts_to_starts<O>(threads, rows, {&cursors, 1});
  require_index_range(subject, nnz, "entries", sizeof(O));

  vector<I> columns(unchecked, host, nnz);
  vector<T> values(unchecked, host, nnz);
  const random_stream for_values = random.substream(1);
  for_each_row(threads, rows, list, [&](std::int64_t row, std::span<const std::int64_t> listed) {
    std::copy(listed.begin(), listed.end(), columns.data() + cursors[row]);
    fill_values(rule, for_values, row, listed, values.data() + cursors[row]);
    cursors[row] += static_cast<O>(listed.size());
  });
  return {
      unchecked,
      host,
      {.rows = rows, .cols = rows, .nnz = nnz},
      {.offsets = std::move(offsets), .columns = std::move(columns), .values = std::move(values)}};
}

}  // namespace
}  // namespace detail::io

std::vector<std::string> generator_kinds() {
  std::vector<std::string> kinds;
  kinds.reserve(detail::io::generators.size());
  for (const auto& generator : detail::io::generators) {
    kinds.emplace_back(generator.name);
  }
  return kinds;
}

template <value T, index I, index O>
csr_matrix<T, I, O> generate(context& ctx, std::string_view kind, std::int64_t size,
                             const generate_options& options) {
  using namespace detail::io;
  const generator& chosen = find_generator(kind, size);
  const pattern_recipe recipe = chosen.pattern(size);
  const std::string subject = detail::formatted("generate {} {}", kind, size);
  require_index_range(subject, recipe.rows, "rows", sizeof(I));
  require_index_range(subject, recipe.entries, "entries", sizeof(O));
  require_host_memory(subject,
                      csr_bytes<T, I, O>(recipe.rows, recipe.entries) + recipe.scratch_bytes);
  return build_on_host(ctx, subject, [&](context& host) {
    return build<T, I, O>(host, subject, recipe, chosen.rule, random_stream(options.seed));
  });
}

#define STIPPLE_INSTANTIATE(T, I, O)                                                       \
  template csr_matrix<T, I, O> generate<T, I, O>(context&, std::string_view, std::int64_t, \
                                                 const generate_options&);
STIPPLE_FOR_EACH_CSR_TYPE(STIPPLE_INSTANTIATE)

}  // namespace stipple
