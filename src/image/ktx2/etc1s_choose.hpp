#pragma once

// Chooses each block's endpoint and selector by its error and its bits together.

#include "image/ktx2/endpoint_codebook.hpp"
#include "image/ktx2/endpoint_fit.hpp"
#include "image/ktx2/selector_codebook.hpp"

namespace muster::image::ktx2 {

struct Rows {
  std::span<const Block> blocks;
  std::span<const EndpointFit> fits;
  size_t columns;
};

/// `price` is the error that a bit is worth. Fills an endpoint and an observation for each block.
void choose_indices(const Rows& rows, const EndpointCodebook& endpoints, const SelectorCodebook& selectors, float price,
                    Indices* chosen, Observation* seen);

}  // namespace muster::image::ktx2
