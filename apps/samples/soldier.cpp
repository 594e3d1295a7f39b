#include "samples/soldier.hpp"

#include <cmath>

namespace muster::samples {
namespace {

enum Joint : uint8_t { kBody, kLeftLeg, kRightLeg, kLeftArm, kRightArm, kJoints };

constexpr std::array<dvec3, kJoints> kPivots = {
    {{0, 0, 0}, {0.11, 0.9, 0}, {-0.11, 0.9, 0}, {0.27, 1.42, 0}, {-0.27, 1.42, 0}}};

void add_limb(Builder& builder, const char* name, const Shape& shape, const vec4& colour, Joint joint) {
  const Id mesh = builder.mesh(shape, builder.material(colour));
  std::vector<vec4> weights;
  for (const vec3& position : shape.positions) {
    // Near its pivot, a limb follows the body in part.
    const auto own =
        static_cast<float>(joint == kBody ? 1 : glm::clamp(0.5 + 4 * (kPivots[joint].y - position.y), 0.5, 1.0));
    weights.emplace_back(own, 1 - own, 0, 0);
  }
  const Id joints =
      builder.accessor(std::vector(weights.size(), std::array<uint8_t, 4>{joint, 0, 0, 0}), {Component::u8, 4});
  extend(builder.primitive(mesh).attributes,
         {{"JOINTS_0", joints}, {"WEIGHTS_0", builder.accessor(weights, {Component::f32, 4})}});
  builder.document.nodes[builder.node(name, mesh)].skin = 0;
}

/// Each track is a joint and its angles about x, at even times.
void add_clip(Builder& builder, const char* name, float seconds,
              const std::vector<std::pair<Joint, std::vector<float>>>& tracks) {
  Json clip = Json::object({{"name", name}});
  for (const auto& [joint, angles] : tracks) {
    std::vector<float> times;
    std::vector<vec4> turns;
    for (const float angle : angles) {
      times.push_back(seconds * static_cast<float>(times.size()) / static_cast<float>(angles.size() - 1));
      turns.emplace_back(std::sin(angle / 2), 0, 0, std::cos(angle / 2));
    }
    const Id input = builder.accessor(times, {});
    Builder::add_channel(clip, joint, "rotation", input, builder.accessor(turns, {Component::f32, 4}));
  }
  builder.document.animations.push_back(std::move(clip));
}

}  // namespace

Builder soldier(const vec4& coat, bool has_spear, const Build& build) {
  Builder builder;
  std::vector<glm::mat4> binds;
  for (Id joint = 0; joint < kJoints; ++joint) {
    builder.node("joint_" + std::to_string(joint), kNone, at(kPivots[joint]), joint == kBody ? kNone : Id{kBody});
    binds.emplace_back(translation(-kPivots[joint]));
  }
  builder.document.skins.push_back(
      Json::object({{"joints", Json::array_of(all_ids(kJoints))},
                    {"inverseBindMatrices", builder.accessor(binds, {Component::f32, 4, 4})}}));
  const vec4 cloth(0.08, 0.07, 0.06, 1);
  add_limb(builder, "torso", spindle({0, 1.18, 0}, {0.22 * build.girth, 0.36, 0.14 * build.girth}), coat, kBody);
  add_limb(builder, "head", spindle({0, 1.66, 0}, {0.1, 0.14, 0.11}), {0.7, 0.45, 0.3, 1}, kBody);
  add_limb(builder, "left leg", spindle({0.11, 0.47, 0}, {0.085, 0.47, 0.09}), cloth, kLeftLeg);
  add_limb(builder, "right leg", spindle({-0.11, 0.47, 0}, {0.085, 0.47, 0.09}), cloth, kRightLeg);
  add_limb(builder, "left arm", spindle({0.27, 1.14, 0}, {0.06, 0.33, 0.06}), coat, kLeftArm);
  add_limb(builder, "right arm", spindle({-0.27, 1.14, 0}, {0.06, 0.33, 0.06}), coat, kRightArm);
  const Shape weapon = spindle({0, 0, 0.3}, has_spear ? vec3(0.02, 0.02, 0.9) : vec3(0.012, 0.04, 0.45));
  const Id steel = builder.material({0.6, 0.6, 0.65, 1});
  if (build.has_helmet)
    add_limb(builder, "helmet", spindle({0, 1.75, -0.01}, {0.125, 0.09, 0.135}), {0.5, 0.5, 0.55, 1}, kBody);
  if (build.has_shield)
    add_limb(builder, "shield", spindle({0.35, 1, 0.05}, {0.035, 0.33, 0.22}), glm::mix(coat, vec4(1), 0.12F),
             kLeftArm);
  builder.node("weapon", builder.mesh(weapon, steel), at({0, -0.58, 0}), kRightArm);

  const std::vector<float> forth = {0, 0.55F, 0, -0.55F, 0};
  const std::vector<float> back = {0, -0.55F, 0, 0.55F, 0};
  add_clip(builder, "walk", 1, {{kLeftLeg, forth}, {kRightLeg, back}, {kLeftArm, back}, {kRightArm, forth}});
  add_clip(builder, "attack", 0.8F, {{kRightArm, {0, -1.5F, -2.6F, -0.6F, 0}}, {kBody, {0, -0.05F, -0.1F, 0.15F, 0}}});
  add_clip(builder, "die", 1, {{kBody, {0, -0.15F, -0.6F, -1.5F}}, {kLeftArm, {0, -1, -2.2F, -2.8F}}});
  return builder;
}

Builder odd_rig() {
  Builder builder = soldier({0.1, 0.5, 0.1, 1}, false);
  gltf::Document& document = builder.document;
  Random random(1);
  std::vector<glm::mat4> binds;
  binds.reserve(kPivots.size());
  for (const dvec3& pivot : kPivots)
    binds.emplace_back(at(random.point(dvec3(0.2)) - pivot, 0.5, {1, 1.2, 0.7}).matrix() * at({}, 0.4).matrix());
  document.skins[0].edit("inverseBindMatrices") = builder.accessor(binds, {Component::f32, 4, 4});

  constexpr Id kTorso = kJoints;
  std::vector<vec3> swelling(document.stream(builder.primitive(0), "POSITION").count);
  for (vec3& offset : swelling) offset = random.point(dvec3(0.2));
  builder.primitive(0).targets = {{{"POSITION", builder.accessor(swelling, {Component::f32, 3})}}};
  document.nodes[kTorso].transform = at({3, 1, 0}, 1, dvec3(2));
  std::get<Trs>(document.nodes.back().transform).scale = {-1, 2, 1};
  const Json roots = document.scenes[0].take("nodes");
  const Id root = builder.node("placed", kNone, at({40, 2, -7}, 2, dvec3(1.5)));
  for (const Json& node : roots.items()) document.nodes[root].children.push_back(node.id());

  const auto add_track = [&](Id node, const char* path, const char* interpolation, std::vector<float> values,
                             uint8_t width) {
    Json& clip = document.animations[0];
    const Id times = builder.accessor(std::vector<float>{0, 0.3F, 1}, {});
    Builder::add_channel(clip, node, path, times, builder.accessor(std::move(values), {Component::f32, width}));
    clip.edit("samplers").edit_items().back().edit("interpolation") = interpolation;
  };
  std::vector<float> spline(27);
  for (float& value : spline) value = static_cast<float>(random.between(-0.5, 0.5));
  add_track(kBody, "translation", "CUBICSPLINE", spline, 3);
  add_track(kLeftArm, "scale", "STEP", {1, 1, 1, 2, 0.5F, 1, 1, 1, 1}, 3);
  add_track(kTorso, "weights", "LINEAR", {0, 1, 0.2F}, 1);
  return builder;
}

}  // namespace muster::samples
