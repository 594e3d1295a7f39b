#include <algorithm>

#include "samples/scenes.hpp"
#include "samples/soldier.hpp"
#include "support.hpp"

namespace muster::test {
namespace {

Bytes town() { return samples::town(1, {.houses = 25, .facades = 6, .facade_size = 64, .trees = 100}).glb(); }

/// Each of `count` boxes falls and turns on its own.
Builder shattering(int count) {
  Builder builder;
  Random random(1);
  add_parts(builder, count, [&](int i) { return painted(builder, random, column(3 + i % 5, 1, 1)); });
  for (Id node = 0; node < static_cast<Id>(count); ++node) {
    if (node % 3 == 0) std::get<Trs>(builder.document.nodes[node].transform).scale = {-2, 2, 2};
    builder.animate(node, "rotation", {0, 0, 0, 1, 0.6F, 0, 0, 0.8F}, 4);
  }
  return builder;
}

TEST(RigidToSkin, FourHundredMovingPartsComeToSevenDraws) {
  const Bytes model = shattering(400).glb();
  const Report plain = optimize(model.span(), {.rigid_to_skin = false}).report;
  EXPECT_EQ(plain.after.draws, 400);
  EXPECT_EQ(plain.rigid_to_skin_saves, 393);
  const Result result = optimized(model);
  EXPECT_EQ(result.draws(), 7);
  EXPECT_EQ(result.draws_for("joints"), 6);
  for (const Json& skin : result.document.skins) EXPECT_LE(skin["joints"].items().size(), 64);
}

TEST(RigidToSkin, VehiclesOfATexturedTownShareDraws) {
  const Bytes model = samples::town(1, {.houses = 25, .facades = 6, .trees = 0, .glass = false, .vehicles = 20}).glb();
  EXPECT_GT(optimize(model.span(), {.rigid_to_skin = false}).report.after.draws, 60);
  EXPECT_LE(optimized(model).draws(), 3);
}

TEST(RigidToSkin, LeavesWhatASkinWouldShowWrongly) {
  Builder builder = shattering(6);
  builder.animate(1, "scale", {1, 1, 1, 1, 3, 1}, 3);
  gltf::edit_extension(builder.document.nodes[2].rest, gltf::kVisibility).edit("visible") = true;
  const Result result = optimized(builder, {.keep = {"part_4"}, .rigid_to_skin = true});
  EXPECT_EQ(result.draws(), 4);
  EXPECT_NE(result.node("part_1")->mesh, kNone);
}

TEST(RigidToSkin, SmallStillPartsJoin) {
  Builder builder = shattering(3);
  Random random(2);
  builder.node("plinth", painted(builder, random, column(4, 1, 1)), at({0, -4, 0}));
  EXPECT_EQ(optimized(builder, {.rigid_to_skin = true}).draws(), 1);
}

TEST(Quantize, ShrinksAndKeepsIdsWithEveryCompression) {
  for (const Compression compression : {Compression::none, Compression::meshopt, Compression::draco}) {
    for (const Bytes& model : {town(), samples::soldier(vec4(1), true).glb()}) {
      EXPECT_LT(optimized(model, {.compression = compression, .quantize = 0.005}).glb.size(),
                optimized(model, {.compression = compression}).glb.size());
    }
  }
}

TEST(Quantize, NoVertexMovesPastTheBound) {
  Builder builder;
  Random random(1);
  Shape cloud;
  for (int i = 0; i < 900; ++i) cloud.positions.emplace_back(random.point(dvec3(10)));
  builder.node("cloud", builder.mesh(cloud, kNone), at({5, 0, 0}, 1, {3, 1, 2}));
  const dmat4 before = builder.document.nodes[0].matrix();
  const Result result = optimized(builder, {.compression = Compression::meshopt, .quantize = 0.01});
  const Stream stored = result.document.stream(result.primitive(), "POSITION");
  EXPECT_EQ(stored.format.component, Component::u16);
  double farthest = 0;
  for (size_t i = 0; i < cloud.positions.size(); ++i) {
    farthest = std::max(farthest, glm::distance(transform_point(before, cloud.positions[i]),
                                                transform_point(result.document.nodes[0].matrix(), stored.get<3>(i))));
  }
  EXPECT_LE(farthest, 0.01);
  EXPECT_GT(farthest, 0.005);
}

TEST(Quantize, ReachesMovingParentsSkinsAndMorphs) {
  Builder builder;
  const Shape shape = terrain(8, [](float x, float z) { return x * z; });
  const auto mesh = [&] { return builder.mesh(shape, kNone); };
  const Id door = builder.node("door", mesh(), at({3, 0, 0}), kNone, json(R"({"room": 4})"));
  builder.node("handle", kNone, at({1, 0, 0}), door);
  const Id moves = builder.accessor(std::vector(shape.positions.size(), vec3(0, 0.25F, 0)), {Component::f32, 3});
  builder.primitive(0).targets = {{{"POSITION", moves}}};
  builder.animate(door, "translation", {3, 0, 0, 3, 1, 0}, 3);
  builder.animate(door, "weights", {0, 1}, 1);
  builder.animate(add_hinge(builder, builder.node("arm", mesh()), shape), "rotation", {0, 0, 0, 1, 0, 0, 0.6F, 0.8F},
                  4);
  const Result result = optimized(builder, {.quantize = 0.001});
  ASSERT_EQ(result.document.meshes.size(), 2);
  for (const gltf::Mesh& each : result.document.meshes) {
    for (const auto& [name, accessor] : each.primitives[0].attributes)
      EXPECT_NE(result.document.stream(accessor).format.component, Component::f32) << name;
  }
  EXPECT_TRUE(result.report.notes.empty());
}

TEST(Quantize, SaysWhyPositionsStayFloats) {
  Builder builder;
  builder.node("road", builder.mesh(column(4, 500, 1).plain(), kNone));
  EXPECT_CONTAINS(optimized(builder, {.quantize = 0.001}).report.notes.at(0),
                  "most positions stay floats, since 16 bits cannot");
  EXPECT_CONTAINS(optimized(builder, {.keep = {"road"}, .quantize = 0.1}).report.notes.at(0), "are kept");
}

TEST(Quantize, ATinyModelKeepsItsShape) {
  Builder builder;
  builder.node("screw", builder.mesh(column(40, 0.002F, 0.004F), kNone));
  const Result result = optimized(builder, {.quantize = 0.001});
  EXPECT_LT(largest(axis_scales(result.document.nodes[0].matrix())), 0.004 / 1000);
}

TEST(Quantize, TheGridOfInstancesIsOnTheirNode) {
  Builder builder;
  const Id mesh = builder.mesh(lopsided(200), builder.material(vec4(1)));
  add_parts(builder, 50, [&](int) { return mesh; });
  const Result result = optimized(builder, {.quantize = 0.001});
  ASSERT_GT(result.report.instanced, 0);
  for (const gltf::Node& node : result.document.nodes) {
    EXPECT_LT(largest(axis_scales(node.matrix())), 0.002);
    EXPECT_FALSE(gltf::extension(node.rest, gltf::kInstancing)["attributes"].has("SCALE"));
  }
}

TEST(Quantize, MeshoptGetsJoinedVerticesInAnOrderOfSmallDeltas) {
  const auto packed = [](const Bytes& model, bool ids, bool reorder) {
    const Options options{
        .ids = ids, .instance = false, .reorder = reorder, .compression = Compression::meshopt, .quantize = 0.005};
    const std::vector<uint8_t> bytes = optimize(model.span(), options).bytes;
    EXPECT_EQ(describe(compared(model, Bytes::from(bytes), {.picking = ids})), "");
    return static_cast<double>(bytes.size());
  };
  const Bytes houses = samples::town(1, {.houses = 400, .facades = 0, .trees = 0, .glass = false}).glb();
  for (const bool ids : {false, true}) EXPECT_LT(packed(houses, ids, true), 0.98 * packed(houses, ids, false));

  Builder twice;
  Random random(1);
  Shape cloud;
  for (int i = 0; i < 3000; ++i) cloud.positions.emplace_back(random.point(dvec3(100)));
  for (const char* name : {"first", "second"}) twice.node(name, twice.mesh(cloud, kNone));
  EXPECT_LT(packed(twice.glb(), false, true), 0.8 * packed(twice.glb(), false, false));
}

TEST(TextureFormats, ApplyToAtlasesAndKeptImagesButPalettesStayLossless) {
  Builder builder = samples::town(1, {.houses = 9, .facades = 4, .facade_size = 64, .trees = 0});
  Random random(1);
  Shape road = panel(1);
  for (vec2& uv : road.uvs) uv *= 500;
  builder.node(
      "road", builder.mesh(road, builder.material(vec4(1), builder.texture(facade(random, {128, 128}, Encoding::png)))),
      at({-9, 0, 0}));
  builder.node("lamp",
               painted(builder, random, column(4, 1, 1), json(R"({"doubleSided": true, "emissiveFactor": [1, 1, 0]})")),
               at({-5, 0, 0}));
  for (const auto& [format, codec] : {std::pair(TextureFormat::webp, image::Codec::webp),
                                      {TextureFormat::jpeg, image::Codec::jpeg},
                                      {TextureFormat::png, image::Codec::png}}) {
    const Result result = optimized(builder, {.texture_format = format});
    const auto count = [&](const auto& test) {
      return std::ranges::count_if(result.document.images,
                                   [&](const gltf::Image& entry) { return test(image::probe(entry.bytes.span())); });
    };
    EXPECT_EQ(count([&](const image::Info& info) { return info.codec == codec; }),
              format == TextureFormat::jpeg ? 2 : 3);
    EXPECT_EQ(count([](const image::Info& info) { return info.lossless; }), format == TextureFormat::png ? 3 : 1);
    EXPECT_EQ(result.document.requires_extension(gltf::kWebp), format == TextureFormat::webp);
  }
}

}  // namespace
}  // namespace muster::test
