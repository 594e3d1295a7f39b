#pragma once

#include <bit>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "base/bytes.hpp"

namespace muster {

using Hash = uint64_t;

Hash hash_bytes(ByteSpan bytes, Hash seed = 0);

/// Order-dependent mixing of integers, enums, floats and strings into a key.
template <class T>
Hash mix(Hash seed, const T& value) {
  if constexpr (std::is_convertible_v<T, std::string_view>) {
    return hash_bytes(as_bytes(value), seed);
  } else if constexpr (std::is_floating_point_v<T>) {
    return mix(seed, std::bit_cast<uint64_t>(static_cast<double>(value) + 0.0));  // adding zero turns -0 into +0
  } else {
    uint64_t x = (seed + 0x9e3779b97f4a7c15U) * 0xff51afd7ed558ccdU;
    x = (x ^ (x >> 32) ^ static_cast<uint64_t>(value)) * 0xc4ceb9fe1a85ec53U;
    x = (x ^ (x >> 29)) * 0xbf58476d1ce4e5b9U;
    return x ^ (x >> 32);
  }
}

template <class... Values>
Hash hash_of(const Values&... values) {
  Hash hash = 0;
  ((hash = mix(hash, values)), ...);
  return hash;
}

}  // namespace muster
