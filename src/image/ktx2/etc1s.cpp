#include "image/ktx2/etc1s.hpp"

namespace muster::image::ktx2 {

std::pair<Endpoint, size_t> fit_solid(Texel colour) {
  constexpr size_t kOffsets = 4 * kModifiers.size();
  // By a channel's value, and then by intensity and level: the nearest base, and its squared error.
  struct Nearest {
    std::array<uint8_t, kOffsets> bases;
    std::array<uint16_t, kOffsets> errors;
  };
  static const auto table = [] {
    std::array<Nearest, 256> all{};
    for (int value = 0; Nearest& nearest : all) {
      for (size_t offset = 0; offset < kOffsets; ++offset) {
        const int modifier = modifier_of(offset / 4, offset % 4);
        const auto error = [&](int base) {
          return std::abs(std::clamp(expand_5_bits(base) + modifier, 0, 255) - value);
        };
        const int below = std::clamp((value - modifier) * 31 / 255, 0, 30);
        const int base = error(below + 1) < error(below) ? below + 1 : below;
        nearest.bases[offset] = static_cast<uint8_t>(base);
        nearest.errors[offset] = static_cast<uint16_t>(error(base) * error(base));
      }
      ++value;
    }
    return all;
  }();
  const Nearest& red = table[colour[0]];
  const Nearest& green = table[colour[1]];
  const Nearest& blue = table[colour[2]];
  uint32_t least = UINT32_MAX;
  for (uint32_t i = 0; i < kOffsets; ++i)
    least = std::min(least, (red.errors[i] + 2U * green.errors[i] + blue.errors[i]) << 5 | i);
  const size_t best = least % kOffsets;
  return {{{red.bases[best], green.bases[best], blue.bases[best]}, static_cast<uint8_t>(best / 4)}, best % 4};
}

}  // namespace muster::image::ktx2
