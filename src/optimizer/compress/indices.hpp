#pragma once

#include "gltf/document.hpp"

namespace muster::optimizer {

/// Stores indices in 16 bits where they fit. Not in 8, which Direct3D and WebGPU cannot draw.
void narrow_indices(gltf::Document& document);

}  // namespace muster::optimizer
