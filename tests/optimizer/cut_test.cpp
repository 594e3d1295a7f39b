#include "geometry/cut.hpp"
#include "base/sampler.hpp"
#include "scene/faces.hpp"
#include "support.hpp"

namespace muster::test {
namespace {

/// Closed towers whose walls repeat their own textures, under plain roofs.
Builder towers(uint32_t seed, int count, int wrap = 10497) {
  Builder builder;
  Random random(seed);
  add_parts(builder, count, [&](int i) {
    const vec2 repeats(random.between(3, 6), random.between(12, 24));
    Shape walls = column(4 + i % 3, 1, 6, repeats);
    const vec2 offset(random.between(-3, 3), random.between(-3, 3));
    for (vec2& uv : walls.uvs) uv += offset;
    const Id texture =
        builder.texture(facade(random, {256, 256}, Encoding::png), Json::object({{"wrapS", wrap}, {"wrapT", wrap}}));
    return builder.mesh(walls, builder.material(vec4(1), texture));
  });
  return builder;
}

/// How many edges lack a twin that runs the other way between the very same points.
size_t open_edges(const gltf::Document& document) {
  const scene::Survey survey = scene::survey(document);
  std::map<std::array<double, 6>, int> balance;
  for (Id draw = 0; draw < survey.draws.size(); ++draw) {
    for (Id i = 0; i < survey.topology_of(survey.draws[draw].geometry).triangles(); ++i) {
      const auto corners = scene::triangle_of(document, survey, {draw, 0, i}).corners;
      for (size_t k = 0; k < 3; ++k) {
        const dvec3& a = corners[k];
        const dvec3& b = corners[(k + 1) % 3];
        ++balance[{a.x, a.y, a.z, b.x, b.y, b.z}];
        --balance[{b.x, b.y, b.z, a.x, a.y, a.z}];
      }
    }
  }
  return static_cast<size_t>(std::ranges::count_if(balance, [](const auto& edge) { return edge.second != 0; }));
}

TEST(Cut, RepeatingFacadesFitOneAtlasAndLeaveNoCracks) {
  for (uint32_t seed = 1; seed <= 4; ++seed) {
    const Builder builder = towers(seed, 6, seed % 2 == 0 ? 10497 : static_cast<int>(kMirroredRepeat));
    ASSERT_EQ(open_edges(builder.document), 0);
    EXPECT_EQ(optimized(builder).draws(), 6);
    const Result result = optimized(builder, {.max_draws = 1, .cut_triangles = true});
    EXPECT_GT(result.report.after.triangles, result.report.before.triangles);
    EXPECT_EQ(open_edges(result.document), 0);
  }
}

TEST(Cut, ANeighbourOfAnotherMaterialIsSplitToMatch) {
  Builder builder = towers(1, 3);
  Shape wall = panel(4);
  for (vec2& uv : wall.uvs) uv *= 20;
  Random random(1);
  builder.node(
      "front",
      builder.mesh(wall, builder.material(vec4(1), builder.texture(facade(random, {256, 256}, Encoding::png)))),
      at({0, 0, -5}));
  Shape back = wall.plain();
  back.indices = {1, 0, 3, 1, 3, 2};
  builder.node(
      "back",
      builder.mesh(back, builder.material(vec4(1), kNone, json(R"({"extensions": {"KHR_materials_unlit": {}}})"))),
      at({0, 0, -5}));
  ASSERT_EQ(open_edges(builder.document), 0);
  const Result result = optimized(builder, {.texture_budget = 6, .cut_triangles = true});
  EXPECT_EQ(result.draws(), 2);
  EXPECT_EQ(open_edges(result.document), 0);
}

TEST(Cut, MaxDrawsCutsOnlyWhereNothingElseWillDo) {
  const Builder builder = towers(1, 8);
  const Result lenient = optimized(builder, {.max_draws = 8});
  EXPECT_EQ(lenient.report.after.triangles, lenient.report.before.triangles);
  const Result strict = optimized(builder, {.max_draws = 1});
  EXPECT_EQ(strict.draws(), 1);
  EXPECT_EQ(strict.report.allowed, "other triangles on the same surfaces");
}

TEST(Cut, ATextureThatIsAPixelWideFromAfarKeepsItsDraw) {
  Builder builder = towers(1, 2);
  builder.node("far", builder.mesh(column(4, 1, 1).plain(), kNone), at({3000, 0, 0}));
  const Result result = optimized(builder, {.texture_budget = 6, .cut_triangles = true});
  EXPECT_EQ(result.report.after.triangles, result.report.before.triangles);
  EXPECT_GT(result.draws_for("texture-tiles"), 0);
}

TEST(Cut, PiecesCoverTheirTriangleOnceAndEachIsInOneCell) {
  for (uint32_t seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const auto values = [&] {
      return seed % 2 == 0 ? random.point(dvec3(9)) - 4.0 : glm::round(random.point(dvec3(5)));
    };
    const std::array grids = {geometry::GridLines(values()), geometry::GridLines(values())};
    std::array<std::vector<double>, 3> crossings;
    for (size_t edge = 0; edge < 3; ++edge) {
      crossings[edge] = {random.between(0.1, 0.9)};
      for (const auto& grid : grids)
        grid.add_crossings(geometry::kEdges[edge].first, geometry::kEdges[edge].second, crossings[edge]);
      geometry::tidy_crossings(crossings[edge]);
    }
    double area = 0;
    for (const geometry::Triangle& piece : geometry::cut_triangle(grids, {crossings[0], crossings[1], crossings[2]})) {
      ASSERT_GT(piece.cross().x, 0) << seed;
      area += piece.cross().x;
      for (const auto& grid : grids) {
        for (const dvec3& corner : piece.corners)
          ASSERT_NEAR(grid.value_at(corner) - grid.cell_of(piece.centre()), 0.5, 0.52) << seed;
      }
    }
    EXPECT_NEAR(area, 1, 1e-9) << seed;
  }
}

}  // namespace
}  // namespace muster::test
