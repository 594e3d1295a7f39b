#include "optimizer/emit/sources.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "optimizer/plan/instancing.hpp"

namespace muster::optimizer {
namespace {

/// Gives each object of the batch its own patch of every lightmap layout that they did not already share.
void separate_lightmaps(const PlannedParts& planned, const Ids& parts, MergeSpec& spec, const Ids& owners) {
  for (size_t set = 1; set < kUvSets; ++set) {
    if ((planned.layout(parts.front()).spare_sets >> set & 1U) == 0 || spec.members.front().topology->corners != 3)
      continue;
    std::vector<geometry::Chart> charts;
    for (size_t i = 0; i < spec.members.size(); ++i) {
      const MergeSource& member = spec.members[i];
      const double size =
          glm::length(transformed(planned.input.survey.geometries[member.geometry].bounds, member.matrix).size());
      charts.push_back({member.topology, planned.input.uvs(parts[i], set), owners[i], size});
    }
    const std::vector<UvMap> maps = geometry::separate_charts(charts);
    for (size_t i = 0; !maps.empty() && i < charts.size(); ++i) spec.members[i].uv_maps[set] = maps[owners[i]];
    spec.repacks_lightmap = spec.repacks_lightmap || !maps.empty();
  }
}

/// Nothing if no vertices join, so that the geometry goes on sharing its topology.
std::optional<geometry::Topology> weld(const PlannedParts& planned, Id geometry) {
  const geometry::Topology& topology = planned.input.survey.topology_of(geometry);
  if (topology.corners != 3) return std::nullopt;
  std::vector<Stream> streams;
  for (const auto& [name, accessor] :
       scene::primitive_of(planned.input.document, planned.input.survey.geometries[geometry]).attributes)
    streams.push_back(planned.input.document.stream(accessor));
  geometry::Topology result = geometry::welded(topology, streams);
  if (result.vertices.size() == topology.vertices.size()) return std::nullopt;
  return result;
}

dvec3 shape_centre(const PlannedParts& planned, Id shape) {
  const Aabb& bounds = planned.input.survey.geometries[shape].bounds;
  return glm::length(bounds.centre()) > glm::length(bounds.size()) ? dvec3(vec3(bounds.centre())) : dvec3(0);
}

}  // namespace

IndexOrders::IndexOrders(const PlannedParts& planned, const std::vector<const Batch*>& batches)
    : planned_(planned), numbers_(planned.input.survey.geometries.size(), kNone), welded_(numbers_.size()) {
  std::vector<bool> used(numbers_.size());
  std::vector<bool> opaque(numbers_.size());
  for (const Batch* batch : batches) {
    for (const Id part : batch->parts) {
      const Id geometry = batch->shape == kNone ? planned.input.draw(part).geometry : batch->shape;
      used[geometry] = true;
      if (applies_to(part)) opaque[geometry] = true;
    }
  }
  const Ids geometries = ids_where(all_ids(used.size()), [&](Id geometry) { return used[geometry]; });
  std::vector<Hash> keys(geometries.size());
  parallel_for(geometries.size(), 1, [&](size_t i) {
    std::optional<geometry::Topology>& own = welded_[geometries[i]];
    if (planned.input.options.dedup) own = weld(planned, geometries[i]);
    keys[i] = hash_of(planned.input.survey.geometries[geometries[i]].topology, own ? own->hash() : 0);
  });

  Numbering distinct;
  std::vector<bool> wanted;
  for (size_t i = 0; i < geometries.size(); ++i) {
    const Id geometry = geometries[i];
    const auto [number, is_new] = distinct.add(keys[i]);
    if (is_new) {
      const std::optional<geometry::Topology>& own = welded_[geometry];
      plain_.push_back(own ? &*own : &planned.input.survey.topology_of(geometry));
      wanted.push_back(false);
    }
    numbers_[geometry] = number;
    if (opaque[geometry]) wanted[number] = true;
  }
  reordered_.resize(plain_.size());
  parallel_for(wanted.size(), 1, [&](size_t i) {
    if (wanted[i]) reordered_[i] = geometry::reordered(*plain_[i]);
  });
}

bool IndexOrders::applies_to(Id part) const {
  return planned_.input.options.reorder && planned_.surface(part).alpha_mode != AlphaMode::blend &&
         !planned_.keeps_order(part);
}

const geometry::Topology* IndexOrders::of(Id geometry, Id part) const {
  return applies_to(part) ? &reordered_[numbers_[geometry]] : plain_[numbers_[geometry]];
}

Trs batch_transform(const PlannedParts& planned, const Batch& batch) {
  const PartPlan& first = planned[batch.parts.front()];
  Trs transform = batch.stretch;
  transform.scale *= first.placement.space.scale;
  if (batch.shape == kNone ? first.placement.keeps_mirror : first.placement.is_mirrored)
    transform.scale.x = -transform.scale.x;
  if (first.placement.space.is_skinned() || planned.input.viewer == Viewer::crowd) return transform;
  Aabb bounds;
  for (const Id id : batch.parts) {
    bounds.add(transformed(planned.input.geometry(id).bounds, planned.matrix(id, 0)));
  }
  // Near the origin, floats lose nothing by staying as they are.
  if (glm::length(bounds.centre()) > glm::length(bounds.size()) || largest(glm::abs(bounds.centre())) > 1000) {
    transform.translation = vec3(bounds.centre());  // exact for engines that read transforms as floats
  }
  return transform;
}

MergeSpec merge_spec(const Plan& plan, const Atlas& atlas, const IndexOrders& orders, const Batch& batch,
                     const BatchMaterial& material, const Trs& transform, const Ids& rows, const Ids& joints) {
  const PlannedParts& planned = plan.parts;
  const AlphaMode alpha_mode = planned.surface(batch.parts.front()).alpha_mode;
  MergeSpec spec{.tinted = !material.tints.empty(),
                 .has_alpha = alpha_mode != AlphaMode::opaque,
                 .exact_alpha = alpha_mode == AlphaMode::mask};
  const dmat4 into_batch = glm::inverse(transform.matrix());
  Ids parts;
  Ids owners;
  Numbering objects;
  spec.members.reserve(batch.parts.size());
  for (size_t i = 0; i < batch.parts.size(); ++i) {
    const Id id = batch.parts[i];
    const PartPlan& part = planned[id];
    MergeSource member{planned.input.draw(id).geometry, orders.of(planned.input.draw(id).geometry, id)};
    if (spec.tinted) member.tint = material.tints[i];
    if (!joints.empty()) member.joint = joints[i];
    if (!rows.empty()) member.feature = rows[id];
    spec.largest_feature = std::max(spec.largest_feature, member.feature);
    spec.uv_sets |= planned.layout(id).uv_sets;
    for (size_t set = 0; set < kUvSets && !material.keeps_uvs; ++set) {
      member.uv_maps[set] = atlas.uv_map(planned, plan.atlas, id, set);
      if (member.uv_maps[set].is_constant()) spec.uv_sets |= 1U << set;
    }
    for (size_t copy = 0; copy < planned.input.draw(id).copies(); ++copy) {
      if (part.placement.space.skin == kNone) member.matrix = into_batch * planned.matrix(id, copy);
      spec.members.push_back(member);
      if (planned.layout(id).spare_sets == 0) continue;
      parts.push_back(id);
      owners.push_back(objects.add(hash_of(planned.input.draw(id).node, copy)).id);
    }
  }
  if (!parts.empty()) separate_lightmaps(planned, parts, spec, owners);
  return spec;
}

MergeSpec shape_spec(const PlannedParts& planned, const IndexOrders& orders, const Batch& batch) {
  const Id part = batch.parts.front();
  return {.members = {{batch.shape, orders.of(batch.shape, part), translation(-shape_centre(planned, batch.shape))}},
          .uv_sets = planned.layout(part).uv_sets};
}

std::vector<std::pair<Trs, Id>> place_instances(const PlannedParts& planned, const std::vector<Repeat>& repeats,
                                                const Batch& batch, const Trs& transform) {
  const dmat4 into_batch = glm::inverse(transform.matrix());
  const dmat4 off_centre = translation(shape_centre(planned, batch.shape));
  std::vector<std::pair<Trs, Id>> instances;
  instances.reserve(batch.parts.size());
  for (const Id id : batch.parts) {
    for (size_t copy = 0; copy < planned.input.draw(id).copies(); ++copy) {
      const dmat4 matrix =
          into_batch * planned.matrix(id, copy) * repeats[planned.input.draw(id).geometry].motion * off_centre;
      instances.emplace_back(decompose(matrix, 2 * kMostShear).value_or(Trs()), id);
    }
  }
  return instances;
}

}  // namespace muster::optimizer
