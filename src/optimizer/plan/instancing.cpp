#include "optimizer/plan/instancing.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "gltf/extensions.hpp"
#include "optimizer/cost.hpp"
#include "optimizer/plan/batch_key.hpp"

namespace muster::optimizer {
namespace {

struct InstanceGroup {
  Ids parts;
  std::vector<Ids> cells;
  Trs stretch;
  double saving = 0;
};

/// The bytes that the output's geometry is expected to take, and may.
struct GeometryBudget {
  double total = 0;
  double limit = 0;
  bool is_spent = false;  ///< by an earlier run

  bool is_over() const { return total > limit; }
};

GeometryBudget start_budget(const PlannedParts& planned) {
  GeometryBudget budget{.limit = planned.prices.most_bytes, .is_spent = planned.was_optimized()};
  for (const gltf::Image& image : planned.input.document.images)
    budget.limit -= static_cast<double>(image.bytes.size());
  for (const Id id : planned.open()) budget.total += planned.merged_bytes(id) + cost::kRowBytes;
  if (budget.is_spent) budget.limit = 0;
  return budget;
}

bool has_shear(const PlannedParts& planned, Id id, const dmat4& undone, const Repeat& repeat) {
  for (size_t copy = 0; copy < planned.input.draw(id).copies(); ++copy) {
    if (!decompose(undone * planned.matrix(id, copy) * repeat.motion, kMostShear)) return true;
  }
  return false;
}

bool may_be_instance(const PlannedParts& planned, Id id) {
  // CesiumJS resolves a click by an instance's id before a vertex's, which would hide the ids that the part came with.
  const bool hides_own_ids =
      planned.input.options.ids && !gltf::extension(planned.input.primitive(id).rest, gltf::kMeshFeatures).is_null();
  return !planned.space(id).is_skinned() && !hides_own_ids && !planned[id].is_stacked;
}

/// An instance cannot hold a shear. But most come of a parent's uneven scale, which the batch's node can hold.
std::optional<Trs> stretch_of_parent(const PlannedParts& planned, Id id, const Repeat& repeat) {
  const Id parent = planned.input.survey.nodes[planned.input.draw(id).node].parent;
  if (parent == kNone || planned.space(id).anchor != kNone || planned.surface(id).has_volume) return std::nullopt;
  const dmat4 above(dmat3(planned.input.survey.nodes[parent].world));
  const std::optional<Trs> stretch = decompose(above, kMostShear / 16);
  return stretch && !mirrors(above) && !has_shear(planned, id, glm::inverse(above), repeat) ? stretch : std::nullopt;
}

Hash hash_stretch(const Trs& stretch) {
  return hash_of(stretch.scale.x, stretch.scale.y, stretch.scale.z, stretch.rotation.x, stretch.rotation.y,
                 stretch.rotation.z);
}

std::vector<InstanceGroup> split_by_stretch(const PlannedParts& planned, const Ids& parts,
                                            const std::vector<Repeat>& repeats) {
  std::vector<InstanceGroup> groups;
  const auto repeat_of = [&](Id id) -> const Repeat& { return repeats[planned.input.draw(id).geometry]; };
  const auto parent_of = [&](Id id) { return planned.input.survey.nodes[planned.input.draw(id).node].parent; };
  Numbering shearing_parents;
  for (const Id id : parts) {
    if (has_shear(planned, id, dmat4(1), repeat_of(id))) shearing_parents.add(parent_of(id));
  }
  Numbering stretches;
  for (const Id id : parts) {
    if (!may_be_instance(planned, id)) continue;
    std::optional<Trs> stretch = Trs();
    if (shearing_parents.find(parent_of(id)) != kNone) stretch = stretch_of_parent(planned, id, repeat_of(id));
    if (!stretch && !has_shear(planned, id, dmat4(1), repeat_of(id))) stretch = Trs();
    if (!stretch) continue;
    const auto [number, is_new] = stretches.add(hash_stretch(*stretch));
    const auto copies = static_cast<double>(planned.input.draw(id).copies());
    if (is_new) groups.push_back({.stretch = *stretch, .saving = -planned.merged_bytes(id) / copies});
    groups[number].parts.push_back(id);
    groups[number].saving += planned.merged_bytes(id) - planned.prices.instance_bytes * copies;
  }
  for (InstanceGroup& group : groups) group.cells = planned.cells(group.parts);
  return groups;
}

std::vector<InstanceGroup> list_groups(const PlannedParts& planned, const Ids& open,
                                       const std::vector<Repeat>& repeats) {
  const Input& input = planned.input;
  std::vector<Ids> alike =
      group_by(open, [&](Id id) { return BatchKey(planned, id, repeats[input.draw(id).geometry].shape).hash(); });
  std::erase_if(alike, [&](const Ids& parts) { return parts.size() == 1 && input.draw(parts.front()).copies() == 1; });
  std::vector<std::vector<InstanceGroup>> found(alike.size());
  parallel_for(alike.size(), 1, [&](size_t i) { found[i] = split_by_stretch(planned, alike[i], repeats); });
  std::vector<InstanceGroup> groups;
  for (std::vector<InstanceGroup>& some : found) extend(groups, std::move(some));
  std::erase_if(groups, [](const InstanceGroup& group) { return group.saving <= 0; });
  std::ranges::stable_sort(groups, std::greater(), [](const InstanceGroup& group) {
    return group.saving / static_cast<double>(group.cells.size());
  });
  return groups;
}

/// Returns which parts became instances.
std::vector<bool> accept_groups(const PlannedParts& planned, const Ids& open, const std::vector<Repeat>& repeats,
                                GeometryBudget& budget, InstancePlan& plan) {
  Numbering keys;
  std::vector<size_t> key_counts;
  for (const Id id : open) {
    const auto [number, is_new] = keys.add(BatchKey(planned, id).hash());
    if (is_new) key_counts.push_back(0);
    ++key_counts[number];
  }
  std::vector<bool> instanced(planned.size());
  for (InstanceGroup& group : list_groups(planned, open, repeats)) {
    const Id first = group.parts.front();
    const auto draws = static_cast<double>(group.cells.size());
    // With nothing else to merge with, the parts cost these draws either way.
    const bool is_free =
        !planned.input.options.merge || key_counts[keys.find(BatchKey(planned, first).hash())] == group.parts.size();
    const double price = is_free ? planned.prices.extension_bytes : planned.prices.draw_bytes * draws;
    if (group.saving < price && (!budget.is_over() || budget.is_spent)) continue;
    budget.total -= group.saving;
    const auto number = static_cast<Id>(plan.batches.size());
    for (Id cell = 0; cell < group.cells.size(); ++cell) {
      Ids& parts = group.cells[cell];
      for (const Id id : parts) instanced[id] = true;
      const bool stays = parts.size() == 1;
      plan.batches.push_back({.parts = std::move(parts),
                              .shape = repeats[planned.input.draw(first).geometry].shape,
                              .cell = cell,
                              .group = number,
                              .stays = stays,
                              .stretch = group.stretch,
                              .asking_price = is_free ? 0 : group.saving / draws});
    }
  }
  return instanced;
}

/// Leaves shared geometry shared where copying it costs more than the draws, or more than the output may grow.
void refuse_costly_copies(const PlannedParts& planned, const Ids& rest, GeometryBudget& budget, InstancePlan& plan) {
  const Input& input = planned.input;
  std::vector<Ids> shared = group_by(rest, [&](Id id) {
    return hash_of(reinterpret_cast<uintptr_t>(input.geometry(id).positions.data), input.geometry(id).topology);
  });
  std::erase_if(shared, [&](const Ids& users) { return users.size() == 1 && input.draw(users.front()).copies() == 1; });
  std::ranges::stable_sort(shared, std::greater(),
                           [&](const Ids& users) { return planned.merged_bytes(users.front()); });
  std::vector<bool> refused(planned.size());
  for (const Ids& users : shared) {
    const double one_copy =
        planned.merged_bytes(users.front()) / static_cast<double>(input.draw(users.front()).copies());
    double added = -one_copy;
    for (const Id id : users) added += planned.merged_bytes(id);
    const bool pays = added <= planned.prices.draw_bytes * static_cast<double>(users.size());
    if (pays && !budget.is_over()) continue;
    budget.total += one_copy;
    for (const Id id : users) {
      if (planned[id].is_stacked) continue;  // hold_stacks has made room for it
      if (pays && !budget.is_over()) break;
      refused[id] = true;
      budget.total -= planned.merged_bytes(id);
      plan.refused.push_back(
          {id, input.options.instance ? Reason::copy_size : Reason::switched_off, planned.merged_bytes(id)});
    }
  }
  plan.to_merge = ids_where(rest, [&](Id id) { return !refused[id]; });
}

}  // namespace

InstancePlan plan_instances(const PlannedParts& planned, const std::vector<Repeat>& repeats) {
  InstancePlan plan;
  GeometryBudget budget = start_budget(planned);
  Ids rest = planned.open();
  if (planned.input.options.instance) {
    const std::vector<bool> instanced = accept_groups(planned, rest, repeats, budget, plan);
    std::erase_if(rest, [&](Id id) { return instanced[id]; });
  }
  if (planned.input.options.merge) {
    refuse_costly_copies(planned, rest, budget, plan);
  } else {
    for (const Id id : rest) plan.refused.push_back({id, Reason::switched_off});
  }
  plan.bytes = budget.total;
  return plan;
}

}  // namespace muster::optimizer
