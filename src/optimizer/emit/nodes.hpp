#pragma once

#include "optimizer/emit/batches.hpp"

namespace muster::optimizer {

/// Takes batched parts off their nodes, and removes the nodes that are left with no job. Parts that stay get the
/// materials that the plan chose for them.
void strip_nodes(gltf::Document& document, const Plan& plan);

/// Puts the nodes of the batches under their anchors, or into their scenes.
void attach_batches(gltf::Document& document, const scene::Survey& survey, const BatchNodes& batch_nodes);

}  // namespace muster::optimizer
