#include "optimizer/reduce/primitives.hpp"

#include "gltf/extensions.hpp"

namespace muster::optimizer {

bool can_rebuild(const gltf::Document& document, const gltf::Marks& frozen, Id mesh, const gltf::Primitive& primitive) {
  const auto is_harmless = [](const Json::Member& extension) {
    const auto is_stored = [](const Json& set) { return set.has("attribute") || set.has("texture"); };
    return extension.first == gltf::kDraco || extension.first == gltf::kVariants ||
           (extension.first == gltf::kMeshFeatures &&
            std::ranges::all_of(extension.second["featureIds"].items(), is_stored));
  };
  const auto is_frozen = [&](Id accessor) { return accessor != kNone && frozen[gltf::Kind::accessor][accessor]; };
  return !frozen[gltf::Kind::mesh][mesh] && !is_frozen(primitive.indices) && document.stream(primitive, "POSITION") &&
         std::ranges::none_of(vertex_accessors(primitive), is_frozen) &&
         std::ranges::all_of(primitive.rest["extensions"].members(), is_harmless);
}

Ids vertex_accessors(const gltf::Primitive& primitive) {
  Ids accessors;
  const auto add = [&](const gltf::Attributes& attributes) {
    std::ranges::transform(attributes, std::back_inserter(accessors), &gltf::Attribute::accessor);
  };
  add(primitive.attributes);
  std::ranges::for_each(primitive.targets, add);
  return accessors;
}

Rebuilt gather(const gltf::Document& document, const gltf::Primitive& primitive, geometry::Topology topology) {
  Rebuilt rebuilt{.indices = std::move(topology.indices)};
  for (const Id accessor : vertex_accessors(primitive))
    rebuilt.accessors.push_back(gltf::gathered(document.accessors[accessor], topology.vertices));
  return rebuilt;
}

void rebuild(gltf::Document& document, std::span<const std::pair<Id, Id>> primitives, Rebuilt rebuilt) {
  const Id indices =
      append(document.accessors, gltf::index_accessor(rebuilt.indices, rebuilt.accessors.front().stream.count));
  bool needed_draco = false;
  for (gltf::Accessor& accessor : rebuilt.accessors) {
    needed_draco = needed_draco || (accessor.packed && !accessor.fallback);
    accessor.packed = false;
    accessor.fallback.reset();
    for (const std::string_view key : {"count", "min", "max"}) accessor.rest.take(key);
    document.accessors.push_back(std::move(accessor));
  }
  for (const auto& [mesh, slot] : primitives) {
    gltf::Primitive& primitive = document.meshes[mesh].primitives[slot];
    Id next = primitive.indices = indices;
    primitive.mode = Mode::triangles;
    for (gltf::Attribute& attribute : primitive.attributes) attribute.accessor = ++next;
    for (gltf::Attributes& target : primitive.targets) {
      for (gltf::Attribute& attribute : target) attribute.accessor = ++next;
    }
    gltf::take_extension(primitive.rest, gltf::kDraco);
    document.meshes[mesh].wants_draco = document.meshes[mesh].wants_draco || needed_draco;
  }
}

}  // namespace muster::optimizer
