#include "image/resize.hpp"
#include "scene/allowances.hpp"
#include "support.hpp"

namespace muster::test {
namespace {

using scene::Allowances;

float hills(float x, float z) { return 0.05F * std::sin(7 * x) * std::cos(5 * z); }

vec4 stripes(int x, int y) { return {x / 32 % 2 == 0 ? 0.9F : 0.1F, 0.002F * static_cast<float>(y), 0.5F, 1}; }

Builder ground(const Shape& shape, Bytes picture = {}) {
  Builder builder;
  builder.node(
      "ground",
      builder.mesh(shape, builder.material(vec4(1), picture.empty() ? kNone : builder.texture(std::move(picture)))));
  return builder;
}

/// What `verify` finds if `after` claims these bounds.
std::string kinds_within(const Allowances& allowances, const Builder& before, Builder after) {
  scene::write_allowances(after.document, allowances);
  return kinds_of(compared(before.glb(), after.glb()));
}

TEST(Bounds, ASurfaceIsHeldToItsDistanceBothWays) {
  const Builder fine = ground(terrain(48, hills));
  const Builder coarse = ground(terrain(7, hills));
  EXPECT_EQ(kinds_within({.surface = 0.02}, fine, coarse), "");
  EXPECT_CONTAINS(kinds_within({.surface = 0.002}, fine, coarse), "missing");
  EXPECT_CONTAINS(kinds_within({}, fine, coarse), "missing");

  Shape holed = terrain(7, hills);
  holed.indices.erase(holed.indices.begin() + 144, holed.indices.begin() + 150);
  EXPECT_EQ(kinds_within({.surface = 0.02}, fine, ground(holed)), "missing");
  Shape spiked = terrain(7, hills);
  spiked.add(panel(0.3F), translation({0.5, 0.2, 0.5}));
  EXPECT_EQ(kinds_within({.surface = 0.02}, fine, ground(spiked)), "added");
}

TEST(Bounds, AnotherTriangulationMustKeepItsLook) {
  const Bytes picture = paint({256, 256}, Encoding::png, stripes);
  const auto kinds = [&](const std::function<void(Shape&)>& change) {
    Shape shape = terrain(9, hills);
    change(shape);
    return kinds_within({.surface = 0.01}, ground(terrain(8, hills), picture), ground(shape, picture));
  };
  EXPECT_EQ(kinds([](Shape&) {}), "");
  EXPECT_EQ(kinds([](Shape& shape) {
              for (vec2& uv : shape.uvs) uv.x += 0.1F;
            }),
            "material");
  EXPECT_EQ(kinds([](Shape& shape) { shape.colours.assign(shape.positions.size(), {0.7F, 1, 1, 1}); }), "material");
  EXPECT_EQ(kinds([](Shape& shape) { shape.normals.assign(shape.positions.size(), {0.8F, 0.6F, 0}); }), "normals");
  EXPECT_EQ(kinds([](Shape& shape) { std::ranges::reverse(shape.indices); }), "facing");
}

TEST(Bounds, NoObjectMayTakeAnothersSurface) {
  const auto halves = [](double border) {
    Builder builder;
    const Id mesh = builder.mesh(terrain(4, [](float, float) { return 0.0F; }), kNone);
    builder.node("left", mesh, at({0, 0, 0}, 0, {border, 1, 1}));
    builder.node("right", mesh, at({border, 0, 0}, 0, {2 - border, 1, 1}));
    return builder;
  };
  EXPECT_EQ(kinds_within({.surface = 0.02}, halves(1), halves(1.01)), "");
  EXPECT_CONTAINS(kinds_within({.surface = 0.02}, halves(1), halves(1.4)), "picking");
}

TEST(Bounds, ASimplifiedSkinMustBendAsItDid) {
  const auto sheet = [](int cells) {
    const Shape shape = terrain(cells, [](float, float) { return 0.0F; });
    Builder builder = ground(shape);
    builder.animate(add_hinge(builder, 0, shape), "rotation", {0, 0, 0, 1, 0, 0, 0.6F, 0.8F}, 4);
    return builder;
  };
  EXPECT_EQ(kinds_within({.surface = 0.003}, sheet(40), sheet(30)), "");
  EXPECT_EQ(kinds_within({.surface = 0.003}, sheet(40), sheet(1)), "pose");
}

TEST(Bounds, VerticesAreHeldToTheirDistance) {
  const Builder before = ground(terrain(4, hills));
  Builder after = before;
  after.document.nodes[0].transform = at({0, 0.01, 0});
  EXPECT_EQ(kinds_within({.vertices = 0.01}, before, after), "");
  EXPECT_CONTAINS(kinds_within({.vertices = 0.005}, before, after), "missing");
}

TEST(Bounds, MotionIsHeldToItsDistanceForMeshesAndMarkers) {
  for (const bool has_mesh : {true, false}) {
    const auto lift = [&](float height) {
      Builder builder = ground(terrain(2, hills));
      builder.animate(has_mesh ? 0 : builder.node("socket", kNone), "translation", {0, 0, 0, 0, height, 0}, 3);
      return builder;
    };
    EXPECT_EQ(kinds_within({.motion = 0.05}, lift(1), lift(1.04F)), "");
    EXPECT_EQ(kinds_within({.motion = 0.05}, lift(1), lift(1.06F)), "pose");
  }
}

TEST(Bounds, ATextureIsHeldToItsSizeAndQuality) {
  const Shape shape = terrain(24, hills);
  const Bytes picture = paint({256, 256}, Encoding::png, stripes);
  const image::Pixels pixels = image::decode(picture.span());
  const auto sized = [&](int side) {
    return ground(shape,
                  image::encode(image::resized(pixels, {.width = side, .height = side, .averaging = {.is_srgb = true}}),
                                Encoding::png, false));
  };
  EXPECT_EQ(kinds_within({.max_texture_size = 4}, ground(shape, picture), sized(4)), "");
  EXPECT_EQ(kinds_within({.max_texture_size = 128}, ground(shape, picture), sized(4)), "material");

  const auto lossy = [&](int quality) { return ground(shape, image::encode(pixels, Encoding::jpeg, false, quality)); };
  EXPECT_EQ(kinds_within({.texture_quality = 60}, ground(shape, picture), lossy(60)), "");
  EXPECT_EQ(kinds_within({.texture_quality = 60}, ground(shape, picture), lossy(1)), "material");
}

}  // namespace
}  // namespace muster::test
