#include "optimizer/metadata/batch_table.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "scene/survey.hpp"

namespace muster::optimizer {
namespace {

using gltf::Document;

// A batch table has a value for every key in every row.
constexpr size_t kMostValues = 20'000'000;

/// The first node behind each batch id that the primitives have already; empty if an id is out of range.
Ids nodes_of_own_ids(const Document& document, const scene::Survey& survey, size_t batch_length) {
  Ids nodes(batch_length, kNone);
  for (const scene::Draw& draw : survey.draws) {
    const Stream ids = document.stream(scene::primitive_of(document, draw), "_BATCHID");
    for (const Id vertex : ids ? survey.topology_of(draw.geometry).vertices : Ids()) {
      const float id = std::round(ids.get<1>(vertex).x);
      if (!(id >= 0 && id < static_cast<float>(batch_length))) return {};
      Id& node = nodes[static_cast<size_t>(id)];
      if (node == kNone) node = draw.node;
    }
  }
  return nodes;
}

Ids number_nodes(Document& document, const scene::Survey& survey) {
  Ids nodes = ids_where(survey.order, [&](Id node) { return document.nodes[node].mesh != kNone; });
  for (size_t row = 0; row < nodes.size(); ++row) {
    Id& mesh = document.nodes[nodes[row]].mesh;
    mesh = append(document.meshes, gltf::Mesh(document.meshes[mesh]));
    for (gltf::Primitive& primitive : document.meshes[mesh].primitives) {
      const size_t count = document.stream(primitive, "POSITION").count;
      gltf::Accessor ids = gltf::Accessor::over(Bytes::from(std::vector{static_cast<float>(row)}), {}, count);
      ids.stream.stride = 0;  // one value stands for all
      std::erase_if(primitive.attributes,
                    [](const gltf::Attribute& attribute) { return attribute.name == "_BATCHID"; });
      primitive.attributes.push_back({"_BATCHID", append(document.accessors, std::move(ids))});
    }
  }
  return nodes;
}

Json make_table(const Document& document, const scene::Survey& survey, const Ids& nodes) {
  Json::Object columns;
  Numbering keys;
  for (size_t row = 0; row < nodes.size(); ++row) {
    if (nodes[row] == kNone) continue;
    const auto set = [&](const std::string& key, const Json& value) {
      const auto [column, is_new] = keys.add(hash_of(key));
      if (is_new && keys.size() * nodes.size() > kMostValues)
        fail("the batch table would have over {} values", kMostValues);
      if (is_new)
        columns.emplace_back(key == "extensions" || key == "extras" || key == "HIERARCHY" ? "node_" + key : key,
                             Json::Array(nodes.size()));
      columns[column].second.edit_items()[row] = value;
    };
    const gltf::Node& node = document.nodes[nodes[row]];
    Json name;
    for (Id above = nodes[row]; above != kNone && name.is_null(); above = survey.nodes[above].parent) {
      name = document.nodes[above].rest["extras"]["name"];
      if (name.is_null() && !document.nodes[above].name.empty()) name = document.nodes[above].name;
    }
    set("name", name);
    for (const auto& [key, value] : document.meshes[node.mesh].rest["extras"].members()) {
      if (key != "name" || node.name.empty()) set(key, value);
    }
    for (const auto& [key, value] : node.rest["extras"].members()) set(key, value);
  }
  return columns;
}

}  // namespace

void add_batch_table(Document& document, tiles::Tile& tile) {
  if (!within("batchTable", [&] { return tile.batch.parse(); }).members().empty()) return;
  const auto is_named = [](const gltf::Node& node) { return !node.name.empty() || node.rest["extras"].is_object(); };
  if (std::ranges::none_of(document.nodes, is_named)) return;
  const scene::Survey survey = scene::survey(document);
  if (survey.draws.empty()) return;
  Json features = within("featureTable", [&] { return tile.features.parse(); });
  if (!features["BATCH_LENGTH"].is_null() && !features["BATCH_LENGTH"].is_number()) return;
  const size_t batch_length = features["BATCH_LENGTH"].id(0);
  if (batch_length > kMostValues) return;
  const Ids nodes =
      batch_length > 0 ? nodes_of_own_ids(document, survey, batch_length) : number_nodes(document, survey);
  if (nodes.empty()) return;
  features.edit("BATCH_LENGTH") = nodes.size();
  tile.features.json = Bytes::from(features.dump());
  tile.batch = {Bytes::from(make_table(document, survey, nodes).dump()), {}};
}

}  // namespace muster::optimizer
