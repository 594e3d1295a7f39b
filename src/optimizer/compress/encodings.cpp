#include "optimizer/compress/encodings.hpp"

#include "image/mipmapped.hpp"

namespace muster::optimizer {
namespace {

using image::Encoding;

int ktx2_quality(const Options& options, Encoding encoding) {
  if (options.texture_quality) return *options.texture_quality;
  // Unasked, an image is encoded again only for an atlas, and should look as it did.
  if (options.texture_format == TextureFormat::keep) return 100;
  return encoding == Encoding::etc1s ? image::ktx2::kUsualEtc1sQuality : image::kFullQuality;
}

}  // namespace

Encoding encoding_for(const Options& options, const image::Info& source, bool is_palette, bool is_data) {
  Encoding usual = image::encoding_of(source);
  switch (options.texture_format) {
    case TextureFormat::keep: break;
    case TextureFormat::webp: usual = Encoding::lossy_webp; break;
    case TextureFormat::jpeg: usual = Encoding::jpeg; break;
    case TextureFormat::png: usual = Encoding::png; break;
    case TextureFormat::core: usual = usual == Encoding::jpeg ? usual : Encoding::png; break;
    case TextureFormat::ktx2:
    case TextureFormat::etc1s:
    case TextureFormat::uastc:
      if (is_palette) break;
      if (options.texture_format != TextureFormat::ktx2)
        return options.texture_format == TextureFormat::uastc ? Encoding::uastc : Encoding::etc1s;
      if (image::is_ktx2(usual)) return usual;
      return is_data ? Encoding::uastc : Encoding::etc1s;
  }
  return is_palette || (is_data && source.lossless && !options.texture_quality) ? image::lossless_kin(usual) : usual;
}

std::optional<Bytes> try_encoding(const Texture& texture, Encoding encoding, const Input& input) {
  const image::Pixels& pixels = texture.pixels;
  if (image::is_ktx2(encoding)) {
    const auto advance = [&](double share) { input.progress->advance(share * pixels.width * pixels.height); };
    return image::encode_ktx2(pixels,
                              {encoding == Encoding::uastc, texture.averaging.is_srgb, texture.keeps_alpha,
                               ktx2_quality(input.options, encoding), advance},
                              texture.averaging, texture.rects);
  }
  const int quality = input.options.texture_quality.value_or(image::kFullQuality);
  return texture.is_data ? image::encode_data(pixels, encoding, texture.keeps_alpha, quality)
                         : image::encode(pixels, encoding, texture.keeps_alpha, quality);
}

Bytes encode_texture(const Texture& texture, Encoding encoding, const Input& input) {
  const std::optional<Bytes> bytes = try_encoding(texture, encoding, input);
  return bytes ? *bytes : image::encode(texture.pixels, image::lossless_kin(encoding), texture.keeps_alpha);
}

}  // namespace muster::optimizer
