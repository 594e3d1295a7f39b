#pragma once

// Cuts a triangle along the lines of a grid, in barycentric weights.

#include <algorithm>
#include <span>
#include <vector>

#include "geometry/triangle.hpp"

namespace muster::geometry {

/// Parallel lines: where a value that is linear across a triangle is a whole number. The strips between are cells.
class GridLines {
 public:
  /// How far a piece may reach into the next cell, which spares slivers.
  static constexpr double kOvershoot = 1.0 / 64;

  /// From the values at the corners.
  explicit GridLines(const dvec3& values);

  double count() const { return last_ - first_; }
  /// The value of a line, counting from 0.
  double line(size_t number) const { return first_ + 1 + static_cast<double>(number); }
  double value_at(const dvec3& weights) const { return glm::dot(values_, weights); }
  double cell_of(const dvec3& weights) const { return std::clamp(std::floor(value_at(weights)), first_, last_); }
  /// Adds where the lines cross the edge from one corner to another, as shares of its length.
  void add_crossings(int from, int to, std::vector<double>& shares) const;

 private:
  dvec3 values_;
  double first_;
  double last_;
};

/// Each edge, by its two corners.
inline constexpr std::array<std::pair<int, int>, 3> kEdges = {{{0, 1}, {1, 2}, {0, 2}}};

/// Sorts an edge's crossings, and joins those that are all but equal.
void tidy_crossings(std::vector<double>& shares);

/// The pieces, as the weights of their corners. Each of the `crossings`, by edge, becomes a corner, so that a neighbour
/// that is given the same leaves no crack. They must include those of `grids`.
std::vector<Triangle> cut_triangle(std::span<const GridLines> grids,
                                   const std::array<std::span<const double>, 3>& crossings);

}  // namespace muster::geometry
