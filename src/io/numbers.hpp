// The numbers on a line. Each has a quick path for the way programs write it, and an out-of-line
// one that takes the other spellings or says what is wrong.
#pragma once

#include <charconv>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace stipple::detail::io {

inline bool is_blank(char c) { return c == ' ' || c == '\t'; }
inline bool is_line_end(char c) { return c == '\n' || c == '\r'; }
inline bool ends_word(char c) { return is_blank(c) || is_line_end(c); }

inline std::string_view without_final_blanks(std::string_view text) {
  while (!text.empty() && is_blank(text.back())) {
    text.remove_suffix(1);
  }
  return text;
}

/// At either end.
inline std::string_view without_blanks(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) {
    text.remove_prefix(1);
  }
  return without_final_blanks(text);
}

/// std::from_chars takes no plus sign.
inline std::string_view without_plus(std::string_view word) {
  return word.starts_with('+') && !word.starts_with("+-") ? word.substr(1) : word;
}

/// As std::from_chars, but the number must fill the text.
template <class Number>
std::errc parse_whole(std::string_view text, Number& number) {
  const auto [stop, status] = std::from_chars(text.data(), text.data() + text.size(), number);
  return stop == text.data() + text.size() ? status : std::errc::invalid_argument;
}

/// The last of the lines has its line end.
std::int64_t count_lines(std::string_view lines);

/// Of ASCII letters, whatever the locale.
std::string lower_case(std::string_view text);

/// Text from a file as a message shows it: quoted, printable and short.
std::string excerpt(std::string_view text);

/// These throw line_fault, and name the word as `what`.
std::int64_t parse_integer(std::string_view word, const char* what);
std::int64_t parse_count(std::string_view word, const char* what);
template <class Real>
Real parse_real(std::string_view word, const char* what);

[[noreturn]] void refuse_extra_text(std::string_view word, const char* after);
[[noreturn]] void refuse_index(std::int64_t number, const char* what, std::int64_t largest);
[[noreturn]] void refuse_inexact(std::int64_t number, const char* type);

inline std::int64_t checked_index(std::int64_t number, const char* what, std::int64_t largest) {
  if (number < 1 || number > largest) {
    refuse_index(number, what, largest);
  }
  return number;
}

/// Walks over whole lines. The last one's line end is what keeps it within the text.
class line_scanner {
 public:
  explicit line_scanner(std::string_view lines)
      : next_(lines.data()), end_(lines.data() + lines.size()) {}

  [[nodiscard]] bool done() const { return next_ == end_; }
  [[nodiscard]] std::string_view rest() const { return {next_, end_}; }

  /// The next character that is not a blank.
  char peek() {
    while (is_blank(*next_)) {
      ++next_;
    }
    return *next_;
  }

  /// Empty at the end of the line.
  std::string_view word() {
    peek();
    const char* begin = next_;
    while (!ends_word(*next_)) {
      ++next_;
    }
    return {begin, next_};
  }

  /// Moves to the next line, and returns what was left of this one.
  std::string_view skip_line() {
    const char* begin = next_;
    // The search also stops at a null byte.
    while (!is_line_end(*(next_ += std::strcspn(next_, "\r\n")))) {
      ++next_;
    }
    const std::string_view text(begin, next_);
    pass_line_end();
    return text;
  }

  /// Moves to the next line, if only blanks are left of this one.
  void end_line(const char* after) {
    if (!is_line_end(peek())) {
      refuse_extra_text(word(), after);
    }
    pass_line_end();
  }

  /// From 1 to `largest`.
  std::int64_t index(const char* what, std::int64_t largest) {
    peek();
    std::uint64_t number = 0;
    const char* stop = add_digits(next_, number);
    if (ends_word(*stop) && stop - next_ <= safe_digits &&
        number - 1 < static_cast<std::uint64_t>(largest)) [[likely]] {
      next_ = stop;
      return static_cast<std::int64_t>(number);
    }
    return checked_index(parse_integer(word(), what), what, largest);
  }

  template <class Number>
  Number number(const char* what) {
    peek();
    Number result{};
    const auto [stop, status] = std::from_chars(next_, end_, result);
    if (status == std::errc{} && ends_word(*stop)) [[likely]] {
      next_ = stop;
      return result;
    }
    if constexpr (std::is_integral_v<Number>) {
      return parse_integer(word(), what);
    } else {
      return parse_real<Number>(word(), what);
    }
  }

 private:
  /// So many digits cannot overflow 64 bits.
  static constexpr int safe_digits = 19;

  static const char* add_digits(const char* text, std::uint64_t& number) {
    for (unsigned digit = 0; (digit = static_cast<unsigned char>(*text) - '0') < 10; ++text) {
      number = 10 * number + digit;
    }
    return text;
  }

  void pass_line_end() {
    const bool crlf = next_[0] == '\r' && next_ + 1 != end_ && next_[1] == '\n';
    next_ += crlf ? 2 : 1;
  }

  const char* next_;
  const char* end_;
};

}  // namespace stipple::detail::io
