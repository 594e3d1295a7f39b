#include "optimizer/compress/transcode.hpp"

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "gltf/extensions.hpp"
#include "gltf/foreign.hpp"
#include "gltf/references.hpp"
#include "gltf/slots.hpp"

namespace muster::optimizer {
namespace {

using gltf::Kind;
using image::Codec;
using image::Encoding;

// Lossy coding saves next to nothing on an image this small, whatever it is for.
constexpr uint64_t kMostTexelsOfASwatch = 4096;
constexpr int kLongestJpegSide = 65500;

enum class Use : uint8_t { none, filtered, palette, untouchable };

std::vector<Use> find_uses(const gltf::Document& document) {
  std::vector<Use> uses(document.images.size());
  for (const Kind owner : {Kind::material, Kind::mesh, Kind::root}) {
    const auto note = [&](Kind kind, Id id) {
      if (kind != Kind::texture) return;
      const Json& texture = document.textures[id];
      const Ids images = gltf::images_of(texture);
      const bool is_nearest =
          texture.has("sampler") && document.samplers[texture["sampler"].id()]["magFilter"].id() == kNearest;
      for (const Id image : images) {
        // A texture of several images already groups_ a choice of formats.
        const Use use = owner != Kind::material || images.size() > 1      ? Use::untouchable
                        : is_nearest || document.images[image].is_palette ? Use::palette
                                                                          : Use::filtered;
        uses[image] = std::max(uses[image], use);
      }
    };
    for (Id id = 0; id < document.count(owner); ++id) gltf::for_each_reference(document, owner, id, note);
  }
  const gltf::Marks frozen = gltf::find_frozen(document);
  for (size_t image = 0; image < uses.size(); ++image) {
    if (frozen[Kind::image][image]) uses[image] = Use::untouchable;
  }
  for (const Id image : document.foreign.pinned[Kind::image]) uses[image] = Use::untouchable;
  return uses;
}

/// Nothing if the image is better left as it is.
std::optional<Bytes> transcoded(ByteSpan source, TextureFormat format, bool is_palette, bool is_data) {
  const image::Info info = image::probe(source);
  const Codec wanted = format == TextureFormat::webp   ? Codec::webp
                       : format == TextureFormat::jpeg ? Codec::jpeg
                                                       : Codec::png;
  const int longest = wanted == Codec::webp   ? image::kLongestWebpSide
                      : wanted == Codec::jpeg ? kLongestJpegSide
                                              : INT32_MAX;
  if (!info.plain || info.codec == wanted || std::max(info.width, info.height) > longest) return std::nullopt;
  const bool is_swatch = wanted == Codec::webp && info.lossless && info.texels() <= kMostTexelsOfASwatch;
  const Encoding encoding = encoding_for(format, info, is_palette || is_swatch, is_data);
  if (encoding == Encoding::png && info.codec == Codec::png) return std::nullopt;
  const image::Pixels pixels = image::decode(source);
  const bool has_alpha = info.has_alpha && pixels.lowest_alpha() < UINT8_MAX;
  if (wanted == Codec::jpeg && info.codec == Codec::png && has_alpha) return std::nullopt;
  return is_data ? image::encode_data(pixels, encoding, has_alpha) : image::encode(pixels, encoding, has_alpha);
}

}  // namespace

Encoding encoding_for(TextureFormat format, const image::Info& source, bool is_palette, bool is_data) {
  const Encoding usual = format == TextureFormat::keep   ? image::encoding_of(source)
                         : format == TextureFormat::webp ? Encoding::lossy_webp
                         : format == TextureFormat::jpeg ? Encoding::jpeg
                                                         : Encoding::png;
  return is_palette || (is_data && source.lossless) ? image::lossless_kin(usual) : usual;
}

void transcode_images(gltf::Document& document, TextureFormat format) {
  const std::vector<Use> uses = find_uses(document);
  const std::vector<gltf::ImageUse> contents = gltf::find_image_uses(document);
  const std::vector<Ids> alike = group_by(all_ids(uses.size()), [&](Id id) {
    return hash_of(reinterpret_cast<uintptr_t>(document.images[id].bytes.data()), uses[id]);
  });
  parallel_for(alike.size(), 1, [&](size_t i) {
    const Id id = alike[i].front();
    if (uses[id] == Use::none || uses[id] == Use::untouchable || document.images[id].is_atlas) return;
    const bool is_data = contents[id].as_data || !contents[id].as_colour;
    const std::optional<Bytes> bytes = within("images", id, [&] {
      return transcoded(document.images[id].bytes.span(), format, uses[id] == Use::palette, is_data);
    });
    if (!bytes) return;
    for (const Id image : alike[i]) document.images[image] = {*bytes, document.images[image].rest};
  });
  gltf::file_images_by_content(document);
}

}  // namespace muster::optimizer
