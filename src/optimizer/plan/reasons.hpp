#pragma once

#include "optimizer/atlas/paint.hpp"

namespace muster::optimizer {

/// Gives every draw that the batches leave exactly one reason.
std::vector<DrawReason> explain(const PlannedParts& planned, const std::vector<Batch>& batches, const AtlasPlan& atlas);

}  // namespace muster::optimizer
