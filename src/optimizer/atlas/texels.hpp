#pragma once

// The texels of one rectangle in one slot.

#include "optimizer/atlas/uv_rects.hpp"

namespace muster::optimizer {

/// A rectangle of an image.
struct Region {
  image::Pixels pixels;
  ivec2 at{0};
  ivec2 size{0};

  uint8_t* row(int y) const { return pixels.at(at.x, at.y + y); }
  size_t row_size() const { return 4 * static_cast<size_t>(size.x); }
};

/// Copies a UV rectangle of a texture as a sampler would read it: wrapped, and enlarged if the texture set has a larger
/// map.
void copy_uv_rect(const image::Pixels& source, const TextureRef& map, ivec2 resolution, const UvRect& uv_rect,
                  const Region& into);

/// Multiplies every texel, in linear light if the slot holds colours.
void multiply(const Region& region, const vec4& factor, gltf::Content content);

/// The texel that reads as no texture at all, times `factor`.
uint32_t flat_texel(const vec4& factor, gltf::Content content);
uint32_t mean_texel(const Region& region);

void fill(const Region& region, uint32_t texel);
void paste(const Region& from, const Region& to);

}  // namespace muster::optimizer
