#include "optimizer/compress/quantize.hpp"

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "gltf/extensions.hpp"
#include "gltf/foreign.hpp"
#include "gltf/pose.hpp"
#include "gltf/references.hpp"
#include "gltf/slots.hpp"
#include "image/image.hpp"
#include "optimizer/analyze/keep.hpp"
#include "optimizer/compress/precision.hpp"
#include "optimizer/cost.hpp"
#include "scene/survey.hpp"

namespace muster::optimizer {
namespace {

using gltf::Accessor;
using gltf::Document;

struct MeshPlan {
  Ids nodes;
  double scale = 0;  ///< the largest that it is drawn at, in any pose
  double coarsest_step = 0;
  bool is_free = true;
  Aabb bounds;
  Trs grid;  ///< from integers back to the mesh's space
  bool has_integers = false;
};

template <class Value>
Accessor converted(const Accessor& source, Format format, const Value& value_of) {
  const size_t stride = round_up(format.size(), 4);
  const Buffer buffer = Buffer::zeroed(stride * source.stream.count);
  for (size_t i = 0; i < source.stream.count; ++i)
    store_element(buffer.data() + i * stride, format, value_of(source.stream.get<4>(i)));
  Accessor result = Accessor::over(buffer.share(), format, source.stream.count, stride);
  result.rest = source.rest;
  return result;
}

Bounds<vec4> bounds_of(const Stream& stream) {
  Bounds<vec4> bounds;
  for (size_t i = 0; i < stream.count; ++i) bounds.add(stream.get<4>(i));
  return bounds;
}

/// Nothing where the attribute stays as it is.
std::optional<Accessor> quantized(std::string_view name, const Accessor& source, const MeshPlan& plan, bool is_meshopt,
                                  double uv_step) {
  const Format format = source.stream.format;
  const auto same = [](const vec4& value) { return value; };
  if (name == "POSITION" && plan.has_integers) {
    return converted(source, {Component::u16, 3},
                     [&](const vec4& at) { return vec4((dvec3(at) - plan.grid.translation) / plan.grid.scale, 0); });
  }
  if (format.component != Component::f32 || source.packed) return std::nullopt;
  if (name == "NORMAL" || name == "TANGENT") {
    Accessor result = converted(source, {Component::i8, format.width, 1, true}, same);
    result.is_direction = true;
    return result;
  }
  const bool is_uv = name.starts_with("TEXCOORD_");
  // meshopt stores floats on a coarser step in fewer bytes than 16-bit integers.
  if (((is_uv && !is_meshopt && uv_step >= 0x1p-16) || name.starts_with("COLOR_")) &&
      Bounds<vec4>{vec4(0), vec4(1)}.contains(bounds_of(source.stream))) {
    return converted(source, {Component::u16, format.width, 1, true}, same);
  }
  if (!is_uv && name != "POSITION") return std::nullopt;
  Accessor stepped = source;
  stepped.step = std::max(source.step, is_uv ? uv_step : plan.grid.scale.x);
  return stepped;
}

std::vector<MeshPlan> plan_meshes(const Document& document, const Options& options, Aabb& whole) {
  const scene::Survey survey = scene::survey(document);
  const std::vector<double> scales = largest_mesh_scales(document, survey);
  const std::vector<scene::Reason> kept = find_kept_nodes(document, options);
  std::vector<MeshPlan> plans(document.meshes.size());
  std::vector<bool> is_named(document.nodes.size());
  const auto note_node = [&](gltf::Kind kind, Id id) {
    if (kind == gltf::Kind::node) is_named[id] = true;
  };
  for (const gltf::Kind kind : {gltf::Kind::animation, gltf::Kind::skin}) {
    for (Id id = 0; id < document.count(kind); ++id) gltf::for_each_reference(document, kind, id, note_node);
  }
  for (const Id id : document.foreign.pinned[gltf::Kind::node]) is_named[id] = true;
  for (Id id = 0; id < document.nodes.size(); ++id) {
    const gltf::Node& node = document.nodes[id];
    if (node.mesh == kNone) continue;
    const auto is_ours = [](const Json::Member& entry) {
      return entry.first == gltf::kInstancing || entry.first == gltf::kInstanceFeatures;
    };
    MeshPlan& plan = plans[node.mesh];
    plan.nodes.push_back(id);
    plan.is_free = plan.is_free && !is_named[id] && node.children.empty() && node.camera == kNone &&
                   node.skin == kNone && std::ranges::all_of(node.rest["extensions"].members(), is_ours) &&
                   decompose(node.matrix(), 1e-6) && kept[id] == scene::Reason::none;
    plan.scale = scales[node.mesh];
    plan.coarsest_step = document.meshes[node.mesh].coarsest_step;
  }
  for (const scene::Draw& draw : survey.draws) {
    for (size_t copy = 0; copy < draw.copies(); ++copy) {
      whole.add(transformed(survey.geometries[draw.geometry].bounds,
                            survey.place(survey.nodes[draw.node].world, draw, copy)));
    }
  }
  return plans;
}

void measure(const Document& document, const gltf::Mesh& mesh, MeshPlan& plan) {
  Aabb bounds;
  for (const gltf::Primitive& primitive : mesh.primitives) {
    const Stream positions = document.stream(primitive, "POSITION");
    const Bounds<vec4> own = bounds_of(positions);
    if (!own.empty()) bounds.add(Aabb{dvec3(own.low), dvec3(own.high)});
    // Morph targets and a volume's thickness are in the mesh's units.
    plan.is_free = plan.is_free && primitive.targets.empty() && !primitive.rest["extensions"].has(gltf::kDraco) &&
                   !primitive.rest["extensions"].has(gltf::kVariants) && positions.format.component == Component::f32 &&
                   gltf::extension(document.material_body(primitive.material), "KHR_materials_volume").is_null();
  }
  plan.is_free = plan.is_free && !bounds.empty() && !mesh.wants_draco;
  plan.bounds = bounds;
}

/// All meshes share one grid where they can, so that faces which met or lay in one plane still do.
void choose_grids(std::vector<MeshPlan>& plans, const Ids& meshes, double metres, bool has_codec) {
  // Rounding moves a vertex by at most half a cell's diagonal.
  const double coarsest = 2 / std::sqrt(3.0) * metres;
  double finest = 0;
  for (const Id mesh : meshes) {
    MeshPlan& plan = plans[mesh];
    const double needed = largest(plan.bounds.size()) * plan.scale / (UINT16_MAX - 1);
    plan.has_integers = plan.is_free && needed <= std::min(coarsest, plan.coarsest_step);
    if (plan.has_integers) finest = std::max(finest, needed);
  }
  for (const Id mesh : meshes) {
    MeshPlan& plan = plans[mesh];
    // With no codec, bits that are left unused save nothing.
    double step = plan.has_integers && !has_codec && finest > 0 ? finest : coarsest;
    if (plan.has_integers && plan.coarsest_step > 0) step = std::min(step, plan.coarsest_step);
    step /= plan.scale;
    plan.grid = {.translation = glm::floor(plan.bounds.low / step) * step, .scale = dvec3(step)};
  }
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

}  // namespace

void quantize(Document& document, double metres, const Options& options) {
  Aabb whole;
  std::vector<MeshPlan> plans = plan_meshes(document, options, whole);
  const gltf::Marks frozen = gltf::find_frozen(document);
  if (largest(whole.size()) > 0) metres = std::min(metres, cost::kMostQuantizingError * largest(whole.size()));
  const auto uses_frozen = [&](const gltf::Primitive& primitive) {
    return std::ranges::any_of(primitive.attributes, [&](const gltf::Attribute& attribute) {
      return frozen[gltf::Kind::accessor][attribute.accessor];
    });
  };
  const Ids meshes = ids_where(all_ids(plans.size()), [&](Id mesh) {
    return plans[mesh].scale > 0 && !frozen[gltf::Kind::mesh][mesh] &&
           std::ranges::none_of(document.meshes[mesh].primitives, uses_frozen);
  });
  parallel_for(meshes.size(), 1, [&](size_t i) { measure(document, document.meshes[meshes[i]], plans[meshes[i]]); });
  choose_grids(plans, meshes, metres, !document.meshopt.empty());

  std::vector<std::pair<gltf::Attribute*, const MeshPlan*>> uses;
  for (const Id mesh : meshes) {
    for (gltf::Primitive& primitive : document.meshes[mesh].primitives) {
      for (gltf::Attribute& attribute : primitive.attributes) {
        // Draco quantizes floats itself, to their step.
        const bool converts =
            attribute.name == "POSITION" || (!document.meshes[mesh].wants_draco && primitive.targets.empty());
        if (converts) uses.emplace_back(&attribute, &plans[mesh]);
      }
    }
  }
  const std::vector<Ids> alike = group_by(all_ids(uses.size()), [&](Id i) {
    const auto& [attribute, plan] = uses[i];
    const dvec3& origin = plan->grid.translation;
    return hash_of(attribute->accessor, attribute->name,
                   attribute->name != "POSITION"
                       ? 0
                       : hash_of(plan->has_integers, plan->grid.scale.x, origin.x, origin.y, origin.z));
  });
  const double uv_step = coarsest_uv_step(document);
  std::vector<std::optional<Accessor>> results(alike.size());
  parallel_for(alike.size(), 1, [&](size_t i) {
    const auto& [attribute, plan] = uses[alike[i].front()];
    results[i] =
        quantized(attribute->name, document.accessors[attribute->accessor], *plan, !document.meshopt.empty(), uv_step);
  });
  for (size_t i = 0; i < alike.size(); ++i) {
    std::optional<Accessor>& result = results[i];
    if (!result) continue;
    const Id accessor = append(document.accessors, std::move(*result));
    for (const Id use : alike[i]) uses[use].first->accessor = accessor;
  }
  for (const Id mesh : meshes) {
    for (size_t i = 0; plans[mesh].has_integers && i < plans[mesh].nodes.size(); ++i)
      undo_grid(document, document.nodes[plans[mesh].nodes[i]], plans[mesh].grid);
  }
}

}  // namespace muster::optimizer
