// Random points in a cube, each joined to those within a fixed radius: the pattern of a meshless
// method or an unstructured mesh.
#include <cmath>
#include <numbers>

#include "io/generate/groups.hpp"
#include "io/generate/patterns.hpp"
#include "io/tasks.hpp"

namespace stipple::detail::io {
namespace {

constexpr std::int64_t neighbours = 17;

/// Whole coordinates keep distances exact, so that no compiler or processor changes the pattern.
constexpr int coordinate_bits = 21;
constexpr std::int64_t cube_side = std::int64_t{1} << coordinate_bits;

struct point {
  std::int32_t x;
  std::int32_t y;
  std::int32_t z;
};

point point_from(std::uint64_t bits) {
  const auto coordinate = [=](int axis) {
    return static_cast<std::int32_t>((bits >> (axis * coordinate_bits)) % cube_side);
  };
  return {coordinate(0), coordinate(1), coordinate(2)};
}

std::int64_t squared_distance(const point& a, const point& b) {
  const auto square = [](std::int64_t n) { return n * n; };
  return square(a.x - b.x) + square(a.y - b.y) + square(a.z - b.z);
}

/// The radius of a ball that holds `neighbours` of the points on average.
std::int64_t radius_for(std::int64_t points) {
  const double volume = static_cast<double>(neighbours) / static_cast<double>(points);
  return std::llround(std::cbrt(volume * 3 / (4 * std::numbers::pi)) * cube_side);
}

/// Points numbered cell by cell. A cell is no narrower than the radius, so a point's neighbours lie
/// in the cells around its own.
class cloud {
 public:
  cloud(int threads, std::int64_t count, random_stream random)
      : radius_(radius_for(count)),
        cells_per_edge_(std::max<std::int64_t>(cube_side / radius_, 1)),
        points_(count) {
    const std::int64_t cell_count = cells_per_edge_ * cells_per_edge_ * cells_per_edge_;
    groups cells = sort_into_groups(threads, count, cell_count, [&](std::int64_t drawn) {
      return membership{static_cast<std::uint32_t>(cell_of(point_from(random.bits(drawn)))),
                        static_cast<std::uint32_t>(drawn)};
    });
    for_each_block(threads, count, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = begin; i < end; ++i) {
        points_[i] = point_from(random.bits(cells.members[i]));
      }
    });
    cell_starts_ = std::move(cells.starts);
  }

  std::int64_t list_neighbours(std::int64_t row, std::vector<std::int64_t>& columns) const {
    const point centre = points_[row];
    const std::int64_t reach = radius_ * radius_;
    std::int64_t found = 0;
    const auto search = [&](std::int64_t first_cell, std::int64_t end_cell) {
      const std::int64_t begin = cell_starts_[first_cell];
      const std::int64_t end = cell_starts_[end_cell];
      std::int64_t* out = room_for(found + end - begin, columns) + found;
      for (std::int64_t other = begin; other < end; ++other) {
        // No branch: the outcome is too random to predict.
        *out = other;
        out += squared_distance(centre, points_[other]) < reach ? 1 : 0;
      }
      found = out - columns.data();
    };
    for_each_run_around(cell_of(centre), cells_per_edge_, search);
    return found;
  }

 private:
  [[nodiscard]] std::int64_t cell_of(const point& p) const {
    const auto along = [this](std::int64_t x) { return x * cells_per_edge_ / cube_side; };
    return (along(p.z) * cells_per_edge_ + along(p.y)) * cells_per_edge_ + along(p.x);
  }

  std::int64_t radius_;
  std::int64_t cells_per_edge_;
  std::vector<point> points_;
  std::vector<std::int64_t> cell_starts_;
};

}  // namespace

pattern_recipe cloud_pattern(std::int64_t points) {
  const auto prepare = [=](int threads, random_stream random) -> row_lister {
    return std::bind_front(&cloud::list_neighbours,
                           std::make_shared<const cloud>(threads, points, random));
  };
  return {points, points * (neighbours + 1),
          static_cast<double>(points) * (grouping_bytes_per_item + sizeof(point)), prepare};
}

}  // namespace stipple::detail::io
