#pragma once

#include "gltf/document.hpp"

namespace muster::optimizer {

/// For meshopt's codec, joins the vertices that quantizing made equal and orders the triangles for small deltas, in
/// the opaque batches.
void order_for_meshopt(gltf::Document& document);

}  // namespace muster::optimizer
