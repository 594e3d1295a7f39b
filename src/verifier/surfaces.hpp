#pragma once

// Compares surfaces whose triangles differ, at sample points, both ways (Cignoni, Rocchini and Scopigno 1998).

#include "verifier/facets.hpp"

namespace muster::verifier {

/// A vertex of BEFORE and its counterpart, which must stay together in every pose.
struct Witness {
  Id before_piece;
  Id before_vertex;
  Id after_piece;
  Corners after_vertices;
  vec3 weights{1, 0, 0};  ///< of those
  bool is_paired = true;
};

struct SurfaceFault {
  size_t side;
  Id facet;
  Mismatch mismatch;  ///< with no detail, if it is missing or added
};

struct SurfaceMatch {
  std::vector<SurfaceFault> faults;
  std::vector<Witness> witnesses;
  std::vector<std::pair<Id, Id>> covers;  ///< facets of BEFORE, and those of AFTER at their middles
};

/// Holds the facets in `left`, by side, against all those of the other side.
SurfaceMatch match_surfaces(const Sides& sides, FacetJudge& judge, const std::array<Facets, 2>& facets,
                            const std::array<Ids, 2>& left);

}  // namespace muster::verifier
