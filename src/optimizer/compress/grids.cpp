#include "optimizer/compress/grids.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "geometry/overlap.hpp"
#include "gltf/extensions.hpp"
#include "gltf/foreign.hpp"
#include "gltf/references.hpp"
#include "optimizer/analyze/keep.hpp"
#include "optimizer/compress/precision.hpp"
#include "optimizer/cost.hpp"
#include "optimizer/reduce/primitives.hpp"

namespace muster::optimizer {
namespace {

using gltf::Accessor;
using gltf::Document;

// A thin object gets a grid up to this many times finer than the bound asks for.
constexpr double kMostRefinement = 4;

bool is_instancing(const Json::Member& extension) {
  return extension.first == gltf::kInstancing || extension.first == gltf::kInstanceFeatures;
}

/// By node: whether nothing but its own mesh hangs on its transform.
std::vector<bool> find_free_nodes(const Document& document) {
  std::vector<bool> is_free;
  std::ranges::transform(document.nodes, std::back_inserter(is_free), [](const gltf::Node& node) {
    return node.children.empty() && node.camera == kNone &&
           std::ranges::all_of(node.rest["extensions"].members(), is_instancing) && decompose(node.matrix(), 1e-6);
  });
  for (Id skin = 0; skin < document.skins.size(); ++skin)
    gltf::for_each_reference(document, gltf::Kind::skin, skin, [&](gltf::Kind kind, Id id) {
      if (kind == gltf::Kind::node) is_free[id] = false;
    });
  for (const Json& clip : document.animations) {
    for (const Json& channel : clip["channels"].items()) {
      if (const auto target = gltf::channel_target(channel);
          target && target->kind == gltf::Kind::node && !target->tail.starts_with("weights"))
        is_free[target->id] = false;
    }
  }
  return is_free;
}

/// The width of the triangles of the primitive's thinnest object, as a mean over its area.
double thinnest_object(const Document& document, const scene::Survey& survey, const scene::Geometry& shape) {
  const gltf::Primitive& primitive = scene::primitive_of(document, shape);
  const geometry::MeshView view{&survey.topologies[shape.topology], shape.positions};
  Stream ids;
  for (const auto& [name, accessor] : primitive.attributes)
    ids = gltf::is_id_attribute(name) ? document.stream(accessor) : ids;
  Numbering objects;
  std::vector<dvec2> sums;
  for (size_t i = 0; i < view.topology->triangles(); ++i) {
    const auto [object, is_new] = objects.add(ids ? hash_of(ids.get<1>(view.topology->triangle(i)[0]).x) : 0);
    const geometry::Triangle triangle = geometry::triangle_of(view, i);
    (is_new ? sums.emplace_back(0) : sums[object]) += glm::length(triangle.cross()) * dvec2(triangle.width(), 1);
  }
  double thinnest = std::numeric_limits<double>::infinity();
  for (const dvec2& sum : sums) thinnest = sum.y > 0 ? std::min(thinnest, sum.x / sum.y) : thinnest;
  return thinnest;
}

void measure(const Document& document, const gltf::Marks& frozen, Id id, MeshGrid& plan) {
  const auto is_volume = [](const Json& body) { return !gltf::extension(body, "KHR_materials_volume").is_null(); };
  const gltf::Mesh& mesh = document.meshes[id];
  for (const gltf::Primitive& primitive : mesh.primitives) {
    const Stream positions = document.stream(primitive, "POSITION");
    for (size_t i = 0; i < positions.count; ++i) plan.bounds.add(dvec3(positions.get<3>(i)));
    // A volume's thickness is in the mesh's units.
    if (is_volume(document.material_body(primitive.material)) ||
        (primitive.rest["extensions"].has(gltf::kVariants) &&
         std::ranges::any_of(document.materials, [&](const gltf::Material& each) { return is_volume(*each.body); })))
      plan.cause = FloatCause::volume;
    if (primitive.rest["extensions"].has(gltf::kDraco) || mesh.wants_draco) plan.cause = FloatCause::draco;
    if (frozen[gltf::Kind::mesh][id] || std::ranges::any_of(vertex_accessors(primitive), [&](Id accessor) {
          return frozen[gltf::Kind::accessor][accessor];
        }))
      plan.scale = 0;
  }
  if (plan.bounds.empty()) plan.scale = 0;
  if (plan.scale == 0) plan.cause = FloatCause::kept;
}

/// The meshes of one skin share its bind matrices, and so one grid.
std::vector<Ids> group_by_skin(const Document& document) {
  Ids parents = all_ids(document.meshes.size() + document.skins.size());
  for (const gltf::Node& node : document.nodes) {
    if (node.mesh != kNone && node.skin != kNone)
      parents[find_root(parents, node.mesh)] = find_root(parents, static_cast<Id>(document.meshes.size()) + node.skin);
  }
  return group_by(all_ids(document.meshes.size()), [&](Id mesh) { return find_root(parents, mesh); });
}

void add_nodes(const Document& document, const Options& options, const gltf::Marks& frozen,
               std::vector<MeshGrid>& plans) {
  const std::vector<scene::Reason> kept = find_kept_nodes(document, options);
  const std::vector<bool> is_free = find_free_nodes(document);
  for (Id id = 0; id < document.nodes.size(); ++id) {
    const gltf::Node& node = document.nodes[id];
    if (node.mesh == kNone) continue;
    MeshGrid& plan = plans[node.mesh];
    plan.nodes.push_back(id);
    const gltf::Mesh& mesh = document.meshes[node.mesh];
    // A new child would load and draw in another turn.
    if (!is_free[id] && node.skin == kNone &&
        (mesh.needs_load_order || std::ranges::any_of(mesh.primitives, &gltf::Primitive::keeps_order)))
      plan.cause = FloatCause::coincident;
    const auto lacks_joints = [&](const gltf::Primitive& primitive) { return !document.stream(primitive, "JOINTS_0"); };
    if (kept[id] != scene::Reason::none || std::ranges::binary_search(document.foreign.pinned[gltf::Kind::node], id) ||
        std::ranges::binary_search(document.foreign.owners[gltf::Kind::node], id) ||
        (node.skin != kNone &&
         (frozen[gltf::Kind::skin][node.skin] || std::ranges::any_of(mesh.primitives, lacks_joints))))
      plan.cause = FloatCause::kept;
  }
}

/// What the meshes of one grid ask for together.
struct Needs {
  Aabb bounds;
  double scale = 0;
  double coarsest_step = std::numeric_limits<double>::infinity();
  double thinnest = std::numeric_limits<double>::infinity();

  FloatCause cause = FloatCause::none;

  double finest_step() const { return largest(bounds.size()) * scale / (UINT16_MAX - 1); }
};

/// Where the world's origin is in the mesh's space, so that the grids of meshes that meet line up.
dvec3 world_origin(const Document& document, const scene::Survey& survey, const MeshGrid& plan) {
  if (plan.nodes.size() != 1 || document.nodes[plan.nodes.front()].skin != kNone) return dvec3(0);
  const dvec3 origin = glm::inverse(survey.nodes[plan.nodes.front()].world)[3];
  return std::isfinite(glm::length(origin)) && document.nodes[plan.nodes.front()].rest["extensions"].is_null()
             ? origin
             : dvec3(0);
}

/// The grid's scale goes on the node, where viewers that ignore instances in a model's bounds still see it.
void shift_instances(Document& document, Json& attributes, const Trs& grid) {
  const gltf::Instances instances(document, attributes);
  std::vector<vec3> translations(instances.count);
  for (size_t i = 0; i < translations.size(); ++i)
    translations[i] = transform_point(instances.at(i).matrix(), grid.translation) / grid.scale;
  attributes.edit("TRANSLATION") = append(
      document.accessors, Accessor::over(Bytes::from(std::move(translations)), {Component::f32, 3}, instances.count));
}

void undo_grid(Document& document, gltf::Node& node, const Trs& grid) {
  Trs transform = std::holds_alternative<Trs>(node.transform) ? std::get<Trs>(node.transform)
                                                              : decompose(node.matrix(), 1).value_or(Trs());
  if (gltf::extension(node.rest, gltf::kInstancing)["attributes"].members().empty()) {
    transform.translation = transform_point(node.matrix(), grid.translation);
  } else {
    shift_instances(document, gltf::edit_extension(node.rest, gltf::kInstancing).edit("attributes"), grid);
  }
  transform.scale *= grid.scale;
  node.transform = transform;
}

/// The child answers a click as its parent did.
Id move_mesh_to_child(Document& document, Id id) {
  gltf::Node& node = document.nodes[id];
  gltf::Node child{.mesh = std::exchange(node.mesh, kNone), .is_helper = true};
  if (node.rest.has("extras") || document.meshes[child.mesh].rest.has("extras")) child.name = node.name;
  if (node.rest.has("extras")) child.rest.edit("extras") = node.rest["extras"];
  if (node.rest.has("weights")) child.rest.edit("weights") = node.rest.take("weights");
  for (const std::string_view name : {gltf::kInstancing, gltf::kInstanceFeatures}) {
    if (Json moved = gltf::take_extension(node.rest, name); !moved.is_null())
      gltf::edit_extension(child.rest, name) = std::move(moved);
  }
  node.children.insert(node.children.begin(), static_cast<Id>(document.nodes.size()));
  return append(document.nodes, std::move(child));
}

/// `owners` is by node: the one that now has its mesh.
void retarget_weights(Document& document, const Ids& owners) {
  for (Json& clip : document.animations) {
    for (Json& channel : clip.edit("channels").edit_items()) {
      const auto target = gltf::channel_target(channel);
      if (!target || target->kind != gltf::Kind::node || !target->tail.starts_with("weights") ||
          owners[target->id] == target->id)
        continue;
      if (channel["target"].has("node")) {
        channel.edit("target").edit("node") = owners[target->id];
      } else {
        gltf::edit_extension(channel.edit("target"), gltf::kAnimationPointer).edit("pointer") =
            text("/nodes/{}/{}", owners[target->id], target->tail);
      }
    }
  }
}

void rebind(Document& document, Json& skin, const Trs& grid) {
  const Stream old = document.stream(skin["inverseBindMatrices"].id());
  std::vector<glm::mat4> binds(skin["joints"].items().size());
  for (size_t i = 0; i < binds.size(); ++i)
    binds[i] = (old ? dmat4(load<glm::mat4>(old.at(i))) : dmat4(1)) * grid.matrix();
  skin.edit("inverseBindMatrices") =
      append(document.accessors, Accessor::over(Bytes::from(binds), {Component::f32, 4, 4}, binds.size()));
}

}  // namespace

std::string_view describe(FloatCause cause) {
  switch (cause) {
    case FloatCause::kept: return "their nodes are kept, or an extension may point at them";
    case FloatCause::volume: return "a volume material's thickness is in their units";
    case FloatCause::coincident: return "faces that coincide need a finer grid than 16 bits give";
    case FloatCause::too_wide:
      return "16 bits cannot hold their meshes within the bound; raise --quantize, or lower --cell-size";
    case FloatCause::none:
    case FloatCause::draco: break;
  }
  return {};
}

Grids plan_grids(const Document& document, const scene::Survey& survey, const Options& options, double error) {
  const gltf::Marks frozen = gltf::find_frozen(document);
  const std::vector<double> scales = largest_mesh_scales(document, survey);
  std::vector<MeshGrid> plans(scales.size());
  add_nodes(document, options, frozen, plans);
  parallel_for(plans.size(), 1, [&](size_t i) {
    plans[i].scale = scales[i];
    measure(document, frozen, static_cast<Id>(i), plans[i]);
  });
  Aabb whole;
  for (const scene::Draw& draw : survey.draws) {
    for (size_t copy = 0; copy < draw.copies(); ++copy)
      whole.add(transformed(survey.geometries[draw.geometry].bounds,
                            survey.place(survey.nodes[draw.node].world, draw, copy)));
  }
  if (largest(whole.size()) > 0) error = std::min(error, cost::kMostQuantizingError * largest(whole.size()));
  // Rounding moves a vertex by at most half a cell's diagonal.
  const double coarsest = 2 / std::sqrt(3.0) * error;

  const bool has_codec = !document.meshopt.empty();
  std::vector<double> thinnest(survey.geometries.size(), std::numeric_limits<double>::infinity());
  parallel_for(has_codec && options.price_download ? thinnest.size() : 0, 1,
               [&](size_t i) { thinnest[i] = thinnest_object(document, survey, survey.geometries[i]); });

  const std::vector<Ids> groups = group_by_skin(document);
  std::vector<Needs> all_needs(groups.size());
  Ids group_of(plans.size());
  double finest = 0;
  for (Id group = 0; group < groups.size(); ++group) {
    Needs& needs = all_needs[group];
    for (const Id mesh : groups[group]) {
      group_of[mesh] = group;
      needs.bounds.add(plans[mesh].bounds);
      needs.scale = std::max(needs.scale, plans[mesh].scale);
      needs.coarsest_step = std::min(needs.coarsest_step, document.meshes[mesh].coarsest_step);

      if (needs.cause == FloatCause::none) needs.cause = plans[mesh].cause;
    }
    if (needs.cause == FloatCause::none && needs.finest_step() <= coarsest)
      finest = std::max(finest, needs.finest_step());
  }
  for (const scene::Draw& draw : survey.draws) {
    Needs& needs = all_needs[group_of[document.nodes[draw.node].mesh]];
    needs.thinnest = std::min(needs.thinnest, thinnest[draw.geometry] * needs.scale);
  }
  for (size_t group = 0; group < groups.size(); ++group) {
    Needs& needs = all_needs[group];
    if (needs.scale == 0) continue;
    // All meshes share one grid where they can, so that faces which met still do. With no codec, spare bits save
    // nothing.
    double step = has_codec || finest == 0 || needs.cause != FloatCause::none ? coarsest : finest;
    while (step > needs.thinnest && step * kMostRefinement > 1.5 * coarsest && step >= 2 * needs.finest_step())
      step /= 2;
    const bool is_mixed = has_codec && options.price_download && needs.coarsest_step < step;
    const bool is_rescaled =
        needs.cause == FloatCause::none && (is_mixed || needs.finest_step() <= std::min(coarsest, needs.coarsest_step));
    if (needs.cause == FloatCause::none && (is_mixed || !is_rescaled))
      needs.cause = needs.finest_step() > coarsest ? FloatCause::too_wide : FloatCause::coincident;
    if (!is_rescaled && !has_codec) step = coarsest;
    if (is_rescaled && !is_mixed) step = std::min(step, needs.coarsest_step);
    step /= needs.scale;
    const dvec3 origin =
        groups[group].size() == 1 ? world_origin(document, survey, plans[groups[group].front()]) : dvec3(0);
    for (const Id mesh : groups[group]) {
      plans[mesh].grid = {.translation = origin + glm::floor((needs.bounds.low - origin) / step) * step,
                          .scale = dvec3(step)};
      plans[mesh].cause = needs.cause;
      plans[mesh].is_rescaled = is_rescaled;
      plans[mesh].is_mixed = is_mixed;
    }
  }
  return {std::move(plans), error};
}

void undo_grids(Document& document, const std::vector<MeshGrid>& meshes) {
  const std::vector<bool> is_free = find_free_nodes(document);
  std::vector<bool> is_rebound(document.skins.size());
  Ids owners = all_ids(document.nodes.size());
  for (const MeshGrid& mesh : meshes) {
    for (const Id id : mesh.is_rescaled ? mesh.nodes : Ids()) {
      const Id skin = document.nodes[id].skin;
      if (skin != kNone && !is_rebound[skin]) rebind(document, document.skins[skin], mesh.grid);
      if (skin != kNone) is_rebound[skin] = true;
      if (skin == kNone && !is_free[id]) owners[id] = move_mesh_to_child(document, id);
      // A skinned node's transform moves no vertex, but some viewers take its bounds through it.
      if (skin == kNone || is_free[id]) undo_grid(document, document.nodes[owners[id]], mesh.grid);
    }
  }
  retarget_weights(document, owners);
}

}  // namespace muster::optimizer
