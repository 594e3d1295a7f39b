#include "gltf/links.hpp"

#include "base/error.hpp"

namespace muster::gltf {

void read_links(Document& document) {
  if (!document.root["asset"]["extras"].has(kLinks)) return;
  Json& asset = document.root.edit("asset");
  const Json record = asset.edit("extras").take(kLinks);
  asset.drop_if_empty("extras");
  within("asset.extras.muster_links", [&] {
    auto& same_rows = document.same_rows.emplace();
    for (const Json& link : record["rows"].items())
      same_rows.push_back({{{link.at(0).id(), link.at(1).id()}, {link.at(2).id(), link.at(3).id()}}});
    // Another tool may have numbered the nodes anew.
    if (record["nodeCount"].id() != document.nodes.size()) return;
    const auto node_at = [&](const Json& index) -> Node& {
      if (index.id() >= document.nodes.size())
        throw Error("it names a node that the file does not have", "optimize the source again");
      return document.nodes[index.id()];
    };
    for (const Json& link : record["nodes"].items()) node_at(link.at(0)).row = {link.at(1).id(), link.at(2).id()};
    for (const Json& index : record["helpers"].items()) node_at(index).is_helper = true;
  });
}

Json links_of(const Document& document) {
  Json::Array nodes;
  Json::Array helpers;
  for (size_t i = 0; i < document.nodes.size(); ++i) {
    if (const std::optional<TableRow> row = document.nodes[i].row)
      nodes.push_back(Json::array({i, row->table, row->row}));
    if (document.nodes[i].is_helper) helpers.emplace_back(i);
  }
  if (!document.same_rows && helpers.empty()) return {};
  const Json rows = Json::map(document.same_rows.value_or(std::vector<std::array<TableRow, 2>>()),
                              [](const std::array<TableRow, 2>& pair) {
                                return Json::array({pair[0].table, pair[0].row, pair[1].table, pair[1].row});
                              });
  return Json::object({{"nodeCount", document.nodes.size()},
                       {"nodes", std::move(nodes)},
                       {"rows", rows},
                       {"helpers", std::move(helpers)}});
}

}  // namespace muster::gltf
