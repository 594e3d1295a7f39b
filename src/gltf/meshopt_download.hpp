#pragma once

#include <vector>

#include "base/bytes.hpp"

namespace muster::gltf {

/// meshopt's attribute format, written for gzip or brotli to follow. The library packs each group of 16 differences
/// into as few bits as it can, which hides from those coders both how often a value comes and which runs repeat.
std::vector<uint8_t> encode_for_download(ByteSpan bytes, size_t stride);

}  // namespace muster::gltf
