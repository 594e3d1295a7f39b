#pragma once

#include "optimize/build.hpp"

namespace muster::optimizer {

/// Takes batched parts off their nodes, puts the batches in their place, and removes the nodes that are left with no
/// job. Parts that stay get the materials that the passes chose for them.
void rewire_nodes(Job& job, const std::vector<Batch>& batches, const Built& built);

}  // namespace muster::optimizer
