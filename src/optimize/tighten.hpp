#pragma once

#include "gltf/document.hpp"

namespace muster::optimizer {

/// For meshopt's codec, joins the vertices that quantizing made equal and orders the triangles for small deltas, in
/// the opaque draws that these meshes have.
void tighten(gltf::Document& document, const Ids& meshes);

}  // namespace muster::optimizer
