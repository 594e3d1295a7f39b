#include "gltf/extensions.hpp"

#include <algorithm>

#include "image/image.hpp"

namespace muster::gltf {
namespace {

// In the order in which three.js prefers them. It reads no DDS.
constexpr std::array<std::string_view, 3> kImageExtensions = {kBasisu, kWebp, "EXT_texture_avif"};
constexpr std::string_view kDds = "MSFT_texture_dds";

}  // namespace

bool is_known_extension(std::string_view name) {
  static constexpr std::array<std::string_view, 15> kOthers = {
      kAnimationPointer, kDraco,        kInstanceFeatures, kInstancing, kMeshFeatures,         kMeshopt, kMeshoptKhr,
      kMetadata,         kQuantization, kTextureTransform, kVisibility, "KHR_lights_punctual", kXmp,     kDds,
      "CESIUM_RTC"};
  static constexpr auto kMaterials = std::to_array<std::string_view>(
      {"anisotropy", "clearcoat", "diffuse_transmission", "dispersion", "emissive_strength", "ior", "iridescence",
       "pbrSpecularGlossiness", "sheen", "specular", "transmission", "unlit", "variants", "volume"});
  constexpr std::string_view kPrefix = "KHR_materials_";
  if (name.starts_with(kPrefix)) return std::ranges::count(kMaterials, name.substr(kPrefix.size())) > 0;
  return std::ranges::count(kOthers, name) > 0 || std::ranges::count(kImageExtensions, name) > 0;
}

void for_each_extension(const Json& json, const ExtensionVisitor& visit) {
  for (const Json& item : json.items()) for_each_extension(item, visit);
  for (const auto& [key, value] : json.members()) {
    if (key == "extensions") {
      for (const auto& [name, body] : value.members()) visit(name, body);
    }
    if (key != "extras") for_each_extension(value, visit);
  }
}

void file_images_by_content(Document& document) {
  const auto codec_of = [&](const Json& source) {
    return source.id() >= document.images.size() ? image::Codec::unknown
                                                 : image::codec_of(document.images[source.id()].bytes.span());
  };
  for (Json& texture : document.textures) {
    const image::Codec in_extension = codec_of(extension(texture, kWebp)["source"]);
    if (in_extension == image::Codec::png || in_extension == image::Codec::jpeg) {
      const Json source = take_extension(texture, kWebp)["source"];
      texture.edit("source") = source;
    } else if (codec_of(texture["source"]) == image::Codec::webp) {
      const Json source = texture.take("source");
      if (in_extension == image::Codec::unknown) edit_extension(texture, kWebp).edit("source") = source;
      document.require_extension(kWebp);
    }
  }
}

Json& edit_asset_extras(Json& root) {
  Json& extras = root.edit("asset").edit("extras");
  if (!extras.is_null() && !extras.is_object()) extras = Json::object({{"value", extras}});
  return extras;
}

void set_image(Document& document, Json& texture, Id image) {
  const image::Codec codec = image::codec_of(document.images[image].bytes.span());
  const std::string_view needed = codec == image::Codec::webp ? kWebp : codec == image::Codec::ktx2 ? kBasisu : "";
  for (const std::string_view name : kImageExtensions) {
    if (name != needed) take_extension(texture, name);
  }
  if (!needed.empty()) {
    texture.take("source");
    document.require_extension(needed);
  }
  (needed.empty() ? texture : edit_extension(texture, needed)).edit("source") = image;
}

Instances::Instances(const Document& document, const Json& attributes)
    : count(attributes.members().empty() ? 0 : document.stream(attributes.members().front().second.id()).count),
      translations(document.stream(attributes["TRANSLATION"].id())),
      rotations(document.stream(attributes["ROTATION"].id())),
      scales(document.stream(attributes["SCALE"].id())) {}

Trs Instances::at(size_t index) const {
  const vec4 turn = rotations ? rotations.get<4>(index) : vec4(0, 0, 0, 1);
  return {translations ? translations.get<3>(index) : vec3(0), dquat(turn.w, turn.x, turn.y, turn.z),
          scales ? scales.get<3>(index) : vec3(1)};
}

Ids images_of(const Json& texture) {
  Ids images;
  const auto add = [&](const Json& owner) {
    if (owner.has("source")) images.push_back(owner["source"].id());
  };
  for (const std::string_view name : kImageExtensions) add(extension(texture, name));
  add(texture);
  add(extension(texture, kDds));
  return images;
}

}  // namespace muster::gltf
