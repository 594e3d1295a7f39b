#pragma once

#include "verify/facets.hpp"
#include "verify/findings.hpp"

namespace muster::check {

/// A vertex of BEFORE and its counterpart, which must stay together in every pose.
struct Witness {
  Id before_piece;
  Id before_vertex;
  Id after_piece;
  Id after_vertex;
};

struct Matching {
  Findings findings;
  std::vector<Witness> witnesses;
  uint64_t triangles = 0;
};

/// Pairs every triangle of BEFORE with one of AFTER, in the rest pose, and says how those that differ do.
Matching match_triangles(const Sides& sides);

}  // namespace muster::check
