#include "muster/bake.hpp"

#include <algorithm>

#include "gltf/read.hpp"
#include "samples/soldier.hpp"
#include "support.hpp"

namespace muster::test {
namespace {

Bytes soldier() { return samples::soldier({1, 0, 0, 1}, true).glb(); }

/// Also leaves the file for the Khronos validator.
Path baked(const Bytes& model, const std::string& name, const BakeOptions& options = {}) {
  Path path = Path(MUSTER_TEST_OUTPUT_DIR) / "models" / ("Bake." + name + ".glb");
  Baker(model.span(), options).write(path);
  return path;
}

Character loaded(const Path& path) { return load_character(path).value_or(Character()); }

std::vector<vec3> frame_of(const BakedPart& part, size_t frame) {
  std::vector<vec3> positions(part.vertices);
  for (size_t i = 0; i < positions.size(); ++i)
    positions[i] = std::bit_cast<vec3>(part.positions.at(frame * part.vertices + i));
  return positions;
}

TEST(Bake, GivesOneDrawWithNoSkinAndLoadsAgain) {
  const Path path = baked(soldier(), "soldier", {.fps = 30});
  const gltf::Document document = gltf::read(path);
  EXPECT_TRUE(document.skins.empty());
  EXPECT_EQ(document.materials.size(), 1);
  EXPECT_EQ(document.animations.size(), 3);

  const Character made = Baker(soldier().span(), {.fps = 30}).take();
  const Character character = loaded(path);
  ASSERT_EQ(character.parts.size(), 1);
  EXPECT_EQ(character.frames, 31 + 25 + 31);
  EXPECT_EQ(character.clips[2].name, "die");
  EXPECT_EQ(character.clips[2].at(0x8000).frame, 31 + 25 + 15);
  EXPECT_EQ(character.parts[0].indices, made.parts[0].indices);
  EXPECT_LT(glm::distance(frame_of(character.parts[0], 86)[500], frame_of(made.parts[0], 86)[500]), 1e-6);
}

TEST(Bake, LooksAndPicksAsItsSourceInTheFirstPose) {
  Builder still = samples::soldier({1, 0, 0, 1}, true);
  still.document.animations.clear();
  Verdict verdict =
      compared(still.glb(), read_file(baked(soldier(), "pose", {.pose = BakeOptions::Moment{"walk", 0}})));
  std::erase_if(verdict.differences, [](const Difference& entry) { return entry.object.starts_with("joint_"); });
  EXPECT_EQ(describe(verdict), "");
}

TEST(Bake, ThePlacementStaysOnTheRootAndOutOfTheFrames) {
  const Path path = baked(samples::odd_rig().glb(), "odd", {.clips = {"0"}});
  const gltf::Document document = gltf::read(path);
  const dmat4 root = document.nodes[document.scenes[0]["nodes"].at(0).id()].matrix();
  EXPECT_LT(glm::length((root - at({40, 2, -7}, 2).matrix()) * dvec4(1)), 1e-12);
  EXPECT_LT(loaded(path).type().radius, 5);
}

TEST(Bake, SeveralJointSetsAddUp) {
  Builder builder;
  Ids joints;
  for (int i = 0; i < 6; ++i) joints.push_back(builder.node("", kNone, at({0, i, 0})));
  builder.document.skins.push_back(Json::object({{"joints", Json::array_of(joints)}}));
  const Id mesh = builder.mesh(panel(1), kNone);
  for (const int set : {0, 1}) {
    const Id indices =
        builder.accessor(std::vector(4, glm::vec<4, uint8_t>(set == 0 ? 1 : 5, 0, 0, 0)), {Component::u8, 4});
    builder.primitive(mesh).attributes.push_back({text("JOINTS_{}", set), indices});
    const Id weights = builder.accessor(std::vector(4, vec4(set == 0 ? 0.75 : 0.25, 0, 0, 0)), {Component::f32, 4});
    builder.primitive(mesh).attributes.push_back({text("WEIGHTS_{}", set), weights});
  }
  builder.document.nodes[builder.node("", mesh)].skin = 0;
  EXPECT_FLOAT_EQ(Baker(builder.glb().span()).take().low.y, 0.75 * 1 + 0.25 * 5);
}

/// By brute force over a grid of points on each triangle, so it is a little too large.
float distance_to_level(const vec3& point, const std::vector<vec3>& positions, const Ids& level) {
  float nearest = 1e30F;
  for (size_t i = 0; i < level.size(); i += 3) {
    for (int u = 0; u <= 8; ++u) {
      for (int v = 0; u + v <= 8; ++v) {
        const vec3 weights = vec3(u, v, 8 - u - v) / 8.0F;
        nearest = std::min(
            nearest, glm::distance(
                         point, mat3(positions[level[i]], positions[level[i + 1]], positions[level[i + 2]]) * weights));
      }
    }
  }
  return nearest;
}

TEST(Bake, BoundsAndErrorsHoldInEveryFrame) {
  const Character character = Baker(soldier().span(), {.fps = 4}).take();
  const BakedPart& part = character.parts[0];
  ASSERT_GE(character.levels.size(), 3);
  EXPECT_LT(character.levels[1].error, 0.05 * character.high.y);
  EXPECT_LT(8 * character.levels.back().triangles, character.levels[0].triangles);
  const Bounds<vec3> bounds{std::bit_cast<vec3>(character.low), std::bit_cast<vec3>(character.high)};
  const float radius = character.type().radius;
  for (size_t frame = 0; frame < character.frames; ++frame) {
    const std::vector<vec3> positions = frame_of(part, frame);
    EXPECT_TRUE(std::ranges::all_of(
        positions, [&](const vec3& point) { return bounds.contains(point) && glm::length(point) <= radius; }));
    for (size_t i = frame; i < positions.size(); i += 97) {
      EXPECT_LE(distance_to_level(positions[i], positions, part.indices[2]), character.levels[2].error + 0.06F);
    }
  }
}

TEST(Bake, FastClipsGetMoreFrames) {
  const Character character = Baker(soldier().span()).take();
  EXPECT_EQ(character.clips[0].frames, 61) << "its keys fall between frames at 30 fps";
  EXPECT_GT(character.clips[1].frames, 60);
  EXPECT_LT(character.clips[2].frames / character.clips[2].seconds,
            character.clips[1].frames / character.clips[1].seconds);
}

TEST(Bake, StepByStepGivesTheSameCharacter) {
  Baker baker(soldier().span());
  int steps = 1;
  while (!baker.advance(0)) ++steps;
  EXPECT_GT(steps, 90);
  const Path path = scratch() / "stepped.glb";
  baker.write(path);
  EXPECT_TRUE(content_of(path) == content_of(baked(soldier(), "whole")));
}

TEST(Bake, ChoosesClipsAndRefusesWhatIsTooLarge) {
  const auto refusal = [](const BakeOptions& options) {
    return error_of([&] { Baker(soldier().span(), options).character(); });
  };
  EXPECT_EQ(Baker(soldier().span(), {.clips = {"die", "0"}, .fps = 10}).take().clips[1].first_frame, 11);
  EXPECT_CONTAINS(refusal({.clips = {"dance"}}), "the clips are 0 walk, 1 attack, 2 die");
  EXPECT_CONTAINS(refusal({.fps = 1e9}), "lower --fps");
  EXPECT_CONTAINS(refusal({.max_bytes = 1000}), "--clips");
  EXPECT_LE(Baker(soldier().span(), {.max_bytes = 1'000'000}).take().frames, 56);
}

// These files were written by the first release of their formats, and are never written again.
TEST(StoredFormats, StillOpen) {
  const Path folder = Path(MUSTER_SOURCE_DIR) / "tests/stored";
  const Character character = loaded(folder / "character-1.glb");
  ASSERT_EQ(character.clips.size(), 1);
  EXPECT_EQ(character.clips[0].name, "die");
  EXPECT_EQ(character.frames, 2);
  EXPECT_NEAR(character.high.y, 1.8, 1e-6);
  EXPECT_LT(character.low.z, -1.7);

  const Result table{{}, gltf::read(folder / "object-table-1.glb")};
  EXPECT_EQ(table.row("element_3")["class"], Json("valve"));
  EXPECT_EQ(optimized(read_file(folder / "object-table-1.glb")).row("element_3"), table.row("element_3"));
}

}  // namespace
}  // namespace muster::test
