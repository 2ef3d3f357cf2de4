#include "io/header.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "core/fail.hpp"
#include "io/boeing/header.hpp"
#include "io/foreign_formats.hpp"
#include "io/header_lines.hpp"
#include "io/host.hpp"

namespace stipple {
namespace detail::io {
namespace {

// In the order of their enumerations.
constexpr std::array object_names{"matrix", "vector"};
constexpr std::array layout_names{"coordinate", "array", "compressed-columns"};
constexpr std::array field_names{"real", "integer", "complex", "pattern"};
constexpr std::array symmetry_names{"general", "symmetric", "skew-symmetric", "hermitian"};

/// Later comments are passed over, so that a compressed file cannot fill memory with them.
constexpr std::size_t kept_comment_bytes = std::size_t{1} << 20U;

/// The standard word for one that other programs write.
std::string standard_word(std::string_view word) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 3> synonyms{
      {{"coord", "coordinate"}, {"double", "real"}, {"unsigned-integer", "integer"}}};
  std::string result = lower_case(word);
  for (const auto& [synonym, standard] : synonyms) {
    if (result == synonym) {
      result = standard;
    }
  }
  return result;
}

template <class Choice>
Choice choose(std::string_view word, const char* what, std::span<const char* const> names) {
  const auto found = std::ranges::find(names, standard_word(word));
  if (found == names.end()) {
    throw line_fault{formatted("the banner's {} is {}; it must be one of {}", what,
                               word.empty() ? "missing" : excerpt(word),
                               formatted("{:n:s}", names))};
  }
  return static_cast<Choice>(found - names.begin());
}

/// `foreign` only explains a refusal, since a comment could happen to match a signature.
void parse_banner(line_scanner& line, open_file& file, std::optional<std::string_view> foreign) {
  const std::string_view first = line.word();
  if (const std::string tag = lower_case(first);
      tag != "%%matrixmarket" && tag != "%matrixmarket") {
    throw line_fault{
        foreign ? formatted("this is {}", *foreign)
                : formatted(
                      "expected the banner %%MatrixMarket or a Harwell-Boeing header, and found {}",
                      excerpt(first))};
  }
  file_header& header = file.header;
  file.one_dimensional = choose<bool>(line.word(), "object", object_names);
  header.layout = choose<file_layout>(line.word(), "format", std::span(layout_names).first(2));
  header.field = choose<file_field>(line.word(), "field", field_names);
  header.symmetry = choose<file_symmetry>(line.word(), "symmetry", symmetry_names);
  if (header.layout == file_layout::array && header.field == file_field::pattern) {
    throw line_fault{"an array cannot have the field pattern"};
  }
  line.end_line("the banner");
}

std::int64_t array_entries(const file_header& header) {
  std::int64_t all = 0;
  if (__builtin_mul_overflow(header.rows, header.cols, &all)) {
    throw line_fault{"the array's number of entries does not fit in 64 bits", errc::overflow};
  }
  if (header.symmetry == file_symmetry::general) {
    return all;
  }
  const std::int64_t below_diagonal = (all - header.rows) / 2;
  return below_diagonal + (header.symmetry == file_symmetry::skew_symmetric ? 0 : header.rows);
}

void check_room_for_entries(const open_file& file) {
  // Every number takes a digit and a separator, and an entry has one number or more.
  const auto bytes = file.text.text_bytes();
  if (bytes && file.header.entries > *bytes / 2) {
    throw line_fault{formatted("{} entries promised, more than a file of {} bytes can hold",
                               file.header.entries, *bytes)};
  }
}

void parse_sizes(line_scanner& line, open_file& file) {
  file_header& header = file.header;
  header.rows = parse_count(line.word(), "number of rows");
  header.cols = file.one_dimensional ? 1 : parse_count(line.word(), "number of columns");
  require_square_if_symmetric(header);
  const bool array = header.layout == file_layout::array;
  header.entries = array ? array_entries(header) : parse_count(line.word(), "number of entries");
  line.end_line(array ? "the size of an array" : "the number of entries");
  check_room_for_entries(file);
}

void parse_market_header(header_lines& lines, open_file& file,
                         std::optional<std::string_view> foreign) {
  bool seen_banner = false;
  while (line_scanner* const line = lines.next()) {
    const char first = line->peek();
    if (is_line_end(first)) {
      line->skip_line();
    } else if (!seen_banner) {
      parse_banner(*line, file, foreign);
      seen_banner = true;
    } else if (first != '%') {
      parse_sizes(*line, file);
      file.size_line = lines.number();
      return;
    } else if (const auto comment = line->skip_line();
               file.header.comments.size() < kept_comment_bytes) {
      file.header.comments.append(comment).push_back('\n');
    }
  }
  throw line_fault{seen_banner ? "the file ends before its size line" : "the file is empty"};
}

void parse_header(header_lines& lines, open_file& file) {
  const std::string_view head = file.text.head();
  const auto foreign = recognize_foreign(head);
  // An archive may show the lines of a file inside it, and a title may match a signature.
  const bool binary = foreign && head.find('\0') != std::string_view::npos;
  if (!binary && looks_like_boeing(head)) {
    parse_boeing_header(lines, file);
  } else {
    parse_market_header(lines, file, foreign);
  }
  lines.finish();
}

}  // namespace

void require_square_if_symmetric(const file_header& header) {
  if (header.symmetry != file_symmetry::general && header.rows != header.cols) {
    throw line_fault{formatted("a {} matrix must be square, not {} x {}", name_of(header.symmetry),
                               header.rows, header.cols)};
  }
}

std::string header_text(const file_header& header) {
  const bool array = header.layout == file_layout::array;
  return formatted("%%MatrixMarket matrix {} {} {}\n{}{} {}{}\n", name_of(header.layout),
                   name_of(header.field), name_of(header.symmetry), header.comments, header.rows,
                   header.cols, array ? "" : formatted(" {}", header.entries));
}

}  // namespace detail::io

detail::open_file::open_file(const std::filesystem::path& path) : name(path), text(path) {
  io::header_lines lines(text);
  try {
    io::parse_header(lines, *this);
  } catch (const io::line_fault& fault) {
    io::fail_at(name, lines.number(), fault);
  }
}

std::string detail::open_file::size_line_name() const { return io::line_name(name, size_line); }

matrix_file::matrix_file(const std::filesystem::path& path)
    : state_(detail::io::naming_shortage(
          path.native(), [&] { return std::make_unique<detail::open_file>(path); })) {}
matrix_file::matrix_file(matrix_file&&) noexcept = default;
matrix_file& matrix_file::operator=(matrix_file&&) noexcept = default;
matrix_file::~matrix_file() = default;

const file_header& matrix_file::header() const { return state().header; }

detail::open_file& matrix_file::state() const {
  if (!state_) {
    detail::fail(errc::invalid_argument, "the matrix_file was moved from, as reading it does");
  }
  return *state_;
}

const char* name_of(file_layout layout) noexcept {
  return detail::io::layout_names[static_cast<std::size_t>(layout)];
}

const char* name_of(file_field field) noexcept {
  return detail::io::field_names[static_cast<std::size_t>(field)];
}

const char* name_of(file_symmetry symmetry) noexcept {
  return detail::io::symmetry_names[static_cast<std::size_t>(symmetry)];
}

}  // namespace stipple
