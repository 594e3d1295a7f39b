#pragma once

#include <cstddef>
#include <cstdint>

namespace muster::image {

/// Room that `filter_paeth` may write past its result.
inline constexpr size_t kPaethSlack = 256;

/// Subtracts PNG's Paeth prediction from a row of RGBA, and writes its first 3 or all 4 channels.
void filter_paeth(const uint8_t* row, const uint8_t* above, size_t width, size_t channels, uint8_t* out);

}  // namespace muster::image
