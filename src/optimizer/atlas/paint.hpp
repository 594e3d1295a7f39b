#pragma once

#include "optimizer/atlas/pages.hpp"

namespace muster::optimizer {

/// An amount of images.
struct Spending {
  double texels = 0;
  double bytes = 0;

  bool is_within(const Spending& budget) const { return texels <= budget.texels && bytes <= budget.bytes; }
};

struct AtlasPlan {
  UvRects uv_rects;
  PagePlan pages;
  Spending budget;  ///< of all the pages, once they are painted
};

struct PageImage {
  Bytes bytes;
  uint64_t texels = 0;
};

/// The images of one page. Slots with the same texels share one, and a slot whose rectangles all agree needs none.
struct PaintedPage {
  geometry::Packing packing;  ///< tighter than the plan's, and with like colours together
  std::vector<PageImage> images;
  PerSlot<Id> image_of{};
};

struct Atlas {
  IndexedVector<Page, PaintedPage> pages;

  Spending spending() const;
  /// Where a part's coordinates on one UV set move to.
  UvMap uv_map(const PlannedParts& planned, const AtlasPlan& plan, Id part, size_t set) const;
};

/// Decodes each page's textures, packs it again, and encodes it.
Atlas paint_atlas(const PlannedParts& planned, const AtlasPlan& plan);

/// The texels that paint_atlas will make of a page, at its planned size.
double planned_texels(const PlannedParts& planned, const Page& page);

}  // namespace muster::optimizer
