// Files that viewers read in their own ways, and data that a codec could damage.

#include "edit.hpp"
#include "gltf/draco.hpp"
#include "gltf/pose.hpp"
#include "gltf/read.hpp"
#include "gltf/slots.hpp"
#include "support.hpp"

namespace muster::test {
namespace {

using gltf::Document;
using gltf::kSlots;

void edit_material(Builder& builder, Id material, const std::function<void(Json&)>& change) {
  Json body = builder.document.material_body(material);
  change(body);
  builder.document.materials[material] = gltf::Material::from(body);
}

Builder textured_panels(int count, ivec2 size = {64, 64}) {
  Builder builder;
  Random random(1);
  add_parts(builder, count, [&](int) {
    return builder.mesh(panel(2), builder.material(vec4(1), builder.texture(facade(random, size, Encoding::png))));
  });
  return builder;
}

Builder panel_with(size_t slot, Bytes image, const Shape& shape = panel(2)) {
  Builder builder;
  Json more;
  gltf::edit_owner(more, kSlots[slot]).edit(kSlots[slot].texture).edit("index") = builder.texture(std::move(image));
  builder.node("panel", builder.mesh(shape, builder.material(vec4(1), kNone, more)));
  return builder;
}

std::string kinds_once_lossy(const Builder& builder) {
  return kinds_after(builder, [](Builder& changed) {
    Bytes& bytes = changed.document.images[0].bytes;
    bytes = image::encode(image::decode(bytes.span()), Encoding::lossy_webp, false);
  });
}

class EverySlot : public ::testing::TestWithParam<size_t> {};

TEST_P(EverySlot, ItsTexturesAreAtlasedAndCompared) {
  const gltf::Slot& slot = kSlots[GetParam()];
  Builder builder;
  Random random(1);
  Shape shape = panel(2);
  shape.tangents.assign(shape.positions.size(), {1, 0, 0, 1});
  add_parts(builder, 4, [&](int) {
    const vec4 tone(random.point(dvec3(0.6)), 0.3);
    Json more;
    gltf::write_factors(more, slot, vec4(0.75));
    gltf::edit_owner(more, slot).edit(slot.texture).edit("index") = builder.texture(
        paint({32, 32}, Encoding::png, [&](int x, int y) { return tone + vec4(x, y, x + y, 2 * x) / 160.0F; }));
    return builder.mesh(shape, builder.material(vec4(1), kNone, more));
  });
  for (const Options& options : {Options(), Options{.texture_format = TextureFormat::webp}}) {
    const Result result = optimized(builder, options);
    EXPECT_EQ(result.draws(), 1);
    EXPECT_EQ(result.document.images.size(), 1);
    EXPECT_TRUE(gltf::owner_of(result.document.material_body(result.primitive().material), slot).has(slot.texture));
  }
  EXPECT_EQ(kinds_after(builder,
                        [](Builder& changed) {
                          changed.document.images[2].bytes =
                              paint({32, 32}, Encoding::png, [](int, int) { return vec4(0.02F); });
                        }),
            "material");
}

INSTANTIATE_TEST_SUITE_P(Slots, EverySlot, ::testing::Range<size_t>(0, kSlots.size()),
                         [](const auto& test) { return std::string(kSlots[test.param].texture); });

TEST(Viewers, AnImageThatIsColourAndDataStaysOne) {
  Builder builder = textured_panels(3);
  for (Id i = 0; i < 3; ++i)
    edit_material(builder, i, [&](Json& body) { body.edit("occlusionTexture").edit("index") = i; });
  for (const gltf::Material& material : optimized(builder).document.materials)
    EXPECT_EQ((*material.body)["occlusionTexture"]["index"], (*material.body)[gltf::kPbr]["baseColorTexture"]["index"]);
  EXPECT_EQ(
      kinds_after(builder,
                  [](Builder& changed) {
                    const Id copy =
                        changed.texture(Bytes::from(std::string(as_text(changed.document.images[0].bytes.span()))));
                    edit_material(changed, 0, [&](Json& body) { body.edit("occlusionTexture").edit("index") = copy; });
                  }),
      "material");
}

TEST(Viewers, AnUndeclaredTransformStaysUndeclared) {
  Builder builder = textured_panels(3);
  edit_material(builder, 0, [](Json& body) {
    gltf::edit_extension(body.edit(gltf::kPbr).edit("baseColorTexture"), gltf::kTextureTransform) =
        json(R"({"scale": [0.3, 0.6]})");
  });
  const Bytes input = edited(builder.glb(), [](Json& root) { root.take("extensionsUsed"); });
  const Optimized output = optimize(input.span(), {.verify = true});
  EXPECT_EQ(output.report.after.draws, 2);
  EXPECT_TRUE(gltf::read(Bytes::from(output.bytes), {}).has_undeclared_transforms);
  EXPECT_EQ(kinds_of(compared(input, builder.glb())), "material");
}

TEST(Viewers, TheWebpOfATextureCountsAndNotItsFallback) {
  Builder builder = textured_panels(2, {4, 4});
  Random random(2);
  for (Json& texture : builder.document.textures) {
    gltf::edit_extension(texture, gltf::kWebp).edit("source") =
        append(builder.document.images, gltf::Image{facade(random, {64, 64}, Encoding::lossless_webp)});
  }
  EXPECT_GE(optimized(builder).report.after.texels, 2 * 64 * 64);
  EXPECT_EQ(
      kinds_after(builder, [](Builder& changed) { gltf::take_extension(changed.document.textures[0], gltf::kWebp); }),
      "material");
}

TEST(Viewers, DracoKeepsItsFallback) {
  Builder builder;
  builder.node("part", builder.mesh(lopsided(9).plain(), kNone));
  builder.document = optimized(builder, {.compression = Compression::draco}).document;
  const Bytes without = edited(builder.glb(), [](Json& root) { root.take("extensionsRequired"); });
  for (gltf::Accessor& accessor : builder.document.accessors) {
    gltf::Accessor plain = accessor;
    plain.packed = false;
    accessor.fallback = std::make_shared<const gltf::Accessor>(plain);
  }
  builder.document.root.take("extensionsRequired");
  const Result result = optimized(builder);
  EXPECT_TRUE(result.document.declares_extension(gltf::kDraco));
  EXPECT_FALSE(result.document.requires_extension(gltf::kDraco));
  for (const gltf::Accessor& accessor : result.document.accessors) EXPECT_TRUE(accessor.fallback);
  EXPECT_EQ(kinds_of(compared(builder.glb(), without)), "extension");
}

TEST(Viewers, PositionsThatAreAlsoNormalsKeepTheirBounds) {
  Builder builder;
  Shape corner;
  corner.add_face({{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {});
  builder.node("corner", builder.mesh(corner.plain(), kNone));
  builder.primitive(0).attributes[1].accessor = builder.primitive(0).attributes[0].accessor;
  EXPECT_TRUE(optimized(builder).document.accessors[0].bounded);
  const Bytes unbounded = edited(builder.glb(), [](Json& root) {
    item(root, "accessors", 0).take("min");
    item(root, "accessors", 0).take("max");
  });
  EXPECT_EQ(kinds_of(compared(builder.glb(), unbounded)), "bounds");
}

TEST(Viewers, ImagesThatPassThroughKeepTheirTypes) {
  const Path folder = scratch();
  using namespace std::string_literals;
  for (const auto& [extension, type, start] : {std::tuple("MSFT_texture_dds", "image/vnd-ms.dds", "DDS |\0\0\0"s),
                                               {"EXT_texture_avif", "image/avif", "\0\0\0\034ftypavif"s}}) {
    Builder builder = textured_panels(1);
    gltf::edit_extension(builder.document.textures[0], extension).edit("source") =
        append(builder.document.images, gltf::Image{Bytes::from(start + std::string(128, '\0'))});
    save(folder / "in.gltf", builder);
    Json model = json(content_of(folder / "in.gltf"));
    item(model, "images", 1).take("mimeType");
    save(folder / "in.gltf", model.dump());
    optimize(folder / "in.gltf", folder / "out.glb", {.verify = true});
    EXPECT_EQ(gltf::read(folder / "out.glb").images.at(1).rest["mimeType"], Json(type));
    const Bytes untyped = edited(
        builder.glb(), [](Json& root) { item(root, "images", 1).edit("mimeType") = "application/octet-stream"; });
    EXPECT_EQ(kinds_of(compared(builder.glb(), untyped)), "material");
  }
}

TEST(Viewers, ARigidSkinsVerticesAtRestBoundEveryClip) {
  Builder builder;
  Random random(1);
  add_parts(builder, 3, [&](int i) { return painted(builder, random, column(4 + i, 1, 1)); });
  builder.animate(1, "translation", {3, 0, 0, 30, 20, 0}, 3);
  builder.node("hand", painted(builder, random, column(3, 1, 1)), at({0, 0, 12}), 2);
  builder.animate(2, "rotation", {0, 0, 0, 1, 0, 1, 0, 0}, 4);
  for (const Options& options :
       {Options{.rigid_to_skin = true}, Options{.compression = Compression::draco, .rigid_to_skin = true},
        Options{.compression = Compression::meshopt, .quantize = 0.001, .rigid_to_skin = true}}) {
    const Result result = optimized(builder, options);
    ASSERT_EQ(result.draws(), 1);
    EXPECT_TRUE(gltf::has_bounding_vertices(result.document, result.primitive()));
  }
  Builder bare;
  bare.document = optimized(builder, {.rigid_to_skin = true}).document;
  for (const gltf::Attribute& attribute : bare.primitive(0).attributes)
    bare.document.accessors[attribute.accessor].stream.count -= 8;
  EXPECT_EQ(kinds_of(compared(builder.glb(), bare.glb())), "bounds");
}

TEST(Codecs, APaletteKeepsItsTexels) {
  Random random(1);
  Shape faces;
  for (int i = 0; i < 64; ++i) {
    Shape face = panel(1);
    for (vec2& uv : face.uvs) uv = (vec2(2 * i, i) + 0.5F) / 128.0F;
    faces.add(face, translation({i, 0, 0}));
  }
  const Builder builder =
      panel_with(gltf::kBaseColour, paint({128, 128}, Encoding::png, [&](int, int) { return random.colour(); }), faces);
  for (const TextureFormat format : {TextureFormat::webp, TextureFormat::jpeg})
    EXPECT_TRUE(image::probe(optimized(builder, {.texture_format = format}).document.images[0].bytes.span()).lossless);
  EXPECT_EQ(kinds_once_lossy(builder), "material");
}

TEST(Codecs, ANormalMapKeepsItsDirections) {
  for (const Encoding source : {Encoding::png, Encoding::jpeg}) {
    const Bytes ribs =
        paint({128, 128}, source, [](int x, int) { return vec4(x % 2 == 0 ? 0.2F : 0.8F, 0.5F, 0.9F, 1); });
    const Builder builder = panel_with(gltf::kNormalMap, ribs);
    const image::Pixels before = image::decode(ribs.span());
    const image::Pixels after =
        image::decode(optimized(builder, {.texture_format = TextureFormat::webp}).document.images[0].bytes.span());
    double degrees = 0;
    for (int x = 0; x < 128; ++x) {
      const auto normal = [&](const image::Pixels& pixels) {
        return glm::normalize(dvec3(load<glm::u8vec3>(pixels.at(x, 64))) - 127.5);
      };
      degrees += 57.3 * glm::distance(normal(before), normal(after)) / 128;
    }
    EXPECT_LE(degrees, 3);
    if (source == Encoding::png) {
      EXPECT_EQ(kinds_once_lossy(builder), "material");
    }
  }
}

TEST(Codecs, APartThatAClipScalesUpStaysWithinTwoMillimetres) {
  Builder builder;
  const Shape shape = lopsided(17).plain();
  const Id part = builder.node("letter", builder.mesh(shape, kNone), at({0, 0, 0}, 0, dvec3(0.001)));
  builder.node("floor", builder.mesh(column(4, 3, 0.1F).plain(), kNone), at({0, -1, 0}));
  builder.animate(part, "scale", {0.001F, 0.001F, 0.001F, 1, 1, 1}, 3);
  for (const Compression compression : {Compression::none, Compression::meshopt, Compression::draco}) {
    const Result result = optimized(builder, {.compression = compression, .quantize = 0.001});
    const Document& document = result.document;
    const gltf::Node& letter = *result.node("letter");
    const auto node = letter.mesh == kNone ? letter.children.at(0) : static_cast<Id>(&letter - document.nodes.data());
    const dmat4 world = gltf::Rig(document).pose(0, 1).worlds[node];
    const Stream positions = document.stream(result.primitive(document.nodes[node].mesh), "POSITION");
    for (size_t i = 0; i < positions.count; ++i) {
      const auto distance = [&](const vec3& other) {
        return glm::distance(transform_point(world, positions.get<3>(i)), dvec3(other));
      };
      EXPECT_LE(distance(std::ranges::min(shape.positions, {}, distance)), 0.002);
    }
  }
  EXPECT_CONTAINS(kinds_after(builder,
                              [](Builder& changed) {
                                changed.document.meshopt = gltf::kMeshopt;
                                changed.document.accessors[changed.primitive(0).attributes[0].accessor].step = 0.125;
                              }),
                  "missing");
}

TEST(Codecs, RepeatingUvsMoveByUnderAQuarterOfATexel) {
  Random random(1);
  Shape road;
  for (int i = 0; i < 20; ++i) road.add(panel(1), translation({i, 0, 0}));
  for (vec2& uv : road.uvs) uv = random.point(dvec3(60));
  Builder builder =
      panel_with(gltf::kBaseColour, paint({512, 512}, Encoding::png, [&](int, int) { return random.colour(); }), road);
  // Draco's usual 12 bits, which another tool chose.
  Builder stepped = builder;
  const Id uvs = gltf::find_attribute(stepped.primitive(0).attributes, "TEXCOORD_0");
  stepped.document.accessors[uvs].step = 60.0 / 4095;
  stepped.document.meshes[0].wants_draco = true;
  gltf::encode_draco(stepped.document);
  const Document before = gltf::read(stepped.glb(), {});
  const Result result = optimized(stepped, {.compression = Compression::meshopt});
  const Stream first = before.stream(before.meshes[0].primitives[0], "TEXCOORD_0");
  const Stream second = result.document.stream(result.primitive(), "TEXCOORD_0");
  ASSERT_EQ(first.count, second.count);
  for (size_t i = 0; i < first.count; ++i)
    EXPECT_LT(512 * largest(glm::abs(first.get<2>(i) - second.get<2>(i))), 0.25F);
  EXPECT_EQ(kinds_of(compared(builder.glb(), stepped.glb())), "material");
}

TEST(Codecs, AnImageTooWideForWebpStillBecomesAJpeg) {
  const Builder builder =
      panel_with(gltf::kBaseColour,
                 paint({16384, 16}, Encoding::png, [](int x, int) { return vec4(x, 900, 4000, 16384) / 16384.0F; }));
  EXPECT_EQ(
      image::codec_of(optimized(builder, {.texture_format = TextureFormat::jpeg}).document.images[0].bytes.span()),
      image::Codec::jpeg);
}

TEST(Tolerated, ASchemaWithAClassNamedAssetIsNoModel) {
  const Path folder = scratch();
  save(folder / "in/a.glb", textured_panels(2));
  save(folder / "in/schema.json",
       R"({"id": "s", "classes": {"asset": {"properties": {"version": {"type": "STRING"}}}}})");
  save_tileset(folder / "in/tileset.json", {"a.glb"}, json(R"({"schemaUri": "schema.json"})"));
  EXPECT_TRUE(optimize(folder / "in/tileset.json", folder / "out").failures.empty());
  EXPECT_EQ(content_of(folder / "out/schema.json"), content_of(folder / "in/schema.json"));
}

TEST(Tolerated, AFaultCountsOnlyInWhatIsUsed) {
  const auto with_dangling = [](size_t texture) {
    return edited(textured_panels(2).glb(), [&](Json& root) {
      root.edit("textures").edit_items().resize(3, Json::object());
      item(root, "textures", texture).edit("source") = 99;
    });
  };
  EXPECT_EQ(optimized(with_dangling(2)).draws(), 1);
  EXPECT_CONTAINS(error_of([&] { optimize(with_dangling(1).span()); }), "textures[1]");
}

TEST(Tolerated, ATrailingCommaIsNamedWithItsPlace) {
  const std::string message = error_of([] { optimize(as_bytes("{\"asset\": {\n  \"version\": \"2.0\",\n}}")); });
  EXPECT_CONTAINS(message, "line 2, column 19");
  EXPECT_CONTAINS(message, "comma");
}

}  // namespace
}  // namespace muster::test
