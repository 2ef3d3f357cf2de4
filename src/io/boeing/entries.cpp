#include "io/boeing/entries.hpp"

#include "core/formatted.hpp"
#include "core/types.hpp"
#include "io/blocks.hpp"
#include "io/boeing/fields.hpp"
#include "io/tasks.hpp"
#include "io/values.hpp"

namespace stipple::detail::io {
namespace {

/// What a value is made of.
template <class V>
using scalar_t = std::conditional_t<std::is_integral_v<V>, V, decltype(std::real(V{}))>;

/// What one block of text holds of each section. Its entries have rows alone at first.
template <class V, class I>
struct block_numbers {
  std::vector<std::int64_t> pointers;
  std::vector<entry<V, I>> entries;
  std::vector<scalar_t<V>> values;
};

/// Walks one block. A line's number, counted from the start of the body, says what it holds.
class block_walker {
 public:
  block_walker(const boeing_body& body, std::string_view text, std::int64_t first_line,
               std::int64_t end_line, block_tally& tally)
      : body_(body), text_(text), next_(first_line), end_(end_line), tally_(tally) {}

  /// Appends make(number) for the block's share of the next section.
  template <class Number, class Item, class Make>
  void read(const section& part, const char* what, std::vector<Item>& items, const Make& make) {
    const std::int64_t start = std::exchange(section_end_, section_end_ + part.lines());
    const std::int64_t stop = std::min(end_, section_end_);
    if (next_ >= stop) {
      return;
    }
    items.reserve(std::min((stop - next_) * part.format.per_line, std::ssize(text_.rest())));
    field_reader<Number> reader(part.format, what);
    for (; next_ < stop; ++next_, ++tally_.entries) {
      const std::string_view line = text_.skip_line();
      const std::int64_t count = part.numbers_on(next_ - start);
      if (tally_.unended && (next_ + 1 < body_.lines() || may_be_cut(line, part.format, count))) {
        throw line_fault{"the file ends early: this line is short and has no line end"};
      }
      for (const Number number : reader.read(line, count)) {
        items.push_back(make(number));
      }
    }
  }

  void pass_the_rest() {
    while (!text_.done()) {
      if (body_.has_right_hand_sides) {
        text_.skip_line();
      } else {
        text_.end_line("the matrix");
      }
      tally_.skip_line_before(tally_.entries);
    }
  }

 private:
  const boeing_body& body_;
  line_scanner text_;
  std::int64_t next_;
  std::int64_t end_;
  std::int64_t section_end_ = 0;
  block_tally& tally_;
};

template <class V, class I>
void parse_block(block_walker walker, const open_file& file, bool round_integers,
                 block_numbers<V, I>& block) {
  const boeing_body& body = file.boeing;
  walker.read<std::int64_t>(body.pointers, "column pointer", block.pointers, std::identity());
  walker.read<std::int64_t>(
      body.indices, "row", block.entries, [rows = file.header.rows](std::int64_t row) {
        return entry<V, I>{static_cast<I>(checked_index(row, "row", rows) - 1), 0, V(1)};
      });
  if constexpr (std::is_integral_v<V>) {
    walker.read<V>(body.values, "value", block.values, std::identity());
  } else if (file.header.field == file_field::integer) {
    walker.read<std::int64_t>(body.values, "value", block.values, [=](std::int64_t number) {
      return real_from_integer<scalar_t<V>>(number, round_integers);
    });
  } else {
    walker.read<scalar_t<V>>(body.values, "value", block.values, std::identity());
  }
  walker.pass_the_rest();
}

/// Checks pointers and appends them to `starts`, counting from 0.
void append_starts(const open_file& file, std::span<const std::int64_t> pointers,
                   std::vector<std::int64_t>& starts) {
  const boeing_body& body = file.boeing;
  const std::int64_t end = file.header.entries + 1;
  for (const std::int64_t pointer : pointers) {
    const std::int64_t column = std::ssize(starts);
    const auto refuse = [&](const std::string& reason) {
      fail_at(file.name, body.header_lines + column / body.pointers.format.per_line + 1,
              {formatted("column pointer {} is {}, {}", column + 1, pointer, reason)});
    };
    if (column == 0 && pointer != 1) {
      refuse("but the first must be 1");
    }
    if (column > 0 && pointer <= starts.back()) {
      refuse(formatted("less than the {} before it", starts.back() + 1));
    }
    if (pointer > end || (column == file.header.cols && pointer != end)) {
      refuse(formatted("but {} entries make the last one {}", end - 1, end));
    }
    starts.push_back(pointer - 1);
  }
}

void check_length(const open_file& file, std::int64_t lines) {
  const boeing_body& body = file.boeing;
  std::int64_t left = lines;
  for (const auto& [part, what] : {std::pair{&body.pointers, "column pointers"},
                                   {&body.indices, "row indices"},
                                   {&body.values, "values"}}) {
    if (left < part->lines()) {
      fail_at(file.name, body.header_lines + lines,
              {formatted("the file ends early: {} {} promised, {} found", part->numbers, what,
                         left * part->format.per_line)});
    }
    left -= part->lines();
  }
}

/// Throws the file's first fault, or returns where each column starts.
std::vector<std::int64_t> check_blocks(
    const open_file& file, const file_tally& tally,
    const std::function<std::vector<std::int64_t>(std::size_t)>& take_pointers) {
  std::vector<std::int64_t> starts;
  std::int64_t lines = 0;
  for (std::size_t block = 0; block < tally.size(); ++block) {
    append_starts(file, take_pointers(block), starts);
    lines += tally[block].lines();
    if (const auto& fault = tally[block].fault) {
      fail_at(file.name, file.boeing.header_lines + lines + 1, *fault);
    }
  }
  check_length(file, lines);
  return starts;
}

/// The last of the rising `starts` that is not past `position`.
std::int64_t holder_of(const std::vector<std::int64_t>& starts, std::int64_t position) {
  return std::ranges::upper_bound(starts, position) - starts.begin() - 1;
}

/// Gives each entry its column and its value.
template <class V, class I>
void complete_entries(int threads, file_field field, const std::vector<std::int64_t>& column_starts,
                      std::deque<block_numbers<V, I>>& blocks) {
  std::vector<std::int64_t> entry_starts{0};
  std::vector<std::int64_t> value_starts{0};
  for (const auto& block : blocks) {
    entry_starts.push_back(entry_starts.back() + std::ssize(block.entries));
    value_starts.push_back(value_starts.back() + std::ssize(block.values));
  }
  const int parts = numbers_per_value(field);
  run_tasks(threads, std::ssize(blocks), [&](std::int64_t block) {
    std::int64_t position = entry_starts[block];
    std::int64_t column = holder_of(column_starts, position);
    std::int64_t source = holder_of(value_starts, position * parts);
    std::int64_t passed = position * parts - value_starts[source];
    std::span<const scalar_t<V>> ahead;
    const auto next_number = [&] {
      while (ahead.empty()) {
        ahead = std::span(blocks[source++].values).subspan(std::exchange(passed, 0));
      }
      return std::exchange(ahead, ahead.subspan(1)).front();
    };
    for (auto& item : blocks[block].entries) {
      for (++position; column_starts[column + 1] < position;) {
        ++column;
      }
      item.column = static_cast<I>(column);
      if (parts > 0) {
        item.value = next_number();
      }
      if constexpr (is_complex<V>) {
        item.value.imag(parts > 1 ? next_number() : 0);
      }
    }
  });
}

}  // namespace

template <class V, class I>
entry_list<V, I> read_boeing_entries(int threads, open_file& file, const read_options& options) {
  // Each pointer is held by its block and then in one list, which grows by doubling.
  require_host_memory(file.size_line_name(),
                      static_cast<double>(file.header.cols) * 3 * sizeof(std::int64_t));
  std::deque<block_numbers<V, I>> blocks;
  std::int64_t lines = 0;
  const auto claim = [&](std::string_view text, std::int64_t /*worker*/) -> block_parser {
    const std::int64_t first = std::exchange(lines, lines + count_lines(text));
    return [&, text, first, end = lines, &block = blocks.emplace_back()](block_tally& tally) {
      parse_block({file.boeing, text, first, end, tally}, file, options.round_integers, block);
    };
  };
  const file_tally tally =
      read_blocks(threads, file.text, file.boeing.lines(), options.progress, claim);
  blocks.resize(tally.size());  // Text that could not be read was never claimed.
  const auto column_starts = check_blocks(
      file, tally, [&](std::size_t block) { return std::move(blocks[block].pointers); });
  complete_entries(threads, file.header.field, column_starts, blocks);
  entry_list<V, I> list;
  for (auto& block : blocks) {
    if (!block.entries.empty()) {
      list.blocks.push_back(std::move(block.entries));
    }
  }
  return list;
}

#define STIPPLE_INSTANTIATE(V, I) \
  template entry_list<V, I> read_boeing_entries(int, open_file&, const read_options&);
#define STIPPLE_INSTANTIATE_BOTH(V) \
  STIPPLE_INSTANTIATE(V, std::int32_t) STIPPLE_INSTANTIATE(V, std::int64_t)
STIPPLE_FOR_EACH_VALUE(STIPPLE_INSTANTIATE_BOTH)
STIPPLE_INSTANTIATE(std::int64_t, std::int64_t)

}  // namespace stipple::detail::io
