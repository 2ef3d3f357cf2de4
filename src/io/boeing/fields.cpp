#include "io/boeing/fields.hpp"

#include <optional>

#include "core/formatted.hpp"
#include "io/text_source.hpp"

namespace stipple::detail::io {
namespace {

constexpr auto nowhere = std::string_view::npos;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_sign(char c) { return c == '+' || c == '-'; }

bool is_exponent_letter(char c) {
  return c == 'E' || c == 'D' || c == 'Q' || c == 'e' || c == 'd' || c == 'q';
}

/// Old compilers wrote a blank for an exponent's plus sign, which then does not end the word. A
/// sign after an exponent does, since it starts the next number.
std::size_t word_length(std::string_view text) {
  std::size_t length = 0;
  while (length < text.size() && !is_blank(text[length]) && !is_exponent_letter(text[length])) {
    ++length;
  }
  if (length < text.size() && !is_blank(text[length])) {
    length = std::min(length + 2, text.size());
    while (length < text.size() && !is_blank(text[length]) && !is_sign(text[length])) {
      ++length;
    }
  }
  return length;
}

void split_into_words(std::string_view line, std::vector<std::string_view>& words) {
  words.clear();
  while (!(line = without_blanks(line)).empty()) {
    words.push_back(line.substr(0, word_length(line)));
    line.remove_prefix(words.back().size());
  }
}

/// A number without a point that stops before its field does may be part of a misplaced one.
bool split_into_columns(std::string_view line, const fortran_format& format, std::int64_t count,
                        std::vector<std::string_view>& fields) {
  fields.clear();
  if (line.size() <= format.end_of(count - 1) || line.size() > format.end_of(count) ||
      !without_blanks(line.substr(0, format.margin)).empty()) {
    return false;
  }
  for (std::int64_t k = 0; k < count; ++k) {
    const auto columns = without_final_blanks(line.substr(format.end_of(k), format.width));
    if (std::ssize(columns) < format.width && columns.find('.') == nowhere) {
      return false;
    }
    const std::string_view field = fields.emplace_back(without_blanks(columns));
    if (const auto blank = field.find_last_of(" \t");
        blank != nowhere && !is_exponent_letter(field[blank - 1])) {
      return false;
    }
  }
  return true;
}

/// What follows a number's digits: E+5, D 05, or a bare +105 where there was no room for a letter.
std::optional<std::int32_t> parse_exponent(std::string_view text) {
  if (is_exponent_letter(text.front())) {
    text = without_blanks(text.substr(1));
  } else if (!is_sign(text.front())) {
    return std::nullopt;
  }
  std::int32_t exponent = 0;
  return parse_whole(without_plus(text), exponent) == std::errc{} ? std::optional(exponent)
                                                                  : std::nullopt;
}

}  // namespace

void split_fields(std::string_view line, const fortran_format& format, std::int64_t count,
                  std::vector<std::string_view>& fields) {
  if (line.size() == format.end_of(count) && split_into_columns(line, format, count, fields)) {
    return;
  }
  split_into_words(line, fields);
  if (std::ssize(fields) != count && !split_into_columns(line, format, count, fields)) {
    throw line_fault{formatted("expected {} {} in the format {}, and found {}", count,
                               count == 1 ? "number" : "numbers", format.text,
                               line.empty() ? "a blank line" : excerpt(without_blanks(line)))};
  }
}

template <class Real>
Real parse_fortran_real(std::string_view field, bool in_place, const fortran_format& format,
                        const char* what) {
  const std::string_view digits =
      field.substr(0, field.find_first_not_of("0123456789.", is_sign(field.front()) ? 1 : 0));
  const std::string_view suffix = field.substr(digits.size());
  const auto points = std::ranges::count(digits, '.');
  const std::optional<std::int64_t> exponent =
      suffix.empty() ? std::optional(-format.scale)
                     : std::optional<std::int64_t>(parse_exponent(suffix));
  if (!exponent || points > 1 || std::ranges::none_of(digits, is_digit)) {
    return parse_real<Real>(field, what);  // an infinity, a NaN or a fault
  }
  const std::int64_t implied = points == 0 ? format.decimals : 0;
  if (implied > 0 && !in_place && digits.find_first_of("123456789") != nowhere) {
    throw line_fault{formatted(
        "the {} {} is out of its columns, so the format {} cannot place its decimal point; write "
        "the point",
        what, excerpt(field), format.text)};
  }
  // Moving the exponent, and not multiplying, keeps to a single rounding.
  return parse_real<Real>(formatted("{}e{}", digits, *exponent - implied), what);
}

template float parse_fortran_real(std::string_view, bool, const fortran_format&, const char*);
template double parse_fortran_real(std::string_view, bool, const fortran_format&, const char*);

bool may_be_cut(std::string_view line, const fortran_format& format, std::int64_t count) {
  if (line.size() >= format.end_of(count)) {
    return false;
  }
  // A line that lacks a single character could have lost an exponent's third digit, but it is also
  // how SciPy writes a line of one number.
  const std::size_t letter = line.find_last_of("EeDd");
  return letter == nowhere || line.size() - letter < std::string_view("E+00").size();
}

}  // namespace stipple::detail::io
