#pragma once

#include "image/ktx2/uastc_block.hpp"

namespace muster::image::ktx2 {

/// For each block: how a device that has neither ASTC nor BC7 should make ETC of it.
void find_etc_hints(std::span<const Block> blocks, EtcHints* out);

}  // namespace muster::image::ktx2
