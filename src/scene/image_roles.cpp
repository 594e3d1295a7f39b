#include "scene/image_roles.hpp"

#include "gltf/extensions.hpp"
#include "gltf/foreign.hpp"
#include "gltf/references.hpp"
#include "gltf/slots.hpp"

namespace muster::scene {

using gltf::Kind;

std::vector<ImageRole> find_image_roles(const gltf::Document& document, const std::vector<bool>& palettes) {
  std::vector<ImageRole> roles(document.images.size());
  for (const Kind owner : {Kind::material, Kind::mesh, Kind::root}) {
    const auto note = [&](Kind kind, Id id) {
      if (kind != Kind::texture) return;
      const Json& texture = document.textures[id];
      const Ids images = gltf::images_of(texture);
      const bool is_nearest =
          texture.has("sampler") && document.samplers[texture["sampler"].id()]["magFilter"].id() == kNearest;
      for (const Id image : images) {
        // A texture of several images already offers a choice of formats.
        const ImageRole role = owner != Kind::material || images.size() > 1 ? ImageRole::untouchable
                               : is_nearest || palettes[image]              ? ImageRole::palette
                                                                            : ImageRole::filtered;
        roles[image] = std::max(roles[image], role);
      }
    };
    for (Id id = 0; id < document.count(owner); ++id) gltf::for_each_reference(document, owner, id, note);
  }
  const gltf::Marks frozen = gltf::find_frozen(document);
  const std::vector<gltf::ImageUse> uses = gltf::find_image_uses(document);
  for (size_t image = 0; image < roles.size(); ++image) {
    if (frozen[Kind::image][image] || is_mislabelled(image::probe(document.images[image].bytes.span()), uses[image]))
      roles[image] = ImageRole::untouchable;
  }
  for (const Id image : document.foreign.pinned[Kind::image]) roles[image] = ImageRole::untouchable;
  return roles;
}

image::Averaging averaging_of(size_t slot, gltf::AlphaMode mode, float cutoff) {
  const bool has_opacity = (slot == gltf::kBaseColour || slot == gltf::kDiffuse) && mode != gltf::AlphaMode::opaque;
  return {gltf::kSlots[slot].content == gltf::Content::colour, gltf::kSlots[slot].content == gltf::Content::normal,
          has_opacity, has_opacity && mode == gltf::AlphaMode::mask ? cutoff : 0};
}

std::vector<image::Averaging> find_averagings(const gltf::Document& document) {
  std::vector<image::Averaging> averagings(document.images.size());
  std::vector<bool> is_seen(averagings.size());
  for (const gltf::Material& material : document.materials) {
    const Json& body = *material.body;
    gltf::for_each_texture(body, [&](size_t slot, const Json& info) {
      const double opacity = gltf::read_factors(body, gltf::kSlots[gltf::kBaseColour]).a;
      const image::Averaging wanted =
          averaging_of(slot, gltf::alpha_mode_of(body),
                       static_cast<float>(body["alphaCutoff"].number(0.5) / std::max(opacity, 1e-3)));
      for (const Id id : gltf::images_of(document.textures[info["index"].id()])) {
        const image::Averaging other = is_seen[id] ? averagings[id] : wanted;
        is_seen[id] = true;
        averagings[id] = {wanted.is_srgb || other.is_srgb, wanted.is_normal_map && other.is_normal_map,
                          wanted.has_opacity && other.has_opacity, wanted.cutoff == other.cutoff ? wanted.cutoff : 0};
      }
    });
  }
  return averagings;
}

bool is_mislabelled(const image::Info& info, const gltf::ImageUse& use) {
  return info.codec == image::Codec::ktx2 && (info.is_srgb ? use.as_rgb_data : use.as_colour);
}

std::vector<std::optional<image::Resize>> find_resizes(const gltf::Document& document,
                                                       const std::vector<ImageRole>& roles, int longest_side) {
  const std::vector<image::Averaging> averagings = find_averagings(document);
  std::vector<std::optional<image::Resize>> resizes(roles.size());
  for (size_t id = 0; id < resizes.size(); ++id) {
    const image::Info size = image::probe(document.images[id].bytes.span());
    const int side = std::max(size.width, size.height);
    if (roles[id] != ImageRole::filtered || !size.plain || side <= longest_side) continue;
    const auto shrunk = [&](int length) {
      return std::max(static_cast<int>((int64_t{length} * longest_side + side / 2) / side), 1);
    };
    resizes[id] = {shrunk(size.width), shrunk(size.height), averagings[id]};
  }
  return resizes;
}

}  // namespace muster::scene
