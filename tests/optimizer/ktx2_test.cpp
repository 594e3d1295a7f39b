#include "gltf/slots.hpp"
#include "image/mipmapped.hpp"
#include "support.hpp"

namespace muster::test {
namespace {

vec4 ripples(int x, int y) {
  const vec2 slope = 0.4F * glm::sin(vec2(x, y) / 7.0F);
  return {glm::normalize(vec3(slope, 1)) / 2.0F + 0.5F, 1};
}

Json normal_map(Id texture) { return Json::object({{"normalTexture", Json::object({{"index", texture}})}}); }

image::Info image_in(const Result& result, size_t slot) {
  const gltf::Document& document = result.document;
  const Json& info = gltf::owner_of(document.material_body(result.primitive().material),
                                    gltf::kSlots[slot])[gltf::kSlots[slot].texture];
  return image::probe(document.images.at(gltf::images_of(document.textures.at(info["index"].id())).at(0)).bytes.span());
}

/// Each with a colour and a normal map of its own.
Builder posters(int count, bool as_ktx2 = false) {
  Builder builder;
  add_parts(builder, count, [&](int i) {
    const image::Pixels bumps = pixels_of({96, 96}, [&](int x, int y) { return ripples(x + 9 * i, y); });
    const Id normals = builder.texture(as_ktx2 ? image::encode_ktx2(bumps, {true, false}, {})
                                               : image::encode(bumps, Encoding::png, false));
    const Id colours = builder.texture(paint({96, 96}, as_ktx2 ? Encoding::etc1s : Encoding::png,
                                             [&](int x, int y) { return clouds(x + 40 * i, y); }));
    return builder.mesh(panel(1), builder.material(vec4(1), colours, normal_map(normals)));
  });
  return builder;
}

TEST(Ktx2Output, EachSlotGetsItsCodecAndColourSpace) {
  for (const int count : {1, 4}) {
    for (const TextureFormat format : {TextureFormat::ktx2, TextureFormat::etc1s, TextureFormat::uastc}) {
      const Result result = optimized(posters(count), {.texture_format = format});
      EXPECT_EQ(result.draws(), 1);
      EXPECT_TRUE(result.document.requires_extension(gltf::kBasisu));
      EXPECT_LT(result.report.after.gpu_bytes, result.report.before.gpu_bytes / 2);
      const image::Info colours = image_in(result, gltf::kBaseColour);
      const image::Info normals = image_in(result, gltf::kNormalMap);
      EXPECT_EQ(std::pair(colours.is_srgb, colours.is_uastc), std::pair(true, format == TextureFormat::uastc));
      EXPECT_EQ(std::pair(normals.is_srgb, normals.is_uastc), std::pair(false, format != TextureFormat::etc1s));
      EXPECT_EQ(normals.codec, image::Codec::ktx2);
    }
  }
}

TEST(Ktx2Output, APaletteAndAnImageOfTwoColourSpacesStayAsTheyAre) {
  const Bytes palette = paint({8, 8}, Encoding::png, [](int x, int y) { return clouds(20 * x, 20 * y); });
  const Bytes both = paint({96, 96}, Encoding::jpeg, clouds);
  for (const auto& [builder, source] : {std::pair(poster(palette), palette), {poster(both, normal_map(0)), both}}) {
    const Result result = optimized(builder, {.texture_format = TextureFormat::ktx2});
    EXPECT_TRUE(std::ranges::equal(result.document.images.at(0).bytes.span(), source.span()));
  }
}

TEST(Ktx2Output, SidesBecomeMultiplesOfFour) {
  const Builder builder = poster(paint({201, 99}, Encoding::png, clouds));
  const image::Info whole = image_in(optimized(builder, {.texture_format = TextureFormat::ktx2}), gltf::kBaseColour);
  EXPECT_EQ(ivec2(whole.width, whole.height), ivec2(204, 100));
  const image::Info small =
      image_in(optimized(builder, {.texture_format = TextureFormat::ktx2, .max_texture_size = 128}), gltf::kBaseColour);
  EXPECT_EQ(ivec2(small.width, small.height), ivec2(128, 64));
}

TEST(Ktx2Output, ProgressReachesItsTotal) {
  std::pair<size_t, size_t> last;
  const auto listen = [&](size_t done, size_t total) {
    EXPECT_GE(done, last.first);
    last = {done, total};
  };
  optimize(posters(1).glb().span(), {.texture_format = TextureFormat::ktx2, .texture_progress = listen});
  EXPECT_EQ(last, std::pair(size_t{2} * 96 * 96, size_t{2} * 96 * 96));
}

TEST(Ktx2Input, IsAtlasedAsTheKindThatItIs) {
  const Result result = optimized(posters(4, true));
  EXPECT_EQ(result.draws(), 1);
  EXPECT_EQ(image::encoding_of(image_in(result, gltf::kBaseColour)), Encoding::etc1s);
  EXPECT_EQ(image::encoding_of(image_in(result, gltf::kNormalMap)), Encoding::uastc);
}

TEST(Ktx2Input, PassesThroughUnlessItMustChange) {
  const Builder builder = posters(1, true);
  for (const Options& options : {Options(), Options{.texture_format = TextureFormat::ktx2, .texture_quality = 50}}) {
    const Result result = optimized(builder, options);
    for (size_t i = 0; i < 2; ++i)
      EXPECT_TRUE(
          std::ranges::equal(result.document.images.at(i).bytes.span(), builder.document.images[i].bytes.span()));
  }
  const image::Info small = image_in(optimized(builder, {.max_texture_size = 48}), gltf::kNormalMap);
  EXPECT_EQ(std::pair(small.width, small.is_uastc), std::pair(48, true));
  const Result plain = optimized(builder, options_of(Preset::engine));
  EXPECT_EQ(image_in(plain, gltf::kBaseColour).codec, image::Codec::png);
  EXPECT_FALSE(plain.document.requires_extension(gltf::kBasisu));
}

TEST(Ktx2Input, OneThatViewersReadInDifferentWaysIsNotAtlased) {
  Builder builder;
  add_parts(builder, 2, [&](int i) {
    const Id srgb =
        builder.texture(paint({96, 96}, Encoding::uastc, [&](int x, int y) { return ripples(x + 9 * i, y); }));
    return builder.mesh(panel(1), builder.material(vec4(1), kNone, normal_map(srgb)));
  });
  EXPECT_EQ(optimized(builder).draws(), 2);
}

TEST(Ktx2Input, VerifySeesAnotherPictureOrTint) {
  const Builder builder = poster(paint({96, 96}, Encoding::png, clouds));
  const auto kinds_with = [&](const samples::Painter& painter) {
    return kinds_of(compared(builder.glb(), poster(paint({96, 96}, Encoding::etc1s, painter)).glb()));
  };
  EXPECT_EQ(kinds_with(clouds), "");
  EXPECT_EQ(kinds_with([](int x, int y) { return clouds(y, x); }), "material");
  EXPECT_EQ(kinds_with([](int x, int y) { return clouds(x, y) * vec4(1, 0.5, 0.5, 1); }), "material");
}

}  // namespace
}  // namespace muster::test
