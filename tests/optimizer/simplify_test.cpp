#include <set>

#include "scene/allowances.hpp"
#include "scene/faces.hpp"
#include "support.hpp"

namespace muster::test {
namespace {

float flat(float, float) { return 0; }
float hills(float x, float z) { return 0.05F * std::sin(7 * x) * std::cos(5 * z); }

Builder one(const Shape& shape, const Json& more = {}) {
  Builder builder;
  builder.node("ground", builder.mesh(shape, builder.material(vec4(1), kNone, more)));
  return builder;
}

std::vector<geometry::Triangle> triangles_of(const gltf::Document& document) {
  const scene::Survey survey = scene::survey(document);
  std::vector<geometry::Triangle> triangles;
  for (Id draw = 0; draw < survey.draws.size(); ++draw) {
    for (Id i = 0; i < survey.topology_of(survey.draws[draw].geometry).triangles(); ++i)
      triangles.push_back(scene::triangle_of(document, survey, {draw, 0, i}));
  }
  return triangles;
}

TEST(Simplify, ALargerErrorLeavesFewerTrianglesAndEachKeepsItsBound) {
  const Builder builder = one(terrain(60, hills));
  uint64_t last = 7200;
  for (const double error : {0.0005, 0.002, 0.008}) {
    const Result result = optimized(builder, {.simplify = error});
    EXPECT_LT(result.report.after.triangles, last) << error;
    last = result.report.after.triangles;
    for (const geometry::Triangle& triangle : triangles_of(result.document)) {
      for (size_t i = 0; i < 16; ++i) {
        const dvec3 point = triangle.at(geometry::sample_weights(i));
        ASSERT_LE(std::abs(point.y - hills(static_cast<float>(point.x), static_cast<float>(point.z))),
                  1.1 * error + 1e-4);
      }
    }
  }
  EXPECT_LT(last, 1000);
}

TEST(Simplify, APercentageIsOfTheModelAndNotOfItsSky) {
  Builder builder = one(terrain(40, hills));
  builder.node("sky", builder.mesh(inside_out(column(4, 5000, 5000)).plain(), kNone), at({0, -100, 0}));
  const double bound =
      scene::read_allowances(optimized(builder, {.simplify = Distance::percent(1)}).document).surface.value_or(0);
  EXPECT_GT(bound, 0.01);
  EXPECT_LT(bound, 0.05);
}

TEST(Simplify, BordersStayWholeSoNeighboursStillMeet) {
  const Shape shape = terrain(20, flat);
  std::set<std::pair<double, double>> corners;
  for (const geometry::Triangle& triangle : triangles_of(optimized(one(shape), {.simplify = 0.01}).document)) {
    for (const dvec3& corner : triangle.corners) corners.emplace(corner.x, corner.z);
  }
  EXPECT_LT(corners.size(), 100);
  for (const vec3& position : shape.positions) {
    if (position.x == 0 || position.x == 1) {
      EXPECT_TRUE(corners.contains({position.x, position.z}));
    }
  }
}

TEST(Simplify, NoObjectVanishesHoweverLargeTheError) {
  Builder builder;
  Random random(1);
  add_parts(builder, 12, [&](int i) {
    return painted(builder, random, samples::spindle(vec3(0), vec3(0.01F * static_cast<float>(i + 1)), 1));
  });
  const Result result = optimized(builder, {.simplify = 100.0});
  EXPECT_GT(result.report.after.triangles, 12 * 20);
  for (int i = 0; i < 12; ++i) EXPECT_FALSE(result.row(text("part_{}", i)).is_null());
}

TEST(Simplify, FeaturesOfOnePrimitiveKeepTheirOwnSurfaces) {
  const Shape shape = terrain(20, flat);
  Shape both = shape;
  both.add(shape, translation({1, 0, 0}));
  Builder builder = one(both.plain());
  std::vector<float> ids(both.positions.size());
  std::fill(ids.begin() + std::ssize(shape.positions), ids.end(), 1.0F);
  const Id accessor = builder.accessor(ids, {});
  builder.primitive(0).attributes.push_back({"_FEATURE_ID_0", accessor});
  gltf::edit_extension(builder.primitive(0).rest, gltf::kMeshFeatures) =
      json(R"({"featureIds": [{"featureCount": 2, "attribute": 0}]})");
  EXPECT_LT(optimized(builder, {.simplify = 0.01}).report.after.triangles, 400);
}

TEST(Simplify, CopiesThatWereBakedInPlaceAreStillInstanced) {
  Builder builder;
  const Id material = builder.material(vec4(1));
  for (int i = 0; i < 40; ++i) {
    Shape copy;
    copy.add(terrain(40, hills).plain(), at({3.0 * i, 0, 0}, 0.3 * i).matrix());
    builder.node(text("hill_{}", i), builder.mesh(copy.plain(), material));
  }
  const Result result = optimized(builder, {.simplify = 0.002});
  EXPECT_EQ(result.report.instanced, 40);
  EXPECT_LT(result.report.after.triangles, result.report.before.triangles / 2);
}

TEST(Simplify, ColoursAndUvsHoldTrianglesThatTheShapeWouldNot) {
  const uint64_t plain = optimized(one(terrain(30, flat)), {.simplify = 0.002}).report.after.triangles;
  Shape spotted = terrain(30, flat);
  for (const vec3& at : spotted.positions)
    spotted.colours.emplace_back(0.5F + 0.5F * std::sin(20 * at.x) * std::sin(20 * at.z), 0.5F, 0.5F, 1);
  EXPECT_GT(optimized(one(spotted), {.simplify = 0.002}).report.after.triangles, 3 * plain);

  Shape warped = terrain(30, flat);
  for (vec2& uv : warped.uvs) uv += 0.05F * glm::sin(15.0F * vec2(uv.y, uv.x));
  Builder builder;
  Random random(1);
  builder.node(
      "ground",
      builder.mesh(warped, builder.material(vec4(1), builder.texture(facade(random, {256, 256}, Encoding::png)))));
  EXPECT_GT(optimized(builder, {.simplify = 0.002}).report.after.triangles, 3 * plain);
}

TEST(Simplify, AFlatSheetKeepsTheTrianglesThatBendOrMorph) {
  const Shape shape = terrain(40, flat);
  const uint64_t plain = optimized(one(shape), {.simplify = 0.001}).report.after.triangles;
  Builder skinned = one(shape);
  skinned.animate(add_hinge(skinned, 0, shape), "rotation", {0, 0, 0, 1, 0, 0, 0.6F, 0.8F}, 4);
  Builder morphed = one(shape);
  std::vector<vec3> moves;
  std::ranges::transform(shape.positions, std::back_inserter(moves),
                         [](const vec3& at) { return vec3(0, hills(at.x, at.z), 0); });
  const Id target = morphed.accessor(moves, {Component::f32, 3});
  morphed.primitive(0).targets = {{{"POSITION", target}}};
  morphed.animate(0, "weights", {0, 1}, 1);
  for (const Builder* builder : {&skinned, &morphed}) {
    const uint64_t left = optimized(*builder, {.simplify = 0.001}).report.after.triangles;
    EXPECT_GT(left, plain + 20);
    EXPECT_LT(left, 3000);
  }
}

TEST(Simplify, RepeatedAndEmptyTrianglesGoUnlessTheyBlend) {
  Shape shape = panel(1).plain();
  extend(shape.indices, Ids(shape.indices));
  extend(shape.indices, Ids{0, 0, 1});
  EXPECT_EQ(optimized(one(shape), {.simplify = 0.0}).report.after.triangles, 2);
  Builder glass;
  glass.node("pane", glass.mesh(shape, glass.material(vec4(0.5F), kNone, json(R"({"alphaMode": "BLEND"})"))));
  EXPECT_EQ(optimized(glass, {.simplify = 0.0}).report.after.triangles, 4);
}

TEST(Simplify, AttributesThatNothingReadsGoUnlessTheirOwnerIsKept) {
  Shape shape = terrain(2, hills);
  shape.second_uvs = shape.uvs;
  shape.tangents.assign(shape.positions.size(), {1, 0, 0, 1});
  shape.colours.assign(shape.positions.size(), vec4(1));
  EXPECT_EQ(optimized(one(shape), {.simplify = 0.0}).primitive().attributes.size(), 2);
  EXPECT_EQ(optimized(one(shape, json(R"({"extensions": {"KHR_materials_unlit": {}}})")), {.simplify = 0.0})
                .primitive()
                .attributes.size(),
            1);
  EXPECT_EQ(optimized(one(shape), {.keep = {"ground"}, .simplify = 0.0}).primitive().attributes.size(), 6);
}

TEST(Simplify, CollidersKeepTheirTriangles) {
  Builder builder = one(terrain(10, flat));
  builder.document.nodes[0].name = "ground-colonly";
  EXPECT_EQ(optimized(builder, {.simplify = 0.01}).report.after.triangles, 200);
}

TEST(Simplify, DracoInputStaysDraco) {
  const Result packed = optimized(one(terrain(40, hills)), {.compression = Compression::draco});
  const Result result = optimized(packed.glb, {.simplify = 0.004});
  EXPECT_TRUE(result.document.requires_extension(gltf::kDraco));
  EXPECT_LT(result.glb.size(), packed.glb.size());
}

}  // namespace
}  // namespace muster::test
