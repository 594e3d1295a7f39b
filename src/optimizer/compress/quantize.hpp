#pragma once

#include "gltf/document.hpp"
#include "muster/optimize.hpp"

namespace muster::optimizer {

/// Stores vertex attributes in fewer bits, moving no vertex by more than `metres` in any pose. Positions become
/// 16-bit integers where a node is free to take their scale; others stay floats, with a step for the codecs to use.
/// Nodes that `options` keep are not free.
void quantize(gltf::Document& document, double metres, const Options& options);

}  // namespace muster::optimizer
