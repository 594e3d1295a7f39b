#pragma once

// Which texels of each texture set are in use, and which texture sets are worth a place in an atlas.

#include "optimizer/atlas/cuts.hpp"
#include "optimizer/plan/planned_parts.hpp"

namespace muster::optimizer {

/// Texels are copied in blocks of this size, which keeps a texture's first three mip levels as they were.
inline constexpr int kBlock = 8;

/// The texels that a texture set's parts read, with a gutter. A repeating texture is unrolled across it.
struct UvRect {
  ivec2 origin{0};
  ivec2 size{0};
  bool tiles = false;
  size_t draws_saved = 0;  ///< 0 if the texture set meets no other in any bin

  Cut cut;  ///< if set, the rectangle is what its parts will read once they are cut

  double area() const { return static_cast<double>(size.x) * size.y; }
};

struct UvRects {
  IndexedVector<TextureSet, UvRect> texture_sets;
  /// By part: the whole tiles that bring its UVs back to the UV rectangle.
  std::vector<PerSet<vec2>> shifts;
};

/// A bin is a set of parts that only their materials keep from being one draw.
UvRects find_uv_rects(const PlannedParts& planned, const std::vector<Ids>& bins);

/// The largest page for texture sets of this aspect.
ivec2 page_limit(const PlannedParts& planned, double aspect);

/// About what a texture set would add to the file in an atlas, and at least 1; 0 if it cannot go in one.
double bytes_to_atlas(const PlannedParts& planned, TextureSetId id, const UvRects& uv_rects);

/// Reason::none for a texture set that is atlased, or else why it is not.
using Obstacles = IndexedVector<TextureSet, Reason>;

/// A draw may cost `price` times its usual worth, and all texture sets
/// together may add `texel_limit` texels.
Obstacles choose_atlased(const PlannedParts& planned, const UvRects& uv_rects, double price, double texel_limit);

}  // namespace muster::optimizer
