#pragma once

#include "gltf/document.hpp"
#include "muster/optimize.hpp"

namespace muster::optimizer {

/// Turns each texture of one colour into its slot's factor, where that has one for all that it reads, and removes flat
/// normal and occlusion maps that change nothing.
void fold_flat_textures(gltf::Document& document, const Options& options);

}  // namespace muster::optimizer
