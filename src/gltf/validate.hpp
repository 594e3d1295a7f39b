#pragma once

#include "gltf/unused.hpp"

namespace muster::gltf {

/// Every index is in range, and the nodes form trees. Needs no buffers.
void check_references(const Document& document, UnusedItems& unused);

/// Meshes, instances, skins and animations hold data of the shape and range that the rest of muster relies on.
void check_contents(const Document& document, UnusedItems& unused);

/// Every vertex that a node draws is finite. For callers with no survey, which finds this out as it measures.
void check_positions(const Document& document);

/// For a vertex that is not finite.
[[noreturn]] void fail_on_vertex(size_t mesh, size_t primitive);

}  // namespace muster::gltf
