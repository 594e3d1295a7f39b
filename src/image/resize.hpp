#pragma once

#include "base/hash.hpp"
#include "image/image.hpp"

namespace muster::image {

/// A smaller size for an image, and what its texels mean.
struct Resize {
  int width = 0;
  int height = 0;
  bool is_srgb = false;        ///< so it is averaged in linear light
  bool is_normal_map = false;  ///< so its directions get their length back
  bool has_opacity = false;    ///< so a texel's colour counts by its alpha
  float cutoff = 0;            ///< above 0, alpha is scaled so that the same share of texels reaches this

  Hash hash() const { return hash_of(width, height, is_srgb, is_normal_map, has_opacity, cutoff); }
};

/// Gives each texel the mean of the area that it covers.
Pixels resized(const Pixels& source, const Resize& resize);

}  // namespace muster::image
