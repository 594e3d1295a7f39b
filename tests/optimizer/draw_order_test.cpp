// The order of drawing is part of the picture.

#include "gltf/read.hpp"
#include "support.hpp"

namespace muster::test {
namespace {

std::vector<Options> codecs() {
  return {{},
          {.compression = Compression::draco},
          {.quantize = 0.001},
          {.compression = Compression::meshopt, .quantize = 0.001}};
}

Shape coloured(Shape shape, const vec4& colour) {
  shape.colours.assign(shape.positions.size(), colour);
  return shape;
}

enum class TintSource : uint8_t { factor, vertices, texels };

Builder two_panes(TintSource source, const vec4& first, const vec4& second) {
  Builder builder;
  const Json blend = json(R"({"alphaMode": "BLEND"})");
  const Id texture =
      source != TintSource::texels
          ? kNone
          : builder.texture(paint({64, 64}, Encoding::png, [&](int x, int) { return x < 32 ? first : second; }));
  const Id shared = builder.material(vec4(1), texture, blend);
  for (const int i : {0, 1}) {
    const vec4 tint = i == 0 ? first : second;
    Shape shape = source == TintSource::vertices ? coloured(panel(2), tint) : panel(2);
    for (vec2& uv : shape.uvs) uv.x = 0.1F + 0.3F * uv.x + 0.5F * static_cast<float>(i);
    const Id material = source == TintSource::factor ? builder.material(tint, kNone, blend) : shared;
    builder.node(text("pane_{}", i), builder.mesh(shape, material), at({0, 0, -0.5 * i}));
  }
  return builder;
}

TEST(Order, BlendedLayersStaySortableWhateverTintsThem) {
  const vec4 red(1, 0, 0, 0.6);
  for (const TintSource source : {TintSource::factor, TintSource::vertices, TintSource::texels}) {
    EXPECT_EQ(optimized(two_panes(source, red, {0, 0, 1, 0.6})).draws(), 2);
    EXPECT_EQ(optimized(two_panes(source, red, red)).draws(), 1);
  }
}

TEST(Order, VerifySeesLayersThatBecameOneDraw) {
  const Builder panes = two_panes(TintSource::vertices, {1, 0, 0, 0.6}, {0, 0, 1, 0.6});
  Builder merged;
  Shape both = coloured(panel(2), {1, 0, 0, 0.6});
  both.add(panel(2), translation({0, 0, -0.5}));
  both.colours.resize(both.positions.size(), {0, 0, 1, 0.6});
  merged.node("", merged.mesh(both, merged.material(vec4(1), kNone, json(R"({"alphaMode": "BLEND"})"))));
  EXPECT_EQ(kinds_of(compared(panes.glb(), merged.glb(), {.picking = false})), "order");
}

/// Two walls that can merge, and a sign in the plane of one.
Builder signed_wall(bool sign_is_last, const Json& sign_material, double angle = 0) {
  Builder builder;
  const auto add_sign = [&] {
    builder.node("sign", builder.mesh(panel(1).plain(), builder.material({1, 0, 0, 1}, kNone, sign_material)),
                 at({0, 0.5, 0}, angle));
  };
  if (!sign_is_last) add_sign();
  builder.node("wall", builder.mesh(panel(4).plain(), builder.material({0.5, 0.5, 0.5, 1})), at({0, 0, 0}, angle));
  builder.node("far wall", builder.mesh(panel(4).plain(), builder.material({0.2, 0.7, 0.2, 1})), at({9, 0, -3}));
  if (sign_is_last) add_sign();
  return builder;
}

TEST(Order, TheSameFaceWinsThroughMergingAndEveryCodec) {
  const Json unlit = json(R"({"extensions": {"KHR_materials_unlit": {}}})");
  for (const Options& options : codecs()) {
    for (const bool sign_is_last : {false, true}) {
      for (const double angle : {0.0, 0.4}) {
        EXPECT_EQ(optimized(signed_wall(sign_is_last, {}, angle), options).draws(), 1);
        EXPECT_EQ(optimized(signed_wall(sign_is_last, unlit, angle), options).draws(), 2);
      }
    }
  }
}

TEST(Order, ASignThatStaysOnItsNodeIsStillDrawnLast) {
  for (Options options : codecs()) {
    options.keep = {"sign"};
    const Result result = optimized(signed_wall(true, {}), options);
    EXPECT_EQ(result.draws_for("coincident"), 1);
  }
}

TEST(Order, VerifySeesAnotherFaceWin) {
  EXPECT_EQ(kinds_of(compared(signed_wall(true, {}).glb(), signed_wall(false, {}).glb())), "order");
}

/// A tiled roof of one primitive, with strips of other colours that lie in it and come last.
Builder striped_roof(float lift) {
  Shape roof;
  Random random(4);
  for (int i = 0; i < 100; ++i) {
    const bool is_strip = i >= 64;
    const int tile = is_strip ? random.whole(0, 63) : i;
    const int row = tile / 8;
    roof.add(panel(is_strip ? 0.9F : 1), translation({tile % 8, row, is_strip ? lift : 0}));
    roof.colours.resize(roof.positions.size(), is_strip ? random.colour() : vec4(1));
  }
  Builder builder;
  builder.node("roof", builder.mesh(roof.plain(), builder.material(vec4(1))));
  builder.primitive(0).attributes.push_back({"COLOR_0", builder.accessor(roof.colours, {Component::f32, 4})});
  builder.node("shed", builder.mesh(column(4, 1, 1).plain(), builder.material(vec4(1))), at({-4, 0, 3}));
  return builder;
}

TEST(Order, FacesWithinOnePrimitiveKeepTheirOrderAndTheirGaps) {
  for (const Options& options : codecs()) {
    for (const float lift : {0.0F, 0.0002F}) EXPECT_EQ(optimized(striped_roof(lift), options).draws(), 1);
  }
}

TEST(Order, VerifySeesTrianglesReorderedAndAGapClosed) {
  EXPECT_EQ(kinds_after(striped_roof(0),
                        [](Builder& builder) {
                          const Stream stream = builder.document.stream(builder.primitive(0).indices);
                          Ids indices;
                          for (size_t end = stream.count; end > 0; end -= 3)
                            indices.insert(indices.end(),
                                           {stream.index(end - 3), stream.index(end - 2), stream.index(end - 1)});
                          builder.primitive(0).indices = builder.accessor(indices, {Component::u32});
                        }),
            "order");
  EXPECT_EQ(kinds_of(compared(striped_roof(0).glb(), striped_roof(-0.0005F).glb())), "order");
}

TEST(Order, SeededStacksOfDecalsVerify) {
  for (uint32_t seed = 1; seed <= 12; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Builder builder;
    for (int i = 0; i < 12; ++i) {
      const Json more = random.chance(0.3) ? json(R"({"extensions": {"KHR_materials_unlit": {}}})") : Json();
      const Id texture = random.chance(0.3) ? builder.texture(facade(random, {32, 32}, Encoding::png)) : kNone;
      const Shape shape = panel(static_cast<float>(random.whole(1, 3)));
      builder.node(
          text("decal_{}", i),
          builder.mesh(texture == kNone ? shape.plain() : shape, builder.material(random.colour(), texture, more)),
          at({0, 0, random.whole(0, 2)}));
    }
    Options options = codecs()[seed % codecs().size()];
    if (seed % 3 == 0) options.keep = {"decal_5"};
    options.verify = true;
    EXPECT_LT(optimize(builder.glb().span(), options).report.after.draws, 13);
  }
}

}  // namespace
}  // namespace muster::test
