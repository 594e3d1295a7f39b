#include "image/mipmapped.hpp"

#include <cassert>

namespace muster::image {

Bytes encode_ktx2(const Pixels& pixels, const ktx2::Settings& settings, const Averaging& averaging,
                  std::span<const AtlasRect> rects) {
  const Resize stretch{whole_blocks(pixels.width), whole_blocks(pixels.height), averaging};
  const bool is_whole = stretch.width == pixels.width && stretch.height == pixels.height;
  assert(is_whole || rects.empty());
  return ktx2::encode(mip_levels(is_whole ? pixels : resized(pixels, stretch), averaging, rects), settings);
}

}  // namespace muster::image
