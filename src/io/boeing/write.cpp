#include "io/boeing/write.hpp"

#include "core/formatted.hpp"
#include "core/types.hpp"
#include "io/boeing/columns.hpp"
#include "io/boeing/header.hpp"
#include "io/foreign_formats.hpp"

namespace stipple::detail::io {
namespace {

constexpr std::int64_t card_width = 80;
constexpr std::int64_t piece_lines = 8192;

void check_shape(std::string_view name, const file_header& header,
                 const std::optional<type_code>& named) {
  // The header's fields have 14 columns, and Rutherford-Boeing leaves the first blank.
  constexpr std::int64_t largest_size = 9'999'999'999'999;
  if (std::max(header.rows, header.cols) > largest_size) {
    fail(errc::overflow, "{}: the format has no room for the size {} x {}; write a .mtx file", name,
         header.rows, header.cols);
  }
  if (named && named->symmetry != file_symmetry::general && header.rows != header.cols) {
    fail(errc::invalid_argument, "{}: the name's ending means a {} matrix, and this one is {} x {}",
         name, name_of(named->symmetry), header.rows, header.cols);
  }
}

[[noreturn]] void refuse_type(std::string_view name, const char* kind, matrix_position at,
                              const char* reason) {
  fail(errc::invalid_argument,
       "{}: the name's ending means a matrix that is {}, but the entry at ({}, {}) {}; the "
       "endings .rb and .hb take any matrix",
       name, kind, at.row + 1, at.column + 1, reason);
}

/// Returns the type to write, and cuts the whole matrix down to what that type lists.
template <class V>
type_code settle_type(std::string_view name, const std::optional<type_code>& named,
                      const file_header& header, column_arrays<V>& a) {
  type_code type =
      named.value_or(type_code{header.field, header.symmetry, header.rows != header.cols});
  if (type.symmetry != file_symmetry::general) {
    if (const auto at =
            type.symmetry == header.symmetry ? std::nullopt : find_asymmetry(a, type.symmetry)) {
      refuse_type(name, name_of(type.symmetry), *at, "does not match its mirror image");
    }
    keep_lower_triangle(a);
  }
  if (const auto at = find_outside_field(a, type.field)) {
    if (named) {
      refuse_type(name, name_of(type.field), *at, "would lose its value");
    }
    type.field = file_field::integer;  // The repeats of a pattern add up to more than one.
  }
  return type;
}

/// Every field leaves a blank before its number, for the readers that split lines at blanks.
fortran_format integer_format(std::int64_t least, std::int64_t greatest) {
  const auto digits =
      std::max(std::formatted_size("{}", least), std::formatted_size("{}", greatest));
  const auto width = static_cast<std::int64_t>(digits) + 1;
  return {.per_line = card_width / width,
          .width = width,
          .text = formatted("({}I{})", card_width / width, width)};
}

template <class Real>
fortran_format real_format() {
  return parse_fortran_format(std::is_same_v<Real, float> ? "(5E16.8)" : "(3E25.16)", "values");
}

/// The fewest digits that read back exactly, and always a point, since Fortran would imply one.
template <class Real>
char* spell_real(char* text, char* room_end, Real number) {
  char* end = std::to_chars(text, room_end, number, std::chars_format::scientific).ptr;
  if (!std::isfinite(number)) {
    return end;
  }
  char* letter = end - std::string_view("e+00").size();
  letter -= *letter == 'e' ? 0 : 1;
  *letter = 'E';
  if (letter == text + (std::signbit(number) ? 2 : 1)) {
    end = std::copy_backward(letter, end, end + 2) + (end - letter);
    std::copy_n(".0", 2, letter);
  }
  return end;
}

/// Appends one piece of a section's lines. number_at(k) must fit in a field.
template <class NumberAt>
void append_lines(std::string& text, const section& part, std::int64_t piece,
                  const NumberAt& number_at) {
  const std::int64_t end_line = std::min(part.lines(), (piece + 1) * piece_lines);
  for (std::int64_t line = piece * piece_lines; line < end_line; ++line) {
    const std::int64_t count = part.numbers_on(line);
    const std::size_t start = text.size();
    text.append(part.format.end_of(count), ' ');
    for (std::int64_t k = 0; k < count; ++k) {
      constexpr int longest_number = 32;
      char digits[longest_number + 2];
      char* end = nullptr;
      const auto number = number_at(line * part.format.per_line + k);
      if constexpr (std::is_integral_v<decltype(number)>) {
        end = std::to_chars(digits, digits + longest_number, number).ptr;
      } else {
        end = spell_real(digits, digits + longest_number, number);
      }
      std::copy_backward(digits, end, text.data() + start + part.format.end_of(k + 1));
    }
    text.push_back('\n');
  }
}

std::int64_t pieces_in(const section& part) {
  return (part.lines() + piece_lines - 1) / piece_lines;
}

template <class V>
std::int64_t as_integer(const V& number) {
  if constexpr (is_complex<V>) {
    return static_cast<std::int64_t>(number.real());
  } else {
    return static_cast<std::int64_t>(number);
  }
}

template <class V>
boeing_body lay_out(const file_header& header, file_field field, const column_arrays<V>& a) {
  const std::int64_t entries = a.offsets.data()[header.cols];
  boeing_body body{{integer_format(1, entries + 1), header.cols + 1},
                   {integer_format(1, header.rows), entries},
                   {{}, entries * numbers_per_value(field)}};
  if (field == file_field::integer) {
    std::int64_t least = 0;
    std::int64_t greatest = 0;
    for (const V& number : std::span(a.values.data(), entries)) {
      least = std::min(least, as_integer(number));
      greatest = std::max(greatest, as_integer(number));
    }
    body.values.format = integer_format(least, greatest);
  } else if (field != file_field::pattern) {
    body.values.format = real_format<decltype(std::real(V{}))>();
  }
  return body;
}

template <class V>
void append_piece(std::string& text, const boeing_body& body, file_field field,
                  const column_arrays<V>& a, std::int64_t piece) {
  for (const auto& [part, indices] :
       {std::pair{&body.pointers, a.offsets.data()}, {&body.indices, a.columns.data()}}) {
    if (piece < pieces_in(*part)) {
      return append_lines(text, *part, piece, [from = indices](auto k) { return from[k] + 1; });
    }
    piece -= pieces_in(*part);
  }
  const V* values = a.values.data();
  if (field == file_field::integer) {
    return append_lines(text, body.values, piece, [=](auto k) { return as_integer(values[k]); });
  }
  append_lines(text, body.values, piece, [=](std::int64_t k) {
    if (field == file_field::complex) {
      return k % 2 == 0 ? std::real(values[k / 2]) : std::imag(values[k / 2]);
    }
    return std::real(values[k]);
  });
}

}  // namespace

bool has_boeing_ending(const std::filesystem::path& path) {
  const std::string ending = format_ending(path);
  return ending == "hb" || ending == "rb" || parse_type_code(ending);
}

template <class V>
void write_boeing(int threads, text_writer& writer, const file_header& header,
                  entry_list<V, std::int64_t> list, const progress_callback& progress) {
  const std::string& name = writer.name().native();
  const std::string ending = format_ending(writer.name());
  const std::optional<type_code> named = parse_type_code(ending);
  check_shape(name, header, named);
  auto host = context::cpu(threads);
  column_arrays<V> a = gather_columns(host, name, header, std::move(list));
  const type_code type = settle_type(name, named, header, a);
  const boeing_body body = lay_out(header, type.field, a);
  const auto dialect = ending == "rb" ? boeing_dialect::rutherford : boeing_dialect::harwell;
  writer.write(
      threads, boeing_header_text(dialect, type, header, body),
      pieces_in(body.pointers) + pieces_in(body.indices) + pieces_in(body.values),
      [&](std::int64_t piece, std::string& text) {
        append_piece(text, body, type.field, a, piece);
      },
      progress);
}

#define STIPPLE_INSTANTIATE(V)                                                                   \
  template void write_boeing(int, text_writer&, const file_header&, entry_list<V, std::int64_t>, \
                             const progress_callback&);
STIPPLE_FOR_EACH_VALUE(STIPPLE_INSTANTIATE)
STIPPLE_INSTANTIATE(std::int64_t)

}  // namespace stipple::detail::io
