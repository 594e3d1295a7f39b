#include "gltf/slots.hpp"
#include "image/resize.hpp"
#include "support.hpp"

namespace muster::test {
namespace {

using image::Pixels;

image::Info first_image(const Result& result) { return image::probe(result.document.images.at(0).bytes.span()); }

TEST(Resize, AveragesColoursInLinearLightAndDataAsItIs) {
  const Pixels checks = pixels_of({8, 8}, [](int x, int y) { return vec4(vec3(static_cast<float>((x + y) % 2)), 1); });
  EXPECT_EQ(image::resized(checks, {.width = 4, .height = 4, .averaging = {.is_srgb = true}}).at(1, 1)[0], 188);
  EXPECT_EQ(image::resized(checks, {.width = 4, .height = 4}).at(1, 1)[0], 128);
}

TEST(Resize, TransparentTexelsLendNoColour) {
  const Pixels stripes = pixels_of({8, 8}, [](int x, int) { return x % 2 == 0 ? vec4(1, 0, 0, 1) : vec4(0, 1, 0, 0); });
  const Pixels small = image::resized(stripes, {.width = 4, .height = 4, .averaging = {.has_opacity = true}});
  EXPECT_GE(small.at(1, 1)[0], 254);
  EXPECT_LE(small.at(1, 1)[1], 1);
  EXPECT_EQ(small.at(1, 1)[3], 128);
}

TEST(Resize, NormalsGetTheirLengthBack) {
  const Pixels ridges = pixels_of({8, 8}, [](int x, int) { return vec4(x % 2 == 0 ? 0.1F : 0.9F, 0.5F, 0.8F, 1); });
  EXPECT_EQ(image::resized(ridges, {.width = 4, .height = 4, .averaging = {.is_normal_map = true}}).at(1, 1)[2], 255);
}

TEST(Resize, CutoutsKeepTheirCoverage) {
  Random random(1);
  const Pixels leaves = pixels_of({256, 256}, [&](int, int) { return vec4(0, 1, 0, random.chance(0.3) ? 1 : 0); });
  const auto coverage = [&](float cutoff) {
    const Pixels small = image::resized(leaves, {.width = 32, .height = 32, .averaging = {.cutoff = cutoff}});
    return static_cast<double>(
               std::ranges::count_if(all_ids(1024), [&](size_t i) { return small.bytes.data()[4 * i + 3] >= 128; })) /
           1024;
  };
  EXPECT_LT(coverage(0), 0.02);
  EXPECT_NEAR(coverage(0.5F), 0.3, 0.06);
}

TEST(Textures, ShrinkToTheLongestSideAndKeepTheirAspect) {
  const Result result = optimized(poster(paint({600, 200}, Encoding::png, clouds)), {.max_texture_size = 150});
  EXPECT_EQ(ivec2(first_image(result).width, first_image(result).height), ivec2(150, 50));
  EXPECT_TRUE(first_image(result).lossless);
  EXPECT_EQ(result.report.after.texels, 7500);
}

TEST(Textures, AreResizedBeforeTheyArePacked) {
  Builder builder;
  Random random(1);
  add_parts(builder, 6, [&](int) {
    return builder.mesh(panel(1),
                        builder.material(vec4(1), builder.texture(facade(random, {512, 512}, Encoding::jpeg))));
  });
  const Result result = optimized(builder, {.max_texture_size = 64});
  EXPECT_EQ(result.draws(), 1);
  EXPECT_LT(result.report.after.texels, 6 * 100 * 100);
}

TEST(Textures, ALowerQualityIsSmallerButNeverLargerThanTheSource) {
  const Builder builder = poster(paint({256, 256}, Encoding::jpeg, clouds));
  const auto image_at = [](const Bytes& model, int quality) {
    return optimized(model, {.texture_quality = quality}).document.images.at(0).bytes;
  };
  EXPECT_LT(image_at(builder.glb(), 40).size(), image_at(builder.glb(), 80).size());
  const Bytes low = image_at(builder.glb(), 40);
  EXPECT_TRUE(std::ranges::equal(image_at(poster(low).glb(), 100).span(), low.span()));
}

TEST(Textures, AFlatOneBecomesAFactor) {
  const Result result =
      optimized(poster(paint({128, 128}, Encoding::png, [](int, int) { return vec4(0.2F, 0.4F, 0.6F, 1); })),
                {.max_texture_size = 1024});
  EXPECT_TRUE(result.document.images.empty());
  EXPECT_NEAR(result.document.material_body(0)[gltf::kPbr]["baseColorFactor"].at(2).number(), 0.319, 0.004);
}

TEST(Textures, APaletteIsNeitherResizedNorBlurred) {
  Random random(1);
  Builder builder = poster(paint({64, 64}, Encoding::png, [&](int, int) { return random.colour(); }));
  const Id uvs = builder.accessor(std::vector(4, vec2(10.5F / 64)), {Component::f32, 2});
  std::ranges::find(builder.primitive(0).attributes, "TEXCOORD_0", &gltf::Attribute::name)->accessor = uvs;
  const Result result =
      optimized(builder, {.texture_format = TextureFormat::webp, .max_texture_size = 16, .texture_quality = 30});
  EXPECT_EQ(first_image(result).width, 64);
  EXPECT_TRUE(first_image(result).lossless);
}

}  // namespace
}  // namespace muster::test
