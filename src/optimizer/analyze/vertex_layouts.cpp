#include "optimizer/analyze/vertex_layouts.hpp"

#include "base/parallel.hpp"
#include "gltf/extensions.hpp"

namespace muster::optimizer {
namespace {

VertexLayout describe_vertices(const Input& input, Id id, const Surface& surface) {
  VertexLayout layout;
  const gltf::Primitive& primitive = input.primitive(id);
  const geometry::Topology& topology = input.topology(id);
  size_t vertex_size = 4;  // its feature id
  layout.key = hash_of(topology.corners);
  for (const auto& [name, accessor] : primitive.attributes) {
    const Format format = input.document.stream(accessor).format;
    vertex_size += name == "POSITION" ? 12 : round_up(format.size(), 4);
    if (const Id set = gltf::set_number(name, "TEXCOORD_"); set < kUvSets) {
      layout.uv_sets |= 1U << set;
    } else if (name != "COLOR_0") {
      // Formats of the attributes that merging converts do not matter.
      const bool is_converted =
          name == "POSITION" || name == "NORMAL" || name == "TANGENT" || gltf::is_id_attribute(name);
      layout.key += hash_of(name, is_converted ? 0 : format.hash());
    }
  }
  Json features = gltf::extension(primitive.rest, gltf::kMeshFeatures);
  if (Json* sets = features.find("featureIds"); sets != nullptr && sets->is_array()) {
    for (Json& set : sets->edit_items()) set.take("featureCount");
  }
  const uint32_t named = surface.named_sets;
  layout.spare_sets = layout.uv_sets & ~named & ~1U;
  layout.key = hash_of(layout.key, layout.spare_sets, features.hash());
  layout.bytes = vertex_size * topology.vertices.size() + 4 * topology.indices.size();
  if (named != UINT32_MAX && (named & ~layout.uv_sets & ((1U << kUvSets) - 1)) != 0)
    layout.refusal = Reason::degenerate;
  return layout;
}

/// A volume's thickness is in the mesh's units and grows with its node, so that scale cannot be baked. Nothing if a
/// batch's node could not take it.
std::optional<double> volume_scale(const Placement& placement, const scene::Draw& draw) {
  const std::optional<Trs> trs = decompose(placement.matrix, 1e-5);
  if (!trs || placement.space.skin != kNone || draw.instance_count > 0) return std::nullopt;
  const dvec3 scale = glm::abs(trs->scale);
  if (largest(scale) > 1.0001 * smallest(scale)) return std::nullopt;
  return std::exp2(std::round(std::log2(scale.y) * 1024) / 1024);  // so that rounding splits no batch
}

}  // namespace

std::vector<VertexLayout> analyze_vertex_layouts(const Input& input, const Hierarchy& hierarchy,
                                                 const Surfaces& surfaces) {
  std::vector<VertexLayout> layouts(input.part_count());
  const Ids open = hierarchy.open_parts();
  parallel_for(open.size(), 256, [&](size_t i) {
    const Id part = open[i];
    const Placement& placement = hierarchy.parts[part].placement;
    const Surface& surface = surfaces.of(part);
    VertexLayout& layout = layouts[part] = describe_vertices(input, part, surface);
    layout.keeps_mirror = placement.is_mirrored && (surface.has_tangent_frame || placement.space.skin != kNone);
    if (!surface.has_volume) return;
    const std::optional<double> scale = volume_scale(placement, input.draw(part));
    layout.kept_scale = scale.value_or(1);
    if (!scale) layout.refusal = Reason::volume;
  });
  return layouts;
}

}  // namespace muster::optimizer
