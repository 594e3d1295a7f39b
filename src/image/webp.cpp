#include <webp/decode.h>
#include <webp/encode.h>

#include <vector>

#include "base/error.hpp"
#include "image/codecs.hpp"

namespace muster::image {
namespace {

constexpr int kLossyFormat = 1;

int append_output(const uint8_t* data, size_t size, const WebPPicture* picture) {
  auto& file = *static_cast<std::vector<uint8_t>*>(picture->custom_ptr);
  file.insert(file.end(), data, data + size);
  return 1;
}

}  // namespace

Info probe_webp(ByteSpan bytes) {
  WebPBitstreamFeatures features{};
  if (WebPGetFeatures(bytes.data(), bytes.size(), &features) != VP8_STATUS_OK) return {.codec = Codec::webp};
  return {.codec = Codec::webp,
          .width = features.width,
          .height = features.height,
          .lossless = features.format != kLossyFormat,
          .has_alpha = features.has_alpha != 0,
          .decodable = features.has_animation == 0,
          .plain = true};
}

void decode_webp(ByteSpan bytes, const Pixels& into) {
  const auto stride = static_cast<int>(into.row_size());
  if (WebPDecodeRGBAInto(bytes.data(), bytes.size(), into.at(0, 0), into.bytes.size(), stride) == nullptr) {
    throw Error("damaged WebP", "save the image again");
  }
}

Bytes encode_webp(const Pixels& pixels, bool lossless, bool keep_alpha, int quality) {
  WebPConfig config;
  WebPPicture picture;
  if (WebPConfigInit(&config) == 0 || WebPPictureInit(&picture) == 0) fail("libwebp is of another version");
  config.lossless = lossless ? 1 : 0;
  config.quality = lossless ? 25 : static_cast<float>(quality);
  config.exact = 1;  // filtering shows the colour under transparent texels
  if (quality < kFullQuality) {
    // Higher methods save another 5% in twice the time.
    config.method = 2;
    config.alpha_quality = std::max(quality, 75);
  } else {
    config.method = 0;
    config.segments = 1;  // an atlas has no part that matters less
    config.sns_strength = 0;
    config.filter_strength = 0;
  }

  std::vector<uint8_t> file;
  picture.use_argb = config.lossless;
  picture.width = pixels.width;
  picture.height = pixels.height;
  picture.writer = append_output;
  picture.custom_ptr = &file;
  const auto import = keep_alpha ? WebPPictureImportRGBA : WebPPictureImportRGBX;
  const bool done =
      import(&picture, pixels.at(0, 0), static_cast<int>(pixels.row_size())) != 0 && WebPEncode(&config, &picture) != 0;
  const int code = picture.error_code;
  WebPPictureFree(&picture);
  if (!done) throw Error(text("cannot encode a WebP (libwebp error {})", code), "lower --page-size");
  return Bytes::from(std::move(file));
}

}  // namespace muster::image
