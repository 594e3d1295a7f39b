#pragma once

#include "base/bytes.hpp"

namespace muster::fuzz {

/// Changes a few values in the JSON of a model, tile or tileset, and mends the lengths around it. Changing bytes at
/// random seldom gets past the parser. Throws Error if the input cannot be opened.
Bytes mutate_json(ByteSpan input, unsigned seed);

}  // namespace muster::fuzz
