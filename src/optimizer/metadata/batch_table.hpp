#pragma once

#include "gltf/document.hpp"
#include "tiles/tile.hpp"

namespace muster::optimizer {

/// Gives a b3dm that has node names and no batch table one from its nodes' names and extras, and its primitives the
/// batch ids that lead there.
void add_batch_table(gltf::Document& document, tiles::Tile& tile);

}  // namespace muster::optimizer
