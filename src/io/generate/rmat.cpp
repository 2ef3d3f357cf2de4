// The Graph500 recursive-matrix graph: rows and columns of very uneven length, and no locality.
#include "io/generate/groups.hpp"
#include "io/generate/patterns.hpp"

namespace stipple::detail::io {
namespace {

constexpr std::int64_t edge_factor = 16;

/// Each level takes 16 random bits, and picks a quadrant with chances 0.57, 0.19, 0.19 and 0.05.
constexpr int levels_per_draw = 4;
constexpr std::uint64_t draws_per_edge = 8;
constexpr auto threshold(double chance) { return static_cast<std::uint16_t>(chance * 65536); }

membership draw_edge(int scale, random_stream random, std::int64_t edge) {
  std::uint32_t row = 0;
  std::uint32_t column = 0;
  int levels = 0;
  for (std::uint64_t draw = edge * draws_per_edge; levels < scale; ++draw) {
    const std::uint64_t bits = random.bits(draw);
    for (int level = 0; level < levels_per_draw; ++level, ++levels) {
      const auto dice = static_cast<std::uint16_t>(bits >> (16 * level));
      const auto quadrant = static_cast<std::uint32_t>(dice >= threshold(0.57)) +
                            static_cast<std::uint32_t>(dice >= threshold(0.76)) +
                            static_cast<std::uint32_t>(dice >= threshold(0.95));
      row = 2 * row + quadrant / 2;
      column = 2 * column + quadrant % 2;
    }
  }
  return {row >> (levels - scale), column >> (levels - scale)};
}

/// A permutation of the numbers of `scale` bits: each step can be undone.
std::uint32_t scramble(std::uint64_t vertex, int scale, std::uint64_t key) {
  const std::uint64_t mask = (std::uint64_t{1} << scale) - 1;
  for (int round = 0; round < 3; ++round) {
    vertex = ((vertex + (key >> (16 * round))) * 0x9e3779b97f4a7c15U) & mask;
    vertex ^= vertex >> (scale / 2 + 1);
  }
  return static_cast<std::uint32_t>(vertex);
}

std::int64_t list_distinct(const std::shared_ptr<const groups>& graph, std::int64_t row,
                           std::vector<std::int64_t>& columns) {
  const std::uint32_t* begin = graph->members.get() + graph->starts[row];
  const std::uint32_t* end = graph->members.get() + graph->starts[row + 1];
  std::int64_t* out = room_for(end - begin, columns);
  return std::unique_copy(begin, end, out) - out;
}

}  // namespace

pattern_recipe rmat_pattern(std::int64_t scale) {
  const std::int64_t vertices = std::int64_t{1} << scale;
  const std::int64_t edges = vertices * edge_factor;
  const auto prepare = [=, bits = static_cast<int>(scale)](int threads,
                                                           random_stream random) -> row_lister {
    const std::uint64_t key = random.bits(0);
    const random_stream dice = random.substream(1);
    auto graph = sort_into_groups(threads, edges, vertices, [=](std::int64_t edge) {
      const auto [row, column] = draw_edge(bits, dice, edge);
      return membership{scramble(row, bits, key), scramble(column, bits, key)};
    });
    return std::bind_front(list_distinct, std::make_shared<const groups>(std::move(graph)));
  };
  return {vertices, edges, static_cast<double>(edges) * grouping_bytes_per_item, prepare};
}

}  // namespace stipple::detail::io
