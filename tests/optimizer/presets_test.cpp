#include <set>

#include "gltf/meshopt.hpp"
#include "samples/scenes.hpp"
#include "scene/allowances.hpp"
#include "scene/faces.hpp"
#include "support.hpp"

namespace muster::test {
namespace {

Bytes town() { return samples::town(1, {.houses = 60, .facades = 6, .facade_size = 128, .trees = 300}).glb(); }

TEST(Presets, WebIsAFarSmallerDownloadWithEveryObject) {
  const Result web = optimized(town(), options_of(Preset::web));
  EXPECT_LT(web.report.after.download_bytes, optimized(town()).report.after.download_bytes * 2 / 3);
  EXPECT_FALSE(web.row("house_59").is_null());
  EXPECT_CONTAINS(web.report.allowed, "surfaces within");
}

TEST(Presets, EngineNeedsNoExtensionAndLeavesColoursOnTheirMaterials) {
  const Result packed =
      optimized(town(), {.merge = false, .compression = Compression::meshopt, .texture_format = TextureFormat::webp});
  const Result result = optimized(town(), options_of(Preset::engine));
  EXPECT_TRUE(result.document.root["extensionsRequired"].items().empty());
  EXPECT_LT(result.draws(), result.report.before.draws);
  EXPECT_EQ(result.report.allowed, "");
  for (size_t mesh = 0; mesh < result.document.meshes.size(); ++mesh)
    EXPECT_FALSE(result.document.stream(result.primitive(mesh), "COLOR_0"));
  const Result unpacked = optimized(packed.glb, options_of(Preset::engine));
  EXPECT_FALSE(unpacked.document.requires_extension(gltf::kMeshopt) ||
               unpacked.document.requires_extension(gltf::kWebp));
}

TEST(Presets, UnderWebABeamStaysJustUnderItsFloorAndOnlyThosePayForIt) {
  Builder builder;
  Random random(1);
  Shape steel = samples::spindle({0, 30, 0}, vec3(9), 1).plain();
  steel.add(column(4, 1, 0.5F).plain(), translation({0, 0.4996, 0}));
  builder.node("floor", painted(builder, random, column(4, 10, 1)));
  builder.node("steel", painted(builder, random, steel));
  const Result result = optimized(builder, options_of(Preset::web));
  const scene::Survey survey = scene::survey(result.document);
  std::set<double> tops;
  for (Id i = 0; i < survey.topology_of(survey.draws.at(0).geometry).triangles(); ++i) {
    for (const dvec3& corner : scene::triangle_of(result.document, survey, {0, 0, i}).corners) {
      if (std::abs(corner.y - 1) < 0.1) tops.insert(corner.y);
    }
  }
  ASSERT_EQ(tops.size(), 2);
  EXPECT_NEAR(*tops.rbegin() - *tops.begin(), 0.0004, 0.0003);
  EXPECT_GT(scene::read_allowances(result.document).vertices.value_or(0), 0.002);
}

TEST(Presets, StreamsForADownloadDecodeToTheSameBytes) {
  for (uint32_t seed = 0; seed < 60; ++seed) {
    Random random(seed);
    const size_t stride = size_t{4} << seed % 6;
    std::vector<uint8_t> bytes(stride * static_cast<size_t>(random.whole(1, 700)));
    // Bursts of noise between still stretches reach every mode of a group.
    for (size_t i = 0; i < bytes.size(); ++i)
      bytes[i] = static_cast<uint8_t>(i / stride / 17 % (seed % 20 + 1) == 0 ? random.whole(0, 255)
                                                                             : random.whole(0, seed % 2 == 0 ? 0 : 1));
    Json packing;
    const Bytes packed =
        gltf::encode_meshopt(bytes, stride, {.mode = gltf::MeshoptMode::attributes, .is_for_download = true}, packing);
    gltf::Allowance allowance(0);
    gltf::View view;
    gltf::decode_meshopt(packed.span(), packing, allowance, view);
    EXPECT_TRUE(std::ranges::equal(view.bytes.span(), bytes)) << seed;
  }
}

}  // namespace
}  // namespace muster::test
