#pragma once

#include "image/image.hpp"

namespace muster::image {

inline uint32_t big_endian(const uint8_t* at, int size) {
  uint32_t value = 0;
  for (int i = 0; i < size; ++i) value = value << 8 | at[i];
  return value;
}

uint8_t lowest_alpha_in(ByteSpan texels);

Info probe_png(ByteSpan bytes);
/// If it `stops_when_clear`, the rows after the first that has an alpha of 0 are not filled.
void decode_png(ByteSpan bytes, const Pixels& into, bool stops_when_clear);
Bytes encode_png(const Pixels& pixels, bool keep_alpha);

Info probe_jpeg(ByteSpan bytes);
void decode_jpeg(ByteSpan bytes, const Pixels& into);
Bytes encode_jpeg(const Pixels& pixels, int quality);

Info probe_webp(ByteSpan bytes);
void decode_webp(ByteSpan bytes, const Pixels& into);
Bytes encode_webp(const Pixels& pixels, bool lossless, bool keep_alpha, int quality);

}  // namespace muster::image
