#pragma once

#include "optimize/pages.hpp"

namespace muster::optimizer {

struct PageImage {
  Bytes bytes;
  uint64_t texels = 0;
};

/// The images of one page. Slots with the same texels share one, and a slot whose cells all agree needs none.
struct PaintedPage {
  std::vector<PageImage> images;
  PerSlot<Id> image_of{};
};

/// Decodes each page's textures, lays it out anew with like colours together, and encodes it.
std::vector<PaintedPage> paint_pages(const Job& job, const Windows& windows, std::vector<Page>& pages);

/// The texels that paint_pages will make of a page, at its planned size.
double planned_texels(const Job& job, const Page& page);

}  // namespace muster::optimizer
