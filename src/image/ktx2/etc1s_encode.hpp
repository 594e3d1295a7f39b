#pragma once

#include "image/ktx2/etc1s.hpp"
#include "image/ktx2/ktx2.hpp"

namespace muster::image::ktx2 {

Etc1sImage encode_etc1s(std::span<const Pixels> levels, const Settings& settings);

}  // namespace muster::image::ktx2
