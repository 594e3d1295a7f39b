#pragma once

// From parts that may be merged to batches, with the atlases and palettes that give each batch one material.

#include "optimizer/atlas/paint.hpp"

namespace muster::optimizer {

struct MergePlan {
  std::vector<Batch> batches;
  AtlasPlan atlas;
  size_t attempt = 0;  ///< each pays less for a draw than the one before
};

/// Atlases may add `byte_allowance` to the file. Starting at `first_attempt`, returns the first plan whose pages are
/// within the budget as far as can be told before they are painted.
MergePlan plan_merges(const PlannedParts& planned, const Ids& parts, double byte_allowance, size_t first_attempt);

}  // namespace muster::optimizer
