#pragma once

#include <array>

#include "base/math.hpp"

namespace muster::geometry {

/// With the corners, where the distance between two surfaces is measured: a triangle's middle, and those of its edges.
inline constexpr std::array kInnerPoints = {dvec3(1.0 / 3), dvec3(0.5, 0.5, 0), dvec3(0, 0.5, 0.5), dvec3(0.5, 0, 0.5)};

/// Off every symmetry, so that no sample lands on the border of two texels.
inline constexpr std::array kSampleWeights = {dvec3(0.3471, 0.3313, 0.3216), dvec3(0.7919, 0.1123, 0.0958),
                                              dvec3(0.1031, 0.8117, 0.0852), dvec3(0.0877, 0.1249, 0.7874)};

struct Triangle {
  std::array<dvec3, 3> corners;

  dvec3 centre() const { return (corners[0] + corners[1] + corners[2]) / 3.0; }
  dvec3 at(const dvec3& weights) const { return dmat3(corners[0], corners[1], corners[2]) * weights; }
  /// As long as twice the area.
  dvec3 cross() const { return glm::cross(corners[1] - corners[0], corners[2] - corners[0]); }
  /// The barycentric weights of the nearest point in its plane.
  dvec3 weights_at(const dvec3& point) const;
  /// Those of the nearest point that is on it.
  dvec3 nearest_weights(const dvec3& point) const;
  /// The least of its three heights.
  double width() const;
  /// How fast a value that is linear across it changes with distance, at most.
  double slope_of(const std::array<dvec4, 3>& values) const;
  Aabb bounds() const {
    return {glm::min(corners[0], glm::min(corners[1], corners[2])),
            glm::max(corners[0], glm::max(corners[1], corners[2]))};
  }
};

}  // namespace muster::geometry
