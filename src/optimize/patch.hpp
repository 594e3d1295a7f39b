#pragma once

// The texels of one cell in one slot.

#include "optimize/windows.hpp"

namespace muster::optimizer {

/// Copies a window of a texture as a sampler would read it: wrapped, and enlarged if the layer has a larger map.
image::Pixels cut_window(const image::Pixels& source, const Map& map, ivec2 resolution, const Window& window);

/// Multiplies every texel, in linear light if the slot holds colours.
void multiply(const image::Pixels& pixels, const vec4& factor, gltf::Content content);

/// The texel that reads as no texture at all, times `factor`.
uint32_t flat_texel(const vec4& factor, gltf::Content content);

uint32_t mean_texel(const image::Pixels& pixels);

void fill(const image::Pixels& page, ivec2 at, ivec2 size, uint32_t texel);
void paste(const image::Pixels& page, ivec2 at, const image::Pixels& patch);

}  // namespace muster::optimizer
