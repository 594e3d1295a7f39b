#pragma once

#include <cstdint>
#include <string_view>

#include "base/bytes.hpp"

namespace muster::image {

enum class Codec : uint8_t { unknown, png, jpeg, webp, ktx2 };

/// Larger images pass through, and are never decoded.
inline constexpr uint64_t kMaxDecodedTexels = uint64_t{16384} * 16384;

/// What the header says. The declared MIME type is often wrong, so only the bytes are asked.
struct Info {
  Codec codec = Codec::unknown;
  int width = 0;
  int height = 0;
  bool lossless = false;
  bool has_alpha = false;
  bool decodable = false;
  /// Decoding to 8-bit RGBA loses nothing, and viewers agree on the result: not so with 16 bits or an EXIF turn.
  bool plain = false;

  uint64_t texels() const { return static_cast<uint64_t>(width) * static_cast<uint64_t>(height); }
};

/// Rows of 8-bit RGBA, top first.
struct Pixels {
  int width = 0;
  int height = 0;
  Buffer bytes;

  Pixels() = default;
  Pixels(int columns, int rows) : width(columns), height(rows), bytes(row_size() * static_cast<size_t>(rows)) {}

  size_t row_size() const { return 4 * static_cast<size_t>(width); }
  uint8_t* at(int x, int y) const {
    return bytes.data() + row_size() * static_cast<size_t>(y) + 4 * static_cast<size_t>(x);
  }
  uint8_t lowest_alpha() const;
};

/// Ordered so that the greater of two can hold the content of both.
enum class Encoding : uint8_t { lossy_webp, jpeg, lossless_webp, png };

Codec codec_of(ByteSpan bytes);
Info probe(ByteSpan bytes);
/// The encoding that keeps an image of the kind that it is.
Encoding encoding_of(const Info& info);
/// For `lowest_alpha`, the result may be unfinished in every other way.
enum class Wanted : uint8_t { everything, lowest_alpha };
Pixels decode(ByteSpan bytes, Wanted wanted = Wanted::everything);
Bytes encode(const Pixels& pixels, Encoding encoding, bool keep_alpha);

/// Empty for an unknown codec.
std::string_view mime_type(Codec codec);

float srgb_to_linear(float value);
float linear_to_srgb(float value);

}  // namespace muster::image
