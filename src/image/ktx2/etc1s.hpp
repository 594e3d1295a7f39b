#pragma once

// ETC1S: each block adds one of four grey offsets to a base colour, and takes both parts from codebooks.

#include <cmath>

#include "image/ktx2/blocks.hpp"

namespace muster::image::ktx2 {

/// By intensity: the smaller offset and the larger. Each also counts downwards.
inline constexpr auto kModifiers =
    std::to_array<std::array<int, 2>>({{2, 8}, {5, 17}, {9, 29}, {13, 42}, {18, 60}, {24, 80}, {33, 106}, {47, 183}});

constexpr int modifier_of(size_t intensity, size_t level) {
  return (level < 2 ? -1 : 1) * kModifiers[intensity][level == 0 || level == 3 ? 1 : 0];
}

constexpr int expand_5_bits(int value) { return value << 3 | value >> 2; }

struct Endpoint {
  std::array<uint8_t, 3> colour{};  ///< of 5 bits each
  uint8_t intensity = 0;

  static constexpr size_t kKeys = 1 << 18;
  uint32_t key() const {
    return static_cast<uint32_t>(((colour[0] * 32 + colour[1]) * 32 + colour[2]) * 8 + intensity);
  }
  static Endpoint from_key(uint32_t key) {
    const auto field = [&](unsigned shift, unsigned mask) { return static_cast<uint8_t>(key >> shift & mask); };
    return {{field(13, 31), field(8, 31), field(3, 31)}, field(0, 7)};
  }

  /// Darkest first, and opaque.
  std::array<Texel, 4> palette() const {
    std::array<Texel, 4> texels{};
    for (size_t level = 0; level < 4; ++level) {
      for (size_t k = 0; k < 3; ++k)
        texels[level][k] =
            static_cast<uint8_t>(std::clamp(expand_5_bits(colour[k]) + modifier_of(intensity, level), 0, 255));
      texels[level][3] = UINT8_MAX;
    }
    return texels;
  }
};

/// Every error of ETC1S is a sum of these.
constexpr int colour_error(Texel a, Texel b) {
  return (a[0] - b[0]) * (a[0] - b[0]) + 2 * (a[1] - b[1]) * (a[1] - b[1]) + (a[2] - b[2]) * (a[2] - b[2]);
}

/// The bits of a symbol that is `count` of `total`. Near enough, and the same on every machine.
inline float bits_for(float count, float total) {
  int exponent = 0;
  const float fraction = 2 * std::frexp(total / count, &exponent) - 1;
  return static_cast<float>(exponent - 1) + fraction * (1.35F - 0.35F * fraction);
}

/// The endpoint that comes nearest to a colour, and the level of its palette that does.
std::pair<Endpoint, size_t> fit_solid(Texel colour);

/// Two bits for each texel, from the lowest: its level in the palette.
using Selector = uint32_t;

constexpr size_t level_of(Selector selector, size_t texel) { return selector >> 2 * texel & 3; }

/// A block's places in the codebooks.
struct Indices {
  uint16_t endpoint = 0;
  uint16_t selector = 0;
};

/// The colour of one mip level, or its alpha as grey.
struct Slice {
  Grid grid;
  std::vector<Indices> blocks;
};

struct Etc1sImage {
  std::vector<Endpoint> endpoints;
  std::vector<Selector> selectors;
  std::vector<Slice> slices;  ///< finest first, with alpha after each colour
};

}  // namespace muster::image::ktx2
