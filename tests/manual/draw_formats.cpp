// Draws the pictures of docs/formats.md from the arrays that the library makes.
//
//   draw_formats FOLDER [--check]
#include <array>
#include <cstdio>
#include <fstream>
#include <sstream>
#include <stipple/convert.hpp>
#include <string>

namespace st = stipple;

namespace {

constexpr int side = 4;
constexpr std::array<double, 16> elements{1, 2, 0, 0, 0, 3, 0, 0, 4, 0, 5, 6, 0, 0, 7, 8};
constexpr st::dense_view<double> example{.rows = side, .cols = side, .values = elements.data()};

constexpr std::array row_colours{"#a5d0ff", "#ffd49a", "#b4e6b0", "#e3c5f7"};
constexpr const char* padding_colour = "#e1e4e8";
constexpr int cell = 24;
constexpr int gap = 8;
constexpr int margin = 14;
constexpr int arrays_x = 230;
constexpr int width = 710;

/// A value has the colour of its row.
const char* colour_of(double value) {
  for (std::size_t i = 0; value != 0 && i < elements.size(); ++i) {
    if (elements.at(i) == value) {
      return row_colours.at(i / side);
    }
  }
  return padding_colour;
}

class picture {
 public:
  picture() {
    for (int i = 0; i < side * side; ++i) {
      const double value = elements.at(i);
      box(margin + i % side * cell, margin + i / side * cell, cell,
          value == 0 ? "#fff" : colour_of(value), value == 0 ? "" : text_of(value));
    }
  }

  /// A gap follows each `group` of values: a slot, a block or a diagonal.
  void add(const std::string& options, const st::any_matrix<double>& matrix, int group = 100) {
    const st::any_view<double> a = matrix.view();
    const st::array_lengths n = st::lengths_of(a);
    const auto x_of = [&](int i) { return arrays_x + i * cell + i / group * gap; };
    const auto draw = [&](const char* name, const void* array, std::int64_t length) {
      const bool is_by_value = length == n.values;
      const bool is_by_group =
          length * group == n.values && array != a.offsets && a.lengths == nullptr;
      for (int i = 0; i < length; ++i) {
        const std::string number = text_of(static_cast<const std::int32_t*>(array)[i]);
        if (is_by_value) {
          box(x_of(i), y_, cell, colour_of(a.values[i]), number);
        } else if (is_by_group) {
          box(x_of(i * group), y_, group * cell, "#fff", number);
        } else {
          box(arrays_x + i * cell, y_, cell,
              array == a.indices ? colour_of(a.values[i / 2]) : "#fff", number);
        }
      }
      if (length > 0) {
        end_array(name);
      }
    };

    body_ << R"(<text x=")" << arrays_x << R"(" y=")" << y_ + 12
          << R"(" text-anchor="start"><tspan font-weight="bold">)" << st::name_of(a.format)
          << "</tspan>" << (options.empty() ? "" : ", ") << options << "</text>\n";
    y_ += 20;
    draw("offsets", a.offsets, n.offsets);
    draw("lengths", a.lengths, n.lengths);
    draw("diagonals", a.diagonals, n.diagonals);
    draw("row_indices", a.row_indices, n.row_indices);
    draw("indices", a.indices, n.indices);
    draw("columns", a.columns, n.columns);
    for (int i = 0; i < n.values; ++i) {
      box(x_of(i), y_, cell, colour_of(a.values[i]), text_of(a.values[i]));
    }
    end_array("values");
    y_ += margin;
  }

  /// Its own background keeps it readable on a dark page.
  [[nodiscard]] std::string svg() const {
    std::ostringstream all;
    all << R"(<svg xmlns="http://www.w3.org/2000/svg" width=")" << width << R"(" height=")" << y_
        << R"(" viewBox="0 0 )" << width << ' ' << y_
        << R"(" font-family="Helvetica, Arial, sans-serif" font-size="13" text-anchor="middle">
<!-- Drawn by tests/manual/draw_formats.cpp -->
<rect width="100%" height="100%" rx="6" fill="#f6f8fa"/>
)" << body_.str()
        << "</svg>\n";
    return all.str();
  }

 private:
  static std::string text_of(double number) { return std::to_string(static_cast<int>(number)); }

  void box(int x, int y, int breadth, const char* colour, const std::string& text) {
    body_ << R"(<path d="M)" << x << ' ' << y << 'h' << breadth << 'v' << cell << 'h' << -breadth
          << R"(z" stroke="#8c959f" fill=")" << colour << R"("/><text x=")" << x + breadth / 2
          << R"(" y=")" << y + 17 << R"(">)" << text << "</text>\n";
  }

  void end_array(const char* name) {
    body_ << R"(<text x=")" << arrays_x - gap << R"(" y=")" << y_ + 17 << R"(" text-anchor="end">)"
          << name << "</text>\n";
    y_ += cell + 3;
  }

  std::ostringstream body_;
  int y_ = margin;
};

std::vector<std::pair<std::string, std::string>> draw_all() {
  using enum st::format;
  auto ctx = st::context::cpu(1);
  const auto a = st::convert<st::csr_matrix>(ctx, example);
  const auto as = [&](st::format format, const st::convert_options& options = {}) {
    return st::convert(ctx, a, {format}, options);
  };

  picture entries;
  for (const st::format format : {csr, csc, coo, interleaved_coo}) {
    entries.add("", as(format));
  }

  // A conversion's own pitch would not fit on the page.
  const std::array<std::int32_t, side> empty_rows{};
  st::any_matrix<double> pitched(
      ctx, st::as_any(st::pitched_ell_view<double>{
               .rows = side, .cols = side, .pitch = side + 1, .lengths = empty_rows.data()}));
  st::convert_into(ctx, a, pitched);
  picture slots;
  slots.add("width 3", as(ell, {.width = 3}), side);
  slots.add("width 3, pitch 5", pitched, side + 1);
  slots.add("slices of 2 rows", as(sliced_ell, {.slice_rows = 2}), 2);
  slots.add("slices of 2 rows", as(hacked_ell, {.slice_rows = 2}), 2);
  slots.add("width 2, and one entry of overflow", as(hyb, {.width = 2}), side);

  picture blocks;
  blocks.add("2 × 2 blocks", as(bsr, {.block = {2, 2}}), 4);
  blocks.add("2 × 2 blocks", as(bsc, {.block = {2, 2}}), 4);
  blocks.add("2 × 2 blocks, width 2, by column",
             as(blocked_ell, {.block = {2, 2}, .order = st::order::by_column}), 4);
  blocks.add("2 × 2 blocks, width 2, by row", as(blocked_ell, {.block = {2, 2}}), 2);

  picture diagonals;
  diagonals.add("", as(dia), side);
  diagonals.add("slices of 2 rows", as(sliced_dia, {.slice_rows = 2}), 2);
  diagonals.add("by row", as(dense), side);

  return {{"entries", entries.svg()},
          {"slots", slots.svg()},
          {"blocks", blocks.svg()},
          {"diagonals", diagonals.svg()}};
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (words.empty() || words.size() > 2 || (words.size() == 2 && words[1] != "--check")) {
      throw std::runtime_error("give a folder, and --check to compare and not write");
    }
    for (const auto& [name, svg] : draw_all()) {
      const std::string path = words[0] + '/' + name + ".svg";
      if (words.size() == 1 && !(std::ofstream(path) << svg << std::flush)) {
        throw std::runtime_error("cannot write " + path);
      }
      std::ostringstream found;
      found << std::ifstream(path).rdbuf();
      if (found.str() != svg) {
        throw std::runtime_error(path + " is stale: run this without --check");
      }
    }
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "draw_formats: %s\n", failure.what());
    return 1;
  }
}
