#pragma once

#include <vector>

#include "base/grouping.hpp"
#include "base/math.hpp"

namespace muster::geometry {

/// Points in a uniform grid, for finding those in a box.
class PointGrid {
 public:
  explicit PointGrid(std::vector<dvec3> points);

  /// True if `test(index)` holds for some point inside `box`.
  template <class Test>
  bool any_inside(const Aabb& box, const Test& test) const {
    const glm::ivec3 low = cell_of(box.low);
    const glm::ivec3 high = cell_of(box.high);
    for (int z = low.z; z <= high.z; ++z) {
      for (int y = low.y; y <= high.y; ++y) {
        for (Id at = starts_[index_of({low.x, y, z})]; at < starts_[index_of({high.x, y, z}) + 1]; ++at) {
          if (box.contains(points_[sorted_[at]]) && test(sorted_[at])) return true;
        }
      }
    }
    return false;
  }

 private:
  glm::ivec3 cell_of(const dvec3& point) const {
    return glm::clamp((point - origin_) * scale_, dvec3(0), dvec3(cells_ - 1));
  }
  size_t index_of(const glm::ivec3& cell) const {
    return (static_cast<size_t>(cell.z) * static_cast<size_t>(cells_.y) + static_cast<size_t>(cell.y)) *
               static_cast<size_t>(cells_.x) +
           static_cast<size_t>(cell.x);
  }

  std::vector<dvec3> points_;
  dvec3 origin_{0};
  double scale_ = 0;
  glm::ivec3 cells_{1};
  Ids starts_;
  Ids sorted_;
};

}  // namespace muster::geometry
