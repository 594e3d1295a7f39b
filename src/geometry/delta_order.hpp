#pragma once

#include "geometry/topology.hpp"

namespace muster::geometry {

/// The same triangles, ordered so that each new vertex differs little from the one before it, byte by byte, which is
/// what meshopt's codec stores. Vertices are in order of first use. A triangle stays within its stretch; `stretches`
/// are the indices at which they end.
Topology ordered_for_deltas(const Topology& topology, std::span<const Stream> streams, const Ids& stretches);

}  // namespace muster::geometry
