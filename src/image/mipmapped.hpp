#pragma once

#include "image/ktx2/ktx2.hpp"
#include "image/resize.hpp"

namespace muster::image {

/// glTF wants the sides of a KTX2 image to be multiples of 4.
constexpr int whole_blocks(int side) { return (side + 3) / 4 * 4; }

/// With all its mip levels. Unless it is an atlas of `rects`, it is stretched to whole blocks.
Bytes encode_ktx2(const Pixels& pixels, const ktx2::Settings& settings, const Averaging& averaging,
                  std::span<const AtlasRect> rects = {});

}  // namespace muster::image
