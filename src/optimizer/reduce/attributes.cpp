#include "optimizer/reduce/attributes.hpp"

#include <atomic>
#include "base/parallel.hpp"
#include "gltf/extensions.hpp"
#include "gltf/foreign.hpp"
#include "gltf/references.hpp"
#include "gltf/slots.hpp"
#include "optimizer/analyze/keep.hpp"
#include "optimizer/reduce/primitives.hpp"

namespace muster::optimizer {
namespace {

/// What a primitive's material reads.
struct Reads {
  bool normals = true;
  bool tangents = false;
  Id uv_sets = 0;  ///< how many, since they are numbered without gaps
};

/// Nothing if it has a texture in a slot that muster does not know.
std::optional<Reads> reads_of(const gltf::Document& document, Id material) {
  const Json& body = document.material_body(material);
  const bool is_anisotropic = !gltf::extension(body, "KHR_materials_anisotropy").is_null();
  Reads reads{gltf::extension(body, "KHR_materials_unlit").is_null(), is_anisotropic, is_anisotropic ? 1U : 0U};
  int unknown = 0;
  if (material != kNone)
    gltf::for_each_reference(document, gltf::Kind::material, material, [&](gltf::Kind, Id) { ++unknown; });
  gltf::for_each_texture(body, [&](size_t slot, const Json& info) {
    --unknown;
    reads.uv_sets = std::max(reads.uv_sets, gltf::uv_set_of(info) + 1);
    reads.tangents = reads.tangents || gltf::kSlots[slot].content >= gltf::Content::normal;
  });
  return unknown > 0 ? std::nullopt : std::optional(reads);
}

bool is_white(const Stream& colours) {
  for (size_t i = 0; i < colours.count; ++i) {
    if (colours.get<4>(i) != vec4(1)) return false;
  }
  return true;
}

/// Returns whether any went.
bool drop_from(const gltf::Document& document, const Reads& reads, bool is_skinned, bool keeps_shaders,
               gltf::Primitive& primitive) {
  const auto is_unread = [&](const gltf::Attribute& attribute) {
    const std::string& name = attribute.name;
    if (std::ranges::any_of(primitive.targets, [&](const gltf::Attributes& target) {
          return gltf::find_attribute(target, name) != kNone;
        }))
      return false;
    if (keeps_shaders && (name == "NORMAL" || name == "TANGENT" || name == "COLOR_0")) return false;
    if (name == "NORMAL" || name == "TANGENT") return !reads.tangents && (name == "TANGENT" || !reads.normals);
    if (name.starts_with("JOINTS_") || name.starts_with("WEIGHTS_")) return !is_skinned;
    if (name.starts_with("COLOR_")) return name != "COLOR_0" || is_white(document.stream(attribute.accessor));
    const Id set = gltf::set_number(name, "TEXCOORD_");
    return set != kNone && set >= reads.uv_sets;
  };
  return std::erase_if(primitive.attributes, is_unread) > 0;
}

}  // namespace

bool drop_unread_attributes(gltf::Document& document, const Options& options, bool keeps_shaders) {
  const gltf::Marks frozen = gltf::find_frozen(document);
  const std::vector<scene::Reason> kept_nodes = find_kept_nodes(document, options);
  const std::vector<scene::Reason> kept_materials = find_kept_materials(document, options);
  // In rising order of what must stay.
  enum class Use : uint8_t { none, rigid, skinned, kept };
  std::vector<Use> uses(document.meshes.size());
  for (size_t id = 0; id < kept_nodes.size(); ++id) {
    const gltf::Node& node = document.nodes[id];
    const Use use = kept_nodes[id] != scene::Reason::none ? Use::kept : node.skin != kNone ? Use::skinned : Use::rigid;
    if (node.mesh != kNone) uses[node.mesh] = std::max(uses[node.mesh], use);
  }
  std::atomic<bool> is_changed = false;
  parallel_for(uses.size(), 64, [&](size_t mesh) {
    if (uses[mesh] == Use::none || uses[mesh] == Use::kept) return;
    for (gltf::Primitive& primitive : document.meshes[mesh].primitives) {
      const std::optional<Reads> reads = reads_of(document, primitive.material);
      const bool has_other_readers =
          primitive.rest["extensions"].has(gltf::kVariants) ||
          std::ranges::any_of(gltf::extension(primitive.rest, gltf::kMeshFeatures)["featureIds"].items(),
                              [](const Json& set) { return set.has("texture"); }) ||
          (primitive.material != kNone && (kept_materials[primitive.material] != scene::Reason::none ||
                                           frozen[gltf::Kind::material][primitive.material]));
      if (!reads || has_other_readers || !can_rebuild(document, frozen, static_cast<Id>(mesh), primitive) ||
          !drop_from(document, *reads, uses[mesh] == Use::skinned, keeps_shaders, primitive))
        continue;
      is_changed = true;
      if (!primitive.rest["extensions"].has(gltf::kDraco)) continue;
      std::erase_if(gltf::edit_extension(primitive.rest, gltf::kDraco).edit("attributes").edit_members(),
                    [&](const Json::Member& packed) {
                      return gltf::find_attribute(primitive.attributes, packed.first) == kNone;
                    });
    }
  });
  return is_changed;
}

}  // namespace muster::optimizer
