#pragma once

// Lightmap layouts of objects that are about to share a mesh.

#include <span>
#include <vector>

#include "base/stream.hpp"
#include "geometry/topology.hpp"

namespace muster::geometry {

/// An affine map of texture coordinates.
struct UvMap {
  dvec2 u{1, 0};
  dvec2 v{0, 1};
  dvec2 offset{0};

  bool operator==(const UvMap&) const = default;
  dvec2 operator()(const dvec2& uv) const { return u * uv.x + v * uv.y + offset; }
  /// This map, followed by a scale and a shift.
  UvMap then(const dvec2& scale, const dvec2& shift) const { return {u * scale, v * scale, offset * scale + shift}; }
  static UvMap constant(const dvec2& uv) { return {dvec2(0), dvec2(0), uv}; }
  bool is_constant() const { return u == dvec2(0) && v == dvec2(0); }
};

/// Empty if any coordinate is not finite.
Rect uv_bounds(const Topology& topology, const Stream& uvs, const UvMap& map = {});

struct Chart {
  const Topology* topology;
  Stream uvs;
  Id owner;     ///< dense from 0; one owner's charts are one layout
  double size;  ///< of the object, which earns it room
};

/// A map for each owner that moves its layout to a view of its own in the unit square. Empty if the owners already
/// keep clear of each other, since then they share a layout that must stay as it is.
std::vector<UvMap> separate_charts(std::span<const Chart> charts);

}  // namespace muster::geometry
