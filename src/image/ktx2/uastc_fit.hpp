#pragma once

#include "image/ktx2/uastc_block.hpp"

namespace muster::image::ktx2 {

/// Encodes each block in the mode for which its squared error, plus `price` for each bit, is least.
void fit_uastc(std::span<const Block> blocks, float price, PackedBlock* out);

}  // namespace muster::image::ktx2
