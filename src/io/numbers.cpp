#include "io/numbers.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/text_source.hpp"
#include "io/values.hpp"

namespace stipple::detail::io {
namespace {

/// std::from_chars takes no plus sign.
std::string_view without_plus(std::string_view word) {
  return word.starts_with('+') && !word.starts_with("+-") ? word.substr(1) : word;
}

/// As std::from_chars, but the number must fill the text.
template <class Number>
std::errc parse_whole(std::string_view text, Number& number) {
  const auto [stop, status] = std::from_chars(text.data(), text.data() + text.size(), number);
  return stop == text.data() + text.size() ? status : std::errc::invalid_argument;
}

[[noreturn]] void refuse(std::string_view word, const char* what, std::string_view reason,
                         errc code = errc::bad_file) {
  if (word.empty()) {
    throw line_fault{fmt::format("the line ends before the {}", what)};
  }
  throw line_fault{fmt::format("the {} {} {}", what, excerpt(word), reason), code};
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

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string shown;
  for (const char c : text.substr(0, longest)) {
    shown += c >= ' ' && c <= '~' ? std::string(1, c)
                                  : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return fmt::format("'{}{}'", shown, text.size() > longest ? "..." : "");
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

std::int64_t parse_index(std::string_view word, const char* what, std::int64_t largest) {
  const std::int64_t number = parse_integer(word, what);
  if (number < 1 || number > largest) {
    throw line_fault{fmt::format("the {} {} is outside 1 to {}{}", what, number, largest,
                                 number == 0 ? "; Matrix Market counts from 1" : "")};
  }
  return number;
}

template <class Real>
Real parse_real(std::string_view word, const char* what) {
  std::string text(without_plus(word));
  std::ranges::replace_if(text, [](char c) { return c == 'D' || c == 'd'; }, 'e');
  Real number = 0;
  const std::errc status = parse_whole(text, number);
  if (status == std::errc::result_out_of_range) {
    if (!is_tiny(text)) {
      refuse(word, what, fmt::format("is too large for a {}", real_name<Real>), errc::overflow);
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
  throw line_fault{fmt::format("unexpected {} after {}", excerpt(word), after)};
}

}  // namespace stipple::detail::io
