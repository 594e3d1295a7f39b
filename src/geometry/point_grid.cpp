#include "geometry/point_grid.hpp"

#include <numeric>

namespace muster::geometry {

PointGrid::PointGrid(std::vector<dvec3> points) : points_(std::move(points)), sorted_(points_.size()) {
  Aabb bounds;
  for (const dvec3& point : points_) bounds.add(point);
  if (largest(bounds.size()) > 0) {
    origin_ = bounds.low;
    // Cubes are halved until there are about as many as points, which suits flat and long scenes too.
    for (double scale = 1 / largest(bounds.size());; scale *= 2) {
      const dvec3 cells = glm::floor(bounds.size() * scale) + 1.0;
      if (cells.x * cells.y * cells.z > 4.0 * static_cast<double>(points_.size())) break;
      scale_ = scale;
      cells_ = cells;
    }
  }
  starts_.resize(index_of(cells_ - 1) + 2);
  for (const dvec3& point : points_) ++starts_[index_of(cell_of(point))];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (Id i = 0; i < points_.size(); ++i) sorted_[--starts_[index_of(cell_of(points_[i]))]] = i;
}

}  // namespace muster::geometry
