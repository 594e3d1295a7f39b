#include "optimizer/compress/dedup.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "gltf/extensions.hpp"
#include "gltf/references.hpp"
#include "gltf/slots.hpp"

namespace muster::optimizer {
namespace {

using gltf::Document;
using gltf::Kind;

/// Items of one `key_of` become the first of them, in every one of `owners`.
template <class KeyOf>
bool unify(Document& document, Kind kind, std::initializer_list<Kind> owners, const KeyOf& key_of) {
  std::vector<Hash> keys(document.count(kind));
  parallel_for(keys.size(), kind == Kind::image || kind == Kind::accessor ? 1 : 256,
               [&](size_t i) { keys[i] = key_of(static_cast<Id>(i)); });
  // Whatever is pointed at from outside the table of references, or animated, is an individual.
  for (const Id id : document.foreign.pinned[kind]) keys[id] = hash_of("pinned", id);
  for (const Json& animation : document.animations) {
    for (const Json& channel : animation["channels"].items()) {
      if (const auto target = gltf::channel_target(channel); target && target->kind == kind)
        keys[target->id] = hash_of("animated", target->id);
    }
  }
  Numbering numbering;
  Ids firsts;
  Ids canonical(keys.size());
  for (Id id = 0; id < keys.size(); ++id) {
    const auto [number, is_new] = numbering.add(keys[id]);
    if (is_new) firsts.push_back(id);
    canonical[id] = firsts[number];
  }
  if (firsts.size() == keys.size()) return false;
  const std::function<Id(Kind, Id)> renumber = [&](Kind target, Id id) { return target == kind ? canonical[id] : id; };
  for (const Kind owner : owners) {
    parallel_for(document.count(owner), 64,
                 [&](size_t i) { gltf::rewrite_references(document, owner, static_cast<Id>(i), renumber); });
  }
  return true;
}

Hash hash_without_name(const Json& json) {
  Hash key = 0;
  for (const auto& [name, value] : json.members())
    key += name == "name" || name == "mimeType" ? 0 : mix(value.hash(), name);
  return key;
}

Hash hash_attributes(const gltf::Attributes& attributes) {
  Hash key = 0;
  for (const auto& [name, accessor] : attributes) key += hash_of(accessor, name);
  return key;
}

/// One accessor cannot serve as vertices, indices and animation data at once.
std::vector<uint8_t> accessor_uses(const Document& document) {
  std::vector<uint8_t> uses(document.accessors.size());
  for (const gltf::Mesh& mesh : document.meshes) {
    for (const gltf::Primitive& primitive : mesh.primitives) {
      for (const gltf::Attribute& attribute : primitive.attributes)
        uses[attribute.accessor] = attribute.name == "POSITION" ? 1 : 2;
      for (const gltf::Attributes& target : primitive.targets) {
        for (const gltf::Attribute& attribute : target) uses[attribute.accessor] = attribute.name == "POSITION" ? 3 : 4;
      }
      if (primitive.indices != kNone) uses[primitive.indices] = 5;
    }
  }
  for (const Json& animation : document.animations) {
    for (const Json& sampler : animation["samplers"].items()) {
      uses[sampler["input"].id()] = 6;
      uses[sampler["output"].id()] = 7;
    }
  }
  // The meshes of instanced nodes have their own index accessors on purpose.
  for (const gltf::Node& node : document.nodes) {
    if (node.mesh == kNone || gltf::extension(node.rest, gltf::kInstanceFeatures).is_null()) continue;
    for (const gltf::Primitive& primitive : document.meshes[node.mesh].primitives) {
      if (primitive.indices != kNone) uses[primitive.indices] = UINT8_MAX;
    }
  }
  return uses;
}

bool dedup_accessors(Document& document) {
  const std::vector<uint8_t> uses = accessor_uses(document);
  const auto shape_key = [&](Id id) {
    const gltf::Accessor& accessor = document.accessors[id];
    const bool is_individual = accessor.packed || uses[id] == UINT8_MAX;
    return hash_of(is_individual ? id : kNone, uses[id], accessor.stream.count, accessor.stream.format.hash(),
                   hash_without_name(accessor.rest));
  };
  // Only accessors of the same shape are read, and those over the same bytes only once.
  std::vector<Hash> keys(document.accessors.size());
  std::vector<Ids> to_read;
  for (const Ids& alike : group_by(all_ids(keys.size()), shape_key)) {
    for (const Id id : alike) keys[id] = shape_key(alike.front());
    const auto place = [&](Id id) {
      return hash_of(reinterpret_cast<uintptr_t>(document.stream(id).data), document.stream(id).stride);
    };
    if (alike.size() > 1) extend(to_read, group_by(alike, place));
  }
  parallel_for(to_read.size(), 16, [&](size_t i) {
    const Hash content = document.stream(to_read[i].front()).hash();
    for (const Id id : to_read[i]) keys[id] = mix(keys[id], content);
  });
  return unify(document, Kind::accessor, {Kind::mesh, Kind::animation, Kind::skin, Kind::node},
               [&](Id id) { return keys[id]; });
}

}  // namespace

void dedup_textures(Document& document) {
  // Sharing an image and a sampler between a colour and data changes how three.js reads the data.
  const std::vector<gltf::ImageUse> uses = gltf::find_image_uses(document);
  unify(document, Kind::image, {Kind::texture}, [&](Id id) {
    const gltf::Image& image = document.images[id];

    const Hash content =
        uses[id].is_mixed() ? reinterpret_cast<uintptr_t>(image.bytes.data()) : hash_bytes(image.bytes.span());
    return hash_of(content, hash_without_name(image.rest), uses[id].as_colour,
                   image.resize.value_or(image::Resize()).hash());
  });
  std::vector<bool> is_individual(document.samplers.size());
  for (const Json& texture : document.textures) {
    for (const Id image : texture.has("sampler") ? gltf::images_of(texture) : Ids()) {
      if (uses[image].is_mixed()) is_individual[texture["sampler"].id()] = true;
    }
  }
  unify(document, Kind::sampler, {Kind::texture},
        [&](Id id) { return mix(hash_without_name(document.samplers[id]), is_individual[id] ? id : kNone); });
  unify(document, Kind::texture, {Kind::material, Kind::mesh, Kind::root},
        [&](Id id) { return hash_without_name(document.textures[id]); });
}

bool dedup_meshes(Document& document) {
  const bool accessors = dedup_accessors(document);
  // three.js draws by material, in the order of their first use.
  std::vector<bool> is_ordered(document.materials.size());
  for (const gltf::Mesh& mesh : document.meshes) {
    for (const gltf::Primitive& primitive : mesh.primitives) {
      if (primitive.material != kNone && (primitive.keeps_order || mesh.needs_load_order))
        is_ordered[primitive.material] = true;
    }
  }
  const bool materials = unify(document, Kind::material, {Kind::mesh}, [&](Id id) {
    return hash_of(document.materials[id].body->hash(), document.materials[id].name, is_ordered[id] ? id : kNone);
  });
  const bool meshes = unify(document, Kind::mesh, {Kind::node}, [&](Id id) {
    const gltf::Mesh& mesh = document.meshes[id];
    Hash key = hash_of(mesh.rest.hash(), mesh.name, mesh.needs_load_order, mesh.coarsest_step);
    for (const gltf::Primitive& primitive : mesh.primitives) {
      key = hash_of(key, hash_attributes(primitive.attributes), primitive.indices, primitive.material, primitive.mode,
                    primitive.rest.hash(), primitive.keeps_order);
      for (const gltf::Attributes& target : primitive.targets) key = mix(key, hash_attributes(target));
    }
    return key;
  });
  return accessors || materials || meshes;
}

}  // namespace muster::optimizer
