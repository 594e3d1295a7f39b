#pragma once

// Finds the rotation and translation that carry one copy of a shape onto another, vertex for vertex.

#include <array>
#include <optional>
#include <span>

#include "base/id.hpp"
#include "base/stream.hpp"

namespace muster::geometry {

struct Shape {
  std::span<const Id> vertices;
  Stream positions;
  Stream normals;   ///< may be absent
  Stream tangents;  ///< may be absent

  vec3 position(size_t i) const { return positions.get<3>(vertices[i]); }
};

/// A length that no rigid motion changes. Copies within a tolerance differ in it by at most twice that.
double rigid_measure(const Shape& shape);

class RigidMatcher {
 public:
  explicit RigidMatcher(const Shape& prototype);

  /// The motion from the prototype to `copy`, if it leaves every vertex within `tolerance`, and every normal and
  /// tangent within about half a degree. The two must have the same vertex count and attributes.
  std::optional<dmat4> match(const Shape& copy, double tolerance) const;

 private:
  Shape prototype_;
  std::array<size_t, 3> anchors_{};
  std::optional<dmat3> axes_;
};

}  // namespace muster::geometry
