#include "optimize/parts.hpp"

#include <algorithm>
#include <charconv>

#include "base/parallel.hpp"
#include "gltf/extensions.hpp"
#include "gltf/references.hpp"
#include "optimize/keep.hpp"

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

std::vector<NodeRole> find_roles(Job& job) {
  const Document& document = job.document;
  std::vector<NodeRole> roles(document.nodes.size());
  job.held_nodes.assign(roles.size(), false);
  job.kept_nodes = find_kept_nodes(document, job.options);
  for (const Json& animation : document.animations) {
    for (const Json& channel : animation["channels"].items()) {
      const auto target = gltf::channel_target(channel);
      if (!target || target->kind != Kind::node) continue;
      job.held_nodes[target->id] = true;
      if (target->tail.starts_with("extensions")) roles[target->id].hides = true;
      if (!target->tail.starts_with("weights")) roles[target->id].moves = true;
    }
  }
  for (const Json& skin : document.skins) {
    for (const Json& joint : skin["joints"].items()) roles[joint.id()].moves = true;
    if (skin.has("skeleton")) job.held_nodes[skin["skeleton"].id()] = true;
  }
  for (const Ids* nodes : {&document.foreign.owners[Kind::node], &document.foreign.targets[Kind::node]}) {
    for (const Id node : *nodes) roles[node] = {.hides = true, .refusal = Reason::unknown_extension};
  }
  for (Id id = 0; id < roles.size(); ++id) {
    const gltf::Node& node = document.nodes[id];
    // Metadata such as a licence stays with the geometry that it is about.
    if (!gltf::extension(node.rest, gltf::kXmp).is_null())
      roles[id] = {.hides = true, .refusal = Reason::unknown_extension};
    if (job.kept_nodes[id] != Reason::none) roles[id] = {.hides = true, .refusal = job.kept_nodes[id]};
    if (is_batch_node(document, node) && roles[id].refusal == Reason::none) roles[id].refusal = Reason::batched;
    if (!gltf::extension(node.rest, gltf::kVisibility).is_null()) roles[id].hides = true;
    if (roles[id].moves || roles[id].hides) job.held_nodes[id] = true;
  }
  if (document.foreign.has_single_root) job.held_nodes[0] = true;
  return roles;
}

std::vector<Anchoring> find_anchors(const Job& job, const std::vector<NodeRole>& roles) {
  std::vector<Anchoring> anchors(roles.size());
  for (const Id id : job.survey.order) {
    const scene::PlacedNode& node = job.survey.nodes[id];
    Anchoring& own = anchors[id];
    if (node.parent != kNone) own = anchors[node.parent];
    if (roles[id].hides) own.hider = id;
    if (roles[id].moves || roles[id].hides) {
      own.anchor = id;
      own.placement = dmat4(1);
    } else {
      own.placement = own.anchor == kNone ? node.world : own.placement * job.document.nodes[id].matrix();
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

Reason refusal_by_instances(const Job& job, const scene::Draw& draw) {
  const Json& rest = job.document.nodes[draw.node].rest;
  if (draw.instance_count == 0)
    return gltf::extension(rest, gltf::kInstancing).is_null() ? Reason::none : Reason::degenerate;
  if (!gltf::extension(rest, gltf::kInstanceFeatures).is_null() || job.document.nodes[draw.node].skin != kNone) {
    return Reason::instance_data;
  }
  for (const auto& [name, accessor] : gltf::extension(rest, gltf::kInstancing)["attributes"].members()) {
    if (name != "TRANSLATION" && name != "ROTATION" && name != "SCALE") return Reason::instance_data;
  }
  // Viewers disagree about the winding of a mirrored instance.
  for (size_t i = 0; i < draw.instance_count; ++i) {
    if (!(glm::determinant(dmat3(job.survey.instances[draw.first_instance + i])) > 0)) return Reason::instance_data;
  }
  return Reason::none;
}

Reason refusal_of(const Job& job, Id id) {
  const scene::Draw& draw = job.draw(id);
  const Id mesh = job.document.nodes[draw.node].mesh;
  const Primitive& primitive = job.primitive(id);
  if (has_foreign_part(job.document, job.document.meshes[mesh], mesh, primitive)) return Reason::unknown_extension;
  if (!primitive.targets.empty()) return Reason::morphs;
  if (const Reason reason = refusal_by_extension(primitive); reason != Reason::none) return reason;
  if (const Reason reason = refusal_by_instances(job, draw); reason != Reason::none) return reason;
  const dmat4& placement = job.parts[id].placement;
  const dvec3 scales = axis_scales(placement);
  const bool is_flat = !(std::abs(glm::determinant(dmat3(placement))) > 1e-9 * scales.x * scales.y * scales.z);
  return is_flat || job.topology(id).indices.empty() ? Reason::degenerate : Reason::none;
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

/// The number that ends a name such as "TEXCOORD_2"; kNone if it has another prefix.
Id set_number(std::string_view name, std::string_view prefix) {
  Id number = kNone;
  if (name.starts_with(prefix)) std::from_chars(name.data() + prefix.size(), name.data() + name.size(), number);
  return number;
}

void describe_vertices(const Job& job, Id id, Part& part) {
  const Primitive& primitive = job.primitive(id);
  const geometry::Topology& topology = job.topology(id);
  size_t vertex_size = 4;  // its feature id
  part.layout = hash_of(topology.corners);
  for (const auto& [name, accessor] : primitive.attributes) {
    const Format format = job.document.stream(accessor).format;
    vertex_size += name == "POSITION" ? 12 : round_up(format.size(), 4);
    if (const Id set = set_number(name, "TEXCOORD_"); set < kUvSets) {
      part.uv_sets |= 1U << set;
    } else if (name != "COLOR_0") {
      // Formats of the attributes that merging converts do not matter.
      const bool is_converted = name == "POSITION" || name == "NORMAL" || name == "TANGENT" || is_id_attribute(name);
      part.layout += hash_of(name, is_converted ? 0 : format.hash());
    }
  }
  Json features = gltf::extension(primitive.rest, gltf::kMeshFeatures);
  if (Json* sets = features.find("featureIds"); sets != nullptr && sets->is_array()) {
    for (Json& set : sets->edit_items()) set.take("featureCount");
  }
  const uint32_t named = job.surface(id).named_sets;
  part.spare_sets = part.uv_sets & ~named & ~1U;
  part.layout = hash_of(part.layout, part.spare_sets, features.hash());
  part.bytes = vertex_size * topology.vertices.size() + 4 * topology.indices.size();
  if (named != UINT32_MAX && (named & ~part.uv_sets & ((1U << kUvSets) - 1)) != 0) part.refusal = Reason::degenerate;
}

/// Thickness is in the mesh's units and grows with its node, so that scale cannot be baked.
void keep_volume_scale(const Job& job, Id id, Part& part) {
  const std::optional<Trs> trs = decompose(part.placement, 1e-5);
  const dvec3 scale = trs ? glm::abs(trs->scale) : dvec3(0);
  if (!trs || largest(scale) > 1.0001 * smallest(scale) || job.draw(id).instance_count > 0) {
    part.refusal = Reason::volume;
    return;
  }
  part.frame.scale = std::exp2(std::round(std::log2(scale.y) * 1024) / 1024);  // so that rounding splits no batch
}

}  // namespace

bool is_id_attribute(std::string_view name) { return name.starts_with("_FEATURE_ID_") || name == "_BATCHID"; }

bool is_batch_node(const Document& document, const gltf::Node& node) {
  const Json& generator = document.root["asset"]["generator"];
  return node.name.starts_with(kBatchPrefix) && generator.is_string() &&
         generator.string().starts_with(kGeneratorPrefix);
}

void list_parts(Job& job) {
  const std::vector<NodeRole> roles = find_roles(job);
  const std::vector<Anchoring> anchors = find_anchors(job, roles);
  const Ids skins = canonical_skins(job.document);
  job.parts.resize(job.survey.draws.size());
  parallel_for(job.parts.size(), 256, [&](size_t i) {
    const scene::Draw& draw = job.survey.draws[i];
    const scene::PlacedNode& node = job.survey.nodes[draw.node];
    const Anchoring& anchoring = anchors[draw.node];
    Part& part = job.parts[i];
    part.geometry = draw.geometry;
    part.can_hide = anchoring.hider != kNone;
    part.material = job.primitive(static_cast<Id>(i)).material;
    const geometry::Topology& topology = job.survey.topology_of(draw.geometry);
    part.weight = topology.indices.size() / topology.corners * draw.copies();
    const Box& bounds = job.survey.geometries[draw.geometry].bounds;
    if (scene::is_skinned(job.document, draw)) {
      part.frame = {anchoring.hider, node.scenes, skins[job.document.nodes[draw.node].skin]};
      part.mirrored =
          mirrors(node.world) != (anchoring.hider != kNone && mirrors(job.survey.nodes[anchoring.hider].world));
      part.world_bounds = bounds;
    } else {
      part.frame = {anchoring.anchor, node.scenes};
      part.placement = anchoring.placement;
      part.mirrored = mirrors(part.placement);
      for (size_t copy = 0; copy < draw.copies(); ++copy) {
        part.world_bounds.add(transformed(bounds, job.survey.place(node.world, draw, copy)));
      }
    }
    part.refusal =
        roles[draw.node].refusal != Reason::none ? roles[draw.node].refusal : refusal_of(job, static_cast<Id>(i));
  });
}

void finish_parts(Job& job) {
  const Ids open = job.open_parts();
  parallel_for(open.size(), 256, [&](size_t i) {
    Part& part = job.parts[open[i]];
    const Surface& surface = job.surface(open[i]);
    describe_vertices(job, open[i], part);
    part.flipped = part.mirrored && (surface.has_tangent_frame || part.frame.skin != kNone);
    if (!surface.has_volume) return;
    if (part.frame.skin != kNone) {
      part.refusal = Reason::volume;
    } else {
      keep_volume_scale(job, open[i], part);
    }
  });
}

}  // namespace muster::optimizer
