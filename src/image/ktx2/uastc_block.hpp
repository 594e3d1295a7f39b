#pragma once

// The 128 bits of a UASTC block.

#include "image/ktx2/blocks.hpp"

namespace muster::image::ktx2 {

struct Mode {
  uint8_t code;
  uint8_t code_bits;
  uint8_t channels;  ///< 2 stands for grey and alpha
  uint8_t subsets;
  uint8_t planes;
  uint8_t radix;  ///< an endpoint is a digit of this base, above `endpoint_bits` bits
  uint8_t endpoint_bits;
  uint8_t weight_bits;
};

inline constexpr auto kModes = std::to_array<Mode>({
    {0x01, 4, 3, 1, 1, 3, 6, 4}, {0x35, 6, 3, 1, 1, 1, 8, 2}, {0x1D, 5, 3, 2, 1, 1, 4, 3}, {0x03, 5, 3, 3, 1, 3, 2, 2},
    {0x13, 5, 3, 2, 1, 5, 3, 2}, {0x0B, 5, 3, 1, 1, 1, 8, 3}, {0x1B, 5, 3, 1, 2, 5, 5, 2}, {0x07, 5, 3, 2, 1, 5, 3, 2},
    {0x17, 5, 4, 1, 1, 1, 8, 0}, {0x0F, 5, 4, 2, 1, 1, 4, 2}, {0x02, 3, 4, 1, 1, 3, 4, 4}, {0x00, 2, 4, 1, 2, 3, 4, 2},
    {0x06, 3, 4, 1, 1, 3, 6, 3}, {0x1F, 5, 4, 1, 2, 1, 8, 1}, {0x0D, 5, 4, 1, 1, 1, 8, 2}, {0x05, 7, 2, 1, 1, 1, 8, 4},
    {0x15, 6, 2, 2, 1, 1, 8, 2}, {0x25, 6, 2, 1, 2, 1, 8, 2}, {0x09, 4, 3, 1, 1, 1, 5, 5},
});
inline constexpr size_t kSolidMode = 8;

/// Which texels are in which subset.
struct Pattern {
  /// From the subset of each texel, as a digit.
  consteval Pattern(const char* digits) {
    for (size_t i = 0; i < 16; ++i) {
      subsets[i] = static_cast<uint8_t>(digits[i] - '0');
      if (texels[subsets[i]] == 0) anchors |= 1U << i;
      texels[subsets[i]] |= 1U << i;
    }
  }

  std::array<uint8_t, 16> subsets{};
  std::array<uint32_t, 3> texels{};  ///< by subset, as a mask
  uint32_t anchors = 0;              ///< the first texel of each subset, whose weight has no top bit
};
std::span<const Pattern> patterns_of(size_t mode);

/// By stored value: the endpoint, of 255.
const std::array<uint8_t, 256>& endpoint_values(size_t mode);

/// Of 64.
constexpr int weight_value(int stored, int bits) {
  int value = stored << (6 - bits);
  for (int done = bits; done < 6; done += bits) value |= value >> bits;
  return value > 32 ? value + 1 : value;
}

/// How a transcoder should make ETC of the block.
struct EtcHints {
  uint8_t is_flipped = 0;
  uint8_t is_differential = 1;
  std::array<uint8_t, 2> intensities{};
  uint8_t alpha_table = 13;
  uint8_t alpha_multiplier = 1;
};

struct UastcBlock {
  uint8_t mode = 0;
  uint8_t pattern = 0;
  uint8_t second_plane = 3;  ///< the channel that has weights of its own
  /// As stored: low and high, for each channel of each subset.
  std::array<uint8_t, 18> endpoints{};
  std::array<std::array<uint8_t, 16>, 2> weights{};  ///< by plane
  EtcHints hints;
};

using PackedBlock = std::array<uint8_t, 16>;

PackedBlock pack(UastcBlock block);
PackedBlock pack_solid(Texel colour);
/// Throws if no encoder may write it.
Block unpack(const PackedBlock& packed);

}  // namespace muster::image::ktx2
