#pragma once

#include "gltf/document.hpp"

namespace muster::optimizer {

/// Stores vertex attributes in fewer bits, moving no vertex by more than `metres` in the rest pose. Positions become
/// 16-bit integers where a node is free to take their scale; others stay floats, with a step for the codecs to use.
/// Nodes whose names match `keep` are not free.
void quantize(gltf::Document& document, double metres, const std::vector<std::string>& keep);

}  // namespace muster::optimizer
