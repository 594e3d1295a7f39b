#include "scene/model_size.hpp"

#include <algorithm>

#include "gltf/pose.hpp"

namespace muster::scene {
namespace {

constexpr size_t kSamples = 4096;
constexpr size_t kOneOutlierIn = 50;

}  // namespace

double model_size(const gltf::Document& document, const Survey& survey) {
  size_t vertices = 0;
  for (const Draw& draw : survey.draws) vertices += survey.topology_of(draw.geometry).vertices.size() * draw.copies();
  const size_t step = vertices / kSamples | 1;
  const gltf::Pose pose = gltf::Rig(document).grown_pose();
  std::vector<dvec3> points;
  Aabb whole;
  size_t next = 0;
  for (const Draw& draw : survey.draws) {
    const Geometry& geometry = survey.geometries[draw.geometry];
    const Ids& used = survey.topology_of(draw.geometry).vertices;
    const bool has_skin = is_skinned(document, draw);
    const gltf::Deformer deformer =
        has_skin ? gltf::Deformer(document, primitive_of(document, draw)) : gltf::Deformer();
    for (size_t copy = 0; copy < draw.copies(); ++copy, next -= used.size()) {
      const dmat4 world = survey.place(pose.worlds[draw.node], draw, copy);
      if (!has_skin) whole.add(transformed(geometry.bounds, world));
      for (; next < used.size(); next += step) {
        const dmat4 matrix = has_skin ? deformer.matrix(used[next], draw.node, dmat4(1), pose) : world;
        const dvec3 point = transform_point(matrix, geometry.positions.get<3>(used[next]));
        if (std::isfinite(point.x + point.y + point.z)) whole.add(points.emplace_back(point));
      }
    }
  }
  dvec3 core(0);
  for (int axis = 0; axis < 3 && !points.empty(); ++axis) {
    std::ranges::sort(points, {}, [&](const dvec3& point) { return point[axis]; });
    const size_t outliers = points.size() / kOneOutlierIn;
    core[axis] = points[points.size() - 1 - outliers][axis] - points[outliers][axis];
  }
  const double size = glm::length(whole.size());
  return !std::isfinite(size) ? 0 : core == dvec3(0) ? size : std::min(size, 3 * glm::length(core));
}

}  // namespace muster::scene
