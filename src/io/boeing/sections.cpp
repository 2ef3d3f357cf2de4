#include "io/boeing/sections.hpp"

#include <optional>

#include "core/formatted.hpp"
#include "io/numbers.hpp"
#include "io/text_source.hpp"

namespace stipple::detail::io {
namespace {

/// Takes a format's items in turn. Those that are accepted hold one field, and any group of them
/// holds that field, so groups need no stack.
class format_parser {
 public:
  explicit format_parser(std::string_view text) : letters_(lower_case(text)) {
    std::erase_if(letters_, is_blank);
  }

  std::optional<fortran_format> parse() {
    while (next_ < letters_.size()) {
      if (!take(',') && !take(')') && !take_item()) {
        return std::nullopt;
      }
    }
    format_.width += blanks_in_field_;
    return has_field_ ? std::optional(format_) : std::nullopt;
  }

 private:
  /// Keeps every product of counts and widths far from overflow.
  static constexpr std::int64_t largest = 1 << 16;

  bool take(char letter) {
    const bool found = next_ < letters_.size() && letters_[next_] == letter;
    next_ += found ? 1 : 0;
    return found;
  }

  std::optional<std::int64_t> take_number() {
    std::uint16_t number = 0;
    const char* const begin = letters_.data() + next_;
    const auto [stop, status] = std::from_chars(begin, letters_.data() + letters_.size(), number);
    if (status != std::errc{}) {
      return std::nullopt;
    }
    next_ += stop - begin;
    return number;
  }

  bool take_item() {
    const bool negative = take('-');
    const auto number = take_number();
    const std::int64_t count = number.value_or(1);
    if (number && !has_field_ && take('p')) {
      format_.scale = negative ? -count : count;
      return true;
    }
    if (negative || count == 0) {
      return false;
    }
    if (take('x')) {
      return add_blanks(count);
    }
    if (has_field_) {
      return false;
    }
    format_.per_line *= count;
    return format_.per_line < largest && (take('(') || take_field());
  }

  bool add_blanks(std::int64_t count) {
    const bool repeated = format_.per_line > 1 && open_groups() > 1;
    if (repeated) {
      blanks_in_field_ += count;
    } else if (!has_field_) {
      format_.margin += count;
    }
    return blanks_in_field_ + format_.margin < largest;
  }

  [[nodiscard]] std::int64_t open_groups() const {
    const std::string_view passed(letters_.data(), next_);
    return std::ranges::count(passed, '(') - std::ranges::count(passed, ')');
  }

  bool take_field() {
    const bool integer = take('i');
    if (!integer && take('e')) {
      static_cast<void>(take('s') || take('n'));
    } else if (!integer && !take('d') && !take('f') && !take('g')) {
      return false;
    }
    format_.width = take_number().value_or(0);
    const auto digits = take('.') ? take_number() : 0;
    // An integer's least number of digits, and an exponent's width, matter only in writing.
    format_.decimals = integer ? 0 : digits.value_or(0);
    format_.scale = integer ? 0 : format_.scale;
    has_field_ = true;
    return format_.width > 0 && digits && (!take('e') || take_number());
  }

  std::string letters_;
  std::size_t next_ = 0;
  fortran_format format_;
  std::int64_t blanks_in_field_ = 0;
  bool has_field_ = false;
};

}  // namespace

fortran_format parse_fortran_format(std::string_view text, const char* what) {
  if (text.empty()) {
    throw line_fault{formatted("the line ends before the format of the {}", what)};
  }
  constexpr std::size_t longest = 80;
  const bool enclosed = text.starts_with('(') && text.ends_with(')') && text.size() <= longest;
  auto format = enclosed ? format_parser(text).parse() : std::nullopt;
  if (!format) {
    throw line_fault{
        formatted("the format of the {} is {}; it must give equal fields, as (10I8) or "
                  "(1P,4E20.12) do",
                  what, excerpt(text))};
  }
  format->text = text;
  return *format;
}

}  // namespace stipple::detail::io
