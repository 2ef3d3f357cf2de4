#include "io/entries.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>

#include "core/types.hpp"
#include "io/numbers.hpp"
#include "io/tally.hpp"
#include "io/tasks.hpp"
#include "io/values.hpp"

namespace stipple::detail::io {
namespace {

/// A block's text and its entries stay in a core's cache between being read and being parsed.
constexpr std::int64_t block_bytes = std::int64_t{1} << 17;

/// What a line holds, copied to where the parsing loop can keep it in registers.
struct line_format {
  std::int64_t rows;
  std::int64_t cols;
  bool has_row;
  bool has_column;
  file_field field;
  bool round_integers;
};

[[noreturn]] void refuse_inexact(std::int64_t number, const char* type) {
  throw line_fault{fmt::format("the integer {} cannot be held exactly in a {}", number, type),
                   errc::overflow};
}

template <class Real>
Real real_from_integer(std::int64_t number, bool may_round) {
  const auto real = static_cast<Real>(number);
  const bool exact = real < static_cast<Real>(0x1p63) && static_cast<std::int64_t>(real) == number;
  if (!exact && !may_round) {
    refuse_inexact(number, real_name<Real>);
  }
  return real;
}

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
      tally.skip_line_before(std::ssize(entries));
      continue;
    }
    const std::int64_t row = format.has_row ? line.index("row", format.rows) : 1;
    const std::int64_t column = format.has_column ? line.index("column", format.cols) : 1;
    const V number = parse_value<V>(line, format);
    line.end_line(description);
    entries.emplace_back(static_cast<I>(row - 1), static_cast<I>(column - 1), number);
  }
}

/// Workers take turns to read a block and parse it on their own, so inflating one block overlaps
/// parsing the others. Every block before a fault is finished, so the first fault is always found.
template <class V, class I>
void parse_blocks(int threads, open_file& file, const read_options& options, entry_list<V, I>& list,
                  file_tally& tally) {
  const file_header& header = file.header;
  const bool coordinates = header.layout == file_layout::coordinate;
  const line_format format{header.rows,  header.cols,
                           coordinates,  coordinates && !file.one_dimensional,
                           header.field, options.round_integers};
  std::mutex turn;
  std::int64_t found = 0;
  bool stop = false;
  const bool tiny = file.text.text_bytes().value_or(block_bytes) < block_bytes;
  run_tasks(threads, tiny ? 1 : threads, [&](std::int64_t /*worker*/) {
    std::string buffer;
    std::vector<entry<V, I>> parsed;
    std::unique_lock lock(turn);
    while (!stop) {
      // Stays set if this worker leaves by an exception while it holds the lock.
      stop = true;
      if (options.progress && header.entries > 0) {
        options.progress(static_cast<double>(found) / static_cast<double>(header.entries));
      }
      block_tally& counts = tally.emplace_back();
      auto& block = list.blocks.emplace_back();
      parsed.clear();
      try {
        const std::string_view text = file.text.take_lines(block_bytes, buffer);
        stop = text.empty();
        counts.unended = file.text.ends_within_line();
        lock.unlock();
        parse_block(text, format, parsed, counts);
        block = parsed;
      } catch (const line_fault& fault) {
        counts.fault = fault;
      }
      if (!lock) {
        lock.lock();
      }
      counts.entries = std::ssize(parsed);
      found += counts.entries;
      stop = stop || counts.fault || found > header.entries;
    }
  });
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
        fail_at(file.name, line_of_entry(file, tally, number),
                {fmt::format("a {0} file lists both ({1}, {2}) and ({2}, {1}); if it holds the "
                             "whole matrix, its banner should say general",
                             name_of(file.header.symmetry), image.second + 1, image.first + 1)});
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
  parse_blocks(threads, file, options, list, tally);
  check_tally(file, tally);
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
