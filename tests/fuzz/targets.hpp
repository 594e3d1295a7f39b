#pragma once

// What the fuzzer runs on each input. Each throws Error for bad input; any other way to fail is a finding.

#include "base/bytes.hpp"

namespace muster::fuzz {

/// Skims and reads a .glb or .gltf, and then optimizes or bakes it. The input's size chooses the options.
void model(ByteSpan input);

/// Opens and packs a tile, and goes on as `model` does; or lists the files of a tileset.
void tile(ByteSpan input);

/// Loads a baked character, and reads all of it that a renderer would.
void character(ByteSpan input);

/// Decodes a KTX2 image.
void ktx2(ByteSpan input);

}  // namespace muster::fuzz
