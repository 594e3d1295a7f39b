#include "optimizer/analyze/analysis.hpp"

#include "base/parallel.hpp"
#include "optimizer/analyze/units.hpp"

namespace muster::optimizer {

Analysis analyze(const Input& input, std::optional<Stacks> known) {
  Hierarchy hierarchy = analyze_hierarchy(input);
  const double units_per_metre = guess_units_per_metre(input, hierarchy);
  Materials materials = analyze_materials(input, hierarchy);
  Surfaces surfaces;
  std::vector<VertexLayout> layouts;
  Blending blending;
  Stacks stacks;
  in_parallel([&] { stacks = known ? std::move(*known) : analyze_stacks(input, hierarchy, materials); },
              [&] {
                surfaces = analyze_surfaces(input, hierarchy, materials);
                layouts = analyze_vertex_layouts(input, hierarchy, surfaces);
                const Ids open =
                    ids_where(hierarchy.open_parts(), [&](Id part) { return layouts[part].refusal == Reason::none; });
                blending = analyze_blending(input, materials, surfaces, open);
              });
  return {input,
          std::move(hierarchy),
          units_per_metre,
          std::move(materials),
          std::move(surfaces),
          std::move(layouts),
          std::move(blending),
          std::move(stacks)};
}

}  // namespace muster::optimizer
