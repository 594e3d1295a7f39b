#pragma once

#include <span>
#include <vector>

#include "base/grouping.hpp"
#include "base/math.hpp"

namespace muster::geometry {

struct CellItem {
  Id id;
  dvec3 centre;
  size_t weight;
};

struct CellRule {
  double size;          ///< the width to aim for
  size_t least_weight;  ///< what a cut must save in culling
  double widest;        ///< a region wider than this is cut whatever it weighs
};

/// Cuts space into cells of about equal width. Neighbours follow each other, and items keep their order.
std::vector<Ids> split_into_cells(std::vector<CellItem> items, const CellRule& rule);

}  // namespace muster::geometry
