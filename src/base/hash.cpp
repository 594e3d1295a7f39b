#include "base/hash.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace muster {

// The seed is mixed in afterwards: a seeded XXH3 derives a new secret on every long input.
Hash hash_bytes(ByteSpan bytes, Hash seed) { return mix(seed, XXH3_64bits(bytes.data(), bytes.size())); }

}  // namespace muster
