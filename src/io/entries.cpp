#include "io/entries.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "core/formatted.hpp"
#include "core/types.hpp"
#include "io/blocks.hpp"
#include "io/boeing/entries.hpp"
#include "io/numbers.hpp"
#include "io/tasks.hpp"
#include "io/values.hpp"

namespace stipple::detail::io {
namespace {

/// What a line holds, copied to where the parsing loop can keep it in registers.
struct line_format {
  std::int64_t rows;
  std::int64_t cols;
  bool has_row;
  bool has_column;
  file_field field;
  bool round_integers;
};

template <class V>
V parse_value(line_scanner& line, const line_format& format) {
  if (format.field == file_field::pattern) {
    return V(1);
  }
  if constexpr (std::is_integral_v<V>) {
    return line.number<V>("value");
  } else {
    using real = real_t<V>;
    if (format.field == file_field::integer) {
      return real_from_integer<real>(line.number<std::int64_t>("value"), format.round_integers);
    }
    V result = line.number<real>("value");
    if constexpr (is_complex<V>) {
      if (format.field == file_field::complex) {
        result.imag(line.number<real>("imaginary part"));
      }
    }
    return result;
  }
}

const char* entry_description(file_field field) {
  constexpr std::array descriptions{"a real entry", "an integer entry", "a complex entry",
                                    "a pattern entry"};
  return descriptions[static_cast<std::size_t>(field)];
}

template <class V, class I>
void parse_block(std::string_view text, const line_format format, std::vector<entry<V, I>>& entries,
                 block_tally& tally) {
  const char* const description = entry_description(format.field);
  for (line_scanner line(text); !line.done();) {
    if (const char first = line.peek(); first == '%' || is_line_end(first)) [[unlikely]] {
      line.skip_line();
      tally.skip_line_before(tally.entries);
      continue;
    }
    const std::int64_t row = format.has_row ? line.index("row", format.rows) : 1;
    const std::int64_t column = format.has_column ? line.index("column", format.cols) : 1;
    const V number = parse_value<V>(line, format);
    line.end_line(description);
    entries.emplace_back(static_cast<I>(row - 1), static_cast<I>(column - 1), number);
    ++tally.entries;
  }
}

template <class V, class I>
file_tally parse_blocks(int threads, open_file& file, const read_options& options,
                        entry_list<V, I>& list) {
  const file_header& header = file.header;
  const bool coordinates = header.layout == file_layout::coordinate;
  const line_format format{header.rows,  header.cols,
                           coordinates,  coordinates && !file.one_dimensional,
                           header.field, options.round_integers};
  std::vector<std::vector<entry<V, I>>> scratch(threads);
  const auto claim = [&](std::string_view text, std::int64_t worker) -> block_parser {
    return [&, text, worker, &block = list.blocks.emplace_back()](block_tally& tally) {
      // Grown here, since neighbouring vectors share a cache line.
      auto parsed = std::move(scratch[worker]);
      parsed.clear();
      parse_block(text, format, parsed, tally);
      block = parsed;
      scratch[worker] = std::move(parsed);
    };
  };
  return read_blocks(threads, file.text, header.entries, options.progress, claim);
}

/// An array goes down each column in turn; with a symmetry, from the diagonal or just below it.
template <class V, class I>
void assign_array_positions(const file_header& header, entry_list<V, I>& list) {
  const bool whole = header.symmetry == file_symmetry::general;
  const int below = header.symmetry == file_symmetry::skew_symmetric ? 1 : 0;
  std::int64_t row = below;
  std::int64_t column = 0;
  for (auto& block : list.blocks) {
    for (auto& item : block) {
      item.row = static_cast<I>(row);
      item.column = static_cast<I>(column);
      if (++row == header.rows) {
        ++column;
        row = whole ? 0 : column + below;
      }
    }
  }
}

/// Either triangle may stand for a pair, but a file that lists both halves of one does not say
/// whether they add up or were written out in full under the wrong banner.
template <class V, class I>
void refuse_mirror_images(const open_file& file, const file_tally& tally,
                          const entry_list<V, I>& list) {
  std::vector<std::pair<std::int64_t, std::int64_t>> below;
  for (const auto& block : list.blocks) {
    for (const auto& item : block) {
      if (item.row > item.column) {
        below.emplace_back(item.row, item.column);
      }
    }
  }
  std::sort(below.begin(), below.end());
  std::int64_t number = 0;
  for (const auto& block : list.blocks) {
    for (const auto& item : block) {
      const std::pair<std::int64_t, std::int64_t> image(item.column, item.row);
      if (std::binary_search(below.begin(), below.end(), image)) {
        const bool boeing = file.header.layout == file_layout::compressed_columns;
        fail_at(file.name,
                boeing ? line_of_entry(file.boeing, number) : line_of_entry(file, tally, number),
                {formatted("a {0} file lists both ({1}, {2}) and ({2}, {1}); if it holds the "
                           "whole matrix, its {3}",
                           name_of(file.header.symmetry), image.second + 1, image.first + 1,
                           boeing ? "type should say U" : "banner should say general")});
      }
      ++number;
    }
  }
}

template <class V, class I>
std::int64_t count_mirrored(int threads, const open_file& file, const file_tally& tally,
                            const entry_list<V, I>& list) {
  std::atomic<std::int64_t> above = 0;
  std::atomic<std::int64_t> below = 0;
  run_tasks(threads, std::ssize(list.blocks), [&](std::int64_t block) {
    const auto& items = list.blocks[block];
    above += std::ranges::count_if(items, [](const auto& item) { return item.row < item.column; });
    below += std::ranges::count_if(items, [](const auto& item) { return item.row > item.column; });
  });
  if (above > 0 && below > 0) {
    refuse_mirror_images(file, tally, list);
  }
  return above + below;
}

}  // namespace

template <class V, class I>
entry_list<V, I> read_entries(int threads, open_file& file, const read_options& options) {
  entry_list<V, I> list;
  file_tally tally;
  if (file.header.layout == file_layout::compressed_columns) {
    list = read_boeing_entries<V, I>(threads, file, options);
  } else {
    tally = parse_blocks(threads, file, options, list);
    check_tally(file, tally);
  }
  if (file.header.layout == file_layout::array) {
    assign_array_positions(file.header, list);
  }
  if (file.header.symmetry != file_symmetry::general) {
    list.mirrored = count_mirrored(threads, file, tally, list);
  }
  return list;
}

#define STIPPLE_INSTANTIATE(V)                                                             \
  template entry_list<V, std::int32_t> read_entries(int, open_file&, const read_options&); \
  template entry_list<V, std::int64_t> read_entries(int, open_file&, const read_options&);
STIPPLE_FOR_EACH_VALUE(STIPPLE_INSTANTIATE)
template entry_list<std::int64_t, std::int64_t> read_entries(int, open_file&, const read_options&);

}  // namespace stipple::detail::io
