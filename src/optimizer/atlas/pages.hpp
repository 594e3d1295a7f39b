#pragma once

// Assigns the textures and factors of each group to atlas pages. A palette is a page of factors alone.

#include "geometry/pack.hpp"
#include "optimizer/atlas/groups.hpp"

namespace muster::optimizer {

/// A rectangle of a page: a texture set's UV rectangle, or a flat patch for a surface that has no texture set there.
struct PageRect {
  TextureSetId texture_set;
  SurfaceId surface;    ///< gives the factors
  bool tinted = false;  ///< the patch holds the base colour, which then needs no vertex colours
};

/// One layout, shared by an image for each slot of `slots`.
struct Page {
  SlotUses slots;
  bool keeps_alpha = false;  ///< of the base colour
  double aspect = 0;
  std::vector<PageRect> rects;
  std::vector<geometry::PackItem> items;  ///< by rectangle
  geometry::Packing packing;
  PerSlot<vec4> factors{};  ///< stay on the material; texels hold each rectangle's share of them

  bool has_textures() const;
  /// What the sides of its rectangles are multiples of. Under KTX2, no two then share a block in the first three
  /// levels.
  int unit() const;
  /// The sides of a page that holds `extent`.
  ivec2 size_for(ivec2 extent) const;
  /// What a rectangle's texels are multiplied by.
  vec4 share(const PlannedParts& planned, const PageRect& rect, size_t slot) const;
};

using PageId = Index<Page>;

/// Where a part's UV sets point. It has no page where it keeps its own textures.
struct AtlasEntry {
  PerSet<PageId> page;
  PerSet<Id> rect{};

  bool is_atlased() const { return page != PerSet<PageId>(); }
};

struct PagePlan {
  IndexedVector<Page> all;
  std::vector<AtlasEntry> entries;  ///< by part

  /// The same for parts that end up with the same material, base colour aside.
  Hash material_key(const PlannedParts& planned, Id part) const;
  /// The part's base colour, less what its rectangle holds.
  vec4 base_colour(const PlannedParts& planned, Id part) const;
};

/// Groups that follow each other share a page while they fit, so pages follow the cells.
PagePlan plan_pages(const PlannedParts& planned, const std::vector<Group>& groups, const UvRects& uv_rects);

}  // namespace muster::optimizer
