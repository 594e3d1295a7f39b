#include "verifier/extensions.hpp"

#include <map>
#include <set>

#include "base/error.hpp"
#include "gltf/extensions.hpp"
#include "gltf/foreign.hpp"
#include "gltf/references.hpp"
#include "image/image.hpp"
#include "verifier/compare.hpp"

namespace muster::verifier {
namespace {

using gltf::Document;
using gltf::Kind;

/// Leaves out the numbers of textures, and extensions that are compared on their own.
Hash hash_settings(const Json& json) {
  if (!json.is_object()) return json.hash();
  Hash sum = 0;
  for (const auto& [key, value] : json.members()) {
    if (key == "extensions") {
      for (const auto& [name, body] : value.members())
        sum += gltf::is_known_extension(name) ? mix(hash_settings(body), name) : 0;
    } else if (key != "index" && key != "name") {
      sum += mix(hash_settings(value), key);
    }
  }
  return sum;
}

/// Hashes what items are and hold, whatever numbers their parts have.
class Contents {
 public:
  explicit Contents(const Document& document) : document_(document) {}

  Hash of(Kind kind, Id id) {
    if (id >= document_.count(kind)) return 0;
    const auto [known, is_new] = known_.try_emplace({kind, id});
    if (is_new) known->second = mix(measure(kind, id), kind);
    return known->second;
  }

 private:
  Hash of_accessor(const gltf::Accessor& accessor) const {
    const Stream& stream = accessor.stream;
    Hash hash = hash_of(accessor.rest["min"].hash(), accessor.rest["max"].hash());
    if (stream.format != Format{Component::u8} && stream.format != Format{Component::u16} &&
        stream.format != Format{Component::u32})
      return mix(hash, stream.hash());
    for (size_t i = 0; i < stream.count; ++i) hash = mix(hash, stream.index(i));
    return hash;
  }

  Hash of_mesh(const gltf::Mesh& mesh) {
    Hash hash = hash_of(mesh.name);
    for (const gltf::Primitive& primitive : mesh.primitives) {
      hash = hash_of(hash, primitive.mode, of(Kind::accessor, primitive.indices), primitive.targets.size());
      for (const auto& [name, accessor] : primitive.attributes) hash += hash_of(name, of(Kind::accessor, accessor));
    }
    return hash;
  }

  Hash of_references(Kind kind, Id id) {
    Hash sum = 0;
    gltf::for_each_reference(document_, kind, id, [&](Kind target, Id part) { sum += of(target, part); });
    return sum;
  }

  Hash measure(Kind kind, Id id) {
    switch (kind) {
      case Kind::root: return 0;
      case Kind::scene: return document_.scenes[id]["name"].hash();
      case Kind::animation: return document_.animations[id]["name"].hash();
      case Kind::node: return hash_of(document_.nodes[id].name, of(Kind::mesh, document_.nodes[id].mesh));
      case Kind::camera: return hash_settings(document_.cameras[id]);
      case Kind::skin: return document_.skins[id]["joints"].items().size();
      case Kind::mesh: return of_mesh(document_.meshes[id]);
      case Kind::material:
        return hash_of(document_.materials[id].name, hash_settings(*document_.materials[id].body),
                       of_references(kind, id));
      case Kind::texture: return of_references(kind, id);
      case Kind::sampler: return hash_settings(document_.samplers[id]);
      case Kind::image: return hash_bytes(document_.images[id].bytes.span());
      case Kind::accessor: return of_accessor(document_.accessors[id]);
      case Kind::view: break;
    }
    return hash_bytes(document_.views[id].bytes.span());
  }

  const Document& document_;
  std::map<std::pair<Kind, Id>, Hash> known_;
};

/// The uses of unknown extensions and of metadata packets, by a hash of each with its owner and its files.
std::map<Hash, std::pair<std::string, std::string>> list_uses(const Document& document, Contents& contents) {
  std::map<Hash, std::pair<std::string, std::string>> uses;
  std::map<std::string_view, Hash> files;
  for (const gltf::SideFile& file : document.side_files) files[file.uri] = hash_bytes(file.bytes.span());
  std::optional<gltf::Marks> reachable;
  gltf::for_each_owned_extension(document, [&](Kind kind, Id id, std::string_view name, const Json& body) {
    const bool is_packet = name == gltf::kXmp;
    if (!is_packet && gltf::is_known_extension(name)) return;
    if (!reachable) reachable = gltf::find_reachable(document);
    if (!(*reachable)[kind][id]) return;
    Json shown = body;
    gltf::for_each_string(body, [&](std::string_view, std::string_view uri) {
      if (const auto file = files.find(uri); file != files.end())
        gltf::replace_string(shown, std::string(uri), text("file {}", file->second));
    });
    uses.try_emplace(hash_of(name, shown.hash(), kind, is_packet ? 0 : contents.of(kind, id)), name,
                     kind == Kind::root ? "the file" : text("{}[{}]", name_of(kind), id));
  });
  return uses;
}

bool lacks_draco_fallback(const Document& document) {
  return !document.requires_extension(gltf::kDraco) &&
         std::ranges::any_of(document.meshes, [&](const gltf::Mesh& mesh) {
           return std::ranges::any_of(mesh.primitives, [&](const gltf::Primitive& primitive) {
             const Id id = gltf::find_attribute(primitive.attributes, "POSITION");
             return id != kNone && document.accessors[id].packed && !document.accessors[id].fallback;
           });
         });
}

bool lacks_position_bounds(const Document& document) {
  return std::ranges::any_of(document.meshes, [&](const gltf::Mesh& mesh) {
    return std::ranges::any_of(mesh.primitives, [&](const gltf::Primitive& primitive) {
      const Id id = gltf::find_attribute(primitive.attributes, "POSITION");
      return id != kNone && !document.accessors[id].bounded && document.stream(id).count > 0;
    });
  });
}

bool has_untyped_image(const Document& document) {
  return std::ranges::any_of(document.images, [](const gltf::Image& image) {
    return image.rest["mimeType"] == Json("application/octet-stream") &&
           !image::file_type(image.bytes.span()).mime.empty();
  });
}

}  // namespace

void compare_extensions(const Document& before, const Document& after, Verdict& verdict) {
  Contents first(before);
  Contents second(after);
  const auto uses = list_uses(before, first);
  const auto new_uses = uses.empty() ? uses : list_uses(after, second);
  for (const auto& [key, use] : uses) {
    if (new_uses.contains(key)) continue;
    add_difference(verdict, "extension", use.first,
                   text("on {}, it is gone or has changed, or so has its owner or a file that it names", use.second));
  }
  for (const Kind kind : gltf::kKinds) {
    for (const Id id : before.foreign.targets[kind]) {
      if (first.of(kind, id) == second.of(kind, id)) continue;
      add_difference(verdict, "extension", text("{}[{}]", name_of(kind), id),
                     "an extension may point at it, and it is gone or has changed");
    }
  }
  if (before.foreign.has_single_root && !after.foreign.has_single_root)
    add_difference(verdict, "extension", "GODOT_single_root", "node 0 is no longer the only root");
}

void compare_declarations(const Document& before, const Document& after, Verdict& verdict) {
  if (lacks_draco_fallback(after) && !lacks_draco_fallback(before))
    add_difference(verdict, "extension", std::string(gltf::kDraco), "it is not required, and a mesh has no fallback");
  if (lacks_position_bounds(after) && !lacks_position_bounds(before))
    add_difference(verdict, "bounds", {}, "a POSITION accessor has no min and max");
  if (has_untyped_image(after) && !has_untyped_image(before))
    add_difference(verdict, "material", {}, "an image has lost its media type");
}

}  // namespace muster::verifier
