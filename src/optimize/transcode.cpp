#include "optimize/transcode.hpp"

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "gltf/extensions.hpp"
#include "gltf/references.hpp"

namespace muster::optimizer {
namespace {

using gltf::Kind;
using image::Codec;
using image::Encoding;

enum class Use : uint8_t { none, filtered, exact, data };

std::vector<Use> find_uses(const gltf::Document& document) {
  std::vector<Use> uses(document.images.size());
  for (const Kind owner : {Kind::material, Kind::mesh, Kind::root}) {
    const auto note = [&](Kind kind, Id id) {
      if (kind != Kind::texture) return;
      const Json& texture = document.textures[id];
      const Ids images = gltf::images_of(texture);
      const bool is_nearest =
          texture.has("sampler") && document.samplers[texture["sampler"].id()]["magFilter"] == Json(Filter::kNearest);
      // A texture of several images already offers a choice of formats.
      const Use use = owner != Kind::material || images.size() > 1 ? Use::data
                      : is_nearest                                 ? Use::exact
                                                                   : Use::filtered;
      for (const Id image : images) uses[image] = std::max(uses[image], use);
    };
    for (Id id = 0; id < document.count(owner); ++id) gltf::for_each_reference(document, owner, id, note);
  }
  for (const Id image : document.foreign.pinned[Kind::image]) uses[image] = Use::data;
  return uses;
}

}  // namespace

Encoding encoding_for(TextureFormat format, bool is_exact) {
  if (format == TextureFormat::webp) return is_exact ? Encoding::lossless_webp : Encoding::lossy_webp;
  return format == TextureFormat::jpeg && !is_exact ? Encoding::jpeg : Encoding::png;
}

void transcode_images(gltf::Document& document, TextureFormat format) {
  const Codec wanted = format == TextureFormat::webp   ? Codec::webp
                       : format == TextureFormat::jpeg ? Codec::jpeg
                                                       : Codec::png;
  const std::vector<Use> uses = find_uses(document);
  parallel_for(uses.size(), 1, [&](size_t i) {
    gltf::Image& image = document.images[i];
    const image::Info info = image::probe(image.bytes.span());
    constexpr int kLongestWebpSide = 16383;
    if (uses[i] == Use::none || uses[i] == Use::data || !info.plain || info.codec == wanted ||
        std::max(info.width, info.height) > kLongestWebpSide)
      return;
    const image::Pixels pixels = within("images", i, [&] { return image::decode(image.bytes.span()); });
    const bool has_alpha = info.has_alpha && pixels.lowest_alpha() < UINT8_MAX;
    if (wanted == Codec::jpeg && info.codec == Codec::png && (has_alpha || uses[i] == Use::exact)) return;
    image = {image::encode(pixels, encoding_for(format, uses[i] == Use::exact), has_alpha), image.rest};
  });
  gltf::file_images_by_content(document);
}

}  // namespace muster::optimizer
