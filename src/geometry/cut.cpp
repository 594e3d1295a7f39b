#include "geometry/cut.hpp"

#include <ranges>
#include <utility>

namespace muster::geometry {
namespace {

using Polygon = std::vector<dvec3>;

constexpr double kLeastShare = 1e-6;
constexpr double kLeastArea = 1e-14;

double area_of(const dvec3& a, const dvec3& b, const dvec3& c) {
  return (b.y - a.y) * (c.z - a.z) - (b.z - a.z) * (c.y - a.y);
}

Polygon outline(const std::array<std::span<const double>, 3>& crossings) {
  Polygon polygon = {{1, 0, 0}};
  for (const double share : crossings[0]) polygon.emplace_back(1 - share, share, 0);
  polygon.emplace_back(0, 1, 0);
  for (const double share : crossings[1]) polygon.emplace_back(0, 1 - share, share);
  polygon.emplace_back(0, 0, 1);
  for (const double share : std::views::reverse(crossings[2])) polygon.emplace_back(1 - share, 0, share);
  return polygon;
}

/// Takes off what is below a line, and returns that.
Polygon slice(Polygon& polygon, const GridLines& grid, double line) {
  const auto height = [&](const dvec3& point) {
    const double above = grid.value_at(point) - line;
    return std::abs(above) <= 2 * kLeastShare * (grid.count() + 2) ? 0 : above;
  };
  if (std::ranges::none_of(polygon, [&](const dvec3& point) { return height(point) < 0; })) return {};
  if (std::ranges::none_of(polygon, [&](const dvec3& point) { return height(point) > 0; }))
    return std::exchange(polygon, {});
  std::array<Polygon, 2> sides;
  for (size_t i = 0; i < polygon.size(); ++i) {
    dvec3 low = polygon[i];
    dvec3 high = polygon[(i + 1) % polygon.size()];
    if (height(low) <= 0) sides[0].push_back(low);
    if (height(low) >= 0) sides[1].push_back(low);
    if (height(low) * height(high) >= 0) continue;
    // The strip on the other side of this edge must find the very same point.
    if (height(low) > 0) std::swap(low, high);
    for (Polygon& side : sides) side.push_back(glm::mix(low, high, height(low) / (height(low) - height(high))));
  }
  polygon = std::move(sides[1]);
  return std::move(sides[0]);
}

/// Ear clipping, of a convex polygon that may have corners in a row.
void triangulate(Polygon polygon, std::vector<Triangle>& triangles) {
  double left = 0;
  for (size_t i = 2; i < polygon.size(); ++i) left += area_of(polygon[0], polygon[i - 1], polygon[i]);
  while (polygon.size() >= 3) {
    const auto ear = [&](size_t i) {
      return Triangle{
          {polygon[(i + polygon.size() - 1) % polygon.size()], polygon[i], polygon[(i + 1) % polygon.size()]}};
    };
    std::pair<double, size_t> best(std::numeric_limits<double>::infinity(), 0);
    for (size_t i = 0; i < polygon.size(); ++i) {
      const auto [a, b, c] = ear(i).corners;
      const double area = area_of(a, b, c);
      if (area > kLeastArea && (polygon.size() == 3 || left - area > kLeastArea))
        best = std::min(best, {glm::distance(a, c), i});
    }
    if (std::isinf(best.first)) return;
    const auto [a, b, c] = triangles.emplace_back(ear(best.second)).corners;
    left -= area_of(a, b, c);
    polygon.erase(polygon.begin() + static_cast<ptrdiff_t>(best.second));
  }
}

}  // namespace

GridLines::GridLines(const dvec3& values)
    : values_(values),
      first_(std::floor(smallest(values) + kOvershoot)),
      last_(std::max(first_, std::ceil(largest(values) - kOvershoot) - 1)) {}

void GridLines::add_crossings(int from, int to, std::vector<double>& shares) const {
  for (size_t i = 0; i < static_cast<size_t>(count()) && values_[from] != values_[to]; ++i) {
    const double share = (line(i) - values_[from]) / (values_[to] - values_[from]);
    if (share > kLeastShare && share < 1 - kLeastShare) shares.push_back(share);
  }
}

void tidy_crossings(std::vector<double>& shares) {
  std::ranges::sort(shares);
  shares.erase(std::unique(shares.begin(), shares.end(), [](double a, double b) { return b - a < kLeastShare; }),
               shares.end());
}

std::vector<Triangle> cut_triangle(std::span<const GridLines> grids,
                                   const std::array<std::span<const double>, 3>& crossings) {
  std::vector<Polygon> polygons = {outline(crossings)};
  for (const GridLines& grid : grids) {
    for (size_t i = 0, whole = polygons.size(); i < whole; ++i) {
      for (size_t line = 0; line < static_cast<size_t>(grid.count()) && !polygons[i].empty(); ++line) {
        if (Polygon strip = slice(polygons[i], grid, grid.line(line)); !strip.empty())
          polygons.push_back(std::move(strip));
      }
    }
  }
  std::vector<Triangle> triangles;
  for (Polygon& polygon : polygons) triangulate(std::move(polygon), triangles);
  return triangles;
}

}  // namespace muster::geometry
