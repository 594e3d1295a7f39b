#pragma once

#include "optimizer/analyze/surfaces.hpp"

namespace muster::optimizer {

/// What a part's vertices hold, and what its material forbids baking into them.
struct VertexLayout {
  Hash key = 0;             ///< parts can share vertex buffers if this is the same
  uint32_t uv_sets = 0;     ///< a bit for each
  uint32_t spare_sets = 0;  ///< lightmap layouts: UV sets past the first that the material does not read
  size_t bytes = 0;         ///< of one merged copy
  bool keeps_mirror = false;
  double kept_scale = 1;
  Reason refusal = Reason::none;
};

/// By part. Those that the hierarchy refuses have the default.
std::vector<VertexLayout> analyze_vertex_layouts(const Input& input, const Hierarchy& hierarchy,
                                                 const Surfaces& surfaces);

}  // namespace muster::optimizer
