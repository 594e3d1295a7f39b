#pragma once

// From parts that may be merged to batches, with the atlases and palettes that give each batch one material.

#include "optimize/atlas.hpp"

namespace muster::optimizer {

struct MergePlan {
  std::vector<Batch> batches;
  Windows windows;
  PagePlan paging;
  std::vector<PaintedPage> painted;  ///< by page; empty unless the plan was made to be applied

  /// Where a part's coordinates on one UV set move to.
  UvMap uv_map(const Job& job, Id part, size_t set) const;
  /// The part's base colour, less what its cell holds.
  vec4 base_colour(const Job& job, Id part) const;
};

/// Atlases may add `byte_allowance` to the file. With `paint`, they are made, and the limits hold for their true
/// sizes; without, no image is decoded.
MergePlan plan_merges(const Job& job, const Ids& parts, double byte_allowance, bool paint);

}  // namespace muster::optimizer
