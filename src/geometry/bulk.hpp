#pragma once

#include <limits>

#include "geometry/shell.hpp"

namespace muster::geometry {

/// A surface's area, and the length of its edges, each times the angle that it bends by. That sum is in proportion to
/// the mean length of its outline over all views.
struct Bulk {
  double area = 0;
  double outline = 0;

  /// A tube's radius, and a third of a cube's side. An error shows in proportion to its inverse.
  double thickness() const { return outline > 0 ? area / outline : std::numeric_limits<double>::infinity(); }
};

Bulk bulk_of(const MeshView& view);

}  // namespace muster::geometry
