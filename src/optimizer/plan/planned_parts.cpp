#include "optimizer/plan/planned_parts.hpp"

#include <cassert>

#include "geometry/cells.hpp"
#include "optimizer/cost.hpp"

namespace muster::optimizer {

PlannedParts::PlannedParts(const Analysis& facts, const Prices& chosen)
    : analysis(facts),
      input(facts.input),
      prices(chosen),
      materials(facts.materials.table),
      plans_(input.part_count()) {
  for (Id id = 0; id < plans_.size(); ++id) {
    PartPlan& plan = plans_[id];
    plan.placement = part(id).placement;
    plan.placement.keeps_mirror = layout(id).keeps_mirror;
    plan.placement.space.scale = layout(id).kept_scale;
    plan.material = analysis.materials.of_part[id];
    plan.is_two_sided = surface_id(id) && surface(id).two_sided;
    plan.refusal = part(id).refusal != Reason::none ? part(id).refusal : layout(id).refusal;
    plan.coarsest_step = analysis.stacks.of_part[id].coarsest_step;
  }
  for (const Id id : analysis.blending.layered) {
    if (plans_[id].refusal == Reason::none) plans_[id].refusal = Reason::stacked_glass;
  }
}

std::vector<Ids> PlannedParts::cells(const Ids& members) const {
  assert(!members.empty());
  if (members.size() == 1 || space(members.front()).is_skinned()) return {members};
  std::vector<geometry::CellItem> items;
  items.reserve(members.size());
  for (const Id id : members) items.push_back({id, part(id).world_bounds.centre(), part(id).weight});
  const double widest = cost::kWidestBatchMetres * analysis.units_per_metre;
  const double size =
      input.options.cell_size > 0 ? input.options.cell_size : cost::kCellMetres * analysis.units_per_metre;
  return geometry::split_into_cells(std::move(items),
                                    {prices.cuts_cells ? size : widest, cost::kDrawTriangles, widest});
}

}  // namespace muster::optimizer
