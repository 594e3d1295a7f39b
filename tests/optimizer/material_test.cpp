#include <algorithm>

#include "geometry/charts.hpp"
#include "gltf/slots.hpp"
#include "support.hpp"

namespace muster::test {
namespace {

Bytes noise(Random& random, ivec2 size, Encoding encoding = Encoding::png) {
  return paint(size, encoding, [&](int, int) { return random.colour(); });
}

Json info(Id texture, int set = 0) { return Json::object({{"index", texture}, {"texCoord", set}}); }

image::Info image_info(const Result& result, size_t index) {
  return image::probe(result.document.images.at(index).bytes.span());
}

TEST(Fold, AllFactorsFoldIntoOneMaterial) {
  Builder builder;
  Random random(1);
  add_parts(builder, 12, [&](int i) {
    Json more = Json::object({{"emissiveFactor", Json::array({0.05 * i, 0, 0.2})}});
    more.edit(gltf::kPbr) = Json::object({{"metallicFactor", i % 2}, {"roughnessFactor", 0.08 * i}});
    gltf::edit_extension(more, "KHR_materials_clearcoat").edit("clearcoatFactor") = 0.05 * i;
    return painted(builder, random, column(4, 1, 1), more);
  });
  const Result result = optimized(builder);
  EXPECT_EQ(result.draws(), 1);
  EXPECT_EQ(result.report.after.materials, 1);
}

TEST(Fold, DarkColoursKeepTheirShade) {
  Builder builder;
  add_parts(builder, 8, [&](int i) {
    return builder.mesh(panel(1).plain(), builder.material(vec4(vec3(0.0007F * static_cast<float>(i)), 1)));
  });
  const Result result = optimized(builder);
  EXPECT_EQ(result.document.stream(result.primitive(), "COLOR_0").format.component, Component::u16);
}

TEST(Fold, APaletteDoesNotOverwriteUvsThatNoMaterialReads) {
  Builder builder;
  add_parts(builder, 4, [&](int i) {
    return builder.mesh(
        panel(1), builder.material(vec4(1), kNone, Json::object({{"emissiveFactor", Json::array({0.2 * i, 0, 0})}})));
  });
  const Result result = optimized(builder, {.reorder = false});
  EXPECT_EQ(result.draws(), 1);
  EXPECT_EQ(result.document.stream(result.primitive(), "TEXCOORD_0").get<2>(5), vec2(1, 1));
  EXPECT_EQ(result.document.material_body(0)["emissiveTexture"]["texCoord"], Json(1));
}

TEST(Fold, FactorsFoldAroundATilingTexture) {
  Builder builder;
  Random random(1);
  const Id bricks = builder.texture(noise(random, {64, 64}));
  add_parts(builder, 6, [&](int i) {
    const Json rough = Json::object({{"pbrMetallicRoughness", Json::object({{"roughnessFactor", 0.1 * i}})}});
    return builder.mesh(column(4, 1, 1, vec2(300)), builder.material(random.colour(), bricks, rough));
  });
  EXPECT_EQ(optimized(builder).draws(), 1);
}

TEST(Fold, AnAnimatedMaterialStaysItself) {
  Builder builder;
  Random random(1);
  builder.material(vec4(1));  // unused, so that the others are renumbered
  add_parts(builder, 4, [&](int) { return painted(builder, random, panel(1)); });
  builder.animate(0, "pointer", {0, 0, 0, 1, 1, 1}, 3);
  Json& target = builder.document.animations[0].edit("channels").edit_items()[0].edit("target");
  target.take("node");
  gltf::edit_extension(target, gltf::kAnimationPointer).edit("pointer") = "/materials/3/emissiveFactor";
  const Result result = optimized(builder);
  EXPECT_EQ(result.draws(), 2);
  EXPECT_EQ(
      gltf::extension(result.document.animations[0]["channels"].at(0)["target"], gltf::kAnimationPointer)["pointer"],
      Json("/materials/0/emissiveFactor"));
  EXPECT_EQ(result.document.materials[0].name, "material_3");
}

TEST(Atlas, EverySlotIsAtlasedWithMapsOfDifferentSizes) {
  Builder builder;
  Random random(1);
  const auto smooth = [&](int size) {
    const vec4 tint = random.colour();
    return builder.texture(paint({size, size}, Encoding::png, [&](int x, int y) {
      return vec4(vec3(tint) * static_cast<float>(x + y + size) / static_cast<float>(3 * size), 1);
    }));
  };
  add_parts(builder, 6, [&](int i) {
    Json more = Json::object({{"normalTexture", info(smooth(32))}, {"occlusionTexture", info(smooth(16))}});
    more.edit(gltf::kPbr).edit("metallicRoughnessTexture") = info(smooth(24));
    if (i % 2 == 0) more.edit("emissiveTexture") = info(smooth(64));
    more.edit("emissiveFactor") = Json::array({0.1 * i, 0.5, 0});
    Shape shape = panel(2);
    shape.tangents.assign(4, {1, 0, 0, 1});
    return builder.mesh(shape, builder.material(random.colour(), smooth(64), more));
  });
  const Result result = optimized(builder);
  EXPECT_EQ(result.draws(), 1);
  EXPECT_EQ(result.report.after.textures, 5);
}

TEST(Atlas, TextureTransformsAreBaked) {
  Builder builder;
  Random random(1);
  add_parts(builder, 6, [&](int i) {
    Json more;
    gltf::edit_extension(more.edit(gltf::kPbr).edit("baseColorTexture"), gltf::kTextureTransform) = Json::object(
        {{"offset", Json::array({5.3, -0.2 * i})}, {"scale", Json::array({0.6, -0.9})}, {"rotation", 0.4 * i}});
    return builder.mesh(panel(2),
                        builder.material(vec4(1), builder.texture(facade(random, {48, 64}, Encoding::png)), more));
  });
  const Result result = optimized(builder);
  EXPECT_EQ(result.draws(), 1);
  EXPECT_EQ(std::ranges::count(result.document.root["extensionsUsed"].items(), Json(gltf::kTextureTransform)), 0);
}

TEST(Atlas, WrapModesAreUnrolledAndFiltersKeptApart) {
  Builder builder;
  Random random(1);
  add_parts(builder, 12, [&](int i) {
    const int wrap = std::array{10497, 33071, 33648}[static_cast<size_t>(i % 3)];
    const int filter = i % 2 == 0 ? 9728 : 9729;
    Shape shape = column(4, 1, 1, {2.5F, 1.5F});
    for (vec2& uv : shape.uvs) uv -= 1.25F;
    const Json sampler = Json::object({{"wrapS", wrap}, {"wrapT", wrap}, {"magFilter", filter}, {"minFilter", filter}});
    return builder.mesh(shape, builder.material(vec4(1), builder.texture(noise(random, {5, 7}), sampler)));
  });
  EXPECT_EQ(optimized(builder).draws(), 2);
}

TEST(Atlas, GuttersFollowTheWrapModeForEightTexels) {
  Builder builder;
  const auto shade_of = [](int x) { return static_cast<float>(8 * x) / 255; };
  for (const int wrap : {10497, 33071}) {
    const Bytes ramp =
        paint({32, 32}, Encoding::png, [&](int x, int) { return vec4(shade_of(x), wrap == 10497 ? 0 : 1, 0, 1); });
    builder.node(
        "", builder.mesh(panel(1), builder.material(vec4(1), builder.texture(ramp, Json::object({{"wrapS", wrap}})))),
        at({wrap / 1e4, 0, 0}));
  }
  const Result result = optimized(builder, {.reorder = false});
  const image::Pixels page = image::decode(result.document.images.at(0).bytes.span());
  for (const size_t part : {0, 1}) {
    const ivec2 corner = glm::round(result.document.stream(result.primitive(), "TEXCOORD_0").get<2>(4 * part + 3) *
                                    vec2(page.width, page.height));
    EXPECT_EQ(corner % 8, ivec2(0));
    for (int x = 1; x <= 8; ++x) EXPECT_EQ(*page.at(corner.x - x, corner.y), part == 0 ? 8 * (32 - x) : 0);
  }
}

TEST(Atlas, TexturesAreCroppedToTheUvsInUse) {
  Builder builder;
  Random random(1);
  Shape shape = panel(1);
  for (vec2& uv : shape.uvs) uv = 0.5F + uv / 8.0F;
  add_parts(builder, 2, [&](int) {
    return builder.mesh(shape, builder.material(vec4(1), builder.texture(facade(random, {512, 512}, Encoding::png))));
  });
  EXPECT_EQ(optimized(builder).report.after.texels, 2 * 80 * 80);
}

TEST(Atlas, TilingIsUnrolledOnlyWithinTheBudget) {
  Builder builder;
  Random random(1);
  add_parts(builder, 2, [&](int) {
    return builder.mesh(column(4, 1, 1, vec2(12)),
                        builder.material(vec4(1), builder.texture(facade(random, {128, 128}, Encoding::png))));
  });
  EXPECT_EQ(optimized(builder).draws_for("texture-tiles"), 1);
  EXPECT_EQ(optimized(builder, {.texture_budget = 200}).draws(), 1);
}

TEST(Atlas, ALightmapGetsItsOwnAtlasBesideATilingTexture) {
  Builder builder;
  Random random(1);
  const Id wall = builder.texture(noise(random, {128, 128}));
  add_parts(builder, 4, [&](int) {
    Shape shape = column(4, 1, 1, vec2(50));
    shape.second_uvs = column(4, 1, 1).uvs;
    return builder.mesh(
        shape,
        builder.material(vec4(1), wall,
                         Json::object({{"occlusionTexture", info(builder.texture(noise(random, {32, 32})), 1)}})));
  });
  const Result result = optimized(builder);
  EXPECT_EQ(result.draws(), 1);
  EXPECT_EQ(result.report.after.textures, 2);
}

TEST(Atlas, FullPagesSpill) {
  Builder builder;
  Random random(1);
  add_parts(builder, 12, [&](int) {
    return builder.mesh(panel(1),
                        builder.material(vec4(1), builder.texture(facade(random, {112, 112}, Encoding::png))));
  });
  const Result result = optimized(builder, {.page_size = 256});
  EXPECT_EQ(result.draws_for("page"), 2);
  EXPECT_EQ(image_info(result, 0).width, 256);
}

TEST(Atlas, PagesKeepTheirSourcesFormatAndLosslessWins) {
  const auto page_of = [](Encoding first, Encoding second) {
    Builder builder;
    Random random(1);
    add_parts(builder, 2, [&](int i) {
      return builder.mesh(
          panel(1), builder.material(vec4(1), builder.texture(facade(random, {64, 96}, i == 0 ? first : second))));
    });
    const image::Info page = image_info(optimized(builder), 0);
    return std::pair(page.codec, page.lossless);
  };
  EXPECT_EQ(page_of(Encoding::jpeg, Encoding::jpeg), std::pair(image::Codec::jpeg, false));
  EXPECT_EQ(page_of(Encoding::jpeg, Encoding::png), std::pair(image::Codec::png, true));
  EXPECT_EQ(page_of(Encoding::lossy_webp, Encoding::lossy_webp), std::pair(image::Codec::webp, false));
  EXPECT_EQ(page_of(Encoding::lossy_webp, Encoding::lossless_webp), std::pair(image::Codec::webp, true));
}

TEST(Atlas, NormalMapsWithoutTangentsScaleEvenly) {
  Builder builder;
  Random random(1);
  add_parts(builder, 3, [&](int) {
    return builder.mesh(
        panel(1), builder.material(vec4(1), kNone,
                                   Json::object({{"normalTexture", info(builder.texture(noise(random, {64, 32})))}})));
  });
  const image::Info page = image_info(optimized(builder), 0);
  EXPECT_NEAR(page.width, 2 * page.height, 8);
}

TEST(Atlas, CutoutsOfDifferentCutoffsAndGlowShareADraw) {
  Builder builder;
  add_parts(builder, 8, [&](int i) {
    const Bytes leaf = paint({32, 32}, Encoding::png, [&](int x, int y) {
      return vec4(0.1 * i, 0.7, 0.2, 1 - glm::length(vec2(x, y) - 16.0F) / 24);
    });
    const Json more = Json::object({{"alphaMode", "MASK"},
                                    {"alphaCutoff", 0.2 + 0.1 * i},
                                    {"doubleSided", true},
                                    {"emissiveFactor", Json::array({i % 2, 0, 0})}});
    return builder.mesh(panel(2), builder.material(vec4(1), builder.texture(leaf), more));
  });
  EXPECT_EQ(optimized(builder).draws(), 1);
}

TEST(Atlas, ImagesThatCannotBeDecodedPassThrough) {
  Builder builder;
  std::vector<std::string> files;
  add_parts(builder, 2, [&](int i) {
    std::string& file =
        files.emplace_back(as_text(paint({4, 4}, Encoding::png, [&](int, int) { return vec4(i, 0, 0, 1); }).span()));
    file[24] = 16;  // the bit depth
    return builder.mesh(panel(1), builder.material(vec4(1), builder.texture(Bytes::from(file))));
  });
  const Optimized result = optimize(builder.glb().span());
  EXPECT_EQ(result.report.after.draws, 2);
  for (const std::string& file : files) EXPECT_NE(as_text(result.bytes).find(file), std::string::npos);
}

TEST(Lightmaps, OverlappingChartsAreRepackedAndASharedLayoutIsKept) {
  for (const bool is_shared : {true, false}) {
    Builder builder;
    const Id material = builder.material(vec4(1));
    add_parts(builder, 4, [&](int i) {
      Shape shape = panel(1);
      for (const vec2& uv : shape.uvs) shape.second_uvs.push_back(is_shared ? (uv + vec2(i, 0)) / 4.0F : uv);
      return builder.mesh(shape, material);
    });
    const Result result = optimized(builder, {.reorder = false});
    ASSERT_EQ(result.draws(), 1);
    const Stream uvs = result.document.stream(result.primitive(), "TEXCOORD_1");
    std::array<Rect, 4> charts;
    for (size_t vertex = 0; vertex < 16; ++vertex) charts[vertex / 4].add(dvec2(uvs.get<2>(vertex)));
    for (size_t i = 0; i < 4; ++i) {
      EXPECT_TRUE((Rect{dvec2(0), dvec2(1)}.contains(charts[i])));
      EXPECT_GT(smallest(charts[i].size()), 0.2);
      EXPECT_EQ(charts[i].low == dvec2(0.25 * static_cast<double>(i), 0), is_shared);
      for (size_t k = 0; k < i; ++k)
        EXPECT_LE(smallest(glm::min(charts[i].high, charts[k].high) - glm::max(charts[i].low, charts[k].low)), 0);
    }
  }
}

Id glass(Builder& builder, const vec4& tint) {
  return builder.mesh(panel(2).plain(), builder.material(tint, kNone, json(R"({"alphaMode": "BLEND"})")));
}

TEST(Glass, OneTintMergesAndOthersStayApart) {
  Builder builder;
  for (int i = 0; i < 10; ++i) builder.node("", glass(builder, {i % 2, 0, 1 - i % 2, 0.6}), at({2 * i, 0, 0}));
  const Result result = optimized(builder);
  EXPECT_EQ(result.draws(), 2);
  EXPECT_EQ(result.draws_for("blending"), 1);
}

TEST(Glass, TintsWhoseOrderCannotShowMerge) {
  Builder builder;
  add_parts(builder, 5, [&](int i) { return glass(builder, {0.2, 0.5, 0.9, 0.1 + 0.1 * i}); });
  EXPECT_EQ(optimized(builder).draws(), 1);
}

TEST(Glass, LayeredTintsStayForTheViewerToSort) {
  Builder builder;
  for (int i = 0; i < 3; ++i) builder.node("", glass(builder, {i % 2, 1 - i % 2, 0, 0.7}), at({0, 0, 0.5 * i}));
  EXPECT_EQ(optimized(builder).draws_for("stacked-glass"), 3);
}

TEST(Glass, BlendingWithoutTransparencyIsOpaque) {
  Builder builder;
  Random random(1);
  add_parts(builder, 4,
            [&](int i) { return i == 0 ? painted(builder, random, panel(1)) : glass(builder, random.colour()); });
  EXPECT_EQ(optimized(builder).draws(), 1);
  Shape fading = panel(1).plain();
  fading.colours.assign(4, {1, 1, 1, 0.5});
  builder.node("", builder.mesh(fading, 1), at({0, 5, 0}));
  EXPECT_EQ(optimized(builder).draws(), 2);
}

TEST(Dedup, CopiesGoAndUnusedItemsArePruned) {
  Builder builder;
  Random random(1);
  const Bytes image = noise(random, {16, 16});
  add_parts(builder, 3, [&](int) {
    return builder.mesh(column(4, 1, 1, vec2(900)), builder.material(vec4(1), builder.texture(image)));
  });
  builder.mesh(panel(1), builder.material(vec4(1), builder.texture(noise(random, {4, 4}))));
  const Result result = optimized(builder, {.merge = false});
  EXPECT_EQ(result.document.images.size(), 1);
  EXPECT_EQ(result.document.accessors.size(), 4);
  EXPECT_EQ(optimized(builder, {.dedup = false, .merge = false}).document.images.size(), 3);
  EXPECT_EQ(optimized(builder, {.prune = false, .merge = false}).document.meshes.size(), 4);
}

}  // namespace
}  // namespace muster::test
