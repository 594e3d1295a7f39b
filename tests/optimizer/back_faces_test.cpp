#include "geometry/shell.hpp"
#include "support.hpp"

namespace muster::test {
namespace {

const Json& two_sided() {
  static const Json more = json(R"({"doubleSided": true})");
  return more;
}

geometry::Shell shell_of(const Shape& shape) {
  const auto stream = [](const auto& values, Format format) {
    return gltf::Accessor::over(Bytes::from(values), format, values.size());
  };
  const gltf::Accessor positions = stream(shape.positions, {Component::f32, 3});
  const geometry::Topology topology =
      geometry::make_topology(stream(shape.indices, {Component::u32}).stream, shape.positions.size(), Mode::triangles);
  return geometry::measure_shell(std::array{geometry::MeshView{&topology, positions.stream}});
}

Builder beside_boxes(const Shape& shape, const Json& more = two_sided()) {
  Builder builder;
  Random random(1);
  add_parts(builder, 4, [&](int i) {
    return painted(builder, random, i == 0 ? shape : column(4, 1, 1), i == 0 ? more : two_sided());
  });
  return builder;
}

TEST(Openness, IsBorderEdgesOverAllEdges) {
  EXPECT_DOUBLE_EQ(shell_of(panel(1)).openness(), 0.8);
  const Shape tetrahedron{.positions = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
                          .indices = {0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3}};
  EXPECT_EQ(shell_of(tetrahedron).openness(), 0);
  EXPECT_TRUE(shell_of(tetrahedron).faces_outward);
  EXPECT_EQ(shell_of(column(7, 1, 1)).openness(), 0);
}

TEST(Openness, AHollowIsNotInsideOut) {
  EXPECT_TRUE(shell_of(inside_out(column(6, 1, 1))).inside_out);
  Shape hollow = column(6, 2, 3);
  hollow.add(inside_out(column(6, 1, 1)), translation({0, 1, 0}));
  EXPECT_FALSE(shell_of(hollow).inside_out);
}

TEST(SingleSide, ClosedShellsLoseTheirBacks) {
  const Result result = optimized(beside_boxes(lopsided(5)));
  EXPECT_EQ(result.report.single_sided, result.report.before.triangles);
  EXPECT_FALSE(result.document.material_body(0).has("doubleSided"));
}

TEST(SingleSide, SheetsAndInsideOutSolidsKeepTheirBacksAndCostNoDraw) {
  for (const Shape& shape : {panel(1), inside_out(lopsided(5))}) {
    const Result result = optimized(beside_boxes(shape));
    EXPECT_EQ(result.draws(), 1);
    EXPECT_EQ(result.report.single_sided, 0);
  }
}

TEST(SingleSide, GlassKeepsItsBack) {
  const Json transmissive =
      json(R"({"doubleSided": true, "extensions": {"KHR_materials_transmission": {"transmissionFactor": 1}}})");
  EXPECT_EQ(optimized(beside_boxes(column(4, 1, 1), transmissive)).report.single_sided, 36);
}

TEST(SingleSide, ClosedShellsJoinOneSidedOnes) { EXPECT_EQ(optimized(beside_boxes(panel(1), {})).draws(), 1); }

TEST(SingleSide, AShellAroundAnObjectOrACameraKeepsItsBack) {
  for (const bool holds_camera : {false, true}) {
    Builder builder = beside_boxes(column(8, 1, 2));
    Random random(2);
    const Id inside = builder.node(
        "inside", holds_camera ? kNone : painted(builder, random, column(4, 0.2F, 0.2F), two_sided()), at({0, 1, 0}));
    if (holds_camera)
      builder.document.nodes[inside].camera =
          append(builder.document.cameras, json(R"({"type": "perspective", "perspective": {"yfov": 1, "znear": 1}})"));
    EXPECT_EQ(optimized(builder).report.single_sided, 0);
  }
}

TEST(SingleSide, ALoneShellMayBeARoomUnlessTheUserKnowsBetter) {
  Builder builder;
  Random random(1);
  builder.node("room", painted(builder, random, column(4, 3, 3), two_sided()));
  EXPECT_EQ(optimized(builder).report.single_sided, 0);
  EXPECT_EQ(optimized(builder, {.single_side_openness = 0}).report.single_sided, 12);
}

TEST(SingleSide, OpennessAdmitsNearlyClosedShells) {
  Shape floorless = column(4, 1, 1);
  floorless.indices.resize(30);
  EXPECT_EQ(optimized(beside_boxes(floorless), {.single_side_openness = 0.2}).report.single_sided, 0);
  EXPECT_EQ(optimized(beside_boxes(floorless), {.single_side_openness = 0.25}).report.single_sided, 46);
}

TEST(SingleSide, ASolidOfTwoMaterialsIsClosedAsAWhole) {
  Shape walls = column(4, 1, 1);
  Shape caps = walls;
  walls.indices.resize(24);
  caps.indices.erase(caps.indices.begin(), caps.indices.begin() + 24);
  Builder builder = beside_boxes(walls);
  Random random(2);
  const Id other = painted(builder, random, caps, two_sided());
  builder.document.meshes[0].primitives.push_back(builder.primitive(other));
  EXPECT_EQ(optimized(builder).report.single_sided, 48);
}

}  // namespace
}  // namespace muster::test
