#pragma once

#include "geometry/topology.hpp"
#include "gltf/compact.hpp"

namespace muster::optimizer {

/// Whether its vertices and triangles may be replaced: no extension counts on their numbers.
bool can_rebuild(const gltf::Document& document, const gltf::Marks& frozen, Id mesh, const gltf::Primitive& primitive);

/// New vertices and triangles for a primitive.
struct Rebuilt {
  std::vector<gltf::Accessor> accessors;  ///< for its attributes, and then for those of its targets
  Ids indices;
};

/// The accessors of its attributes, and then those of its targets.
Ids vertex_accessors(const gltf::Primitive& primitive);

/// With just the vertices that a topology of the primitive uses.
Rebuilt gather(const gltf::Document& document, const gltf::Primitive& primitive, geometry::Topology topology);

/// Gives the data to primitives that all had the same, each as a mesh and a place in it. Those that came under Draco
/// will be packed again.
void rebuild(gltf::Document& document, std::span<const std::pair<Id, Id>> primitives, Rebuilt rebuilt);

}  // namespace muster::optimizer
