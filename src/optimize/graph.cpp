#include "optimize/graph.hpp"

#include <algorithm>
#include <ranges>

#include "gltf/extensions.hpp"
#include "optimize/rigs.hpp"

namespace muster::optimizer {
namespace {

using gltf::Document;

/// Gives each node a mesh of the parts that stay on it. Returns which nodes lost their whole mesh.
std::vector<bool> strip_meshes(Job& job, const std::vector<bool>& is_batched) {
  Document& document = job.document;
  std::vector<bool> emptied(document.nodes.size());
  Numbering remainders;
  Ids meshes;
  for (Id first = 0; first < job.parts.size();) {
    const Id node_id = job.draw(first).node;
    gltf::Node& node = document.nodes[node_id];
    const auto count = static_cast<Id>(document.meshes[node.mesh].primitives.size());
    Hash key = hash_of(node.mesh);
    size_t staying = 0;
    bool is_changed = false;
    for (Id part = first; part < first + count; ++part) {
      staying += is_batched[part] ? 0 : 1;
      is_changed = is_changed || is_batched[part] || job.parts[part].material != job.primitive(part).material;
      key = hash_of(key, static_cast<bool>(is_batched[part]), job.parts[part].material);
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
          if (!is_batched[part]) mesh.primitives.emplace_back(job.primitive(part)).material = job.parts[part].material;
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
void remove_idle_nodes(Job& job, std::vector<bool> emptied) {
  std::vector<gltf::Node>& nodes = job.document.nodes;
  for (const Id id : std::views::reverse(job.survey.order)) {
    gltf::Node& node = nodes[id];
    if (std::erase_if(node.children, [&](Id child) { return nodes[child].removed; }) > 0) emptied[id] = true;
    const bool has_job =
        node.mesh != kNone || node.camera != kNone || !node.children.empty() || job.held_nodes[id] ||
        std::ranges::any_of(node.rest.members(), [](const Json::Member& member) { return member.first != "extras"; });
    if (emptied[id] && !has_job) node = {.removed = true};
  }
  for (Json& scene : job.document.scenes) {
    if (!scene["nodes"].is_array()) continue;
    std::erase_if(scene.edit("nodes").edit_items(), [&](const Json& root) { return nodes[root.id()].removed; });
    scene.drop_if_empty("nodes");
  }
}

}  // namespace

void rewire_nodes(Job& job, const std::vector<Batch>& batches, const Built& built) {
  const std::vector<bool> is_batched = batched_parts(job, batches);
  remove_idle_nodes(job, strip_meshes(job, is_batched));
  for (Id id = 0; id < job.parts.size(); ++id) {
    if (is_batched[id]) continue;
    gltf::Mesh& mesh = job.document.meshes[job.document.nodes[job.draw(id).node].mesh];
    for (size_t slot = 0; job.parts[id].is_ordered() && slot < mesh.primitives.size(); ++slot)
      mesh.primitives[slot].keeps_order = true;
    mesh.needs_load_order = mesh.needs_load_order || job.parts[id].needs_load_order;
    mesh.coarsest_step = std::min(mesh.coarsest_step, job.parts[id].coarsest_step);
  }
  add_common_roots(job);
  for (const auto& [node, frame] : built.nodes) {
    if (frame.anchor != kNone || job.document.foreign.has_single_root) {
      job.document.nodes[frame.anchor == kNone ? 0 : frame.anchor].children.push_back(node);
      continue;
    }
    for (const Id scene : job.survey.scene_sets[frame.scenes])
      job.document.scenes[scene].edit("nodes").edit_items().emplace_back(node);
  }
}

}  // namespace muster::optimizer
