#pragma once

#include <cstdint>
#include <optional>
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
  bool is_uastc = false;  ///< of KTX2 that can be decoded, which is otherwise ETC1S
  bool is_srgb = false;   ///< of KTX2, the only kind whose colour space viewers obey

  uint64_t texels() const { return static_cast<uint64_t>(width) * static_cast<uint64_t>(height); }
  /// RGBA with mip levels; KTX2 stays compressed, at about a byte a texel.
  uint64_t gpu_bytes() const { return texels() * (codec == Codec::ktx2 ? 1 : 4) * 4 / 3; }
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
enum class Encoding : uint8_t { etc1s, uastc, lossy_webp, jpeg, lossless_webp, png };

inline bool is_lossless(Encoding encoding) { return encoding >= Encoding::lossless_webp; }
inline bool is_ktx2(Encoding encoding) { return encoding <= Encoding::uastc; }
/// The lossless encoding that the same viewers read.
inline Encoding lossless_kin(Encoding encoding) {
  return encoding == Encoding::lossy_webp ? Encoding::lossless_webp : is_lossless(encoding) ? encoding : Encoding::png;
}
inline constexpr int kLongestWebpSide = 16383;

Codec codec_of(ByteSpan bytes);
Info probe(ByteSpan bytes);
/// The encoding that keeps an image of the kind that it is.
Encoding encoding_of(const Info& info);
/// For `lowest_alpha`, the result may be unfinished in every other way.
enum class Wanted : uint8_t { everything, lowest_alpha };
Pixels decode(ByteSpan bytes, Wanted wanted = Wanted::everything);
/// Of lossy encodings, from 1 to 100. At this one, their loss is hard to see.
inline constexpr int kFullQuality = 92;
/// KTX2 is taken to be a colour; see encode_ktx2.
Bytes encode(const Pixels& pixels, Encoding encoding, bool keep_alpha, int quality = kFullQuality);
/// For normals and other data. Nothing if a lossy encoding leaves a channel of some 16 x 16 block over 4 levels off on
/// average, which for a normal is 3 degrees. Under full quality, detail may blur as it does in a smaller image: the
/// means of 49 blocks in 50 must be within 8 levels, or else full quality is tried.
std::optional<Bytes> encode_data(const Pixels& pixels, Encoding encoding, bool keep_alpha, int quality = kFullQuality);

/// In decibels, over the colours of two images of one size, and over alpha too if `a` has any that is not full.
double psnr(const Pixels& a, const Pixels& b);

struct FileType {
  std::string_view mime;  ///< empty if it is not known
  std::string_view suffix = ".bin";
};
/// Also of the kinds of image that muster only passes through.
FileType file_type(ByteSpan bytes);

float srgb_to_linear(float value);
float linear_to_srgb(float value);

}  // namespace muster::image
