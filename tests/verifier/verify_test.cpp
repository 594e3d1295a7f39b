#include <algorithm>

#include "gltf/read.hpp"
#include "gltf/slots.hpp"
#include "gltf/write.hpp"
#include "samples/scenes.hpp"
#include "support.hpp"

namespace muster::test {
namespace {

using gltf::Document;

/// An optimized town with a cape and a clip, which each test damages in one way.
class Damage : public ::testing::Test {
 protected:
  Damage() {
    Builder builder = samples::town(2, {.houses = 9, .facades = 5, .facade_size = 64, .trees = 0, .glass = false});
    const Id cloth = builder.material({1, 0, 0, 1}, kNone, json(R"({"doubleSided": true})"));
    builder.animate(builder.node("cape", builder.mesh(panel(2).plain(), cloth), at({-5, 0, 0})), "translation",
                    {-5, 0, 0, -5, 1, 0, -5, 3, 0}, 3);
    input_ = builder.glb();
    output_ = optimized(input_, {.rigid_to_skin = false}).document;
  }

  gltf::Primitive& houses() { return output_.meshes.back().primitives.front(); }

  /// Edits a copy of an accessor's bytes.
  template <class T>
  void edit(Id id, const std::function<void(T&, size_t)>& change) {
    const Stream stream = output_.stream(id);
    std::vector<T> values(stream.count);
    for (size_t i = 0; i < values.size(); ++i) change(values[i] = load<T>(stream.at(i)), i);
    output_.accessors[id] = gltf::Accessor::over(Bytes::from(values), stream.format, stream.count);
  }

  Id attribute(std::string_view name) { return gltf::find_attribute(houses().attributes, name); }

  void edit_material(Id material, const std::function<void(Json&)>& change) {
    Json body = output_.material_body(material);
    change(body);
    output_.materials[material] = gltf::Material::from(body);
  }

  /// The first difference.
  std::string found() const {
    const Verdict verdict = compared(input_, gltf::serialize(output_, {}).files.back().joined());
    return verdict.same() ? "" : verdict.differences[0].object + ": " + verdict.differences[0].kind;
  }

  Bytes input_;
  Document output_;
};

TEST_F(Damage, NoneIsFoundInASoundOutput) { EXPECT_EQ(found(), ""); }

TEST_F(Damage, OneTriangleGone) {
  output_.accessors[houses().indices].stream.count -= 3;
  EXPECT_CONTAINS(found(), ": missing");
}

TEST_F(Damage, OneCentimetreShift) {
  edit<vec3>(attribute("POSITION"), [](vec3& position, size_t i) { position.x += i == 0 ? 0.01F : 0; });
  EXPECT_EQ(found(), "house_0: missing");
}

TEST_F(Damage, HalfAMillimetreIsNone) {
  edit<vec3>(attribute("POSITION"), [](vec3& position, size_t) { position.x += 0.0005F; });
  EXPECT_EQ(found(), "");
}

TEST_F(Damage, FlippedWinding) {
  const Stream indices = output_.stream(houses().indices);
  edit<uint16_t>(houses().indices,
                 [&](uint16_t& index, size_t i) { index = static_cast<uint16_t>(indices.index(i < 2 ? 1 - i : i)); });
  EXPECT_EQ(found(), "house_0: facing");
}

TEST_F(Damage, TurnedNormal) {
  edit<vec3>(attribute("NORMAL"), [](vec3& normal, size_t i) {
    normal = i == 0 ? glm::normalize(normal + vec3(0.1F, 0.2F, 0.1F)) : normal;
  });
  EXPECT_EQ(found(), "house_0: normals");
}

TEST_F(Damage, WrongUvRemap) {
  edit<vec2>(attribute("TEXCOORD_0"), [](vec2& uv, size_t) { uv.y += 0.03F; });
  EXPECT_CONTAINS(found(), ": material");
}

TEST_F(Damage, ChangedTintOverALossyAtlas) {
  edit_material(houses().material,
                [](Json& body) { body.edit(gltf::kPbr).edit("baseColorFactor") = Json::array({1, 0.9, 1, 1}); });
  EXPECT_CONTAINS(found(), ": material");
}

TEST_F(Damage, ChangedRoughness) {
  edit_material(0, [](Json& body) { body.edit(gltf::kPbr).edit("roughnessFactor") = 0.75; });
  EXPECT_EQ(found(), "cape: material");
}

TEST_F(Damage, SwappedIds) {
  edit<uint8_t>(attribute("_FEATURE_ID_0"), [](uint8_t& id, size_t) { id = id == 3 ? 4 : id == 4 ? 3 : id; });
  EXPECT_EQ(found(), "house_3: picking");
}

TEST_F(Damage, LostExtra) {
  gltf::edit_extension(output_.root, gltf::kMetadata)
      .edit("propertyTables")
      .edit_items()[0]
      .edit("properties")
      .take("year");
  EXPECT_EQ(found(), "house_0: picking");
}

TEST_F(Damage, LostClip) {
  output_.animations.clear();
  EXPECT_EQ(found(), "clip 0: clips");
}

TEST_F(Damage, ChangedKey) {
  edit<vec3>(output_.animations[0]["samplers"].at(0)["output"].id(),
             [](vec3& key, size_t i) { key.z += i == 1 ? 0.01F : 0; });
  EXPECT_EQ(found(), "cape: pose");
}

TEST_F(Damage, SheetMadeOneSided) {
  edit_material(0, [](Json& body) { body.take("doubleSided"); });
  EXPECT_EQ(found(), "cape: sides");
}

TEST_F(Damage, ExtraTriangle) {
  output_.meshes.front().primitives.push_back(output_.meshes.front().primitives.front());
  EXPECT_EQ(found(), "cape: added");
}

TEST(Verify, AToolThatDropsNamesFailsOnlyOnPicking) {
  const Bytes town = samples::town(1, {.houses = 9, .facades = 3, .facade_size = 32, .trees = 10}).glb();
  const Bytes nameless = Bytes::from(optimize(town.span(), {.ids = false}).bytes);
  const Verdict verdict = compared(town, nameless);
  EXPECT_EQ(verdict.difference_count, 22);
  EXPECT_TRUE(
      std::ranges::all_of(verdict.differences, [](const Difference& entry) { return entry.kind == "picking"; }));
  EXPECT_TRUE(compared(town, nameless, {.picking = false}).same());
}

TEST(Verify, CoincidentTrianglesDoNotRobEachOtherOfPartners) {
  const auto heap = [](const std::vector<float>& greys) {
    Shape shape;
    for (const float grey : greys) {
      shape.add_face({{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}, {});
      shape.colours.resize(shape.positions.size(), vec4(vec3(image::srgb_to_linear(grey / 255)), 1));
    }
    Builder builder;
    builder.node("heap", builder.mesh(shape, builder.material(vec4(1))));
    return builder.glb();
  };
  EXPECT_TRUE(compared(heap({100, 103, 200}), heap({102, 99, 200})).same());
  EXPECT_FALSE(compared(heap({100, 103, 200}), heap({102, 90, 200})).same());
  EXPECT_FALSE(compared(heap({100, 100}), heap({100})).same());
}

TEST(Verify, ALongChainOfLikeTrianglesIsMatchedInAnyOrder) {
  Random random(1);
  const auto heap = [&](float offset) {
    std::vector<float> shifts(600);
    for (size_t i = 0; i < shifts.size(); ++i) shifts[i] = 0.0009F * static_cast<float>(i) + offset;
    for (size_t i = 1; i < shifts.size(); ++i)
      std::swap(shifts[i], shifts[static_cast<size_t>(random.whole(0, static_cast<int>(i)))]);
    Shape shape;
    for (const float x : shifts) shape.add_face({{x, 0, 0}, {x + 1, 0, 0}, {x, 1, 0}}, {});
    Builder builder;
    builder.node("heap", builder.mesh(shape, kNone));
    return builder.glb();
  };
  // Each triangle's nearest is not its partner, so the last one needs a path through all the others.
  EXPECT_EQ(describe(compared(heap(0), heap(0.0008F))), "");
  EXPECT_EQ(kinds_of(compared(heap(0), heap(0.0012F))), "added missing");
}

TEST(Verify, TrianglesThatCoincideOnlyAtRestAreToldApartByTheirMotion) {
  const auto model = [](bool mover_is_first) {
    Builder builder;
    const Id mesh = builder.mesh(panel(1), kNone);
    builder.node("door", mesh);
    builder.node("door", mesh);
    builder.animate(mover_is_first ? 0 : 1, "translation", {0, 0, 0, 1, 0, 0}, 3);
    return builder.glb();
  };
  EXPECT_EQ(describe(compared(model(true), model(false))), "");
}

TEST(Verify, PicturesShowTheDifferenceInRed) {
  const Path folder = scratch();
  const auto red_pixels = [&](const vec4& colour) {
    const auto model = [](const vec4& tint) {
      Builder builder;
      builder.node("", builder.mesh(column(6, 1, 2), builder.material(tint)));
      return builder.glb();
    };
    compared(model({0, 0, 1, 1}), model(colour), {.pictures = folder});
    const image::Pixels difference = image::decode(read_file(folder / "model.0.difference.png").span());
    size_t count = 0;
    for (size_t i = 0; i < difference.bytes.size(); i += 4) count += difference.bytes.data()[i + 1] == 0 ? 1 : 0;
    return count;
  };
  EXPECT_EQ(red_pixels({0, 0, 1, 1}), 0);
  EXPECT_GT(red_pixels({0, 1, 0, 1}), 200'000);
}

}  // namespace
}  // namespace muster::test
