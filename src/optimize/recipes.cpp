#include "optimize/recipes.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "optimize/instancing.hpp"

namespace muster::optimizer {
namespace {

/// Gives each object of the batch its own patch of every lightmap layout that they did not already share.
void separate_lightmaps(const Job& job, const Ids& parts, Recipe& recipe, const Ids& owners) {
  for (size_t set = 1; set < kUvSets; ++set) {
    if ((job.parts[parts.front()].spare_sets >> set & 1U) == 0 || recipe.members.front().topology->corners != 3)
      continue;
    std::vector<geometry::Chart> charts;
    for (size_t i = 0; i < recipe.members.size(); ++i) {
      const Member& member = recipe.members[i];
      const double size = glm::length(transformed(job.survey.geometries[member.geometry].bounds, member.matrix).size());
      charts.push_back({member.topology, job.uvs(parts[i], set), owners[i], size});
    }
    const std::vector<UvMap> maps = geometry::separate_charts(charts);
    for (size_t i = 0; !maps.empty() && i < charts.size(); ++i) recipe.members[i].uv_maps[set] = maps[owners[i]];
    recipe.repacks_lightmap = recipe.repacks_lightmap || !maps.empty();
  }
}

/// Nothing if no vertices join, so that the geometry goes on sharing its topology.
std::optional<geometry::Topology> weld(const Job& job, Id geometry) {
  const geometry::Topology& topology = job.survey.topology_of(geometry);
  if (topology.corners != 3) return std::nullopt;
  std::vector<Stream> streams;
  for (const auto& [name, accessor] : scene::primitive_of(job.document, job.survey.geometries[geometry]).attributes)
    streams.push_back(job.document.stream(accessor));
  geometry::Topology result = geometry::welded(topology, streams);
  if (result.vertices.size() == topology.vertices.size()) return std::nullopt;
  return result;
}

dvec3 shape_centre(const Job& job, Id shape) {
  const Box& bounds = job.survey.geometries[shape].bounds;
  return glm::length(bounds.centre()) > glm::length(bounds.size()) ? dvec3(vec3(bounds.centre())) : dvec3(0);
}

}  // namespace

Orderings::Orderings(const Job& job, const std::vector<const Batch*>& batches)
    : job_(job), numbers_(job.survey.geometries.size(), kNone), welded_(numbers_.size()) {
  std::vector<bool> used(numbers_.size());
  std::vector<bool> opaque(numbers_.size());
  for (const Batch* batch : batches) {
    for (const Id part : batch->parts) {
      const Id geometry = batch->shape == kNone ? job.parts[part].geometry : batch->shape;
      used[geometry] = true;
      if (applies_to(part)) opaque[geometry] = true;
    }
  }
  const Ids geometries = ids_where(all_ids(used.size()), [&](Id geometry) { return used[geometry]; });
  std::vector<Hash> keys(geometries.size());
  parallel_for(geometries.size(), 1, [&](size_t i) {
    std::optional<geometry::Topology>& own = welded_[geometries[i]];
    if (job.options.dedup) own = weld(job, geometries[i]);
    keys[i] = hash_of(job.survey.geometries[geometries[i]].topology, own ? own->hash() : 0);
  });

  Numbering distinct;
  std::vector<bool> wanted;
  for (size_t i = 0; i < geometries.size(); ++i) {
    const Id geometry = geometries[i];
    const auto [number, is_new] = distinct.add(keys[i]);
    if (is_new) {
      const std::optional<geometry::Topology>& own = welded_[geometry];
      plain_.push_back(own ? &*own : &job.survey.topology_of(geometry));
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

bool Orderings::applies_to(Id part) const {
  return job_.options.reorder && job_.surface(part).alpha_mode != AlphaMode::blend && !job_.parts[part].keeps_order;
}

const geometry::Topology* Orderings::of(Id geometry, Id part) const {
  return applies_to(part) ? &reordered_[numbers_[geometry]] : plain_[numbers_[geometry]];
}

Trs batch_transform(const Job& job, const Batch& batch) {
  const Part& first = job.parts[batch.parts.front()];
  Trs transform;
  transform.scale = dvec3(first.frame.scale);
  if (batch.shape == kNone ? first.flipped : first.mirrored) transform.scale.x = -transform.scale.x;
  if (first.frame.skin != kNone || first.frame.rig != kNone) return transform;
  Box bounds;
  for (const Id id : batch.parts) {
    const Part& part = job.parts[id];
    bounds.add(
        transformed(job.survey.geometries[part.geometry].bounds, job.survey.place(part.placement, job.draw(id), 0)));
  }
  // Near the origin, floats lose nothing by staying as they are.
  if (glm::length(bounds.centre()) > glm::length(bounds.size()) || largest(glm::abs(bounds.centre())) > 1000) {
    transform.translation = vec3(bounds.centre());  // exact for engines that read transforms as floats
  }
  return transform;
}

Recipe merge_recipe(const Job& job, const MergePlan& plan, const Orderings& orderings, const Batch& batch,
                    const Finish& finish, const Trs& transform, const Ids& rows, const Ids& joints) {
  const AlphaMode alpha_mode = job.surface(batch.parts.front()).alpha_mode;
  Recipe recipe{.tinted = !finish.tints.empty(),
                .has_alpha = alpha_mode != AlphaMode::opaque,
                .exact_alpha = alpha_mode == AlphaMode::mask};
  const dmat4 into_batch = glm::inverse(transform.matrix());
  Ids parts;
  Ids owners;
  Numbering objects;
  recipe.members.reserve(batch.parts.size());
  for (size_t i = 0; i < batch.parts.size(); ++i) {
    const Id id = batch.parts[i];
    const Part& part = job.parts[id];
    Member member{part.geometry, orderings.of(part.geometry, id)};
    if (recipe.tinted) member.tint = finish.tints[i];
    if (!joints.empty()) member.joint = joints[i];
    if (!rows.empty()) member.feature = rows[id];
    recipe.largest_feature = std::max(recipe.largest_feature, member.feature);
    recipe.uv_sets |= part.uv_sets;
    for (size_t set = 0; set < kUvSets && !finish.keeps_uvs; ++set) {
      member.uv_maps[set] = plan.uv_map(job, id, set);
      if (member.uv_maps[set].is_constant()) recipe.uv_sets |= 1U << set;
    }
    for (size_t copy = 0; copy < job.draw(id).copies(); ++copy) {
      if (part.frame.skin == kNone) member.matrix = into_batch * job.survey.place(part.placement, job.draw(id), copy);
      recipe.members.push_back(member);
      if (part.spare_sets == 0) continue;
      parts.push_back(id);
      owners.push_back(objects.add(hash_of(job.draw(id).node, copy)).id);
    }
  }
  if (!parts.empty()) separate_lightmaps(job, parts, recipe, owners);
  return recipe;
}

Recipe shape_recipe(const Job& job, const Orderings& orderings, const Batch& batch) {
  const Id part = batch.parts.front();
  return {.members = {{batch.shape, orderings.of(batch.shape, part), translation(-shape_centre(job, batch.shape))}},
          .uv_sets = job.parts[part].uv_sets};
}

std::vector<std::pair<Trs, Id>> place_instances(const Job& job, const std::vector<Repeat>& repeats, const Batch& batch,
                                                const Trs& transform) {
  const dmat4 into_batch = glm::inverse(transform.matrix());
  const dmat4 off_centre = translation(shape_centre(job, batch.shape));
  std::vector<std::pair<Trs, Id>> instances;
  instances.reserve(batch.parts.size());
  for (const Id id : batch.parts) {
    const Part& part = job.parts[id];
    for (size_t copy = 0; copy < job.draw(id).copies(); ++copy) {
      const dmat4 matrix = into_batch * job.survey.place(part.placement, job.draw(id), copy) *
                           repeats[part.geometry].motion * off_centre;
      instances.emplace_back(decompose(matrix, 2 * kMostShear).value_or(Trs()), id);
    }
  }
  return instances;
}

}  // namespace muster::optimizer
