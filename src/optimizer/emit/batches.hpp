#pragma once

#include "optimizer/emit/skins.hpp"
#include "optimizer/metadata/object_table.hpp"

namespace muster::optimizer {

struct BatchNodes {
  /// The node of each batch that does not stay, with its space. They are not in any scene yet.
  std::vector<std::pair<Id, Space>> nodes;
  size_t repacked_lightmaps = 0;
};

/// Adds a node, mesh and material for each batch. `identities` has no rows if ids are switched off.
BatchNodes add_batches(gltf::Document& document, const Plan& plan, const Atlas& atlas, const Identities& identities,
                       SkinMaker& skins);

}  // namespace muster::optimizer
