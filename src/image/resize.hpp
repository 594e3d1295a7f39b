#pragma once

#include <vector>

#include "base/hash.hpp"
#include "base/math.hpp"
#include "image/image.hpp"

namespace muster::image {

/// What an image's texels mean, and so how they are averaged.
struct Averaging {
  bool is_srgb = false;        ///< so it is averaged in linear light
  bool is_normal_map = false;  ///< so its directions get their length back
  bool has_opacity = false;    ///< so a texel's colour counts by its alpha
  float cutoff = 0;            ///< above 0, alpha is scaled so that the same share of texels reaches this

  Hash hash() const { return hash_of(is_srgb, is_normal_map, has_opacity, cutoff); }
};

/// Another size for an image.
struct Resize {
  int width = 0;
  int height = 0;
  Averaging averaging;

  Hash hash() const { return hash_of(width, height, averaging.hash()); }
};

/// Gives each texel the mean of the area that it covers.
Pixels resized(const Pixels& source, const Resize& resize);

/// A texture's place in an atlas.
struct AtlasRect {
  ivec2 at;
  ivec2 size;
  float cutoff = 0;  ///< as in Averaging
};

/// The image and each half of it, down to one texel. In an atlas, a texel is made only from the rectangle that its
/// middle lies in.
std::vector<Pixels> mip_levels(const Pixels& finest, const Averaging& averaging, std::span<const AtlasRect> rects = {});

}  // namespace muster::image
