#pragma once

#include "optimizer/plan/repeats.hpp"

namespace muster::optimizer {

/// Refuses the parts whose order against coincident ones no batch could keep. Returns the overlaps among the others.
std::vector<Overlap> hold_stacks(PlannedParts& planned);

/// Puts the parts of each batch in the order in which they were drawn, but with copies together. Batches that must
/// follow each other become a stack, and are split where no order of whole batches would do.
void order_batches(const PlannedParts& planned, const std::vector<Repeat>& repeats,
                   const std::vector<Overlap>& overlaps, std::vector<Batch>& batches);

}  // namespace muster::optimizer
