#pragma once

#include "optimizer/plan/planned_parts.hpp"

namespace muster::optimizer {

/// Merging gives every vertex an id, and a colour if the batch has several. Keeps apart the parts for which that costs
/// more than their draw. Returns those of `parts` that are still to be merged.
Ids set_large_parts_apart(PlannedParts& planned, const Ids& parts);

}  // namespace muster::optimizer
