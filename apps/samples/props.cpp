#include "samples/props.hpp"

#include <numbers>

namespace muster::samples {
namespace {

/// Calls `visit` with the corners of each face of a band around y, from one radius and height to another.
void for_each_face(int sides, const vec2& from, const vec2& to, const std::function<void(std::vector<vec3>)>& visit) {
  const auto corner = [&](int i, const vec2& at) {
    const double angle = 2 * std::numbers::pi * (i % sides) / sides;
    return vec3(at.x * std::sin(angle), at.y, at.x * std::cos(angle));
  };
  for (int i = 0; i < sides; ++i) {
    std::vector corners = {corner(i, from), corner(i + 1, from), corner(i + 1, to), corner(i, to)};
    if (to.x == 0) corners.pop_back();
    visit(std::move(corners));
  }
}

void add_painted(Shape& shape, const std::vector<vec3>& corners, const vec3& colour) {
  shape.add_face(corners, {});
  shape.colours.resize(shape.positions.size(), vec4(colour, 1));
}

void add_flight(Builder& builder, Json& clip, Random& random, Id joint, const vec3& start) {
  constexpr int kKeys = 25;
  const vec3 speed =
      vec3(start.x, 0, start.z) * static_cast<float>(random.between(0.5, 2)) + vec3(0, random.between(2, 9), 0);
  const vec3 axis = glm::normalize(vec3(random.point(dvec3(2)) - 1.0));
  const float landing = (speed.y + std::sqrt(speed.y * speed.y + 20 * std::max(start.y - 0.3F, 0.0F))) / 10;
  std::vector<float> times;
  std::vector<vec3> places;
  std::vector<vec4> turns;
  for (int key = 0; key < kKeys; ++key) {
    const float time = std::min(times.emplace_back(kShatterSeconds * static_cast<float>(key) / (kKeys - 1)), landing);
    places.push_back(start + speed * time - vec3(0, 5 * time * time, 0));
    turns.emplace_back(axis * std::sin(1.5F * time), std::cos(1.5F * time));
  }
  const Id input = builder.accessor(times, {});
  Builder::add_channel(clip, joint, "translation", input, builder.accessor(places, {Component::f32, 3}));
  Builder::add_channel(clip, joint, "rotation", input, builder.accessor(turns, {Component::f32, 4}));
}

}  // namespace

Builder tree() {
  Shape shape;
  const auto add_band = [&](const vec2& from, const vec2& to, const vec3& colour) {
    for_each_face(7, from, to, [&](const std::vector<vec3>& corners) { add_painted(shape, corners, colour); });
  };
  add_band({0.25, 0}, {0.2, 1.5}, {0.12, 0.07, 0.04});
  for (const float tier : {0.0F, 1.0F, 2.0F}) {
    const vec2 rim(1.8F - 0.4F * tier, 1.1F + 1.2F * tier);
    add_band({0.1, rim.y + 0.2F}, rim, {0.02, 0.06, 0.02});
    add_band(rim, {0, rim.y + 2.5F}, {0.04, 0.14F + 0.02F * tier, 0.04});
  }
  Builder builder;
  builder.node("tree", builder.mesh(shape, builder.material(vec4(1))));
  return builder;
}

Builder puff(const vec4& colour, bool is_unlit) {
  Shape shape = spindle(vec3(0), vec3(1), 1);
  for (vec3& position : shape.positions)
    position *= 0.88F + 0.12F * std::sin(5 * position.x) * std::cos(4 * position.y + 3 * position.z);
  Builder builder;
  Json more = Json::object();
  if (is_unlit) gltf::edit_extension(more, "KHR_materials_unlit") = Json::object();
  builder.node("puff", builder.mesh(shape, builder.material(colour, kNone, more)));
  return builder;
}

Builder keep() {
  Builder builder;
  Random random(1);
  Shape shape;
  Json clip = Json::object({{"name", "shatter"}});
  std::vector<glm::mat4> binds;
  std::vector<std::array<uint8_t, 4>> joints;
  const Id root = builder.node("shards", kNone);
  const auto add_band = [&](const vec2& from, const vec2& to, const vec3& colour) {
    for_each_face(10, from, to, [&](const std::vector<vec3>& corners) {
      add_painted(shape, corners, colour * static_cast<float>(random.between(0.8, 1.2)));
      const vec3 centre = (corners[0] + corners[2]) / 2.0F;
      joints.resize(shape.positions.size(), {static_cast<uint8_t>(binds.size()), 0, 0, 0});
      binds.emplace_back(translation(-centre));
      add_flight(builder, clip, random, builder.node("", kNone, at(centre), root), centre);
    });
  };
  const vec3 stone(0.36, 0.33, 0.29);
  for (const float y : {0.0F, 1.6F, 3.2F, 4.8F}) add_band({3 - y / 16, y}, {2.9F - y / 16, y + 1.6F}, stone);
  add_band({2.6, 6.4}, {3.3, 7.2}, 0.7F * stone);
  add_band({3.3, 7.2}, {3.3, 8.8}, stone);
  add_band({3.7, 8.6}, {0, 13}, {0.3, 0.09, 0.05});

  const Id mesh = builder.mesh(shape, builder.material(vec4(1), kNone, Json::object({{"doubleSided", true}})));
  extend(builder.primitive(mesh).attributes,
         {{"JOINTS_0", builder.accessor(joints, {Component::u8, 4})},
          {"WEIGHTS_0", builder.accessor(std::vector(joints.size(), vec4(1, 0, 0, 0)), {Component::f32, 4})}});
  builder.document.skins.push_back(
      Json::object({{"joints", Json::array_of(builder.document.nodes[root].children)},
                    {"inverseBindMatrices", builder.accessor(binds, {Component::f32, 4, 4})}}));
  builder.document.nodes[builder.node("keep", mesh)].skin = 0;
  builder.document.animations.push_back(std::move(clip));
  return builder;
}

}  // namespace muster::samples
