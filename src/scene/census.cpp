#include "scene/census.hpp"

#include <algorithm>

#include "image/image.hpp"

namespace muster::scene {

Counts count(const gltf::Document& document, const Survey& survey) {
  Counts counts{.draws = survey.draws.size(), .materials = document.materials.size()};
  for (const Draw& draw : survey.draws)
    counts.triangles += survey.topology_of(draw.geometry).triangles() * draw.copies();
  for (const gltf::Image& image : document.images) {
    if (!image.tree_path.empty()) continue;  // its tileset or folder counts it, once
    ++counts.textures;
    counts.texels += image::probe(image.bytes.span()).texels();
  }
  return counts;
}

Aabb world_bounds(const gltf::Document& document, const Survey& survey) {
  Aabb exact;
  const auto for_each_copy = [&](const auto& body) {
    for (const Draw& draw : survey.draws) {
      const Geometry& geometry = survey.geometries[draw.geometry];
      if (geometry.bounds.empty()) continue;
      const dmat4 world = is_skinned(document, draw) ? dmat4(1) : survey.nodes[draw.node].world;
      for (size_t copy = 0; copy < draw.copies(); ++copy) body(geometry, survey.place(world, draw, copy));
    }
  };
  // One vertex of each copy gives nearly the whole box; only copies that may reach outside it are then read in full.
  for_each_copy([&](const Geometry& geometry, const dmat4& matrix) {
    exact.add(
        transform_point(matrix, geometry.positions.get<3>(survey.topologies[geometry.topology].vertices.front())));
  });
  for_each_copy([&](const Geometry& geometry, const dmat4& matrix) {
    const Aabb outer = transformed(geometry.bounds, matrix);
    if (exact.contains(outer)) return;
    if (dmat3(matrix) == dmat3(1)) {
      exact.add(outer);
      return;
    }
    for (const Id vertex : survey.topologies[geometry.topology].vertices) {
      exact.add(transform_point(matrix, geometry.positions.get<3>(vertex)));
    }
  });
  return exact;
}

}  // namespace muster::scene
