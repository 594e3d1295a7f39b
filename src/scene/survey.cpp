#include "scene/survey.hpp"

#include <cmath>
#include <ranges>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "gltf/extensions.hpp"
#include "gltf/validate.hpp"

namespace muster::scene {
namespace {

using gltf::Document;
using gltf::Primitive;

void place_nodes(const Document& document, Survey& survey) {
  survey.nodes.resize(document.nodes.size());
  Ids roots;
  Numbering sets;
  for (Id scene = 0; scene < document.scenes.size(); ++scene) {
    for (const Json& root : document.scenes[scene]["nodes"].items()) {
      Id& scenes = survey.nodes[root.id()].scenes;
      if (scenes == kNone) roots.push_back(root.id());
      const auto [wider, is_new] = sets.add(hash_of(scenes, scene));
      if (is_new)
        survey.scene_sets.emplace_back(scenes == kNone ? Ids() : Ids(survey.scene_sets[scenes])).push_back(scene);
      scenes = wider;
    }
  }
  for (Ids pending(roots.rbegin(), roots.rend()); !pending.empty();) {
    const Id id = pending.back();
    pending.pop_back();
    survey.order.push_back(id);
    PlacedNode& node = survey.nodes[id];
    node.world = document.nodes[id].matrix();
    if (node.parent != kNone) node.world = survey.nodes[node.parent].world * node.world;
    if (!(largest(axis_scales(node.world)) + glm::length(node.world[3]) < 1e30)) {
      within("nodes", id, [] { fail("its transform is too large to compute with"); });
    }
    for (const Id child : std::views::reverse(document.nodes[id].children)) {
      survey.nodes[child].parent = id;
      survey.nodes[child].scenes = node.scenes;
      pending.push_back(child);
    }
  }
}

void add_instances(const Document& document, const Json& attributes, std::vector<dmat4>& instances) {
  if (attributes.members().empty()) return;
  const gltf::Instances stored(document, attributes);
  for (size_t i = 0; i < stored.count; ++i) {
    const Trs trs = stored.at(i);
    instances.push_back(trs.matrix());
    if (!std::isfinite(glm::determinant(instances.back()) + glm::length(trs.translation)))
      fail("instance {} holds NaN or infinity", i);
  }
}

Hash accessors_key(const Primitive& primitive) {
  Hash key = hash_of(primitive.indices, primitive.mode);
  for (const auto& [name, accessor] : primitive.attributes) key += hash_of(accessor, name);
  return key;
}

void list_draws(const Document& document, Survey& survey) {
  Numbering geometries;
  for (const Id id : survey.order) {
    const gltf::Node& node = document.nodes[id];
    if (node.mesh == kNone) continue;
    const auto first_instance = static_cast<Id>(survey.instances.size());
    within("nodes", id, [&] {
      add_instances(document, gltf::extension(node.rest, gltf::kInstancing)["attributes"], survey.instances);
    });
    const std::vector<Primitive>& primitives = document.meshes[node.mesh].primitives;
    for (Id slot = 0; slot < primitives.size(); ++slot) {
      const auto [geometry, is_new] = geometries.add(accessors_key(primitives[slot]));
      if (is_new) survey.geometries.push_back({node.mesh, slot});
      survey.draws.push_back(
          {id, slot, geometry, first_instance, static_cast<Id>(survey.instances.size()) - first_instance});
    }
  }
}

/// Copies of a shape have the same indices in different accessors, so topologies are shared by content.
void find_topologies(const Document& document, Survey& survey) {
  std::vector<Hash> keys(survey.geometries.size());
  parallel_for(keys.size(), 64, [&](size_t i) {
    Geometry& geometry = survey.geometries[i];
    const Primitive& primitive = primitive_of(document, geometry);
    const Stream indices = document.stream(primitive.indices);
    geometry.positions = document.stream(primitive, "POSITION");
    keys[i] = hash_of(primitive.mode, geometry.positions.count == 0 ? 0
                                      : indices                     ? indices.hash()
                                                                    : geometry.positions.count);
  });
  Numbering topologies;
  Ids firsts;
  for (Id i = 0; i < keys.size(); ++i) {
    const auto [topology, is_new] = topologies.add(keys[i]);
    survey.geometries[i].topology = topology;
    if (is_new) firsts.push_back(i);
  }
  survey.topologies.resize(firsts.size());
  parallel_for(firsts.size(), 1, [&](size_t i) {
    const Geometry& geometry = survey.geometries[firsts[i]];
    const Primitive& primitive = primitive_of(document, geometry);
    const Stream indices = geometry.positions.count > 0 ? document.stream(primitive.indices) : Stream();
    survey.topologies[i] = geometry::make_topology(indices, geometry.positions.count, primitive.mode);
  });
}

void measure(Geometry& geometry, const geometry::Topology& topology) {
  geometry.positions.with_reader<3>([&](const auto read) {
    Bounds<vec3> bounds;
    vec3 zeros(0);  // stays zero unless a coordinate is NaN or infinite
    for (const Id vertex : topology.vertices) {
      const vec3 position = read(vertex);
      bounds.add(position);
      zeros += position * 0.0F;
    }
    if (zeros != vec3(0)) gltf::fail_on_vertex(geometry.mesh, geometry.slot);
    if (!bounds.empty()) geometry.bounds = {bounds.low, bounds.high};
  });
}

}  // namespace

Survey survey(const Document& document) {
  Survey result;
  place_nodes(document, result);
  list_draws(document, result);
  find_topologies(document, result);
  parallel_for(result.geometries.size(), 4,
               [&](size_t i) { measure(result.geometries[i], result.topology_of(static_cast<Id>(i))); });
  return result;
}

bool is_skinned(const Document& document, const Draw& draw) {
  return document.nodes[draw.node].skin != kNone && document.stream(primitive_of(document, draw), "JOINTS_0");
}

}  // namespace muster::scene
