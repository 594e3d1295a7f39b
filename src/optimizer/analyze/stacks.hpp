#pragma once

// Where faces coincide, the same one must show after merging, reordering and compressing.

#include "geometry/triangle.hpp"
#include "optimizer/analyze/materials.hpp"

namespace muster::optimizer {

/// Two parts whose faces coincide. `over` is drawn later.
struct Overlap {
  Id under;
  Id over;
  bool is_exact;  ///< they have the same corners, and so one depth only while they have one transform

  auto operator<=>(const Overlap&) const = default;
};

/// What coincident faces ask of any pass or codec that touches a part.
struct OrderNeeds {
  bool keeps_order = false;                                        ///< its own faces coincide
  double coarsest_step = std::numeric_limits<double>::infinity();  ///< see gltf::Mesh
};

/// A triangle that lies on or near another, or beside one that does.
struct LayeredFace {
  Id part;
  Id triangle;
  double step;                ///< the coarsest grid on which it keeps its place in the order
  geometry::Triangle placed;  ///< see scene::placement_of
};

struct Stacks {
  std::vector<Overlap> overlaps;
  std::vector<OrderNeeds> of_part;
  std::vector<LayeredFace> faces;  ///< only for lossy options; the numbers are those from before simplifying
};

Stacks analyze_stacks(const Input& input, const Hierarchy& hierarchy, const Materials& materials);

}  // namespace muster::optimizer
