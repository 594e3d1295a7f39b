#include "gltf/metadata.hpp"
#include "support.hpp"

namespace muster::test {
namespace {

Builder with_extras(const std::vector<std::string_view>& extras) {
  Builder builder;
  Random random(1);
  add_parts(builder, static_cast<int>(extras.size()),
            [&](int i) { return painted(builder, random, column(3 + i, 1, 1)); });
  for (size_t i = 0; i < extras.size(); ++i) builder.document.nodes[i].rest.edit("extras") = json(extras[i]);
  return builder;
}

const Json& property(const Result& result, std::string_view id) {
  return gltf::extension(result.document.root, gltf::kMetadata)["schema"]["classes"]["muster_object"]["properties"][id];
}

TEST(Table, ScalarsAreTypedColumnsUnderTheirOwnKeys) {
  const Result result = optimized(with_extras(
      {R"({"year": 1950, "height": 3.25, "gml:id": "café", "listed": true, "guid": 9007199254740993, "tags": ["a"]})",
       R"({"year": -7, "height": 2, "gml:id": "", "listed": false, "guid": 1, "tags": {"b": null}})"}));
  EXPECT_EQ(property(result, "year")["componentType"], Json("INT32"));
  EXPECT_EQ(property(result, "height")["componentType"], Json("FLOAT64"));
  EXPECT_EQ(property(result, "listed")["type"], Json("BOOLEAN"));
  EXPECT_EQ(property(result, "gml_id")["name"], Json("gml:id"));
  EXPECT_EQ(result.row("part_0")["guid"], Json(9007199254740993));
  EXPECT_EQ(result.row("part_0")["gml:id"], Json("café"));
  EXPECT_EQ(result.row("part_1")["tags"], Json(R"({"b":null})"));
}

TEST(Table, AbsentValuesStayAbsent) {
  const Result result = optimized(with_extras({R"({"flag": false, "note": "", "count": 0})", "{}"}));
  EXPECT_EQ(
      result.row("part_0").hash(),
      json(R"({"name": "part_0", "flag": false, "note": "", "count": 0, "muster_material": "material_0"})").hash());
  EXPECT_EQ(result.row("part_1").hash(), json(R"({"name": "part_1", "muster_material": "material_1"})").hash());
}

TEST(Table, MixedTypesLoseNothing) {
  const Result result = optimized(with_extras(
      {R"({"code": 5, "size": 1})", R"({"code": "5", "size": null})", R"({"code": true, "size": [2]})", R"("text")"}));
  EXPECT_EQ(result.row("part_0")["muster_rest"], Json(R"({"extras":{"code":5}})"));
  EXPECT_EQ(result.row("part_0")["size"], Json(1));
  EXPECT_EQ(result.row("part_1")["code"], Json("5"));
  EXPECT_EQ(result.row("part_2")["muster_rest"], Json(R"({"extras":{"code":true,"size":[2]}})"));
  EXPECT_EQ(result.row("part_3")["muster_rest"], Json(R"({"nodeExtras":"text"})"));
}

TEST(Table, KeysThatClashWithOursOrEachOtherKeepTheirValues) {
  const Result result = optimized(with_extras({R"({"a b": 1, "a_b": 2, "muster_material": "mine", "": 4})", "{}"}));
  EXPECT_FALSE(property(result, "a_b").has("name"));
  EXPECT_EQ(result.row("part_0")["a b"], Json(1));
  EXPECT_EQ(result.row("part_0")["muster_material"], Json("mine"));
}

TEST(Table, RareKeysDoNotMakeTheTableQuadratic) {
  Builder builder;
  const Id mesh = builder.mesh(panel(1).plain(), kNone);
  for (int i = 0; i < 3000; ++i)
    builder.node(text("n{}", i), mesh, at({0, 0, 0.01 * i}), kNone, Json::object({{text("key_{}", i), i}}));
  EXPECT_LT(optimized(builder).report.after.bytes, 2'000'000);
}

TEST(Table, NamesHierarchyAndGroupExtrasCanBeRecovered) {
  Builder builder;
  Random random(1);
  const Id floor = builder.node("floor", kNone, {}, kNone, json(R"({"level": 2})"));
  const Id mesh = painted(builder, random, column(4, 1, 1));
  builder.document.meshes[mesh].name = "box";
  builder.document.meshes[mesh].rest.edit("extras") = json(R"({"maker": "acme", "finish": "matt"})");
  builder.node("", mesh, {}, floor);
  builder.node("inner", mesh, at({3, 0, 0}), floor, json(R"({"name": "shown", "finish": "gloss"})"));
  const Result result = optimized(builder);
  EXPECT_EQ(result.document.nodes.size(), 1);

  const Json unnamed = gltf::read_row(result.document, 0, 0);
  EXPECT_EQ(unnamed["name"], Json("floor"));
  EXPECT_EQ(unnamed["muster_node"], Json(""));
  EXPECT_EQ(unnamed["muster_mesh"], Json("box"));
  EXPECT_EQ(unnamed["maker"], Json("acme"));
  const Json renamed = result.row("shown");
  EXPECT_EQ(renamed["muster_node"], Json("inner"));
  EXPECT_EQ(renamed["finish"], Json("gloss"));
  EXPECT_EQ(renamed["muster_rest"], Json(R"({"meshExtras":{"finish":"matt"}})"));
  EXPECT_EQ(gltf::read_row(result.document, 0, renamed["muster_parent"].id())["level"], Json(2));
}

TEST(Table, OwnIdsKeepResolvingAndComeFirst) {
  Builder builder;
  Random random(1);
  add_parts(builder, 4, [&](int i) {
    const Id mesh = painted(builder, random, panel(1));
    // Tutorials use a type that glTF forbids here.
    const Id ids = builder.accessor(Ids(4, static_cast<Id>(3 - i)), {Component::u32});
    builder.primitive(mesh).attributes.push_back({"_FEATURE_ID_0", ids});
    gltf::edit_extension(builder.primitive(mesh).rest, gltf::kMeshFeatures) =
        json(R"({"featureIds": [{"featureCount": 1, "attribute": 0, "propertyTable": 0}]})");
    return mesh;
  });
  builder.document.views.push_back({Bytes::from(Ids{10, 11, 12, 13})});
  gltf::edit_extension(builder.document.root, gltf::kMetadata) = json(R"({
    "schema": {"id": "s", "classes": {"lot": {"properties": {"name": {"type": "SCALAR", "componentType": "UINT32"}}}}},
    "propertyTables": [{"class": "lot", "count": 4, "properties": {"name": {"values": 0}}}]})");
  builder.document.nodes[1].rest.edit("extras") = json(R"({"muster_has_roof": false, "lit": true})");
  Builder clashing = builder;
  clashing.document.nodes[2].rest.edit("extras") = json(R"({"node_name": "its own"})");
  const Json row = gltf::read_row(optimized(clashing).document, 1, 2);
  EXPECT_EQ(row["node_name"], Json("its own"));
  EXPECT_EQ(row["node_node_name"], Json("part_2"));
  const Result result = optimized(builder);
  EXPECT_EQ(gltf::read_row(result.document, 1, 1)["muster_has_roof"], Json(false));
  EXPECT_EQ(result.draws(), 1);
  EXPECT_EQ(gltf::extension(result.primitive().rest, gltf::kMeshFeatures)["featureIds"].at(0),
            json(R"({"featureCount": 4, "attribute": 0, "propertyTable": 0})"));
  EXPECT_EQ(gltf::read_row(result.document, 1, 2)["node_name"], Json("part_2"));
}

TEST(Survival, CamerasLightsMarkersMorphsAndCopyrightStay) {
  Builder builder;
  Random random(1);
  const Id group = builder.node("group", kNone, at({1, 2, 3}, 1));
  add_parts(builder, 4, [&](int) { return painted(builder, random, panel(1)); }, group);
  gltf::Document& document = builder.document;
  document.root.edit("asset").edit("copyright") = "2027";
  document.cameras.push_back(json(R"({"type": "perspective", "perspective": {"yfov": 1, "znear": 0.1}})"));
  gltf::edit_extension(document.root, "KHR_lights_punctual") = json(R"({"lights": [{"type": "point"}]})");
  document.nodes[1].camera = 0;
  gltf::edit_extension(document.nodes[2].rest, "KHR_lights_punctual").edit("light") = 0;
  builder.primitive(3).targets = {
      {{"POSITION", builder.accessor(std::vector<vec3>(4, {0, 1, 0}), {Component::f32, 3})}}};
  builder.animate(4, "weights", {0, 1}, 1);
  builder.node("spawn", kNone, at({9, 0, 0}), group, json(R"({"team": 2})"));
  const Result result = optimized(builder);
  EXPECT_EQ(result.draws(), 2);
  EXPECT_EQ(result.draws_for("morphs"), 1);
  EXPECT_EQ(result.node("spawn")->rest["extras"]["team"], Json(2));
  EXPECT_EQ(result.node("part_0")->camera, 0);
  EXPECT_EQ(result.node("part_2"), nullptr);
  EXPECT_EQ(result.document.root["asset"]["copyright"], Json("2027"));
}

TEST(Survival, WhatAnUnknownExtensionCouldPointAtKeepsItsNumber) {
  Builder builder;
  Random random(1);
  add_parts(builder, 10, [&](int i) { return painted(builder, random, column(3 + i, 1, 1)); });
  const Id data = builder.accessor(std::vector<float>{4, 2}, {});
  const Json payload = Json::object({{"accessor", data}, {"node", 7}});
  gltf::edit_extension(builder.document.nodes[2].rest, "ACME_physics") = payload;
  const Result result = optimized(builder);
  EXPECT_EQ(result.draws(), 3);
  EXPECT_EQ(result.draws_for("unknown-extension"), 2);
  EXPECT_EQ(gltf::extension(result.node("part_2")->rest, "ACME_physics"), payload);
  EXPECT_EQ(result.document.nodes.at(7).name, "part_7");
  EXPECT_EQ(result.document.stream(data).get<1>(0).x, 4);
}

TEST(Survival, AFileThatDrawsNothingIsNotPruned) {
  Builder builder;
  builder.document.scenes.clear();
  builder.document.root.take("scene");
  builder.mesh(panel(1), builder.material(vec4(1)));
  EXPECT_EQ(optimized(builder).document.meshes.size(), 1);
}

}  // namespace
}  // namespace muster::test
