#include "optimizer/analyze/parts.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "gltf/extensions.hpp"
#include "gltf/references.hpp"
#include "optimizer/analyze/keep.hpp"
#include "optimizer/markers.hpp"

namespace muster::optimizer {
namespace {

using gltf::Document;
using gltf::Kind;
using gltf::Primitive;

struct NodeRole {
  bool moves = false;
  bool hides = false;  ///< or is handled by code that may do anything with it
  Reason refusal = Reason::none;
};

struct Anchoring {
  Id anchor = kNone;
  Id hider = kNone;  ///< the anchor of skinned meshes, which do not follow their parents
  dmat4 placement{1};
};

std::vector<NodeRole> find_roles(const Input& input, Hierarchy& hierarchy) {
  const Document& document = input.document;
  std::vector<NodeRole> roles(document.nodes.size());
  hierarchy.held_nodes.assign(roles.size(), false);
  hierarchy.kept_nodes = find_kept_nodes(document, input.options);
  for (const Json& animation : document.animations) {
    for (const Json& channel : animation["channels"].items()) {
      const auto target = gltf::channel_target(channel);
      if (!target || target->kind != Kind::node) continue;
      hierarchy.held_nodes[target->id] = true;
      if (target->tail.starts_with("extensions")) roles[target->id].hides = true;
      if (!target->tail.starts_with("weights")) roles[target->id].moves = true;
    }
  }
  for (const Json& skin : document.skins) {
    for (const Json& joint : skin["joints"].items()) roles[joint.id()].moves = true;
    if (skin.has("skeleton")) hierarchy.held_nodes[skin["skeleton"].id()] = true;
  }
  for (const Ids* nodes : {&document.foreign.owners[Kind::node], &document.foreign.targets[Kind::node]}) {
    for (const Id node : *nodes) roles[node] = {.hides = true, .refusal = Reason::unknown_extension};
  }
  for (Id id = 0; id < roles.size(); ++id) {
    const gltf::Node& node = document.nodes[id];
    // Metadata such as a licence stays with the geometry that it is about.
    if (!gltf::extension(node.rest, gltf::kXmp).is_null())
      roles[id] = {.hides = true, .refusal = Reason::unknown_extension};
    if (hierarchy.kept_nodes[id] != Reason::none) roles[id] = {.hides = true, .refusal = hierarchy.kept_nodes[id]};
    if (is_batch(document, node) && roles[id].refusal == Reason::none) roles[id].refusal = Reason::batched;
    if (!gltf::extension(node.rest, gltf::kVisibility).is_null()) roles[id].hides = true;
    if (roles[id].moves || roles[id].hides) hierarchy.held_nodes[id] = true;
  }
  if (document.foreign.has_single_root) hierarchy.held_nodes[0] = true;
  return roles;
}

std::vector<Anchoring> find_anchors(const Input& input, const std::vector<NodeRole>& roles) {
  std::vector<Anchoring> anchors(roles.size());
  for (const Id id : input.survey.order) {
    const scene::PlacedNode& node = input.survey.nodes[id];
    Anchoring& own = anchors[id];
    if (node.parent != kNone) own = anchors[node.parent];
    if (roles[id].hides) own.hider = id;
    if (roles[id].moves || roles[id].hides) {
      own.anchor = id;
      own.placement = dmat4(1);
    } else {
      own.placement = own.anchor == kNone ? node.world : own.placement * input.document.nodes[id].matrix();
    }
  }
  return anchors;
}

/// True if an unknown extension sits on the item, or on anything that it is made from.
bool touches_foreign(const Document& document, Kind kind, Id id) {
  bool found = std::ranges::binary_search(document.foreign.owners[kind], id);
  gltf::for_each_reference(document, kind, id,
                           [&](Kind target, Id next) { found = found || touches_foreign(document, target, next); });
  return found;
}

bool has_foreign_part(const Document& document, const gltf::Mesh& mesh, Id mesh_id, const Primitive& primitive) {
  if (mesh.rest.has("extensions")) return true;
  const auto& owners = document.foreign.owners;
  if (std::ranges::all_of(owners.values, &Ids::empty)) return false;
  const auto is_foreign = [&](Kind kind, Id id) {
    return id != kNone &&
           (touches_foreign(document, kind, id) || (kind == Kind::accessor && document.foreign.is_target(kind, id)));
  };
  return std::ranges::binary_search(owners[Kind::mesh], mesh_id) || document.foreign.is_target(Kind::mesh, mesh_id) ||
         is_foreign(Kind::material, primitive.material) || is_foreign(Kind::accessor, primitive.indices) ||
         std::ranges::any_of(primitive.attributes,
                             [&](const auto& attribute) { return is_foreign(Kind::accessor, attribute.accessor); });
}

Reason refusal_by_extension(const Primitive& primitive) {
  for (const auto& [name, body] : primitive.rest["extensions"].members()) {
    if (name == gltf::kDraco) continue;
    if (name == gltf::kVariants) return Reason::variants;
    if (name == gltf::kMetadata) return Reason::own_ids;
    if (name != gltf::kMeshFeatures) return Reason::unknown_extension;
    for (const Json& set : body["featureIds"].items()) {
      const Json& attribute = set["attribute"];
      if (!attribute.is_integer() ||
          gltf::find_attribute(primitive.attributes, "_FEATURE_ID_" + attribute.dump()) == kNone) {
        return Reason::own_ids;
      }
    }
  }
  return Reason::none;
}

Reason refusal_by_instances(const Input& input, const scene::Draw& draw) {
  const Json& rest = input.document.nodes[draw.node].rest;
  if (draw.instance_count == 0)
    return gltf::extension(rest, gltf::kInstancing).is_null() ? Reason::none : Reason::degenerate;
  if (!gltf::extension(rest, gltf::kInstanceFeatures).is_null() || input.document.nodes[draw.node].skin != kNone) {
    return Reason::instance_data;
  }
  for (const auto& [name, accessor] : gltf::extension(rest, gltf::kInstancing)["attributes"].members()) {
    if (name != "TRANSLATION" && name != "ROTATION" && name != "SCALE") return Reason::instance_data;
  }
  // Viewers disagree about the winding of a mirrored instance.
  for (size_t i = 0; i < draw.instance_count; ++i) {
    if (!(glm::determinant(dmat3(input.survey.instances[draw.first_instance + i])) > 0)) return Reason::instance_data;
  }
  return Reason::none;
}

Reason refusal_of(const Input& input, Id id, const dmat4& placement) {
  const scene::Draw& draw = input.draw(id);
  const Id mesh = input.document.nodes[draw.node].mesh;
  const Primitive& primitive = input.primitive(id);
  if (has_foreign_part(input.document, input.document.meshes[mesh], mesh, primitive)) return Reason::unknown_extension;
  if (!primitive.targets.empty()) return Reason::morphs;
  if (const Reason reason = refusal_by_extension(primitive); reason != Reason::none) return reason;
  if (const Reason reason = refusal_by_instances(input, draw); reason != Reason::none) return reason;

  const dvec3 scales = axis_scales(placement);
  const bool is_flat = !(std::abs(glm::determinant(dmat3(placement))) > 1e-9 * scales.x * scales.y * scales.z);
  return is_flat || input.topology(id).indices.empty() ? Reason::degenerate : Reason::none;
}

/// The first skin with the same joints and bind matrices as each.
Ids canonical_skins(const Document& document) {
  Ids canonical(document.skins.size());
  const auto key = [&](Id skin) {
    const Stream matrices = document.stream(document.skins[skin]["inverseBindMatrices"].id());
    return hash_of(document.skins[skin]["joints"].hash(), matrices ? matrices.hash() : 0,
                   document.skins[skin]["extensions"].hash(),
                   document.foreign.is_target(Kind::skin, skin) ? skin : kNone);
  };
  for (const Ids& same : group_by(all_ids(canonical.size()), key)) {
    for (const Id skin : same) canonical[skin] = same.front();
  }
  return canonical;
}

}  // namespace

Hierarchy analyze_hierarchy(const Input& input) {
  Hierarchy hierarchy;
  const std::vector<NodeRole> roles = find_roles(input, hierarchy);
  const std::vector<Anchoring> anchors = find_anchors(input, roles);
  const Ids skins = canonical_skins(input.document);
  hierarchy.parts.resize(input.survey.draws.size());
  parallel_for(hierarchy.parts.size(), 256, [&](size_t i) {
    const scene::Draw& draw = input.survey.draws[i];
    const scene::PlacedNode& node = input.survey.nodes[draw.node];
    const Anchoring& anchoring = anchors[draw.node];
    Part& part = hierarchy.parts[i];
    Placement& placement = part.placement;
    part.can_hide = anchoring.hider != kNone;

    const geometry::Topology& topology = input.survey.topology_of(draw.geometry);
    part.weight = topology.indices.size() / topology.corners * draw.copies();
    const Aabb& bounds = input.survey.geometries[draw.geometry].bounds;
    if (scene::is_skinned(input.document, draw)) {
      placement.space = {anchoring.hider, node.scenes, skins[input.document.nodes[draw.node].skin]};
      placement.is_mirrored =
          mirrors(node.world) != (anchoring.hider != kNone && mirrors(input.survey.nodes[anchoring.hider].world));
      part.world_bounds = bounds;
    } else {
      placement.space = {anchoring.anchor, node.scenes};
      placement.matrix = anchoring.placement;
      placement.is_mirrored = mirrors(placement.matrix);
      for (size_t copy = 0; copy < draw.copies(); ++copy) {
        part.world_bounds.add(transformed(bounds, input.survey.place(node.world, draw, copy)));
      }
    }
    part.refusal = roles[draw.node].refusal != Reason::none ? roles[draw.node].refusal
                                                            : refusal_of(input, static_cast<Id>(i), placement.matrix);
  });
  return hierarchy;
}

}  // namespace muster::optimizer
