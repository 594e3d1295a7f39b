#include "gltf/pose.hpp"
#include "support.hpp"

namespace muster::test {
namespace {

constexpr int kKeys = 200;

std::vector<float> turning(const std::function<double(double)>& angle_at) {
  std::vector<float> values;
  for (int key = 0; key < kKeys; ++key) {
    const dquat turn = samples::yaw(angle_at(key / (kKeys - 1.0)));
    for (const double part : {turn.x, turn.y, turn.z, turn.w}) values.push_back(static_cast<float>(part));
  }
  return values;
}

/// A hand at the end of an arm.
Builder crane(double length, const std::function<double(double)>& angle_at) {
  Builder builder;
  const Id arm = builder.node("arm", kNone);
  builder.node("hand", builder.mesh(lopsided(5).plain(), kNone), at({length, 0, 0}), arm);
  builder.animate(arm, "rotation", turning(angle_at), 4);
  return builder;
}

Stream first_stream(const Result& result, std::string_view role, size_t clip = 0) {
  return result.document.stream(result.document.animations.at(clip)["samplers"].at(0)[role].id());
}

TEST(Clips, KeysOnALineGoAndTheLengthStays) {
  const Result result = optimized(crane(2, [](double t) { return t; }), {.simplify_clips = 0.05});
  ASSERT_EQ(first_stream(result, "input").count, 2);
  EXPECT_EQ(first_stream(result, "input").get<1>(1).x, kKeys - 1);
  EXPECT_EQ(first_stream(result, "output").format.component, Component::i16);
}

TEST(Clips, TheBoundHoldsAtTheEndOfALongArm) {
  const auto wave = [](double t) { return 0.1 * std::sin(3 * t); };
  std::vector<size_t> keys;
  for (const double length : {1.0, 100.0}) {
    const Builder builder = crane(length, wave);
    const Result result = optimized(builder, {.compression = Compression::meshopt, .simplify_clips = 0.02});
    keys.push_back(first_stream(result, "input").count);
    const auto arm = static_cast<Id>(result.node("arm") - result.document.nodes.data());
    for (int half = 0; half < 2 * kKeys; ++half) {
      const auto tip = [&](const gltf::Document& document, Id node) {
        return transform_point(gltf::Rig(document).pose(0, half / 2.0).worlds[node], {length, 0, 0});
      };
      ASSERT_LE(glm::distance(tip(builder.document, 0), tip(result.document, arm)), 0.02);
    }
  }
  EXPECT_LT(keys[0], 30);
  EXPECT_GT(keys[1], 2 * keys[0]);
}

TEST(Clips, AHalfTurnKeepsItsDirection) {
  Builder builder = crane(2, [](double) { return 0; });
  builder.animate(0, "rotation", {0, 0, 0, 1, 0, 1, 0, -4e-8F, 0, 0, 0, -1}, 4);
  EXPECT_EQ(first_stream(optimized(builder, {.compression = Compression::meshopt, .simplify_clips = 0.1}), "output", 1)
                .format.component,
            Component::f32);
}

TEST(Clips, AChannelAtRestGoesOnlyIfNoClipMovesItsProperty) {
  Builder builder = crane(2, [](double t) { return t; });
  const Id times = builder.document.animations[0]["samplers"].at(0)["input"].id();
  Builder::add_channel(builder.document.animations[0], 1, "translation", times,
                       builder.accessor(std::vector(kKeys, vec3(2, 0, 0)), {Component::f32, 3}));
  const auto channels = [&] {
    return optimized(builder, {.simplify_clips = 0.01}).document.animations[0]["channels"].items().size();
  };
  EXPECT_EQ(channels(), 1);
  builder.animate(1, "translation", {2, 0, 0, 3, 0, 0}, 3);
  EXPECT_EQ(channels(), 2);
}

TEST(Clips, ACameraMovesJustAsItDid) {
  Builder builder = crane(2, [](double t) { return std::sin(3 * t); });
  builder.document.nodes[builder.node("eye", kNone, {}, 0)].camera =
      append(builder.document.cameras, json(R"({"type": "perspective", "perspective": {"yfov": 1, "znear": 0.1}})"));
  EXPECT_EQ(first_stream(optimized(builder, {.simplify_clips = 1.0}), "output").hash(),
            builder.document.stream(builder.document.animations[0]["samplers"].at(0)["output"].id()).hash());
}

}  // namespace
}  // namespace muster::test
