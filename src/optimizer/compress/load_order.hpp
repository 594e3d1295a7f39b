#pragma once

#include "gltf/document.hpp"

namespace muster::optimizer {

/// three.js finishes a mesh when its last buffer view has loaded. So where the order of meshes matters, each gets a
/// view of its own.
void keep_load_order(gltf::Document& document);

}  // namespace muster::optimizer
