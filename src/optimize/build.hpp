#pragma once

#include "optimize/batching.hpp"
#include "optimize/object_table.hpp"
#include "optimize/repeats.hpp"

namespace muster::optimizer {

struct Built {
  /// The node of each batch that does not stay, with its frame. They are not in any scene yet.
  std::vector<std::pair<Id, Frame>> nodes;
  size_t repacked_lightmaps = 0;
};

/// Adds a node, mesh and material for each batch. `identities` has no rows if ids are switched off.
Built build_batches(Job& job, const std::vector<Batch>& batches, const MergePlan& plan,
                    const std::vector<Repeat>& repeats, const Identities& identities);

}  // namespace muster::optimizer
