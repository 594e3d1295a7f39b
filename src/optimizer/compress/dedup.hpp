#pragma once

#include "gltf/document.hpp"

namespace muster::optimizer {

/// Points every reference to an image, sampler or texture at the first one with the same content.
void dedup_textures(gltf::Document& document);

/// Likewise for accessors, materials and meshes. These must have the same name too: they remain as they are drawn, and
/// only there can their names be kept. Returns whether any was found.
bool dedup_meshes(gltf::Document& document);

}  // namespace muster::optimizer
