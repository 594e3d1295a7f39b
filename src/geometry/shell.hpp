#pragma once

// Whether triangles close a volume, and which way they face.

#include <span>
#include <vector>

#include "base/stream.hpp"
#include "geometry/topology.hpp"

namespace muster::geometry {

struct MeshView {
  const Topology* topology;
  Stream positions;
};

/// Counted once vertices at the same position are welded.
struct Shell {
  size_t edges = 0;
  size_t border_edges = 0;    ///< used by exactly one triangle
  size_t unpaired_edges = 0;  ///< not crossed equally often in both directions; borders are among them
  bool faces_outward = true;  ///< every connected piece has a positive volume
  bool inside_out = false;    ///< a closed piece faces inward, and is not a hollow in another

  double openness() const { return edges == 0 ? 0 : static_cast<double>(border_edges) / static_cast<double>(edges); }
};

/// Takes the views as one surface.
Shell measure_shell(std::span<const MeshView> views);

/// False only if `measure_shell` would find unpaired edges, in a fraction of its time.
bool edges_may_pair(std::span<const MeshView> views);

/// True if the surface winds around the point.
bool encloses(std::span<const MeshView> views, const dvec3& point);

}  // namespace muster::geometry
