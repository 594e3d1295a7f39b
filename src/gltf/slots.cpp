#include "gltf/slots.hpp"

#include <charconv>
#include <map>

#include "base/error.hpp"
#include "gltf/document.hpp"
#include "gltf/extensions.hpp"

namespace muster::gltf {
namespace {

/// The double that prints as the float does: 0.9, not 0.8999999761581421.
double shortest(float value) {
  std::array<char, 32> digits{};
  const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr;
  double result = value;
  std::from_chars(digits.data(), end, result);
  return result;
}

}  // namespace

const Json& owner_of(const Json& material, const Slot& slot) {
  if (slot.owner.empty()) return material;  // NOLINT(bugprone-return-const-ref-from-parameter)
  return slot.owner == kPbr ? material[kPbr] : extension(material, slot.owner);
}

Json& edit_owner(Json& material, const Slot& slot) {
  if (slot.owner.empty()) return material;
  return slot.owner == kPbr ? material.edit(kPbr) : edit_extension(material, slot.owner);
}

vec4 read_factors(const Json& material, const Slot& slot) {
  vec4 value(1);
  const Json& owner = owner_of(material, slot);
  for (const Factor& factor : slot.factors) {
    if (factor.count == 0) break;
    const Json& json = owner[factor.name];
    within(factor.name, [&] {
      for (int k = 0; k < factor.count; ++k) {
        const Json& number = factor.count == 1 ? json : json.at(static_cast<size_t>(k));
        value[factor.channel + k] = static_cast<float>(glm::clamp(number.number(factor.fallback), 0.0, 1e30));
      }
    });
  }
  return value;
}

void write_factors(Json& material, const Slot& slot, const vec4& value) {
  for (const Factor& factor : slot.factors) {
    bool is_default = true;
    for (int k = 0; k < factor.count; ++k) is_default = is_default && value[factor.channel + k] == factor.fallback;
    if (is_default) {
      if (factor.count > 0 && owner_of(material, slot).has(factor.name)) edit_owner(material, slot).take(factor.name);
      continue;
    }
    Json::Array numbers;
    for (int k = 0; k < factor.count; ++k) numbers.emplace_back(shortest(value[factor.channel + k]));
    edit_owner(material, slot).edit(factor.name) = factor.count == 1 ? numbers.front() : Json(numbers);
  }
}

Id uv_set_of(const Json& info) { return extension(info, kTextureTransform)["texCoord"].id(info["texCoord"].id(0)); }

std::vector<ImageUse> find_image_uses(const Document& document) {
  std::map<const uint8_t*, ImageUse> by_bytes;
  for (size_t i = 0; !document.images.empty() && i < document.materials.size(); ++i) {
    for_each_texture(*document.materials[i].body, [&](size_t slot, const Json& info) {
      for (const Id image : images_of(document.textures[info["index"].id()])) {
        ImageUse& use = by_bytes[document.images[image].bytes.data()];
        (kSlots[slot].content == Content::colour ? use.as_colour : use.as_data) = true;
        use.as_rgb_data = use.as_rgb_data || (kSlots[slot].content != Content::colour && !kSlots[slot].reads_alpha);
        const bool is_opacity = slot == kBaseColour || slot == kDiffuse;
        use.reads_alpha =
            use.reads_alpha ||
            (is_opacity ? alpha_mode_of(*document.materials[i].body) != AlphaMode::opaque : kSlots[slot].reads_alpha);
      }
    });
  }
  std::vector<ImageUse> uses;
  uses.reserve(document.images.size());
  for (const Image& image : document.images) uses.push_back(by_bytes[image.bytes.data()]);
  return uses;
}

AlphaMode alpha_mode_of(const Json& material) {
  const Json& mode = material["alphaMode"];
  if (!mode.is_string()) return AlphaMode::opaque;
  return mode.string() == "BLEND" ? AlphaMode::blend : mode.string() == "MASK" ? AlphaMode::mask : AlphaMode::opaque;
}

}  // namespace muster::gltf
