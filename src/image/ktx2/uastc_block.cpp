#include "image/ktx2/uastc_block.hpp"

#include <bit>

#include "image/ktx2/bits.hpp"
#include "image/ktx2/container.hpp"
#include "image/ktx2/etc1s.hpp"

namespace muster::image::ktx2 {
namespace {

constexpr auto kWhole = std::to_array<Pattern>({"0000000000000000"});
constexpr auto kHalves = std::to_array<Pattern>(
    {"0011001100110011", "0001000100010001", "1000100010001000", "0001001100110111", "1111111011101100",
     "0011011101111111", "1110110010000000", "1111111011001000", "0000000000010011", "1100100000000000",
     "0000000101111111", "1111111111101000", "1110100000000000", "1111111100000000", "0000111111111111",
     "1111111111110000", "1000111011111111", "1111111101110001", "0111001100010000", "0011000100000000",
     "0000100011001110", "1111111101110011", "1000110011001110", "0011000100010000", "1111011101110011",
     "0110011001100110", "1111000000001111", "1010101010101010", "1111000011110000", "1001001101101100"});
constexpr auto kThirds =
    std::to_array<Pattern>({"0000000011221122", "1111111100002222", "1111000000002222", "1111222200000000",
                            "1120112011201120", "0112011201120112", "0211021102110211", "2000200021112111",
                            "2012201220122012", "1111000022221111", "0022001100110022"});
constexpr auto kHalvesOfMode7 = std::to_array<Pattern>(
    {"0000111100000000", "0010001000100010", "1100110010000000", "0000000100110011", "1111111100001111",
     "0100010001000100", "0001001111111111", "0111001100110011", "1100000000111100", "0111011100000000",
     "0000000011101110", "1100000000001100", "0111001100000000", "0000000111111111", "1111111111110110",
     "1100110011001000", "1111111110001000", "0011011011001000", "1111011100000000"});

// Leaves the colours of ETC's two halves where their means put them.
constexpr uint32_t kNoBias = 13;

/// ASTC's unquantization of a value with a trit or a quint.
int unquantize_digit(const Mode& mode, int digit, int low) {
  // By bits: what the digit is multiplied by.
  constexpr std::array kTritScales = {0, 204, 93, 44, 22, 11, 5};
  constexpr std::array kQuintScales = {0, 113, 54, 26, 13, 6, 0};
  const int bits = mode.endpoint_bits;
  const int top = (low >> 1) << (10 - bits);
  // The bits repeat further down, so that the steps fill the range.
  int spread = top | (top >> (mode.radix == 3 ? bits + 2 : bits + 3));
  if (mode.radix == 3 && bits == 2) spread |= top >> 6 | top >> 7;
  if (mode.radix == 5 && bits == 3) spread |= top >> 8;
  const int flip = (low & 1) != 0 ? 511 : 0;
  const int value = (digit * (mode.radix == 3 ? kTritScales : kQuintScales)[mode.endpoint_bits] + spread) ^ flip;
  return (flip & 128) | value >> 2;
}

size_t value_count(const Mode& mode) { return size_t{2} * mode.channels * mode.subsets; }
size_t digits_in_a_group(const Mode& mode) { return mode.radix == 3 ? 5 : 3; }

unsigned bits_for_digits(const Mode& mode, size_t digits) {
  unsigned combinations = 1;
  for (size_t i = 0; i < digits; ++i) combinations *= mode.radix;
  return static_cast<unsigned>(std::bit_width(combinations - 1));
}

/// These modes have no room for the second BC1 hint or the ETC bias.
bool is_tight(size_t mode) { return mode >= 10 && mode <= 12; }
unsigned pattern_bits(size_t mode) { return static_cast<unsigned>(std::bit_width(patterns_of(mode).size() - 1)); }
bool names_second_plane(const Mode& mode) { return mode.planes == 2 && mode.channels > 2; }

size_t plane_of(const UastcBlock& block, size_t channel) {
  const Mode& mode = kModes[block.mode];
  return mode.planes == 2 && channel == (mode.channels == 2 ? 1U : block.second_plane) ? 1 : 0;
}

class BlockWriter {
 public:
  void write(uint64_t value, unsigned count) {
    words_[position_ / 64] |= value << position_ % 64;
    if (position_ < 64 && position_ + count > 64) words_[1] |= value >> (64 - position_);
    position_ += count;
  }
  PackedBlock finish() const { return std::bit_cast<PackedBlock>(words_); }

 private:
  std::array<uint64_t, 2> words_{};
  unsigned position_ = 0;
};

/// Turns round each line whose first weight has its top bit set.
void clear_anchors(UastcBlock& block) {
  const Mode& mode = kModes[block.mode];
  const Pattern& pattern = patterns_of(block.mode)[block.pattern];
  const auto most = static_cast<uint8_t>((1 << mode.weight_bits) - 1);
  for (size_t plane = 0; plane < mode.planes; ++plane) {
    for (size_t subset = 0; subset < mode.subsets; ++subset) {
      std::array<uint8_t, 16>& weights = block.weights[plane];
      if (weights[static_cast<size_t>(std::countr_zero(pattern.texels[subset]))] <= most / 2) continue;
      for (size_t i = 0; i < 16; ++i) weights[i] ^= pattern.subsets[i] == subset ? most : 0;
      for (size_t k = 0; k < mode.channels; ++k) {
        const size_t low = 2 * (subset * mode.channels + k);
        if (plane_of(block, k) == plane) std::swap(block.endpoints[low], block.endpoints[low + 1]);
      }
    }
  }
}

/// Those after its mode.
UastcBlock read_fields(BitReader& reader, size_t index) {
  const Mode& mode = kModes[index];
  UastcBlock block{.mode = static_cast<uint8_t>(index)};
  reader.skip((is_tight(index) ? 9U : 15U) + (mode.channels == 3 ? 0 : 8));
  block.pattern = static_cast<uint8_t>(reader.read(pattern_bits(index)));
  if (block.pattern >= patterns_of(index).size()) fail_damaged("a UASTC block has an unknown pattern");
  if (names_second_plane(mode)) block.second_plane = static_cast<uint8_t>(reader.read(2));
  const size_t count = value_count(mode);
  for (size_t first = 0; mode.radix > 1 && first < count; first += digits_in_a_group(mode)) {
    const size_t digits = std::min(digits_in_a_group(mode), count - first);
    uint32_t group = reader.read(bits_for_digits(mode, digits));
    for (size_t i = 0; i < digits; ++i, group /= mode.radix)
      block.endpoints[first + i] = static_cast<uint8_t>(group % mode.radix << mode.endpoint_bits);
  }
  for (size_t i = 0; i < count; ++i) block.endpoints[i] |= static_cast<uint8_t>(reader.read(mode.endpoint_bits));
  const uint32_t anchors = patterns_of(index)[block.pattern].anchors;
  for (size_t i = 0; i < 16; ++i) {
    for (size_t plane = 0; plane < mode.planes; ++plane)
      block.weights[plane][i] = static_cast<uint8_t>(reader.read(mode.weight_bits - (anchors >> i & 1)));
  }
  return block;
}

Block texels_of(const UastcBlock& block) {
  const Mode& mode = kModes[block.mode];
  const Pattern& pattern = patterns_of(block.mode)[block.pattern];
  const std::array<uint8_t, 256>& values = endpoint_values(block.mode);
  Block texels;
  for (size_t i = 0; i < 16; ++i) {
    const std::array weights = {weight_value(block.weights[0][i], mode.weight_bits),
                                weight_value(block.weights[1][i], mode.weight_bits)};
    const uint8_t* ends = &block.endpoints[size_t{2} * pattern.subsets[i] * mode.channels];
    Texel texel = {0, 0, 0, UINT8_MAX};
    for (size_t k = 0; k < mode.channels; ++k) {
      const int weight = weights[plane_of(block, k)];
      texel[k] = static_cast<uint8_t>(
          (257 * (values[ends[2 * k]] * (64 - weight) + values[ends[2 * k + 1]] * weight) + 32) >> 14);
    }
    texels[i] = mode.channels == 2 ? Texel{texel[0], texel[0], texel[0], texel[1]} : texel;
  }
  return texels;
}

}  // namespace

std::span<const Pattern> patterns_of(size_t mode) {
  if (kModes[mode].subsets == 1) return kWhole;
  if (kModes[mode].subsets == 3) return kThirds;
  return mode == 7 ? std::span<const Pattern>(kHalvesOfMode7) : kHalves;
}

const std::array<uint8_t, 256>& endpoint_values(size_t mode) {
  static const auto tables = [] {
    std::array<std::array<uint8_t, 256>, kModes.size()> all{};
    for (size_t index = 0; index < kModes.size(); ++index) {
      const int bits = kModes[index].endpoint_bits;
      for (int stored = 0; stored < kModes[index].radix << bits; ++stored) {
        const int top = stored << (8 - bits);
        all[index][static_cast<size_t>(stored)] = static_cast<uint8_t>(
            kModes[index].radix == 1 ? top | top >> bits
                                     : unquantize_digit(kModes[index], stored >> bits, stored % (1 << bits)));
      }
    }
    return all;
  }();
  return tables[mode];
}

PackedBlock pack(UastcBlock block) {
  clear_anchors(block);
  const Mode& mode = kModes[block.mode];
  const EtcHints& hints = block.hints;
  BlockWriter writer;
  writer.write(mode.code, mode.code_bits);
  writer.write(0, is_tight(block.mode) ? 1 : 2);  // BC1 is made from the texels
  writer.write(hints.is_flipped, 1);
  writer.write(hints.is_differential, 1);
  for (const uint8_t intensity : hints.intensities) writer.write(intensity, 3);
  if (!is_tight(block.mode)) writer.write(kNoBias, 5);
  if (mode.channels != 3) {
    writer.write(hints.alpha_table, 4);
    writer.write(hints.alpha_multiplier, 4);
  }
  if (mode.subsets > 1) writer.write(block.pattern, pattern_bits(block.mode));
  if (names_second_plane(mode)) writer.write(block.second_plane, 2);
  const size_t count = value_count(mode);
  for (size_t first = 0; mode.radix > 1 && first < count; first += digits_in_a_group(mode)) {
    const size_t digits = std::min(digits_in_a_group(mode), count - first);
    uint32_t group = 0;
    for (size_t i = digits; i-- > 0;) group = group * mode.radix + (block.endpoints[first + i] >> mode.endpoint_bits);
    writer.write(group, bits_for_digits(mode, digits));
  }
  for (size_t i = 0; i < count; ++i)
    writer.write(block.endpoints[i] & ((1U << mode.endpoint_bits) - 1), mode.endpoint_bits);
  const uint32_t anchors = patterns_of(block.mode)[block.pattern].anchors;
  // Half of the weights always fit one word.
  for (size_t first = 0; first < 16; first += 8) {
    uint64_t word = 0;
    unsigned bits = 0;
    for (size_t i = first; i < first + 8; ++i) {
      for (size_t plane = 0; plane < mode.planes; ++plane) {
        word |= uint64_t{block.weights[plane][i]} << bits;
        bits += mode.weight_bits - (anchors >> i & 1);
      }
    }
    writer.write(word, bits);
  }
  return writer.finish();
}

PackedBlock pack_solid(Texel colour) {
  const auto [endpoint, level] = fit_solid(colour);
  BlockWriter writer;
  writer.write(kModes[kSolidMode].code, kModes[kSolidMode].code_bits);
  writer.write(std::bit_cast<uint32_t>(colour), 32);
  writer.write(1, 1);  // differential, with 5 bits to a channel
  writer.write(endpoint.intensity, 3);
  writer.write(level, 2);
  for (const uint8_t channel : endpoint.colour) writer.write(channel, 5);
  return writer.finish();
}

Block unpack(const PackedBlock& packed) {
  const auto found =
      std::ranges::find_if(kModes, [&](const Mode& mode) { return packed[0] % (1 << mode.code_bits) == mode.code; });
  if (found == kModes.end()) fail_damaged("a UASTC block has an unknown mode");
  const auto index = static_cast<size_t>(found - kModes.begin());
  std::array<uint8_t, 24> padded{};  // so that each read takes a whole word
  std::ranges::copy(packed, padded.begin());
  BitReader reader(padded);
  reader.skip(found->code_bits);
  if (index != kSolidMode) return texels_of(read_fields(reader, index));
  Block texels;
  texels.fill(std::bit_cast<Texel>(reader.read(32)));
  return texels;
}

}  // namespace muster::image::ktx2
