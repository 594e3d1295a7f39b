#pragma once

// The texture slots of glTF materials, as data. A material with a texture in any other slot is used as it is.

#include <array>
#include <string_view>

#include "base/json.hpp"
#include "base/math.hpp"
#include "base/sampler.hpp"
#include "gltf/document.hpp"

namespace muster::gltf {

/// A material property that multiplies `count` channels of a slot's texture, from `channel` on.
struct Factor {
  std::string_view name;
  int channel = 0;
  int count = 0;
  float fallback = 1;
};

enum class Content : uint8_t {
  colour,     ///< sRGB
  data,       ///< linear
  normal,     ///< a direction in tangent space
  direction,  ///< likewise, but no texel means the same as having no texture
};

struct Slot {
  std::string_view owner;  ///< empty for the material itself, "pbrMetallicRoughness", or an extension
  std::string_view texture;
  Content content;
  bool reads_alpha = false;
  /// Factors that may be folded into the texture. One that picks a render pass, like transmission, is not listed.
  std::array<Factor, 2> factors{};
};

inline constexpr std::string_view kPbr = "pbrMetallicRoughness";

inline constexpr auto kSlots = std::to_array<Slot>({
    {kPbr, "baseColorTexture", Content::colour, true, {{{"baseColorFactor", 0, 4, 1}}}},
    {kPbr,
     "metallicRoughnessTexture",
     Content::data,
     false,
     {{{"metallicFactor", 2, 1, 1}, {"roughnessFactor", 1, 1, 1}}}},
    {"", "emissiveTexture", Content::colour, false, {{{"emissiveFactor", 0, 3, 0}}}},
    {"", "normalTexture", Content::normal},
    {"", "occlusionTexture", Content::data},
    {"KHR_materials_specular", "specularTexture", Content::data, true, {{{"specularFactor", 3, 1, 1}}}},
    {"KHR_materials_specular", "specularColorTexture", Content::colour, false, {{{"specularColorFactor", 0, 3, 1}}}},
    {"KHR_materials_clearcoat", "clearcoatTexture", Content::data, false, {{{"clearcoatFactor", 0, 1, 0}}}},
    {"KHR_materials_clearcoat",
     "clearcoatRoughnessTexture",
     Content::data,
     false,
     {{{"clearcoatRoughnessFactor", 1, 1, 0}}}},
    {"KHR_materials_clearcoat", "clearcoatNormalTexture", Content::normal},
    {"KHR_materials_sheen", "sheenColorTexture", Content::colour, false, {{{"sheenColorFactor", 0, 3, 0}}}},
    {"KHR_materials_sheen", "sheenRoughnessTexture", Content::data, true, {{{"sheenRoughnessFactor", 3, 1, 0}}}},
    {"KHR_materials_transmission", "transmissionTexture", Content::data},
    {"KHR_materials_volume", "thicknessTexture", Content::data},
    {"KHR_materials_iridescence", "iridescenceTexture", Content::data},
    {"KHR_materials_iridescence", "iridescenceThicknessTexture", Content::data},
    {"KHR_materials_anisotropy", "anisotropyTexture", Content::direction},
    {"KHR_materials_pbrSpecularGlossiness", "diffuseTexture", Content::colour, true},
    {"KHR_materials_pbrSpecularGlossiness", "specularGlossinessTexture", Content::colour, true},
});

/// Does not compile for a texture that no slot has.
consteval size_t slot_named(std::string_view texture) {
  size_t slot = 0;
  while (kSlots.at(slot).texture != texture) ++slot;
  return slot;
}

inline constexpr size_t kBaseColour = slot_named("baseColorTexture");
inline constexpr size_t kMetalAndRoughness = slot_named("metallicRoughnessTexture");
inline constexpr size_t kEmission = slot_named("emissiveTexture");
inline constexpr size_t kNormalMap = slot_named("normalTexture");
inline constexpr size_t kOcclusion = slot_named("occlusionTexture");
inline constexpr size_t kDiffuse = slot_named("diffuseTexture");
static_assert(kBaseColour == 0, "loops over the other slots start after it");

template <class T>
using PerSlot = std::array<T, kSlots.size()>;

/// The object in a material that holds the slot; null if the material lacks it.
const Json& owner_of(const Json& material, const Slot& slot);
Json& edit_owner(Json& material, const Slot& slot);

/// The slot's factors as one multiplier of RGBA; 1 in channels that have none.
vec4 read_factors(const Json& material, const Slot& slot);
/// Writes what differs from the defaults, and removes the rest.
void write_factors(Json& material, const Slot& slot, const vec4& value);

/// The textures in a material's slots: `visit(slot, info)`.
template <class Visit>
void for_each_texture(const Json& material, const Visit& visit) {
  for (size_t slot = 0; slot < kSlots.size(); ++slot) {
    if (const Json& info = owner_of(material, kSlots[slot])[kSlots[slot].texture]; info.has("index")) visit(slot, info);
  }
}

/// The UV set that a texture info reads.
Id uv_set_of(const Json& info);

/// three.js gives an image and its sampler one colour space, so data that shares both with a colour is read as sRGB.
struct ImageUse {
  bool as_colour = false;
  bool as_data = false;

  bool as_rgb_data = false;  ///< alpha has no colour space

  bool reads_alpha = false;

  bool is_mixed() const { return as_colour && as_rgb_data; }
};
/// By image. Images over the same bytes count as one.
std::vector<ImageUse> find_image_uses(const Document& document);

enum class AlphaMode : uint8_t { opaque, mask, blend };
AlphaMode alpha_mode_of(const Json& material);

}  // namespace muster::gltf
