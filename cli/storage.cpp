#include "storage.hpp"

#include <algorithm>
#include <charconv>

namespace stipple::cli {
namespace {

bool has_blocks(format kind) {
  return kind == format::bsr || kind == format::bsc || kind == format::blocked_ell;
}

/// From "3" or "3x2".
std::optional<block_shape> block_named(std::string_view text) {
  const auto size_in = [](std::string_view digits) -> std::int64_t {
    std::int64_t size = 0;
    const char* const end = std::to_address(digits.end());
    return std::from_chars(std::to_address(digits.begin()), end, size).ptr == end ? size : 0;
  };
  const std::size_t cross = text.find('x');
  const block_shape block{size_in(text.substr(0, cross)),
                          size_in(cross == std::string_view::npos ? text : text.substr(cross + 1))};
  return std::min(block.rows, block.cols) > 0 ? std::optional(block) : std::nullopt;
}

}  // namespace

std::vector<std::string> storage_names() {
  std::vector<std::string> names{storage_choice{}.name};
  for (int kind = 0; kind <= static_cast<int>(format::dense); ++kind) {
    names.emplace_back(name_of(static_cast<format>(kind)));
  }
  return names;
}

std::optional<storage_choice> storage_named(const std::string& word) {
  const std::size_t colon = word.find(':');
  const std::string name = word.substr(0, colon);
  const auto names = storage_names();
  const auto found = std::ranges::find(names, name == "gebsr" ? "bsr" : name);
  if (found == names.end()) {
    return std::nullopt;
  }
  storage_choice choice{word};
  if (found != names.begin()) {
    choice.format = static_cast<format>(found - names.begin() - 1);
  }
  if (!choice.format || !has_blocks(*choice.format)) {
    return colon == std::string::npos ? std::optional(choice) : std::nullopt;
  }
  choice.name += colon == std::string::npos ? ":2" : "";
  const auto block = block_named(std::string_view(choice.name).substr(name.size() + 1));
  choice.block = block.value_or(block_shape{});
  return block ? std::optional(choice) : std::nullopt;
}

}  // namespace stipple::cli
