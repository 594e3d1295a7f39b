#pragma once

#include <array>

#include "base/sampler.hpp"
#include "gpu/pipeline.hpp"
#include "image/image.hpp"

namespace muster::gpu {

/// Records the upload of an image and the making of its mip levels. It ends ready to be sampled.
Image make_texture(Gpu& gpu, VkCommandBuffer commands, const image::Pixels& pixels, bool is_srgb);

/// One white texel.
Image make_white(Gpu& gpu, VkCommandBuffer commands);

/// `wrap` is numbered as in glTF. A sampler that `compares` gives the share of a depth map that is not nearer.
Owned<VkSampler> make_sampler(Gpu& gpu, std::array<uint32_t, 2> wrap, bool is_nearest, bool compares = false);

}  // namespace muster::gpu
