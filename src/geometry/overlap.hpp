#pragma once

// Triangles that lie on one another.

#include "geometry/shell.hpp"
#include "geometry/triangle.hpp"

namespace muster::geometry {

inline Triangle triangle_of(const MeshView& view, size_t index) {
  const auto [a, b, c] = view.topology->triangle(index);
  return {{view.positions.get<3>(a), view.positions.get<3>(b), view.positions.get<3>(c)}};
}

/// Whether two unit normals are of parallel planes, to about a degree.
inline bool are_parallel(const dvec3& a, const dvec3& b) { return std::abs(glm::dot(a, b)) > 0.9998; }

/// Triangles that each stand for an equal share of the area; none if there is no area.
Ids sample_triangles(const MeshView& view, size_t count);
/// Barycentric weights that spread evenly over a triangle, and keep off its edges.
dvec3 sample_weights(size_t number);

struct Hit {
  Id point;
  Id triangle;
};

/// The triangles that each point lies on, at most `gap` from their planes.
std::vector<Hit> find_hits(const MeshView& view, std::span<const dvec3> points, double gap);

/// Sets of parallel triangles that all cover the centre of the first, at most `gap` from it.
std::vector<Ids> find_self_overlaps(const MeshView& view, const Aabb& bounds, double gap);

}  // namespace muster::geometry
