// The fuzz targets, on inputs that once made them fail.

#include <algorithm>
#include <cmath>

#include "edit.hpp"
#include "fuzz/mutate.hpp"
#include "fuzz/targets.hpp"
#include "gltf/read.hpp"
#include "samples/scenes.hpp"
#include "support.hpp"

namespace muster::test {
namespace {

Bytes stored_character() { return read_file(Path(MUSTER_SOURCE_DIR) / "tests/stored/character-1.glb"); }

TEST(Fuzz, MutationsGetPastTheParser) {
  const Bytes glb = samples::works(1, 3).glb();
  int accepted = 0;
  for (unsigned seed = 0; seed < 200; ++seed)
    accepted += error_of([&] { fuzz::model(fuzz::mutate_json(glb.span(), seed).span()); }).empty() ? 1 : 0;
  EXPECT_GT(accepted, 20);
  EXPECT_LT(accepted, 180);
}

// Draco allocates a counter for every value up to the largest.
TEST(Fuzz, DracoIsNotGivenHugeIntegers) {
  for (const uint32_t id : {7U, 0x3fffffffU}) {
    Builder builder;
    const Id mesh = builder.mesh(panel(1), kNone);
    builder.primitive(mesh).attributes.push_back({"_ID", builder.accessor(Ids{0, id, 0, id}, {Component::u32})});
    builder.node("", mesh);
    const Optimized result = optimize(builder.glb().span(), {.compression = Compression::draco});
    EXPECT_EQ(gltf::read(Bytes::from(result.bytes), {}).requires_extension(gltf::kDraco), id == 7);
  }
}

TEST(Fuzz, DracoKeepsAUvThatIsNotANumber) {
  Builder builder;
  Shape shape = panel(1);
  shape.uvs[2].x = std::numeric_limits<float>::quiet_NaN();
  builder.node("", builder.mesh(shape, kNone));
  const Optimized result = optimize(builder.glb().span(), {.compression = Compression::draco});
  const gltf::Document document = gltf::read(Bytes::from(result.bytes), {});
  EXPECT_TRUE(document.requires_extension(gltf::kDraco));
  const Stream uvs = document.stream(document.meshes.at(0).primitives.at(0), "TEXCOORD_0");
  EXPECT_EQ(std::ranges::count_if(all_ids(uvs.count), [&](Id i) { return std::isnan(uvs.get<2>(i).x); }), 1);
}

TEST(Fuzz, ACharacterNeedsPartsOfABoundedSize) {
  const auto refusal = [](const std::function<void(Json&)>& change) {
    return error_of([&] { fuzz::character(edited(stored_character(), change).span()); });
  };
  EXPECT_EQ(refusal([](Json&) {}), "");
  EXPECT_CONTAINS(refusal([](Json& root) {
                    for (Json& node : root.edit("nodes").edit_items()) node.take("children");
                  }),
                  "level 0 has no scene of its parts");
  EXPECT_CONTAINS(refusal([](Json& root) {
                    const Id zeros = append(root.edit("accessors").edit_items(),
                                            json(R"({"componentType": 5126, "type": "VEC3", "count": 1000000})"));
                    Json& primitive = item(root, "meshes", 0).edit("primitives").edit_items().at(0);
                    primitive.edit("attributes") = Json::object({{"POSITION", zeros}});
                    primitive.edit("targets") = Json::Array(2000, Json::object());
                    root.edit("extras").edit("muster_character").edit("frames") = 2000;
                  }),
                  "more than the limit");
}

}  // namespace
}  // namespace muster::test
