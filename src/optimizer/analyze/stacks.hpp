#pragma once

// Where faces coincide, the same one must show after merging, reordering and compressing.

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

struct Stacks {
  std::vector<Overlap> overlaps;
  std::vector<OrderNeeds> of_part;
};

Stacks analyze_stacks(const Input& input, const Hierarchy& hierarchy, const Materials& materials);

}  // namespace muster::optimizer
