#include "optimizer/emit/nodes.hpp"

#include <algorithm>
#include <ranges>

#include "gltf/extensions.hpp"

namespace muster::optimizer {
namespace {

using gltf::Document;

/// Gives each node a mesh of the parts that stay on it. Returns which nodes lost their whole mesh.
std::vector<bool> strip_meshes(Document& document, const PlannedParts& planned, const std::vector<bool>& is_batched) {
  std::vector<bool> emptied(document.nodes.size());
  Numbering remainders;
  Ids meshes;
  for (Id first = 0; first < planned.size();) {
    const Id node_id = planned.input.draw(first).node;
    gltf::Node& node = document.nodes[node_id];
    const auto count = static_cast<Id>(document.meshes[node.mesh].primitives.size());
    Hash key = hash_of(node.mesh);
    size_t staying = 0;
    bool is_changed = false;
    for (Id part = first; part < first + count; ++part) {
      staying += is_batched[part] ? 0 : 1;
      is_changed = is_changed || is_batched[part] || planned[part].material != planned.input.primitive(part).material;
      key = hash_of(key, static_cast<bool>(is_batched[part]), planned[part].material);
    }
    if (staying == 0) {
      emptied[node_id] = true;
      node.mesh = node.skin = kNone;
      node.rest.take("weights");
      gltf::take_extension(node.rest, gltf::kInstancing);
    } else if (is_changed) {
      const auto [number, is_new] = remainders.add(key);
      if (is_new) {
        gltf::Mesh mesh{document.meshes[node.mesh].name, {}, document.meshes[node.mesh].rest};
        for (Id part = first; part < first + count; ++part) {
          if (!is_batched[part])
            mesh.primitives.emplace_back(planned.input.primitive(part)).material = planned[part].material;
        }
        meshes.push_back(append(document.meshes, std::move(mesh)));
      }
      node.mesh = meshes[number];
    }
    first += count;
  }
  return emptied;
}

/// A node that was empty from the start is a marker, and stays.
void remove_idle_nodes(Document& document, const PlannedParts& planned, std::vector<bool> emptied) {
  std::vector<gltf::Node>& nodes = document.nodes;
  for (const Id id : std::views::reverse(planned.input.survey.order)) {
    gltf::Node& node = nodes[id];
    if (std::erase_if(node.children, [&](Id child) { return nodes[child].removed; }) > 0) emptied[id] = true;
    const bool has_job =
        node.mesh != kNone || node.camera != kNone || !node.children.empty() ||
        planned.analysis.hierarchy.held_nodes[id] ||
        std::ranges::any_of(node.rest.members(), [](const Json::Member& member) { return member.first != "extras"; });
    if (emptied[id] && !has_job) node = {.removed = true};
  }
  for (Json& scene : document.scenes) {
    if (!scene["nodes"].is_array()) continue;
    std::erase_if(scene.edit("nodes").edit_items(), [&](const Json& root) { return nodes[root.id()].removed; });
    scene.drop_if_empty("nodes");
  }
}

}  // namespace

void strip_nodes(Document& document, const Plan& plan) {
  const PlannedParts& planned = plan.parts;
  const std::vector<bool> is_batched = plan.batched_parts();
  remove_idle_nodes(document, planned, strip_meshes(document, planned, is_batched));
  for (Id id = 0; id < planned.size(); ++id) {
    if (is_batched[id]) continue;
    gltf::Mesh& mesh = document.meshes[document.nodes[planned.input.draw(id).node].mesh];
    for (size_t slot = 0; planned.is_ordered(id) && slot < mesh.primitives.size(); ++slot)
      mesh.primitives[slot].keeps_order = true;
    mesh.needs_load_order = mesh.needs_load_order || planned[id].needs_load_order;
    mesh.coarsest_step = std::min(mesh.coarsest_step, planned[id].coarsest_step);
  }
}

void attach_batches(Document& document, const scene::Survey& survey, const BatchNodes& batch_nodes) {
  for (const auto& [node, space] : batch_nodes.nodes) {
    if (space.anchor != kNone || document.foreign.has_single_root) {
      document.nodes[space.anchor == kNone ? 0 : space.anchor].children.push_back(node);
      continue;
    }
    for (const Id scene : survey.scene_sets[space.scenes])
      document.scenes[scene].edit("nodes").edit_items().emplace_back(node);
  }
}

}  // namespace muster::optimizer
