#include "optimizer/emit/skins.hpp"

#include <cassert>

#include "optimizer/plan/rigid_skins.hpp"

namespace muster::optimizer {

Id SkinMaker::common_root(Id scenes) {
  if (document_.foreign.has_single_root) return 0;
  common_roots_.resize(planned_.input.survey.scene_sets.size(), kNone);
  if (common_roots_[scenes] == kNone) common_roots_[scenes] = append(document_.nodes, gltf::Node{.is_helper = true});
  return common_roots_[scenes];
}

RigidSkin SkinMaker::add(const Batch& batch) {
  RigidSkin skin;
  Numbering numbering;
  numbering.add(kNone);
  Ids nodes = {common_root(planned_.space(batch.parts.front()).scenes)};
  std::vector<glm::mat4> binds = {glm::mat4(1)};
  std::vector<std::pair<Id, Aabb>> boxes;
  for (const Id id : batch.parts) {
    const PartPlan& part = planned_[id];
    const auto [joint, is_new] = numbering.add(part.placement.joint);
    skin.joints.push_back(joint);
    if (part.placement.joint == kNone) continue;
    const dmat4 bind = glm::inverse(planned_.input.survey.nodes[part.placement.joint].world);
    for (size_t copy = 0; copy < planned_.input.draw(id).copies(); ++copy) {
      boxes.emplace_back(part.placement.joint, transformed(planned_.input.geometry(id).bounds,
                                                           planned_.input.survey.place(bind * part.placement.matrix,
                                                                                       planned_.input.draw(id), copy)));
    }
    if (!is_new) continue;
    nodes.push_back(part.placement.joint);
    binds.emplace_back(bind)[3][3] = 1;
  }
  assert(nodes.size() <= kMostJoints);
  if (!motion_) motion_.emplace(document_, planned_.input.survey);
  skin.bounds = motion_->swept(boxes);
  const Id matrices =
      append(document_.accessors, gltf::Accessor::over(Bytes::from(binds), {Component::f32, 4, 4}, binds.size()));
  skin.skin =
      append(document_.skins, Json::object({{"joints", Json::array_of(nodes)}, {"inverseBindMatrices", matrices}}));
  return skin;
}

void SkinMaker::insert_common_roots() const {
  for (Id scenes = 0; scenes < common_roots_.size(); ++scenes) {
    const Id root = common_roots_[scenes];
    if (root == kNone) continue;
    const auto is_below = [&](const Json& node) {
      return node.id() < planned_.input.survey.nodes.size() && planned_.input.survey.nodes[node.id()].scenes == scenes;
    };
    for (const Id scene : planned_.input.survey.scene_sets[scenes]) {
      Json::Array& roots = document_.scenes[scene].edit("nodes").edit_items();
      for (const Json& node : roots) {
        if (scene == planned_.input.survey.scene_sets[scenes].front() && is_below(node))
          document_.nodes[root].children.push_back(node.id());
      }
      std::erase_if(roots, is_below);
      roots.emplace_back(root);
    }
  }
}

}  // namespace muster::optimizer
