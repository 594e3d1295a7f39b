#pragma once

#include "optimizer/plan/planned_parts.hpp"

namespace muster::optimizer {

/// A geometry as a copy of another.
struct Repeat {
  Id shape;         ///< the geometry itself, if it copies none
  dmat4 motion{1};  ///< from the shape to the copy
};

/// By geometry. Finds copies that were turned or moved before they were saved, as well as exact ones, wherever there
/// are enough to be worth instancing. Copies list their vertices and triangles in the same order.
std::vector<Repeat> find_repeats(const PlannedParts& planned);

}  // namespace muster::optimizer
