#pragma once

#include "optimizer/analyze/stacks.hpp"

namespace muster::optimizer {

struct Quantized {
  double error = 0;  ///< the most that a vertex moved
  std::string note;  ///< on the positions that stay floats; empty if they are few
};

/// Stores vertices in fewer bits, moving none by more than `error`. What cannot become integers gets a step, for the
/// codecs to use.
Quantized quantize(gltf::Document& document, double error, const Options& options, std::span<const LayeredFace> layers);

}  // namespace muster::optimizer
