#include "gltf/repair.hpp"

#include "gltf/extensions.hpp"

namespace muster::gltf {
namespace {

bool is_index_below(const Json& value, size_t count) {
  return value.is_number() && value.number() >= 0 && value.number() < static_cast<double>(count);
}

/// UniGLTF lists a root under a parent that is in no scene. Viewers never reach that parent.
void detach_roots(Document& document) {
  std::vector<Node>& nodes = document.nodes;
  Ids pending;
  for (const Json& scene : document.scenes) {
    for (const Json& root : scene["nodes"].items()) {
      if (is_index_below(root, nodes.size())) pending.push_back(static_cast<Id>(root.number()));
    }
  }
  std::vector<bool> is_root(nodes.size());
  for (const Id root : pending) is_root[root] = true;
  std::vector<bool> is_shown(nodes.size());
  for (size_t i = 0; i < pending.size(); ++i) {
    const Id node = pending[i];
    if (node >= nodes.size() || is_shown[node]) continue;
    is_shown[node] = true;
    pending.insert(pending.end(), nodes[node].children.begin(), nodes[node].children.end());
  }
  for (size_t node = 0; node < nodes.size(); ++node) {
    if (!is_shown[node])
      std::erase_if(nodes[node].children, [&](Id child) { return child < nodes.size() && is_root[child]; });
  }
}

/// A tool that prunes materials without knowing variants leaves mappings that lead nowhere.
void drop_dangling_variants(Document& document) {
  for (Mesh& mesh : document.meshes) {
    for (Primitive& primitive : mesh.primitives) {
      if (extension(primitive.rest, kVariants)["mappings"].items().empty()) continue;
      Json::Array& mappings = edit_extension(primitive.rest, kVariants).edit("mappings").edit_items();
      std::erase_if(mappings, [&](const Json& mapping) {
        return !is_index_below(mapping["material"], document.materials.size());
      });
      if (mappings.empty()) take_extension(primitive.rest, kVariants);
    }
  }
}

}  // namespace

void repair_references(Document& document) {
  detach_roots(document);
  drop_dangling_variants(document);
}

}  // namespace muster::gltf
