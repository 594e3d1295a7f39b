#include "viewer/picking.hpp"

#include <algorithm>

#include "base/parallel.hpp"

namespace muster::viewer {
namespace {

constexpr double kMissed = std::numeric_limits<double>::infinity();
constexpr auto kBookkeeping =
    std::to_array<std::string_view>({"muster_parent", "muster_node", "muster_mesh", "muster_material", "muster_rest"});

double distance_to(const scene::Piece& piece, const gltf::Pose& pose, const dvec3& origin, const dvec3& direction) {
  const scene::PrimitiveData& source = *piece.source;
  if (!piece.is_visible || source.corner_count < 3) return kMissed;
  const dmat4 world = pose.worlds[piece.node] * piece.local;
  const double front = mirrors(pose.worlds[piece.node]) ? 1 : -1;
  const auto corner = [&](Id vertex) {
    return (piece.deforms ? scene::place(piece, vertex, pose)
                          : transform_point(world, source.positions.get<3>(vertex))) -
           origin;
  };
  double nearest = kMissed;
  for (size_t i = piece.run->first; i < piece.run->first + piece.run->count; ++i) {
    const scene::Corners ids = source.corners(i);
    const std::array at = {corner(ids[0]), corner(ids[1]), corner(ids[2])};
    const dvec3 weights =
        direction * dmat3(glm::cross(at[1], at[2]), glm::cross(at[2], at[0]), glm::cross(at[0], at[1]));
    const double facing = weights.x + weights.y + weights.z;
    if (facing == 0 || smallest(weights / facing) < 0 || (facing * front < 0 && !source.shader->two_sided)) continue;
    const double distance = glm::dot(direction, dmat3(at[0], at[1], at[2]) * weights) / facing;
    if (distance > 0) nearest = std::min(nearest, distance);
  }
  return nearest;
}

}  // namespace

std::optional<Picked> pick(const scene::Model& model, const Model::Posed& posed, const Ray& ray) {
  const dmat4 to_scene = glm::inverse(posed.placement);
  const dvec3 origin = transform_point(to_scene, ray.origin);
  const dvec3 direction = glm::normalize(dmat3(to_scene) * dvec3(ray.direction));
  std::vector<double> distances(model.pieces.size());
  parallel_for(distances.size(), 1,
               [&](size_t i) { distances[i] = distance_to(model.pieces[i], posed.pose, origin, direction); });
  const auto nearest = std::ranges::min_element(distances);
  if (nearest == distances.end() || *nearest == kMissed) return std::nullopt;

  const scene::Piece& hit = model.pieces[static_cast<size_t>(nearest - distances.begin())];
  Picked picked{model.name(hit), model.properties(hit)};
  picked.pieces = ids_where(all_ids(model.pieces.size()), [&](Id id) {
    const scene::Piece& piece = model.pieces[id];
    // A merged object may lie in several draws, and only its row ties them together.
    const bool may_belong = piece.node == hit.node ? piece.instance == hit.instance
                                                   : !piece.source->id_sets.empty() && !hit.source->id_sets.empty();
    return piece.is_visible && may_belong && model.name(piece) == picked.name &&
           model.properties(piece) == picked.properties;
  });
  std::erase_if(picked.properties.edit_members(),
                [](const Json::Member& member) { return std::ranges::count(kBookkeeping, member.first) > 0; });
  return picked;
}

}  // namespace muster::viewer
