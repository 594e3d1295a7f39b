#include "optimizer/reduce/flat_textures.hpp"

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "gltf/extensions.hpp"
#include "gltf/slots.hpp"
#include "optimizer/analyze/keep.hpp"
#include "scene/image_roles.hpp"

namespace muster::optimizer {
namespace {

using Texel = glm::vec<4, uint8_t>;

// Any codec stores one colour in few bytes, so larger files need no decoding.
constexpr size_t kMostHeaderBytes = 2048;
constexpr uint64_t kFewestTexelsInAByte = 24;
constexpr int kMostSpread = 2;

std::optional<vec4> flat_texel_of(ByteSpan bytes) {
  const image::Info info = image::probe(bytes);
  if (!info.plain || bytes.size() > kMostHeaderBytes + info.texels() / kFewestTexelsInAByte) return std::nullopt;
  const image::Pixels pixels = image::decode(bytes);
  Bounds<glm::ivec4> range;
  for (size_t i = 0; i < pixels.bytes.size(); i += 4) {
    range.add(glm::ivec4(load<Texel>(pixels.bytes.data() + i)));
    if (i % 1024 == 0 && largest(range.size()) > kMostSpread) return std::nullopt;
  }
  if (largest(range.size()) > kMostSpread) return std::nullopt;
  return vec4(range.low + range.high) / 510.0F;
}

/// Returns false if the slot has no factor to take the texel.
bool fold_texel(Json& material, size_t slot, vec4 texel) {
  const gltf::Slot& kind = gltf::kSlots[slot];
  if (slot == gltf::kNormalMap) return glm::distance(vec3(texel), vec3(0.5F, 0.5F, 1)) < 1.5F / 255;
  if (slot == gltf::kOcclusion) return texel.r > 254.0F / 255;
  if (kind.factors[0].count == 0) return false;
  for (int k = 0; kind.content == gltf::Content::colour && k < 3; ++k) texel[k] = image::srgb_to_linear(texel[k]);
  gltf::write_factors(material, kind, gltf::read_factors(material, kind) * texel);
  return true;
}

}  // namespace

void fold_flat_textures(gltf::Document& document, const Options& options) {
  const std::vector<scene::ImageRole> roles =
      scene::find_image_roles(document, std::vector<bool>(document.images.size()));
  const std::vector<gltf::ImageUse> uses = gltf::find_image_uses(document);
  std::vector<std::optional<vec4>> texels(document.images.size());
  parallel_for(texels.size(), 1, [&](size_t id) {
    const gltf::Image& image = document.images[id];
    if (roles[id] == scene::ImageRole::unused || roles[id] == scene::ImageRole::untouchable || uses[id].is_mixed() ||
        image.rest.has("extensions"))
      return;
    texels[id] = within("images", id, [&] { return flat_texel_of(image.bytes.span()); });
  });
  if (std::ranges::none_of(texels, &std::optional<vec4>::has_value)) return;
  const std::vector<scene::Reason> kept = find_kept_materials(document, options);
  for (size_t id = 0; id < kept.size(); ++id) {
    if (kept[id] != scene::Reason::none) continue;
    gltf::Material& material = document.materials[id];
    Json body = *material.body;
    gltf::for_each_texture(*material.body, [&](size_t slot, const Json& info) {
      for (const Id image : gltf::images_of(document.textures[info["index"].id()])) {
        const std::optional<vec4>& texel = texels[image];
        if (texel && fold_texel(body, slot, *texel))
          gltf::edit_owner(body, gltf::kSlots[slot]).take(gltf::kSlots[slot].texture);
      }
    });
    if (body != *material.body) material = gltf::Material::from(std::move(body), material.name);
  }
}

}  // namespace muster::optimizer
