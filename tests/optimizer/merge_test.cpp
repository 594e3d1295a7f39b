#include <algorithm>

#include "samples/scenes.hpp"
#include "scene/survey.hpp"
#include "support.hpp"

namespace muster::test {
namespace {

Trs& transform_of(Builder& builder, Id node) { return std::get<Trs>(builder.document.nodes[node].transform); }

TEST(Merge, ATownComesToHousesTreesAndGlass) {
  const Result result = optimized(samples::town(3, {}));
  EXPECT_EQ(result.report.before.draws, 456);
  EXPECT_EQ(result.draws(), 3);
  EXPECT_EQ(result.report.instanced, 300);
  EXPECT_LT(result.report.after.texels, 1.7 * result.report.before.texels);
  ASSERT_EQ(result.report.new_requirements.size(), 1);
  EXPECT_EQ(result.report.new_requirements[0].avoid_with, "--no-instance");
}

TEST(Merge, MirroredCopiesAreBakedWhenSmallAndInstancedUnderAMirroredNodeWhenLarge) {
  for (const int sides : {3, 400}) {
    Builder builder;
    Random random(1);
    const Id mesh = painted(builder, random, lopsided(sides));
    add_parts(builder, 60, [&](int) { return mesh; });
    const std::array<dvec3, 4> scales = {{{1, 1, 1}, {-1, 1, 1}, {-1, -1, -1}, {-1, 2, -1}}};
    for (Id node = 0; node < 60; ++node) transform_of(builder, node).scale = scales[node % 4];
    const Result result = optimized(builder, sides == 3 ? Options{.max_draws = 1} : Options());
    EXPECT_EQ(result.draws(), sides == 3 ? 1 : 2);
    EXPECT_EQ(result.report.instanced, sides == 3 ? 0 : 60);
    for (const dmat4& instance : scene::survey(result.document).instances) EXPECT_FALSE(mirrors(instance));
  }
}

Builder sheared_copies(int sides) {
  Builder builder;
  Random random(1);
  const Id mesh = painted(builder, random, lopsided(sides));
  add_parts(builder, 60, [&](int) { return mesh; }, builder.node("", kNone, at({}, 0.5, {3, 1, 1})));
  return builder;
}

TEST(Merge, ShearedCopiesAreInstancedUnderTheirParentsScaleOrElseBaked) {
  const Result result = optimized(sheared_copies(200));
  EXPECT_EQ(result.draws(), 1);
  EXPECT_EQ(result.report.instanced, 60);
  EXPECT_EQ(optimized(sheared_copies(8), {.instance = false}).report.merged, 60);
}

TEST(Merge, CopiesThatCostTooManyBytesStayShared) {
  Builder builder = sheared_copies(2000);
  const Id top = builder.node("", kNone, at({}, 0, {1, 1, 2}));
  builder.document.nodes[top].children = {0};
  builder.document.scenes[0].edit("nodes") = Json::array({top});
  EXPECT_GT(optimized(builder).draws_for("copy-size"), 30);
}

TEST(Merge, MirroredNormalMapsMergeUnderAMirroredNode) {
  Builder builder;
  const Id bumps = builder.texture(
      paint({16, 16}, Encoding::png, [](int x, int) { return vec4(x % 4 < 2 ? 0.8 : 0.2, 0.5, 0.9, 1); }));
  const Id material =
      builder.material(vec4(1), kNone, Json::object({{"normalTexture", Json::object({{"index", bumps}})}}));
  Shape shape = panel(1);
  shape.tangents.assign(4, {1, 0, 0, 1});
  add_parts(builder, 8, [&](int) { return builder.mesh(shape, material); });
  for (Id node = 0; node < 8; node += 2) transform_of(builder, node).scale.x = -1;
  const Result result = optimized(builder);
  EXPECT_EQ(result.draws_for("mirrored"), 1);
  EXPECT_EQ(result.draws(), 2);
  EXPECT_NE(mirrors(result.document.nodes[0].matrix()), mirrors(result.document.nodes[1].matrix()));
}

TEST(Merge, EveryPrimitiveModeBecomesAList) {
  Builder builder;
  const Id material = builder.material(vec4(1));
  add_parts(builder, 14, [&](int i) {
    Shape shape = panel(1).plain();
    const auto mode = static_cast<Mode>(i % 7);
    if (mode != Mode::triangles) shape.indices = mode == Mode::triangle_strip ? Ids{0, 1, 3, 2} : Ids{};
    const Id mesh = builder.mesh(shape, material);
    builder.primitive(mesh).mode = mode;
    return mesh;
  });
  for (Id node = 0; node < 14; node += 2) transform_of(builder, node).scale.x = -1;
  const Result result = optimized(builder);
  EXPECT_EQ(result.draws(), 3);
  EXPECT_EQ(result.draws_for("primitive-mode"), 2);
}

TEST(Merge, ShortIndicesServeAtMost65535Vertices) {
  for (const int spare : {3, 4}) {
    Builder builder;
    Shape many;
    for (int i = 0; i < 16383; ++i) many.add(panel(0.5F), translation({0, 0, 0.01 * i}));
    Shape few = panel(1);
    few.indices.resize(spare == 3 ? 3 : 6);
    const Id material = builder.material(vec4(1));
    add_parts(builder, 2, [&](int i) { return builder.mesh((i == 0 ? many : few).plain(), material); });
    const Result result = optimized(builder, {.max_draws = 1});
    EXPECT_EQ(result.document.stream(result.primitive(), "POSITION").count, 65532 + spare);
    EXPECT_EQ(result.document.stream(result.primitive().indices).format.component,
              spare == 3 ? Component::u16 : Component::u32);
  }
}

TEST(Merge, InstancedNodesJoin) {
  Builder builder;
  Random random(1);
  const Id mesh = painted(builder, random, lopsided(8));
  add_parts(builder, 5, [&](int) { return mesh; });
  for (gltf::Node& node : builder.document.nodes) {
    gltf::edit_extension(node.rest, gltf::kInstancing).edit("attributes").edit("TRANSLATION") =
        builder.accessor(std::vector<vec3>{{0, 0, 0}, {0, 2, 1}}, {Component::f32, 3});
  }
  EXPECT_EQ(optimized(builder).draws(), 1);
}

TEST(Merge, EarthCentredVerticesStayNearTheirNode) {
  Builder builder;
  Random random(1);
  const Id site = builder.node("site", kNone, at({4208830.123456, 2334850.654321, 4171267.5}, 1));
  add_parts(builder, 12, [&](int i) { return painted(builder, random, column(3 + i, 1, 1)); }, site);
  const Result result = optimized(builder);
  EXPECT_EQ(result.draws(), 1);
  EXPECT_LT(glm::length(scene::survey(result.document).geometries[0].bounds.high), 30);
}

TEST(Merge, PrimitivesOfOneVertexBufferTakeOnlyTheirOwnVertices) {
  Builder builder;
  Random random(1);
  Shape whole;
  for (int i = 0; i < 200; ++i)
    whole.add(column(4, 0.4F, 1 + 0.01F * static_cast<float>(i)), translation({i % 20, 0, i / 20.0}));
  const gltf::Mesh shared = builder.document.meshes[painted(builder, random, whole)];
  for (ptrdiff_t i = 0; i < 200; ++i) {
    const Id mesh = append(builder.document.meshes, shared);
    builder.primitive(mesh).indices =
        builder.accessor(Ids(whole.indices.begin() + 36 * i, whole.indices.begin() + 36 * (i + 1)), {Component::u32});
    builder.node(text("box_{}", i), mesh);
  }
  const Result result = optimized(builder);
  EXPECT_EQ(result.draws(), 1);
  EXPECT_EQ(result.document.stream(result.primitive(), "POSITION").count, whole.positions.size());
}

TEST(Merge, StaticPartsMergeUnderTheirMovingAncestor) {
  Builder builder;
  Random random(1);
  const Id crane = builder.node("crane", painted(builder, random, column(5, 1, 1)), at({0, 5, 0}));
  add_parts(builder, 6, [&](int i) { return painted(builder, random, column(3 + i, 1, 1)); }, crane);
  add_parts(builder, 6, [&](int i) { return painted(builder, random, column(3 + i, 1, 1)); });
  builder.animate(crane, "rotation", {0, 0, 0, 1, 0, 0.6F, 0, 0.8F}, 4);
  const Result result = optimized(builder, {.rigid_to_skin = false});
  EXPECT_EQ(result.draws(), 2);
  EXPECT_EQ(result.draws_for("moves"), 1);
  EXPECT_EQ(result.node("crane")->children.size(), 1);
}

Builder four_limbs(const vec4& weight) {
  Builder builder;
  Random random(1);
  const Id hip = builder.node("hip", kNone);
  const Id knee = builder.node("knee", kNone, at({0, 1, 0}), hip);
  builder.document.skins.push_back(Json::object({{"joints", Json::array({hip, knee})}}));
  for (int i = 0; i < 4; ++i) {
    Shape shape = column(4 + i, 1 + 0.1F * static_cast<float>(i), 1);
    for (vec3& position : shape.positions) position.x += 4 * static_cast<float>(i);
    const Id mesh = painted(builder, random, shape);
    const size_t count = shape.positions.size();
    const Id joints = builder.accessor(std::vector<std::array<uint8_t, 4>>(count, {0, 1, 0, 0}), {Component::u8, 4});
    builder.primitive(mesh).attributes.push_back({"JOINTS_0", joints});
    const Id weights = builder.accessor(std::vector<vec4>(count, weight), {Component::f32, 4});
    builder.primitive(mesh).attributes.push_back({"WEIGHTS_0", weights});
    builder.document.nodes[builder.node(text("limb_{}", i), mesh)].skin = 0;
  }
  builder.animate(knee, "translation", {0, 1, 0, 2, 1, 0}, 3);
  return builder;
}

TEST(Merge, PrimitivesOfOneSkinMerge) { EXPECT_EQ(optimized(four_limbs({0.25, 0.75, 0, 0})).draws(), 1); }

TEST(Merge, WeightsThatLeaveDracoAddUpToOne) {
  const Result packed =
      optimized(four_limbs({0.25, 0.7501, 0, 0}), {.merge = false, .compression = Compression::draco});
  ASSERT_TRUE(packed.document.requires_extension(gltf::kDraco));
  for (const bool merge : {false, true}) {
    const Result result = optimized(packed.glb, {.merge = merge, .compression = Compression::none});
    EXPECT_EQ(result.draws(), merge ? 1 : 4);
    EXPECT_NEAR(glm::dot(result.document.stream(result.primitive(), "WEIGHTS_0").get<4>(0), vec4(1)), 1, 2e-7);
  }
}

TEST(Merge, KeptNodesKeepTheirMeshesAndTheirChildrenMergeUnderThem) {
  Builder builder;
  Random random(1);
  const Id door = builder.node("door_front", painted(builder, random, panel(1)), at({0, 4, 0}));
  add_parts(builder, 3, [&](int) { return painted(builder, random, column(4, 1, 1)); }, door);
  add_parts(builder, 3, [&](int) { return painted(builder, random, column(5, 1, 1)); });
  const Result result = optimized(builder, {.keep = {"door_*"}});
  EXPECT_EQ(result.draws(), 3);
  EXPECT_NE(result.node("door_front")->mesh, kNone);
  EXPECT_EQ(result.node("door_front")->children.size(), 1);
  EXPECT_EQ(optimized(builder).draws(), 1);
}

TEST(Merge, CellsAreAbout150MetresInAnyUnit) {
  const auto draws_at = [](double spacing, double unit) {
    Builder builder;
    Random random(1);
    const Id root = builder.node("", kNone, at({}, 0, dvec3(unit)));
    const Id material = builder.material(vec4(1));
    for (int i = 0; i < 400; ++i) {
      const Shape shape = column(random.whole(50, 90), 0.5F, static_cast<float>(random.between(1, 2))).plain();
      builder.node("", builder.mesh(shape, material), at(random.point({spacing, 0, spacing})), root);
    }
    return optimized(builder).draws();
  };
  EXPECT_NEAR(draws_at(600, 1), 16, 2);
  EXPECT_EQ(draws_at(60, 1), 1);
  EXPECT_EQ(draws_at(60, 1000), 1);
}

TEST(Merge, ScenesAndHiddenNodesKeepTheirOwnDraws) {
  Builder builder;
  Random random(1);
  const auto box = [&](int i) { return painted(builder, random, column(3 + i, 1, 1)); };
  add_parts(builder, 3, box);
  const Id hidden = builder.node("hidden", kNone, at({0, 3, 0}));
  gltf::edit_extension(builder.document.nodes[hidden].rest, gltf::kVisibility).edit("visible") = false;
  add_parts(builder, 3, box, hidden);
  builder.document.scenes.push_back(Json::object());
  add_parts(builder, 3, box);
  const Result result = optimized(builder);
  EXPECT_EQ(result.draws(), 3);
  EXPECT_EQ(result.draws_for("scene"), 1);
}

TEST(Merge, AVolumeKeepsItsScaleOnTheNode) {
  Builder builder;
  const Id material =
      builder.material(vec4(1), kNone, json(R"({"extensions": {"KHR_materials_transmission": {"transmissionFactor": 1},
                                                                 "KHR_materials_volume": {"thicknessFactor": 0.5}}})"));
  add_parts(builder, 6, [&](int i) { return builder.mesh(column(3 + i, 0.4F, 1).plain(), material); });
  for (Id node = 0; node < 6; node += 2) transform_of(builder, node).scale = dvec3(3);
  const Result result = optimized(builder);
  EXPECT_EQ(result.draws(), 2);
  EXPECT_EQ(result.draws_for("volume"), 1);
}

TEST(Repeats, BakedCopiesAreFoundAndInstanced) {
  const Result result = optimized(samples::works(5, 2000));
  EXPECT_EQ(result.draws(), 6);
  EXPECT_GT(result.report.instanced, 1100);
  EXPECT_LT(result.report.after.bytes, result.report.before.bytes / 8);
}

TEST(Repeats, ACopyThatIsOffByAMillimetreIsNoCopy) {
  Builder builder;
  Random random(1);
  const Id material = builder.material(vec4(1));
  for (int i = 0; i < 100; ++i) {
    Shape shape;
    shape.add(lopsided(100), at(random.point(dvec3(50)), i).matrix());
    if (i == 40) shape.positions[17].y += 0.0012F;
    builder.node(text("copy_{}", i), builder.mesh(shape.plain(), material));
  }
  const Result result = optimized(builder);
  EXPECT_EQ(result.report.instanced, 99);
  EXPECT_NE(result.node("copy_40"), nullptr);
}

TEST(Switches, EachPassCanBeTurnedOff) {
  const Bytes town = samples::town(1, {.houses = 16, .facades = 6, .facade_size = 32, .trees = 80}).glb();
  const Result usual = optimized(town);
  EXPECT_EQ(usual.draws(), 3);
  EXPECT_FALSE(optimized(town, {.ids = false}).document.root.has("extensions"));
  EXPECT_EQ(optimized(town, {.instance = false}).report.instanced, 0);
  EXPECT_GT(optimized(town, {.fold = false}).draws(), 3);
  EXPECT_EQ(optimized(town, {.atlas = false}).report.after.textures, 6);
  EXPECT_EQ(optimized(town, {.single_side = false}).report.single_sided, 0);
  EXPECT_EQ(optimized(town, {.merge = false}).report.merged, 0);
}

TEST(Switches, VerticesJoinOnlyIfEqualInEveryAttribute) {
  Shape smooth;
  smooth.positions = {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 0, 0}, {1, 1, 0}, {0, 1, 0}};
  smooth.normals.assign(6, {0, 0, 1});
  smooth.indices = all_ids(6);
  Shape creased = smooth;
  creased.normals[3] = {0, 0.6F, 0.8F};
  Builder builder;
  add_parts(builder, 2, [&](int i) { return builder.mesh(i == 0 ? smooth : creased, kNone); });
  const auto vertices = [&](bool dedup) {
    const Result result = optimized(builder, {.dedup = dedup});
    return result.document.stream(result.primitive(), "POSITION").count;
  };
  EXPECT_EQ(vertices(true), 4 + 5);
  EXPECT_EQ(vertices(false), 12);
}

TEST(Switches, ReorderingCutsVertexCacheMisses) {
  Shape grid;
  for (int i = 0; i < 1600; ++i) grid.positions.emplace_back(i % 40, i / 40, 0);
  for (Id step = 0; step < 39 * 39; ++step) {
    const Id quad = step * 625 % (39 * 39);  // scattered
    const Id corner = quad / 39 * 40 + quad % 39;
    grid.indices.insert(grid.indices.end(), {corner, corner + 1, corner + 41, corner, corner + 41, corner + 40});
  }
  Builder builder;
  add_parts(builder, 2, [&](int) { return builder.mesh(grid, kNone); });
  const auto misses = [&](bool reorder) {
    const Result result = optimized(builder, {.instance = false, .reorder = reorder});
    const Stream indices = result.document.stream(result.primitive().indices);
    Ids cache;
    for (size_t i = 0; i < indices.count; ++i) {
      const auto recent = std::span(cache).last(std::min<size_t>(cache.size(), 16));
      if (std::ranges::count(recent, indices.index(i)) == 0) cache.push_back(indices.index(i));
    }
    return cache.size();
  };
  EXPECT_LT(2 * misses(true), misses(false));
}

}  // namespace
}  // namespace muster::test
