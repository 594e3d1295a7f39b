#pragma once

// UASTC levels, each under zstd.

#include "image/ktx2/container.hpp"
#include "image/ktx2/ktx2.hpp"

namespace muster::image::ktx2 {

void decode_uastc(const Container& file, const Pixels& into);
/// Fills the file's levels.
void encode_uastc(std::span<const Pixels> levels, const Settings& settings, Container& file);

}  // namespace muster::image::ktx2
