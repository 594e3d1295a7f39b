#include "gltf/meshopt_download.hpp"

#include <algorithm>
#include <array>
#include <cassert>

namespace muster::gltf {
namespace {

// See "Mode 0: attributes" in the specification of EXT_meshopt_compression.
constexpr uint8_t kHeader = 0xa0;
constexpr size_t kGroup = 16;
constexpr size_t kMostBlockBytes = 8192;
constexpr size_t kMostBlockElements = 256;
constexpr size_t kLeastTail = 32;
constexpr uint8_t kEscape = 3;
enum GroupMode : uint8_t { kZeros = 0, kTwoBits = 1, kBytes = 3 };

using Group = std::span<const uint8_t, kGroup>;

bool needs_escape(uint8_t delta) { return delta >= kEscape; }

/// Returns its mode.
GroupMode add_group(Group deltas, bool may_pack, std::vector<uint8_t>& out) {
  if (std::ranges::count(deltas, 0) == kGroup) return kZeros;
  // Vectorized decoders miscount a group that is all escapes.
  if (!may_pack || std::ranges::count_if(deltas, needs_escape) > 12) {
    out.insert(out.end(), deltas.begin(), deltas.end());
    return kBytes;
  }
  for (size_t i = 0; i < kGroup; ++i) {
    if (i % 4 == 0) out.push_back(0);
    out.back() = static_cast<uint8_t>(out.back() << 2 | std::min(deltas[i], kEscape));
  }
  std::ranges::copy_if(deltas, std::back_inserter(out), needs_escape);
  return kTwoBits;
}

}  // namespace

std::vector<uint8_t> encode_for_download(ByteSpan bytes, size_t stride) {
  assert(stride % 4 == 0 && bytes.size() >= stride);
  const size_t count = bytes.size() / stride;
  const size_t block = std::min(kMostBlockBytes / stride / kGroup * kGroup, kMostBlockElements);
  std::vector<uint8_t> out = {kHeader};
  for (size_t first = 0; first < count; first += block) {
    const size_t size = std::min(block, count - first);
    const size_t groups = (size + kGroup - 1) / kGroup;
    for (size_t byte = 0; byte < stride; ++byte) {
      std::array<uint8_t, kMostBlockElements> deltas{};
      for (size_t i = 0, at = first * stride + byte; i < size; ++i, at += stride) {
        const auto delta = static_cast<int8_t>(bytes[at] - bytes[at < stride ? at : at - stride]);
        deltas[i] = static_cast<uint8_t>(delta < 0 ? -2 * delta - 1 : 2 * delta);
      }
      // A Huffman code spends a whole bit on any byte, which is too much for one that is nearly always 0.
      const bool may_pack = 10 * static_cast<size_t>(std::ranges::count_if(deltas, needs_escape)) < size;
      const size_t modes = out.size();
      out.resize(modes + (groups + 3) / 4);
      for (size_t group = 0; group < groups; ++group) {
        const GroupMode mode = add_group(Group(&deltas[group * kGroup], kGroup), may_pack, out);
        out[modes + group / 4] |= static_cast<uint8_t>(mode << (group % 4 * 2));
      }
    }
  }
  out.resize(out.size() + kLeastTail - std::min(stride, kLeastTail));
  out.insert(out.end(), bytes.data(), bytes.data() + stride);
  return out;
}

}  // namespace muster::gltf
