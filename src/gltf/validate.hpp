#pragma once

#include "gltf/document.hpp"

namespace muster::gltf {

/// Every index is in range, and the nodes form trees. Needs no buffers.
void check_references(const Document& document);

/// Meshes, instances, skins and animations hold data of the shape and range that the rest of muster relies on.
void check_contents(const Document& document);

}  // namespace muster::gltf
