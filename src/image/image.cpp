#include "image/image.hpp"

#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <vector>

#include "base/error.hpp"
#include "image/codecs.hpp"
#include "image/mipmapped.hpp"

namespace muster::image {
namespace {

Info probe_header(ByteSpan bytes) {
  switch (codec_of(bytes)) {
    case Codec::png: return probe_png(bytes);
    case Codec::jpeg: return probe_jpeg(bytes);
    case Codec::webp: return probe_webp(bytes);
    case Codec::ktx2: return ktx2::probe(bytes);
    case Codec::unknown: break;
  }
  return {.has_alpha = true};
}

/// See encode_data.
bool keeps_data(const Pixels& source, const Pixels& decoded, bool may_blur) {
  constexpr int kBlock = 16;
  const int most_mean_error = may_blur ? 8 : 4;
  int64_t spare_blocks = may_blur ? int64_t{source.width} * source.height / (int64_t{50} * kBlock * kBlock) : 0;
  std::vector<int> errors(source.row_size());
  for (int top = 0; top < source.height; top += kBlock) {
    std::ranges::fill(errors, 0);
    const int rows = std::min(kBlock, source.height - top);
    for (int y = top; y < top + rows; ++y) {
      const uint8_t* const wanted = source.at(0, y);
      const uint8_t* const found = decoded.at(0, y);
      for (size_t i = 0; i < errors.size(); ++i)
        errors[i] += may_blur ? wanted[i] - found[i] : std::abs(wanted[i] - found[i]);
    }
    for (size_t left = 0; left < errors.size(); left += size_t{4} * kBlock) {
      std::array<int, 4> sums{};
      const size_t size = std::min(size_t{4} * kBlock, errors.size() - left);
      for (size_t i = 0; i < size; ++i) sums[i % 4] += errors[left + i];
      if (std::max({std::abs(sums[0]), std::abs(sums[1]), std::abs(sums[2])}) >
              most_mean_error * rows * static_cast<int>(size / 4) &&
          --spare_blocks < 0)
        return false;
    }
  }
  return true;
}

}  // namespace

Codec codec_of(ByteSpan bytes) {
  const std::string_view magic = as_text(bytes);
  if (magic.starts_with("\x89PNG")) return Codec::png;
  if (magic.starts_with("\xff\xd8\xff")) return Codec::jpeg;
  if (magic.starts_with("RIFF") && magic.size() > 12 && magic.substr(8, 4) == "WEBP") return Codec::webp;
  return magic.starts_with("\xabKTX 20") ? Codec::ktx2 : Codec::unknown;
}

uint8_t lowest_alpha_in(ByteSpan texels) {
  uint32_t lowest = UINT32_MAX;
  for (size_t i = 0; i < texels.size(); i += 4) lowest = std::min(lowest, load<uint32_t>(&texels[i]));
  return static_cast<uint8_t>(lowest >> 24);
}

uint8_t Pixels::lowest_alpha() const {
  uint8_t lowest = UINT8_MAX;
  for (int y = 0; y < height && lowest > 0; ++y) lowest = std::min(lowest, lowest_alpha_in({at(0, y), row_size()}));
  return lowest;
}

Info probe(ByteSpan bytes) {
  Info info = probe_header(bytes);
  info.decodable = info.decodable && info.width > 0 && info.height > 0 && info.texels() <= kMaxDecodedTexels;
  info.plain = info.plain && info.decodable;
  return info;
}

Pixels decode(ByteSpan bytes, Wanted wanted) {
  const Info info = probe(bytes);
  if (!info.decodable) fail("the image is not a PNG, JPEG, WebP or KTX2 of at most 16384 x 16384 texels");
  // Deflate shrinks at most 1032 times, and a texel takes at least a bit. JPEG does less.
  if (info.codec != Codec::webp && info.codec != Codec::ktx2 && info.texels() > bytes.size() * 1032 * 8) {
    throw Error(
        text("the image is cut short: {} bytes cannot hold {} x {} texels", bytes.size(), info.width, info.height),
        "save the image again");
  }
  Pixels pixels(info.width, info.height);
  switch (info.codec) {
    case Codec::png: decode_png(bytes, pixels, wanted == Wanted::lowest_alpha); break;
    case Codec::jpeg: decode_jpeg(bytes, pixels); break;
    case Codec::ktx2: ktx2::decode(bytes, pixels); break;
    default: decode_webp(bytes, pixels); break;
  }
  return pixels;
}

Encoding encoding_of(const Info& info) {
  if (info.codec == Codec::ktx2) return info.is_uastc ? Encoding::uastc : Encoding::etc1s;
  if (info.codec == Codec::webp) return info.lossless ? Encoding::lossless_webp : Encoding::lossy_webp;
  return info.lossless ? Encoding::png : Encoding::jpeg;
}

Bytes encode(const Pixels& pixels, Encoding encoding, bool keep_alpha, int quality) {
  if (is_ktx2(encoding))
    return encode_ktx2(pixels, {encoding == Encoding::uastc, true, keep_alpha, quality}, {.is_srgb = true});
  if (encoding == Encoding::jpeg && !keep_alpha) return encode_jpeg(pixels, quality);
  if (encoding == Encoding::jpeg || encoding == Encoding::png) return encode_png(pixels, keep_alpha);
  return encode_webp(pixels, encoding == Encoding::lossless_webp, keep_alpha, quality);
}

std::optional<Bytes> encode_data(const Pixels& pixels, Encoding encoding, bool keep_alpha, int quality) {
  for (int tried = quality;; tried = kFullQuality) {
    Bytes bytes = encode(pixels, encoding, keep_alpha, tried);
    if (probe(bytes.span()).lossless || keeps_data(pixels, decode(bytes.span()), quality < kFullQuality)) return bytes;
    if (tried >= kFullQuality) return std::nullopt;
  }
}

double psnr(const Pixels& a, const Pixels& b) {
  assert(a.bytes.size() == b.bytes.size());
  const size_t channels = a.lowest_alpha() < UINT8_MAX ? 4 : 3;
  double sum = 0;
  for (size_t i = 0; i < a.bytes.size(); ++i)
    sum += i % 4 < channels ? std::pow(a.bytes.data()[i] - b.bytes.data()[i], 2) : 0;
  return 10 * std::log10(255.0 * 255 * a.width * a.height * static_cast<double>(channels) / sum);
}

FileType file_type(ByteSpan bytes) {
  switch (codec_of(bytes)) {
    case Codec::png: return {"image/png", ".png"};
    case Codec::jpeg: return {"image/jpeg", ".jpg"};
    case Codec::webp: return {"image/webp", ".webp"};
    case Codec::ktx2: return {"image/ktx2", ".ktx2"};
    case Codec::unknown: break;
  }
  // An AVIF lists its brand somewhere in its first box.
  const std::string_view start = as_text(bytes).substr(0, 64);
  if (start.find("ftyp") == 4 && start.find("avi") != std::string_view::npos) return {"image/avif", ".avif"};
  static constexpr auto kMagics = std::to_array<std::pair<std::string_view, FileType>>({
      {"DDS ", {"image/vnd-ms.dds", ".dds"}},
      {"GIF8", {"image/gif", ".gif"}},
      {"BM", {"image/bmp", ".bmp"}},
      {"\xabKTX 11", {"image/ktx", ".ktx"}},
      {"#?RADIANCE", {"image/vnd.radiance", ".hdr"}},
      {"v/1\x01", {"image/x-exr", ".exr"}},
  });
  for (const auto& [magic, type] : kMagics) {
    if (start.starts_with(magic)) return type;
  }
  return {};
}

float srgb_to_linear(float value) {
  return value <= 0.04045F ? value / 12.92F : std::pow((value + 0.055F) / 1.055F, 2.4F);
}

float linear_to_srgb(float value) {
  return value <= 0.0031308F ? value * 12.92F : 1.055F * std::pow(value, 1 / 2.4F) - 0.055F;
}

}  // namespace muster::image
