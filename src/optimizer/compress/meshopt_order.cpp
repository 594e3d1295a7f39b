#include "optimizer/compress/meshopt_order.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "geometry/delta_order.hpp"
#include "gltf/foreign.hpp"
#include "gltf/slots.hpp"
#include "optimizer/markers.hpp"

namespace muster::optimizer {
namespace {

using gltf::Accessor;
using gltf::Primitive;

/// Each object's triangles stay together.
Ids find_stretches(const geometry::Topology& topology, const std::vector<Stream>& ids) {
  Ids ends;
  const auto same_object = [&](size_t a, size_t b) {
    return std::ranges::all_of(ids, [&](const Stream& stream) {
      return std::memcmp(stream.at(topology.vertices[topology.indices[a]]),
                         stream.at(topology.vertices[topology.indices[b]]), stream.format.size()) == 0;
    });
  };
  for (Id end = 3; end <= topology.indices.size(); end += 3) {
    if (end == topology.indices.size() || !same_object(end - 3, end)) ends.push_back(end);
  }
  return ends;
}

/// The attributes in their order, and then the indices.
std::vector<Accessor> reordered(const gltf::Document& document, const Primitive& primitive) {
  std::vector<Stream> streams;
  std::vector<Stream> ids;
  for (const auto& [name, accessor] : primitive.attributes) {
    streams.insert(name == "POSITION" ? streams.begin() : streams.end(), document.stream(accessor));
    if (gltf::is_id_attribute(name)) ids.push_back(document.stream(accessor));
  }
  geometry::Topology topology =
      geometry::welded(geometry::make_topology(document.stream(primitive.indices), 0, primitive.mode), streams);
  if (!primitive.keeps_order) topology = geometry::ordered_for_deltas(topology, streams, find_stretches(topology, ids));
  if (gltf::has_bounding_vertices(document, primitive)) {
    const Id last_used = geometry::make_topology(document.stream(primitive.indices), 0, primitive.mode).vertices.back();
    for (Id vertex = last_used + 1; vertex < streams.front().count; ++vertex) topology.vertices.push_back(vertex);
  }

  std::vector<Accessor> accessors;
  accessors.reserve(primitive.attributes.size() + 1);
  for (const auto& [name, accessor] : primitive.attributes)
    accessors.push_back(gltf::gathered(document.accessors[accessor], topology.vertices));
  accessors.push_back(gltf::index_accessor(topology.indices, topology.vertices.size()));
  return accessors;
}

}  // namespace

void order_for_meshopt(gltf::Document& document) {
  std::vector<Primitive*> primitives;
  const gltf::Marks frozen = gltf::find_frozen(document);
  std::vector<bool> batches(document.meshes.size());
  for (const gltf::Node& node : document.nodes) {
    if (is_batch(document, node)) batches[node.mesh] = true;
  }
  for (size_t id = 0; id < document.meshes.size(); ++id) {
    gltf::Mesh& mesh = document.meshes[id];
    if (!batches[id] || mesh.wants_draco || frozen[gltf::Kind::mesh][id]) continue;
    for (Primitive& primitive : mesh.primitives) {
      const bool is_plain = primitive.targets.empty() && document.stream(primitive.indices).count >= 3 &&
                            document.stream(primitive, "POSITION");
      if (is_plain && primitive.mode == Mode::triangles &&
          gltf::alpha_mode_of(document.material_body(primitive.material)) != gltf::AlphaMode::blend)
        primitives.push_back(&primitive);
    }
  }
  // The batches of one shape share their vertices, and each has an accessor of its own over the same indices.
  const std::vector<Ids> alike = group_by(all_ids(primitives.size()), [&](Id i) {
    Hash key =
        hash_of(reinterpret_cast<uintptr_t>(document.stream(primitives[i]->indices).data), primitives[i]->keeps_order);
    for (const auto& [name, accessor] : primitives[i]->attributes) key = hash_of(key, name, accessor);
    return key;
  });
  std::vector<std::vector<Accessor>> results(alike.size());
  parallel_for(alike.size(), 1, [&](size_t i) { results[i] = reordered(document, *primitives[alike[i].front()]); });
  for (size_t i = 0; i < alike.size(); ++i) {
    gltf::Attributes attributes = primitives[alike[i].front()]->attributes;
    for (size_t k = 0; k < attributes.size(); ++k)
      attributes[k].accessor = append(document.accessors, std::move(results[i][k]));
    for (const Id user : alike[i]) {
      primitives[user]->attributes = attributes;
      primitives[user]->indices = append(document.accessors, results[i].back());
    }
  }
}

}  // namespace muster::optimizer
