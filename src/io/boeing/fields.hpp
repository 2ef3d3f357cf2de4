// The numbers on a line that a Fortran format lays out. There is a quick path for full lines of
// plain numbers, and an out-of-line one that takes the rest or says what is wrong.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "io/boeing/sections.hpp"
#include "io/numbers.hpp"

namespace stipple::detail::io {

/// Finds `count` numbers by their columns, or between blanks on a line that does not keep to its
/// format, as SciPy's do not. Throws line_fault.
void split_fields(std::string_view line, const fortran_format& format, std::int64_t count,
                  std::vector<std::string_view>& fields);

/// Reads a field as Fortran does. `in_place` says that it ends at its last column. Throws
/// line_fault.
template <class Real>
Real parse_fortran_real(std::string_view field, bool in_place, const fortran_format& format,
                        const char* what);

/// Whether a line that the file breaks off in may have lost the end of its last number.
bool may_be_cut(std::string_view line, const fortran_format& format, std::int64_t count);

/// Number is std::int64_t, float or double.
template <class Number>
class field_reader {
 public:
  field_reader(const fortran_format& format, const char* what) : format_(format), what_(what) {}

  /// The result lasts until the next call. Throws line_fault.
  std::span<const Number> read(std::string_view line, std::int64_t count) {
    line = without_final_blanks(line);
    numbers_.resize(count);
    if (!read_plain(line)) {
      read_any(line);
    }
    return numbers_;
  }

 private:
  bool read_plain(std::string_view line) {
    if (line.size() != numbers_.size() * format_.width) {
      return false;
    }
    const char* begin = line.data();
    for (Number& number : numbers_) {
      const char* const end = begin + format_.width;
      // The line ends in something other than a blank.
      while (*begin == ' ') {
        ++begin;
      }
      if (begin >= end || !parse_plain({begin, end}, number)) {
        return false;
      }
      begin = end;
    }
    return format_.margin == 0;
  }

  void read_any(std::string_view line) {
    split_fields(line, format_, std::ssize(numbers_), fields_);
    for (std::int64_t k = 0; k < std::ssize(numbers_); ++k) {
      const std::string_view field = fields_[k];
      if (parse_plain(field, numbers_[k])) {
        continue;
      }
      if constexpr (std::is_integral_v<Number>) {
        numbers_[k] = parse_integer(field, what_);
      } else {
        const std::size_t end = field.data() - line.data() + field.size();
        numbers_[k] =
            parse_fortran_real<Number>(field, end == format_.end_of(k + 1), format_, what_);
      }
    }
  }

  /// Takes a number that the format's decimals and scale do not bear on.
  bool parse_plain(std::string_view field, Number& number) {
    if constexpr (std::is_floating_point_v<Number>) {
      constexpr std::size_t exponent_length = 4;
      const std::size_t letter_at = field.size() - std::min(field.size(), exponent_length);
      const char letter = field[letter_at];
      if ((letter == 'D' || letter == 'd') && field.size() <= respelled_.size()) {
        field = {respelled_.data(), field.copy(respelled_.data(), field.size())};
        respelled_[letter_at] = 'E';
      }
      const bool has_exponent = field[letter_at] == 'E' || field[letter_at] == 'e';
      if ((format_.scale != 0 && !has_exponent) || std::ranges::find(field, '.') == field.end()) {
        return false;
      }
    }
    return parse_whole(field, number) == std::errc{};
  }

  const fortran_format& format_;
  const char* what_;
  std::vector<Number> numbers_;
  std::vector<std::string_view> fields_;
  std::array<char, 48> respelled_{};
};

}  // namespace stipple::detail::io
