#include "optimizer/reduce/reach.hpp"

#include <ranges>

#include "base/error.hpp"
#include "base/parallel.hpp"

namespace muster::optimizer {
namespace {

/// Raises the reach of each joint, in its own units, to the vertices that follow it.
void add_skinned(const gltf::Document& document, const scene::Survey& survey, const scene::Draw& draw, double morphs,
                 std::vector<double>& reaches) {
  const gltf::Primitive& primitive = scene::primitive_of(document, draw);
  const Json& skin = document.skins[document.nodes[draw.node].skin];
  const Stream binds = document.stream(skin["inverseBindMatrices"].id());
  std::vector<Aabb> boxes(skin["joints"].items().size());
  for (size_t set = 0;; ++set) {
    const Stream joints = document.stream(primitive, text("JOINTS_{}", set));
    const Stream weights = document.stream(primitive, text("WEIGHTS_{}", set));
    if (!joints || !weights) break;
    for (const Id vertex : survey.topology_of(draw.geometry).vertices) {
      const dvec3 position = survey.geometries[draw.geometry].positions.get<3>(vertex);
      const vec4 joint = joints.get<4>(vertex);
      const vec4 weight = weights.get<4>(vertex);
      for (int k = 0; k < 4; ++k) {
        if (weight[k] > 0 && joint[k] >= 0 && joint[k] < static_cast<float>(boxes.size()))
          boxes[static_cast<size_t>(joint[k])].add(Aabb{position - morphs, position + morphs});
      }
    }
  }
  for (size_t i = 0; i < boxes.size(); ++i) {
    double& reach = reaches[skin["joints"].at(i).id()];
    if (!boxes[i].empty())
      reach = std::max(reach, radius_of(binds ? transformed(boxes[i], load<glm::mat4>(binds.at(i))) : boxes[i]));
  }
}

}  // namespace

double morph_reach(const gltf::Document& document, const gltf::Mesh& mesh) {
  double most = 0;
  for (const gltf::Primitive& primitive : mesh.primitives) {
    double sum = 0;
    for (const gltf::Attributes& target : primitive.targets) {
      const Stream moves = document.stream(gltf::find_attribute(target, "POSITION"));
      float longest = 0;
      for (size_t i = 0; i < moves.count; ++i) longest = std::max(longest, glm::length(moves.get<3>(i)));
      sum += longest;
    }
    most = std::max(most, sum);
  }
  return most;
}

std::vector<double> find_reaches(const gltf::Document& document, const scene::Survey& survey,
                                 const scene::MotionBounds& motion) {
  std::vector<double> morphs(document.meshes.size());
  parallel_for(morphs.size(), 16, [&](size_t mesh) { morphs[mesh] = morph_reach(document, document.meshes[mesh]); });
  std::vector<double> reaches(document.nodes.size());
  Numbering skinned;
  for (const scene::Draw& draw : survey.draws) {
    const gltf::Node& node = document.nodes[draw.node];
    const Aabb& bounds = survey.geometries[draw.geometry].bounds;
    if (scene::is_skinned(document, draw)) {
      if (skinned.add(hash_of(draw.geometry, node.skin)).is_new)
        add_skinned(document, survey, draw, morphs[node.mesh], reaches);
      continue;
    }
    for (size_t copy = 0; copy < draw.copies() && !bounds.empty(); ++copy) {
      const Aabb box = transformed({bounds.low - morphs[node.mesh], bounds.high + morphs[node.mesh]},
                                   survey.place(dmat4(1), draw, copy));
      reaches[draw.node] = std::max(reaches[draw.node], radius_of(box));
    }
  }
  for (const Id id : std::views::reverse(survey.order)) {
    const gltf::Node& node = document.nodes[id];
    double& reach = reaches[id];
    reach *= motion.largest_scale(id);
    if (node.camera != kNone || !gltf::extension(node.rest, "KHR_lights_punctual").is_null())
      reach = std::numeric_limits<double>::infinity();
    for (const Id child : node.children)
      reach = std::max(reach, reaches[child] + motion.largest_scale(id) * motion.largest_offset(child));
  }
  return reaches;
}

}  // namespace muster::optimizer
