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
  double saving = 0;
};

/// Geometry bytes as they are in memory, and what they come to once compressed as the input was.
struct GeometryBudget {
  double total = 0;
  double limit = 0;
  double compression = 1;
  bool is_spent = false;
};

double merged_bytes(const PlannedParts& planned, Id part) {
  return static_cast<double>(planned.layout(part).bytes * planned.input.draw(part).copies());
}

GeometryBudget start_budget(const PlannedParts& planned) {
  auto stored = static_cast<double>(planned.input.document.source_bytes);
  for (const gltf::Image& image : planned.input.document.images) stored -= static_cast<double>(image.bytes.size());
  GeometryBudget budget;
  double decoded = 1;
  std::vector<bool> counted(planned.input.survey.geometries.size());
  for (Id id = 0; id < planned.size(); ++id) {
    const PartPlan& part = planned[id];
    if (!counted[planned.input.draw(id).geometry]) decoded += static_cast<double>(planned.layout(id).bytes);
    counted[planned.input.draw(id).geometry] = true;
    if (part.refusal == Reason::none) budget.total += merged_bytes(planned, id);
  }
  const bool is_compressed = !planned.input.document.meshopt.empty() ||
                             std::ranges::any_of(planned.input.document.accessors, &gltf::Accessor::packed);
  // A batch needs more bits than its parts did, to keep their step across its whole extent.
  if (is_compressed) budget.compression = std::clamp(2 * stored / decoded, 0.2, 1.0);
  budget.limit =
      (is_compressed ? 1.5 * std::max(stored, decoded) : 2 * stored) + cost::kGeometryMargin / budget.compression;
  budget.is_spent = planned.was_optimized();
  if (budget.is_spent) budget.limit = 0;
  return budget;
}

bool can_be_instance(const PlannedParts& planned, Id id, const Repeat& repeat) {
  const PartPlan& part = planned[id];
  const scene::Draw& draw = planned.input.draw(id);
  for (size_t copy = 0; copy < draw.copies(); ++copy) {
    if (!decompose(planned.matrix(id, copy) * repeat.motion, kMostShear)) return false;
  }
  // CesiumJS resolves a click by an instance's id before a vertex's, which would hide the ids that the part came with.
  const bool hides_own_ids =
      planned.input.options.ids && !gltf::extension(planned.input.primitive(id).rest, gltf::kMeshFeatures).is_null();
  return !part.placement.space.is_skinned() && !hides_own_ids && !part.is_stacked;
}

std::vector<InstanceGroup> list_groups(const PlannedParts& planned, const Ids& open,
                                       const std::vector<Repeat>& repeats) {
  std::vector<Ids> alike = group_by(
      open, [&](Id id) { return BatchKey(planned, id, repeats[planned.input.draw(id).geometry].shape).hash(); });
  std::erase_if(alike,
                [&](const Ids& parts) { return parts.size() == 1 && planned.input.draw(parts.front()).copies() == 1; });
  std::vector<InstanceGroup> groups(alike.size());
  parallel_for(alike.size(), 1, [&](size_t i) {
    InstanceGroup& group = groups[i];
    group.parts = ids_where(
        alike[i], [&](Id id) { return can_be_instance(planned, id, repeats[planned.input.draw(id).geometry]); });
    if (group.parts.empty()) return;
    group.cells = planned.cells(group.parts);
    group.saving = -static_cast<double>(planned.layout(group.parts.front()).bytes);
    for (const Id id : group.parts)
      group.saving +=
          merged_bytes(planned, id) - cost::kInstanceBytes * static_cast<double>(planned.input.draw(id).copies());
  });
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
    // With nothing else to merge with, the parts cost these draws either way.
    const bool is_free =
        !planned.input.options.merge || key_counts[keys.find(BatchKey(planned, first).hash())] == group.parts.size();
    const double price = is_free ? cost::kExtensionBytes : cost::kDrawBytes * static_cast<double>(group.cells.size());
    if (group.saving * budget.compression < price && (budget.total <= budget.limit || budget.is_spent)) continue;
    budget.total -= group.saving;
    for (Id cell = 0; cell < group.cells.size(); ++cell) {
      Ids& parts = group.cells[cell];
      for (const Id id : parts) instanced[id] = true;
      const bool stays = parts.size() == 1;
      plan.batches.push_back({.parts = std::move(parts),
                              .shape = repeats[planned.input.draw(first).geometry].shape,
                              .cell = cell,
                              .stays = stays});
    }
  }
  return instanced;
}

/// Leaves shared geometry shared where copying it costs more than the draws, or more than the output may grow.
void refuse_costly_copies(const PlannedParts& planned, const Ids& rest, GeometryBudget& budget, InstancePlan& plan) {
  std::vector<Ids> shared = group_by(rest, [&](Id id) {
    const scene::Geometry& geometry = planned.input.geometry(id);
    return hash_of(reinterpret_cast<uintptr_t>(geometry.positions.data), geometry.topology);
  });
  std::erase_if(shared,
                [&](const Ids& users) { return users.size() == 1 && planned.input.draw(users.front()).copies() == 1; });
  std::ranges::stable_sort(shared, std::greater(),
                           [&](const Ids& users) { return merged_bytes(planned, users.front()); });
  std::vector<bool> refused(planned.size());
  for (const Ids& users : shared) {
    budget.total += static_cast<double>(planned.layout(users.front()).bytes);
    for (const Id id : users) {
      if (planned[id].is_stacked) continue;  // its stack has room for it
      if (merged_bytes(planned, id) * budget.compression <= cost::kDrawBytes && budget.total <= budget.limit) break;
      refused[id] = true;
      budget.total -= merged_bytes(planned, id);
      plan.refused.emplace_back(id, planned.input.options.instance ? Reason::copy_size : Reason::switched_off);
    }
    if (!refused[users.front()]) budget.total -= static_cast<double>(planned.layout(users.front()).bytes);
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
    for (const Id id : rest) plan.refused.emplace_back(id, Reason::switched_off);
  }
  plan.bytes = budget.total * budget.compression;
  return plan;
}

}  // namespace muster::optimizer
