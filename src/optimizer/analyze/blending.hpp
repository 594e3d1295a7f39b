#pragma once

#include "optimizer/analyze/surfaces.hpp"

namespace muster::optimizer {

/// Viewers sort blended draws, but not the triangles in one. So this says which blended parts may share a draw.
struct Blending {
  std::vector<Hash> tints;  ///< by part: the same for parts whose order against each other cannot show
  Ids layered;              ///< panes that are layered with one of a clearly different tint
};

/// `open` are the parts that could otherwise be merged.
Blending analyze_blending(const Input& input, const Materials& materials, const Surfaces& surfaces, const Ids& open);

}  // namespace muster::optimizer
