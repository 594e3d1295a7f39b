#include "optimizer/reduce/poses.hpp"

#include <algorithm>

namespace muster::optimizer {
namespace {

constexpr size_t kMoments = 24;
constexpr size_t kBends = 4;
constexpr double kBendRadians = 0.5;

/// Each joint turns about its own origin, and leaves its children where they are.
gltf::Pose bent(const gltf::Document& document, gltf::Pose pose, size_t seed) {
  for (size_t skin = 0; skin < pose.palettes.size(); ++skin) {
    for (size_t i = 0; i < pose.palettes[skin].size(); ++i) {
      const Hash bits = hash_of(seed, i);
      const dvec3 axis = glm::normalize(dvec3(bits >> 8 & 255U, bits >> 16 & 255U, bits >> 24 & 255U) - 127.5);
      const dvec3 pivot = pose.worlds[document.skins[skin]["joints"].at(i).id()][3];
      const Trs turn{pivot, dquat(std::cos(kBendRadians / 2), std::sin(kBendRadians / 2) * axis)};
      pose.palettes[skin][i] = turn.matrix() * translation(-pivot) * pose.palettes[skin][i];
    }
  }
  return pose;
}

}  // namespace

TrialPoses::TrialPoses(const gltf::Document& document) : document_(document) {
  if (document.skins.empty()) return;
  const gltf::Rig rig(document);
  for (size_t i = 0; i < kBends; ++i) poses_.push_back(bent(document, rig.pose(), i));
  for (size_t i = 0; !document.animations.empty() && i < kMoments; ++i) {
    const auto clip = static_cast<Id>(i * document.animations.size() / kMoments);
    const std::vector<float> times = rig.key_times(clip);
    if (!times.empty()) poses_.push_back(rig.pose(clip, times[(i * 7 % kMoments) * times.size() / kMoments]));
  }
}

std::vector<std::vector<vec3>> TrialPoses::of(Id node, const gltf::Primitive& primitive, const Ids& vertices,
                                              double scale) const {
  const Stream positions = document_.stream(primitive, "POSITION");
  std::vector<std::vector<vec3>> all;
  const auto add = [&](const auto& place) {
    std::ranges::transform(vertices, std::back_inserter(all.emplace_back()), place);
  };
  for (const gltf::Attributes& target : primitive.targets) {
    if (const Stream moves = document_.stream(gltf::find_attribute(target, "POSITION")))
      add([&](Id vertex) { return positions.get<3>(vertex) + moves.get<3>(vertex); });
  }
  const gltf::Deformer deformer(document_, primitive);
  if (!deformer.has_skin(document_.nodes[node])) return all;
  for (const gltf::Pose& pose : poses_) {
    const auto place = [&](Id vertex) {
      return transform_point(deformer.matrix(vertex, node, dmat4(1), pose), positions.get<3>(vertex));
    };
    add([&, origin = place(vertices.front())](Id vertex) { return vec3((place(vertex) - origin) / scale); });
  }
  return all;
}

}  // namespace muster::optimizer
