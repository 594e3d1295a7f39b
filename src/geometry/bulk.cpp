#include "geometry/bulk.hpp"

#include <algorithm>

#include "geometry/overlap.hpp"

namespace muster::geometry {

Bulk bulk_of(const MeshView& view) {
  const Topology places = welded(*view.topology, std::array{view.positions});
  struct Edge {
    vec3 normal;
    float length;  ///< 0 once it has met a second triangle
  };
  Numbering numbers(places.indices.size() / 2);
  std::vector<Edge> edges;
  Bulk bulk;
  for (size_t i = 0; i < places.triangles(); ++i) {
    const Triangle triangle = triangle_of(view, i);
    const double twice_area = glm::length(triangle.cross());
    if (!(twice_area > 0)) continue;
    const vec3 normal = triangle.cross() / twice_area;
    bulk.area += twice_area / 2;
    for (size_t k = 0; k < 3; ++k) {
      const auto [low, high] = std::minmax(places.indices[3 * i + k], places.indices[3 * i + (k + 1) % 3]);
      const auto [number, is_new] = numbers.add(Hash{low} << 32 | high);
      if (is_new) edges.emplace_back(normal, glm::distance(triangle.corners[k], triangle.corners[(k + 1) % 3]));
      if (!is_new) bulk.outline += std::exchange(edges[number].length, 0) * glm::distance(normal, edges[number].normal);
    }
  }
  // A border is an outline from one side or the other.
  for (const Edge& edge : edges) bulk.outline += edge.length;
  return bulk;
}

}  // namespace muster::geometry
