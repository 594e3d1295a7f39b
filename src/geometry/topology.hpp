#pragma once

#include <span>

#include "base/grouping.hpp"
#include "base/stream.hpp"

namespace muster::geometry {

/// Any primitive as a plain list of points, lines or triangles over just the vertices that it uses.
struct Topology {
  uint8_t corners = 3;
  Ids vertices;  ///< the source vertex behind each local one
  Ids indices;   ///< of local vertices

  size_t triangles() const { return corners == 3 ? indices.size() / 3 : 0; }
  /// The source vertices of a triangle.
  std::array<Id, 3> triangle(size_t index) const {
    return {vertices[indices[3 * index]], vertices[indices[3 * index + 1]], vertices[indices[3 * index + 2]]};
  }
  /// The same for topologies that join their local vertices alike.
  Hash hash() const {
    return hash_bytes({reinterpret_cast<const uint8_t*>(indices.data()), sizeof(Id) * indices.size()}, corners);
  }
};

/// With no `indices`, vertices are taken in order. Local vertices keep their source order.
Topology make_topology(const Stream& indices, size_t vertex_count, Mode mode);
/// Of a list of triangles.
Topology make_topology(std::span<const Id> indices);

/// Joins vertices whose bytes are equal in every stream, and lists them in order of first use.
Topology welded(const Topology& topology, std::span<const Stream> streams);

/// The same triangles, ordered for the vertex cache, with vertices in order of first use.
Topology reordered(const Topology& topology);

}  // namespace muster::geometry
