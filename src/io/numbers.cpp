#include "io/numbers.hpp"

#include <algorithm>

#include "core/formatted.hpp"
#include "io/text_source.hpp"
#include "io/values.hpp"

namespace stipple::detail::io {
namespace {

[[noreturn]] void refuse(std::string_view word, const char* what, std::string_view reason,
                         errc code = errc::bad_file) {
  if (word.empty()) {
    throw line_fault{formatted("the line ends before the {}", what)};
  }
  throw line_fault{formatted("the {} {} {}", what, excerpt(word), reason), code};
}

/// std::from_chars reports underflow and overflow alike. They differ in the sign of the power of
/// ten of the first significant digit.
bool is_tiny(std::string_view number) {
  const std::string_view digits = number.substr(0, number.find_first_of("eE"));
  const auto point = static_cast<std::int64_t>(std::min(digits.find('.'), digits.size()));
  const auto first = static_cast<std::int64_t>(digits.find_first_of("123456789"));
  std::int64_t exponent = 0;
  if (digits.size() < number.size()) {
    const std::string_view text = without_plus(number.substr(digits.size() + 1));
    if (parse_whole(text, exponent) != std::errc{}) {
      return text.starts_with('-');
    }
  }
  return exponent < first - point;
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return result;
}

std::int64_t count_lines(std::string_view lines) {
  if (lines.empty()) {
    return 0;
  }
  // Counts of one byte let the compiler take a whole vector of characters at a time.
  constexpr std::size_t stretch = 240;
  const std::size_t last = lines.size() - 1;
  std::int64_t count = 1;
  for (std::size_t begin = 0; begin < last; begin += stretch) {
    std::uint8_t ends = 0;
    for (std::size_t k = begin; k < std::min(last, begin + stretch); ++k) {
      const std::uint8_t feed = lines[k] == '\n' ? 1 : 0;
      const std::uint8_t carriage_return = lines[k] == '\r' ? 1 : 0;
      const std::uint8_t alone = lines[k + 1] == '\n' ? 0 : 1;
      ends += feed | (carriage_return & alone);
    }
    count += ends;
  }
  return count;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string shown;
  for (const char c : text.substr(0, longest)) {
    shown += c >= ' ' && c <= '~' ? std::string(1, c)
                                  : formatted("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return formatted("'{}{}'", shown, text.size() > longest ? "..." : "");
}

std::int64_t parse_integer(std::string_view word, const char* what) {
  std::int64_t number = 0;
  const std::errc status = parse_whole(without_plus(word), number);
  if (status == std::errc::result_out_of_range) {
    refuse(word, what, "does not fit in a signed 64-bit integer", errc::overflow);
  }
  if (status != std::errc{}) {
    refuse(word, what, "is not an integer");
  }
  return number;
}

std::int64_t parse_count(std::string_view word, const char* what) {
  const std::int64_t count = parse_integer(word, what);
  if (count < 0) {
    throw line_fault{formatted("the {} {} is negative", what, count)};
  }
  return count;
}

void refuse_index(std::int64_t number, const char* what, std::int64_t largest) {
  throw line_fault{formatted("the {} {} is outside 1 to {}{}", what, number, largest,
                             number == 0 ? "; indices count from 1" : "")};
}

void refuse_inexact(std::int64_t number, const char* type) {
  throw line_fault{formatted("the integer {} cannot be held exactly in a {}", number, type),
                   errc::overflow};
}

template <class Real>
Real parse_real(std::string_view word, const char* what) {
  std::string text(without_plus(word));
  std::ranges::replace_if(text, [](char c) { return c == 'D' || c == 'd'; }, 'e');
  Real number = 0;
  const std::errc status = parse_whole(text, number);
  if (status == std::errc::result_out_of_range) {
    if (!is_tiny(text)) {
      refuse(word, what, formatted("is too large for a {}", real_name<Real>), errc::overflow);
    }
    return text.starts_with('-') ? -Real{0} : Real{0};
  }
  if (status != std::errc{}) {
    refuse(word, what, "is not a number");
  }
  return number;
}

template float parse_real(std::string_view, const char*);
template double parse_real(std::string_view, const char*);

void refuse_extra_text(std::string_view word, const char* after) {
  throw line_fault{formatted("unexpected {} after {}", excerpt(word), after)};
}

}  // namespace stipple::detail::io
