#pragma once

#include "image/ktx2/etc1s.hpp"

namespace muster::image::ktx2 {

struct EndpointFit {
  uint32_t key;
  float error;  ///< with each texel at its nearest level
};

/// The best endpoint for each block alone.
void fit_endpoints(std::span<const Block> blocks, EndpointFit* out);

}  // namespace muster::image::ktx2
