#include "optimizer/compress/transcode.hpp"

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "gltf/extensions.hpp"
#include "gltf/slots.hpp"
#include "scene/allowances.hpp"
#include "scene/image_roles.hpp"

namespace muster::optimizer {
namespace {

using image::Codec;
using image::Encoding;
using scene::ImageRole;

// Lossy coding saves next to nothing on an image this small, whatever it is for.
constexpr uint64_t kMostTexelsOfASwatch = 4096;
constexpr int kLongestJpegSide = 65500;
// Each lossy encoding adds its own errors, so one more must bring an image down to this.
constexpr size_t kPercentWorthAnotherLoss = 90;

Codec codec_of(Encoding encoding) {
  return encoding == Encoding::png ? Codec::png : encoding == Encoding::jpeg ? Codec::jpeg : Codec::webp;
}

int longest_side_of(Codec codec) {
  return codec == Codec::webp ? image::kLongestWebpSide : codec == Codec::jpeg ? kLongestJpegSide : INT32_MAX;
}

/// Nothing if the image is better left as it is.
std::optional<Bytes> transcoded(const gltf::Image& source, const Options& options, int known_quality, bool is_palette,
                                const gltf::ImageUse& use) {
  const bool is_data = use.as_data || !use.as_colour;
  const image::Info info = image::probe(source.bytes.span());
  if (!info.plain) return std::nullopt;
  const bool is_swatch = options.texture_format == TextureFormat::webp && (info.lossless || options.texture_quality) &&
                         info.texels() <= kMostTexelsOfASwatch;
  const Encoding encoding = encoding_for(options, info, is_palette || is_swatch, is_data);
  const bool converts = codec_of(encoding) != info.codec;
  const bool lowers_quality =
      options.texture_quality && *options.texture_quality < known_quality && !image::is_lossless(encoding);
  if (!source.resize &&
      (!(converts || lowers_quality) || std::max(info.width, info.height) > longest_side_of(codec_of(encoding))))
    return std::nullopt;
  image::Pixels pixels = image::decode(source.bytes.span());
  // A kept material may be made transparent later.
  const bool drops_alpha =
      options.texture_quality && options.keep_materials.empty() && !use.reads_alpha && (use.as_colour || use.as_data);
  const bool has_alpha = info.has_alpha && !drops_alpha && pixels.lowest_alpha() < UINT8_MAX;
  if (source.resize)
    return encode_texture(image::resized(pixels, *source.resize), encoding, has_alpha, is_data, options);
  if (encoding == Encoding::jpeg && info.codec == Codec::png && has_alpha) return std::nullopt;
  const int quality = options.texture_quality.value_or(image::kFullQuality);
  std::optional<Bytes> bytes = is_data ? image::encode_data(pixels, encoding, has_alpha, quality)
                                       : image::encode(pixels, encoding, has_alpha, quality);
  if (!bytes && info.lossless) bytes = image::encode(pixels, image::lossless_kin(encoding), has_alpha);
  // Every viewer reads PNG and JPEG, so where size is the aim, those can stay.
  const bool may_stay = options.texture_quality && (!converts || info.codec != Codec::webp);
  const size_t worth_it = info.lossless ? source.bytes.size() : source.bytes.size() * kPercentWorthAnotherLoss / 100;
  return bytes && may_stay && bytes->size() >= worth_it ? std::nullopt : bytes;
}

void replace(gltf::Image& image, const Bytes& bytes, bool is_shared) {
  const std::string ending = text(".{:012x}{}", hash_bytes(bytes.span()) >> 16, image::file_type(bytes.span()).suffix);
  const auto renamed = [&](const std::string& name) {
    return is_shared && !name.empty() ? Path(name).replace_extension(ending).generic_string() : "";
  };
  image = {.bytes = bytes,
           .rest = image.rest,
           .uri = renamed(image.uri),
           .tree_path = renamed(image.tree_path),
           .is_recoded = true,
           .is_palette = image.is_palette};
}

}  // namespace

Encoding encoding_for(const Options& options, const image::Info& source, bool is_palette, bool is_data) {
  Encoding usual = image::encoding_of(source);
  switch (options.texture_format) {
    case TextureFormat::keep: break;
    case TextureFormat::webp: usual = Encoding::lossy_webp; break;
    case TextureFormat::jpeg: usual = Encoding::jpeg; break;
    case TextureFormat::png: usual = Encoding::png; break;
    case TextureFormat::core: usual = source.codec == Codec::webp ? Encoding::png : usual; break;
  }
  return is_palette || (is_data && source.lossless && !options.texture_quality) ? image::lossless_kin(usual) : usual;
}

Bytes encode_texture(const image::Pixels& pixels, Encoding encoding, bool keep_alpha, bool is_data,
                     const Options& options) {
  const int quality = options.texture_quality.value_or(image::kFullQuality);
  const std::optional<Bytes> bytes = is_data ? image::encode_data(pixels, encoding, keep_alpha, quality)
                                             : image::encode(pixels, encoding, keep_alpha, quality);
  return bytes ? *bytes : image::encode(pixels, image::lossless_kin(encoding), keep_alpha, quality);
}

void transcode_images(gltf::Document& document, const Options& options, ImageLibrary* library) {
  std::vector<bool> palettes;
  palettes.reserve(document.images.size());
  for (const gltf::Image& image : document.images) palettes.push_back(image.is_palette);
  const std::vector<ImageRole> roles = scene::find_image_roles(document, palettes);
  const std::vector<gltf::ImageUse> uses = gltf::find_image_uses(document);
  const int known_quality = scene::read_allowances(document).texture_quality.value_or(INT32_MAX);
  const std::vector<Ids> alike = group_by(all_ids(roles.size()), [&](Id id) {
    return hash_of(reinterpret_cast<uintptr_t>(document.images[id].bytes.data()), roles[id]);
  });
  parallel_for(alike.size(), 1, [&](size_t i) {
    const Id id = alike[i].front();
    if (roles[id] == ImageRole::unused || roles[id] == ImageRole::untouchable || document.images[id].is_atlas) return;

    const gltf::Image& source = document.images[id];
    const auto recode = [&] {
      return within("images", id, [&] {
        return transcoded(source, options, known_quality, roles[id] == ImageRole::palette, uses[id]);
      });
    };
    const bool is_shared = !source.tree_path.empty() && library->users(source.tree_path) > 1;
    const Hash key = hash_of(roles[id], known_quality, uses[id].as_colour, uses[id].as_data, uses[id].reads_alpha,
                             source.resize.value_or(image::Resize()).hash());
    const std::optional<Bytes> bytes = is_shared ? library->recode_once(source.tree_path, key, recode) : recode();
    if (!bytes) return;
    for (const Id member : alike[i]) replace(document.images[member], *bytes, is_shared);
  });
  gltf::file_images_by_content(document);
}

}  // namespace muster::optimizer
