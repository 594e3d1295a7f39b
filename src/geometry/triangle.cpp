#include "geometry/triangle.hpp"

#include <algorithm>

namespace muster::geometry {

dvec3 Triangle::weights_at(const dvec3& point) const {
  const dvec3 normal = cross();
  const auto weight = [&](size_t from, size_t to) {
    return glm::dot(normal, glm::cross(corners[from] - point, corners[to] - point));
  };
  return dvec3(weight(1, 2), weight(2, 0), weight(0, 1)) / glm::dot(normal, normal);
}

dvec3 Triangle::nearest_weights(const dvec3& point) const {
  const dvec3 inside = weights_at(point);
  // In a triangle with no area, the weights are noise.
  if (smallest(inside) >= 0 && std::abs(inside.x + inside.y + inside.z - 1) < 1e-9 &&
      width() > 1e-9 * glm::distance(corners[0], corners[1]))
    return inside;
  dvec3 best(1, 0, 0);
  double least = std::numeric_limits<double>::infinity();
  for (int k = 0; k < 3; ++k) {
    const dvec3& from = corners[static_cast<size_t>(k)];
    const dvec3 edge = corners[static_cast<size_t>(k + 1) % 3] - from;
    const double square = glm::dot(edge, edge);
    const double share = square > 0 ? std::clamp(glm::dot(point - from, edge) / square, 0.0, 1.0) : 0;
    const dvec3 gap = from + share * edge - point;
    if (!(glm::dot(gap, gap) < least)) continue;
    least = glm::dot(gap, gap);
    best = dvec3(0);
    best[k] = 1 - share;
    best[(k + 1) % 3] = share;
  }
  return best;
}

double Triangle::width() const {
  const auto square = [&](size_t a, size_t b) { return glm::dot(corners[a] - corners[b], corners[a] - corners[b]); };
  const double longest = std::max({square(0, 1), square(1, 2), square(2, 0)});
  return longest > 0 ? std::sqrt(glm::dot(cross(), cross()) / longest) : 0;
}

double Triangle::slope_of(const std::array<dvec4, 3>& values) const {
  double sum = 0;
  for (int k = 0; k < 4; ++k) {
    const dvec3 across = (values[1][k] - values[0][k]) * (corners[2] - corners[0]) -
                         (values[2][k] - values[0][k]) * (corners[1] - corners[0]);
    sum += glm::dot(across, across);
  }
  return sum > 0 ? std::sqrt(sum / glm::dot(cross(), cross())) : 0;
}

}  // namespace muster::geometry
