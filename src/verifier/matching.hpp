#pragma once

#include "verifier/facets.hpp"
#include "verifier/findings.hpp"
#include "verifier/surfaces.hpp"

namespace muster::verifier {

/// The partners of chosen triangles of BEFORE.
class Partners {
 public:
  void ask_for(Id piece, Id triangle);
  /// Keeps `after` if `before` was asked for. Threads may offer different facets at once.
  void offer(const Facet& before, const Facet& after);
  /// Turned to match; null if it has none.
  const Facet* of(Id piece, Id triangle) const;

 private:
  Numbering numbers_;
  std::vector<bool> is_asked_;  ///< by piece
  std::vector<std::optional<Facet>> facets_;
};

struct Matching {
  Findings findings;
  std::vector<Witness> witnesses;
  uint64_t triangles = 0;
};

/// Pairs every triangle of BEFORE with one of AFTER, in the rest pose, and says how those that differ do.
Matching match_triangles(const Sides& sides, Partners& partners);

}  // namespace muster::verifier
