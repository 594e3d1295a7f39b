#pragma once

#include "optimizer/analyze/blending.hpp"
#include "optimizer/analyze/stacks.hpp"
#include "optimizer/analyze/vertex_layouts.hpp"

namespace muster::optimizer {

/// The facts about a document that planning needs. Each member is worked out from those before it.
struct Analysis {
  const Input& input;
  Hierarchy hierarchy;
  double units_per_metre;
  Materials materials;
  Surfaces surfaces;
  std::vector<VertexLayout> layouts;  ///< by part
  Blending blending;
  Stacks stacks;
};

/// `known` spares the search for stacks, for a document whose faces have not moved since.
Analysis analyze(const Input& input, std::optional<Stacks> known = std::nullopt);

}  // namespace muster::optimizer
