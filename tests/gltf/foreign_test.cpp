// What engines and unknown extensions rely on stays whole.

#include "edit.hpp"
#include "gltf/read.hpp"
#include "samples/scenes.hpp"
#include "support.hpp"

namespace muster::test {
namespace {

Builder named_parts(const std::vector<std::string>& names) {
  Builder builder;
  Random random(1);
  add_parts(builder, static_cast<int>(names.size()),
            [&](int i) { return painted(builder, random, column(4 + i, 1, 1)); });
  for (size_t i = 0; i < names.size(); ++i) builder.document.nodes[i].name = names[i];
  return builder;
}

Builder parts() { return named_parts({"a", "b", "c", "d", "e", "f"}); }

Builder with_extension(Builder builder, std::string_view name, std::string_view body) {
  gltf::edit_extension(builder.document.root, name) = json(body);
  return builder;
}

/// What a tool makes of the model that does not see the extension, and then puts it back.
Bytes optimized_blindly(const Builder& builder, std::string_view name, const Options& options = {}) {
  Builder blind = builder;
  const Json body = gltf::take_extension(blind.document.root, name);
  return edited(Bytes::from(optimize(blind.glb().span(), options).bytes),
                [&](Json& root) { gltf::edit_extension(root, name) = body; });
}

TEST(Engines, NodesThatAreReadByNameKeepTheirMeshes) {
  const std::vector<std::string> read = {"Floor-col",    "Wall-colonly.001", "Ramp_convcol",
                                         "Walk-navmesh", "Crate$rigid",      "UCX_Rock_01",
                                         "Rock",         "Tree_LOD0",        "Tree_LOD1"};
  std::vector<std::string> names = {"Protocol", "front_wheel", "Colonnade"};
  extend(names, read);
  const Builder builder = named_parts(names);
  const Result result = optimized(builder);
  EXPECT_EQ(result.draws_for("engine-name"), read.size());
  EXPECT_EQ(result.draws(), read.size() + 1);
  for (const std::string& name : read)
    EXPECT_TRUE(result.node(name) != nullptr && result.node(name)->mesh != kNone) << name;

  const Result merged = optimized(builder, {.engine_names = false});
  EXPECT_EQ(merged.draws(), 1);
  EXPECT_EQ(kinds_of(compared(builder.glb(), merged.glb)), "scene");
}

TEST(Engines, ALoneLodIsNoSet) { EXPECT_EQ(optimized(named_parts({"Rock_LOD0", "Tree_LOD0"})).draws(), 1); }

TEST(Engines, GodotsSingleRootStaysNodeZero) {
  Builder builder;
  Random random(1);
  const Id root = builder.node("Level", kNone);
  add_parts(builder, 4, [&](int i) { return painted(builder, random, column(4 + i, 1, 1)); }, root);
  builder.animate(1, "translation", {0, 0, 0, 0, 1, 0}, 3);
  const Bytes blind = Bytes::from(optimize(builder.glb().span()).bytes);
  builder.document.root.edit("extensionsUsed") = Json::array({"GODOT_single_root"});
  for (const bool skins : {false, true}) {
    const Result result = optimized(builder, {.rigid_to_skin = skins});
    EXPECT_EQ(result.draws(), skins ? 1 : 2);
    EXPECT_EQ(result.document.scenes[0]["nodes"], Json::array({0}));
    EXPECT_EQ(result.document.nodes[0].name, "Level");
  }
  EXPECT_EQ(kinds_of(compared(builder.glb(), blind)), "extension");
}

TEST(Foreign, Vrm0MaterialsKeepTheirNumbersAndUsers) {
  const Builder builder = with_extension(parts(), "VRM", R"({"materialProperties": [{"shader": "VRM/MToon"}]})");
  const Result result = optimized(builder);
  for (Id i = 0; i < 6; ++i) {
    EXPECT_EQ(result.document.materials.at(i).name, builder.document.materials[i].name);
    EXPECT_EQ(result.primitive(i).material, i);
  }
  EXPECT_EQ(kinds_of(compared(builder.glb(), optimized_blindly(builder, "VRM"))), "extension");
}

TEST(Foreign, AMaterialThatAPointerNamesIsStillDrawn) {
  const Builder builder = with_extension(parts(), "KHR_interactivity", R"({"pointer": "/materials/3/emissiveFactor"})");
  const Result result = optimized(builder);
  EXPECT_EQ(result.draws(), 2);
  EXPECT_EQ(result.primitive(result.node("d")->mesh).material, 3);
  EXPECT_EQ(kinds_after(builder,
                        [](Builder& changed) {
                          changed.primitive(3).material =
                              append(changed.document.materials, gltf::Material(changed.document.materials[3]));
                        }),
            "extension");
}

TEST(Foreign, AnIndexMayBeAFloatAStringAKeyOrAName) {
  for (const char* body :
       {R"({"nodes": [4.0]})", R"({"node": "4"})", R"({"nodes": {"4": true}})", R"({"target": "e"})"}) {
    SCOPED_TRACE(body);
    const Builder builder = with_extension(parts(), "ACME_lod", body);
    const Result result = optimized(builder);
    ASSERT_GT(result.document.nodes.size(), 4);
    EXPECT_EQ(result.document.nodes[4].name, "e");
    EXPECT_NE(result.document.nodes[4].mesh, kNone);
    EXPECT_EQ(kinds_of(compared(builder.glb(), optimized_blindly(builder, "ACME_lod"))), "extension");
  }
}

std::vector<Options> codecs() {
  return {{.compression = Compression::meshopt},
          {.compression = Compression::draco},
          {.quantize = 0.001},
          {.compression = Compression::meshopt, .quantize = 0.001}};
}

void expect_same_mesh(const gltf::Document& before, Id mesh, const gltf::Document& after, Id new_mesh) {
  const gltf::Primitive& a = before.meshes[mesh].primitives[0];
  const gltf::Primitive& b = after.meshes[new_mesh].primitives[0];
  EXPECT_EQ(after.stream(b, "POSITION").hash(), before.stream(a, "POSITION").hash());
  EXPECT_EQ(after.stream(b.indices).hash(), before.stream(a.indices).hash());
}

TEST(Foreign, NoCodecTouchesAMeshThatIsPointedAt) {
  const Builder builder = with_extension(parts(), "OMI_physics_shape", R"({"shapes": [{"trimesh": {"mesh": 1}}]})");
  for (const Options& options : codecs())
    expect_same_mesh(builder.document, 1, optimized(builder, options).document, 1);
  const Bytes blind = optimized_blindly(builder, "OMI_physics_shape", {.merge = false, .quantize = 0.001});
  EXPECT_EQ(kinds_of(compared(builder.glb(), blind)), "extension");
}

TEST(Foreign, CornersKeepTheirOrderUnderAnExtension) {
  Builder builder = parts();
  gltf::edit_extension(builder.primitive(2).rest, "ACME_edge_visibility") = json(R"({"hard": true})");
  for (const Options& options : codecs()) {
    const Result result = optimized(builder, options);
    expect_same_mesh(builder.document, 2, result.document, result.node("c")->mesh);
  }
  EXPECT_EQ(kinds_after(builder,
                        [](Builder& changed) {
                          Ids indices = column(6, 1, 1).indices;
                          std::rotate(indices.begin(), indices.begin() + 1, indices.begin() + 3);
                          changed.primitive(2).indices = changed.accessor(indices, {Component::u32});
                        }),
            "extension");
}

TEST(Foreign, TheBoundsOfDataThatAnExtensionSuppliesStay) {
  const auto splats = [](int extent) {
    return Bytes::from(
        text(R"({{"asset": {{"version": "2.0"}}, "extensionsUsed": ["ACME_splats"], "scenes": [{{"nodes": [0]}}],
      "nodes": [{{"mesh": 0}}], "meshes": [{{"primitives": [{{"mode": 0, "attributes": {{"POSITION": 0}},
      "extensions": {{"ACME_splats": {{}}}}}}]}}], "accessors": [{{"componentType": 5126, "type": "VEC3", "count": 9,
      "min": [0, 0, 0], "max": [{0}, {0}, {0}]}}]}})",
             extent));
  };
  const Bytes output = Bytes::from(optimize(splats(7).span(), {.verify = true}).bytes);
  EXPECT_EQ(Json::parse(gltf::open_container(output).json)["accessors"].at(0)["max"].hash(), json("[7, 7, 7]").hash());
  EXPECT_EQ(kinds_of(compared(splats(7), splats(0))), "extension");
}

TEST(Foreign, AFileThatAnExtensionNamesComesAlong) {
  const Path folder = scratch();
  save(folder / "in/room.gltf",
       with_extension(parts(), "EXT_lights_ies", R"({"lights": [{"uri": "ies/desk%20lamp.ies"}]})"));
  save(folder / "in/ies/desk lamp.ies", "IESNA");
  save(folder / "taken/ies/desk lamp.ies", "another lamp");
  for (const char* output : {"out/room.glb", "taken/room.gltf"}) {
    optimize(folder / "in/room.gltf", folder / output, {.verify = true});
    EXPECT_EQ(describe(verify(folder / "in/room.gltf", folder / output)), "");
  }
  EXPECT_EQ(content_of(folder / "out/ies/desk lamp.ies"), "IESNA");
  EXPECT_EQ(content_of(folder / "taken/ies/desk lamp.ies"), "another lamp");

  save(folder / "out/ies/desk lamp.ies", "changed");
  EXPECT_EQ(kinds_of(verify(folder / "in/room.gltf", folder / "out/room.glb")), "extension");
  std::filesystem::remove(folder / "out/ies/desk lamp.ies");
  EXPECT_EQ(kinds_of(verify(folder / "in/room.gltf", folder / "out/room.glb")), "extension");
}

TEST(Foreign, AFileOutsideTheRootIsNotTakenAlong) {
  const Path folder = scratch();
  save(folder / "in/room.gltf",
       with_extension(parts(), "EXT_lights_ies", R"({"lights": [{"uri": "../private.ies"}]})"));
  save(folder / "private.ies", "IESNA");
  EXPECT_CONTAINS(error_of([&] { optimize(folder / "in/room.gltf", folder / "out/room.glb"); }), "--root");
  optimize(folder / "in/room.gltf", folder / "out/room.glb", {.root = folder});
  EXPECT_EQ(content_of(folder / "out/private.ies"), "IESNA");
}

TEST(Foreign, AnImageKeepsItsLicence) {
  Builder builder =
      with_extension(samples::town(1, {.houses = 9, .facades = 4, .trees = 0, .glass = false}), gltf::kXmp,
                     R"({"packets": [{"@context": {"dc": "http://purl.org/dc/elements/1.1/"}, "dc:rights": "CC0"}]})");
  gltf::edit_extension(builder.document.images[1].rest, gltf::kXmp) = json(R"({"packet": 0})");
  const Result result = optimized(builder);
  EXPECT_EQ(std::ranges::count_if(result.document.images,
                                  [](const gltf::Image& image) { return image.rest.has("extensions"); }),
            1);
  EXPECT_EQ(kinds_after(builder, [](Builder& changed) { changed.document.images[1].rest = {}; }), "extension");
}

TEST(Foreign, ATilesetListsTheExtensionsThatItsTilesGain) {
  const Path folder = scratch();
  save(folder / "in/a.glb", parts());
  save_tileset(folder / "in/tileset.json", {"a.glb"},
               json(R"({"extensions": {"3DTILES_content_gltf": {"extensionsUsed": ["ACME_x"]}}})"));
  optimize(folder / "in/tileset.json", folder / "out", {.compression = Compression::meshopt});
  const Json lists = json(content_of(folder / "out/tileset.json"))["extensions"]["3DTILES_content_gltf"];
  EXPECT_EQ(lists["extensionsUsed"], Json::array({"ACME_x", gltf::kMeshFeatures, gltf::kMeshopt, gltf::kMetadata}));
  EXPECT_EQ(lists["extensionsRequired"], Json::array({gltf::kMeshopt}));
  EXPECT_EQ(describe(verify(folder / "in/tileset.json", folder / "out")), "");
  save(folder / "out/tileset.json", content_of(folder / "in/tileset.json"));
  EXPECT_EQ(kinds_of(verify(folder / "in/tileset.json", folder / "out")), "extension");
}

TEST(KeepMaterial, MaterialsStayApartAndNamedWhileTheirUsersMerge) {
  Builder builder;
  for (const char* name : {"Seat", "Back", "Legs", "Spare"})
    builder.document.materials[builder.material(vec4(1))].name = name;
  add_parts(builder, 9, [&](int i) { return builder.mesh(column(4 + i, 1, 1), static_cast<Id>(i % 3)); });
  EXPECT_EQ(optimized(builder).draws(), 1);
  EXPECT_EQ(optimized(builder, {.keep_materials = {"B*"}}).draws(), 2);
  const Result result = optimized(builder, {.keep_materials = {"*"}});
  EXPECT_EQ(result.draws(), 3);
  ASSERT_EQ(result.document.materials.size(), 4);
  for (Id i = 0; i < 3; ++i)
    EXPECT_EQ(result.document.materials[result.primitive(i).material].name, builder.document.materials[i].name);
}

TEST(Keep, APatternThatMatchesNothingNamesTheNearMiss) {
  const Report report = optimized(named_parts({"Door_A", "Wall"}), {.keep = {"door_*", "Wall"}}).report;
  ASSERT_EQ(report.patterns.size(), 2);
  EXPECT_EQ(report.patterns[0].matches, 0);
  EXPECT_CONTAINS(report.patterns[0].near_miss, "Door_A");
  EXPECT_EQ(report.patterns[1].matches, 1);
}

}  // namespace
}  // namespace muster::test
