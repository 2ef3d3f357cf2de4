#include "io/boeing/header.hpp"

#include "core/formatted.hpp"
#include "io/values.hpp"

namespace stipple::detail::io {
namespace {

line_scanner& next_line(header_lines& lines, const char* holding) {
  line_scanner* const line = lines.next();
  if (line == nullptr) {
    throw line_fault{formatted("the file ends before its {}", holding)};
  }
  return *line;
}

void parse_title(line_scanner& line, file_header& header) {
  std::string padded(line.skip_line());
  std::ranges::replace(padded, '\0', ' ');  // as C programs pad the key
  if (const auto title = without_final_blanks(padded); !title.empty()) {
    header.comments = formatted("%{}\n", title);
  }
}

/// Returns whether there are lines of right-hand sides. The other counts follow from the sizes and
/// formats, which is all that a Fortran program goes by, so a wrong one does no harm.
bool parse_line_counts(line_scanner& line) {
  for (const char* what : {"number of lines", "number of pointer lines", "number of index lines"}) {
    parse_count(line.word(), what);
  }
  std::int64_t last = 0;
  for (const char* what : {"number of value lines", "number of right-hand side lines"}) {
    last = is_line_end(line.peek()) ? 0 : parse_count(line.word(), what);
  }
  line.end_line("the numbers of lines");
  return last > 0;
}

void parse_type(std::string_view word, file_header& header) {
  const auto type = parse_type_code(word);
  if (!type) {
    throw line_fault{formatted(
        "the type is {}; its letters must be one of RCIPQ, one of URSHZ, and A", excerpt(word))};
  }
  if (type->elemental) {
    throw line_fault{formatted(
        "the type {} is that of an elemental matrix; only assembled ones are read", excerpt(word))};
  }
  header.layout = file_layout::compressed_columns;
  header.field = type->field;
  header.symmetry = type->symmetry;
}

void parse_size_line(line_scanner& line, open_file& file) {
  file_header& header = file.header;
  header.rows = parse_count(line.word(), "number of rows");
  header.cols = parse_count(line.word(), "number of columns");
  header.entries = parse_count(line.word(), "number of entries");
  if (!is_line_end(line.peek())) {
    parse_count(line.word(), "number of elemental values");
  }
  line.end_line("the sizes");
  require_square_if_symmetric(header);

  const auto promise = formatted("{} columns and {} entries promised", header.cols, header.entries);
  if (std::max(header.cols, header.entries) > std::int64_t{1} << 60) {
    throw line_fault{promise + ", more than any file can hold"};
  }
  boeing_body& body = file.boeing;
  body.pointers.numbers = header.cols + 1;
  body.indices.numbers = header.entries;
  body.values.numbers = header.entries * numbers_per_value(header.field);
  // Fields may touch, so a number may take a single byte.
  if (const auto bytes = file.text.text_bytes();
      bytes && body.pointers.numbers + body.indices.numbers + body.values.numbers > *bytes) {
    throw line_fault{formatted("{}, more than a file of {} bytes can hold", promise, *bytes)};
  }
}

/// Takes text up to the parenthesis that closes the first. Formats are found in this way, and not
/// by their columns, since many files misplace them.
std::string_view take_format(std::string_view& line) {
  line = without_blanks(line);
  std::size_t length = 0;
  for (int depth = 0; length < line.size();) {
    const char c = line[length++];
    depth += c == '(' ? 1 : 0;
    if (c == ')' && --depth <= 0) {
      break;
    }
  }
  const std::string_view format = line.substr(0, length);
  line.remove_prefix(length);
  return format;
}

void parse_formats(std::string_view line, boeing_body& body) {
  for (const auto& [part, what] : {std::pair{&body.pointers, "column pointers"},
                                   {&body.indices, "row indices"},
                                   {&body.values, "values"}}) {
    if (part->numbers > 0) {
      part->format = parse_fortran_format(take_format(line), what);
    }
  }
}

/// A fifth line starts with F or M, for right-hand sides that are full or stored like the matrix.
/// Pointers never do, so it is known whatever the counts of lines say.
bool describes_right_hand_sides(line_scanner line) {
  return std::string_view("FfMm").find(line.peek()) != std::string_view::npos;
}

std::string title_from(std::string_view comments) {
  constexpr std::size_t card_width = 80;
  comments.remove_prefix(std::min(comments.find_first_not_of("% \t\n"), comments.size()));
  std::string title(comments.substr(0, comments.find('\n')));
  // Other readers count columns in bytes or in characters, which agree only in ASCII.
  std::ranges::replace(title, '\t', ' ');
  std::ranges::replace_if(title, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  title.resize(card_width, ' ');
  return title;
}

}  // namespace

bool looks_like_boeing(std::string_view head) {
  const std::string four_lines_or_more = std::string(head) + "\n\n\n\n\n";
  line_scanner line(four_lines_or_more);
  const bool commented = line.skip_line().find('%') != std::string_view::npos;
  line.skip_line();
  if (parse_type_code(line.word())) {
    return true;
  }
  line.skip_line();
  return !commented && line.peek() == '(';
}

void parse_boeing_header(header_lines& lines, open_file& file) {
  boeing_body& body = file.boeing;
  parse_title(next_line(lines, "title"), file.header);
  body.has_right_hand_sides = parse_line_counts(next_line(lines, "numbers of lines"));
  line_scanner& sizes = next_line(lines, "type");
  parse_type(sizes.word(), file.header);
  parse_size_line(sizes, file);
  file.size_line = lines.number();
  parse_formats(next_line(lines, "formats").skip_line(), body);
  body.header_lines = lines.number();
  if (line_scanner& line = next_line(lines, "column pointers"); describes_right_hand_sides(line)) {
    line.skip_line();
    body.has_right_hand_sides = true;
    body.header_lines = lines.number();
  }
}

std::string boeing_header_text(boeing_dialect dialect, const type_code& type,
                               const file_header& header, const boeing_body& body) {
  const bool harwell = dialect == boeing_dialect::harwell;
  std::string letters = letters_of(type);
  for (char& letter : letters) {
    letter = harwell ? static_cast<char>(letter - 'a' + 'A') : letter;
  }
  return formatted(
      "{}\n"
      "{:14}{:14}{:14}{:14}{}\n"
      "{:14}{:14}{:14}{:14}{:14}\n"
      "{:16}{:16}{:20}\n",
      title_from(header.comments), body.lines(), body.pointers.lines(), body.indices.lines(),
      body.values.lines(), harwell ? formatted("{:14}", 0) : "", letters, header.rows, header.cols,
      body.indices.numbers, 0, body.pointers.format.text, body.indices.format.text,
      body.values.format.text);
}

}  // namespace stipple::detail::io
