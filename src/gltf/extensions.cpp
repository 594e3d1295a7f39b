#include "gltf/extensions.hpp"

#include <algorithm>
#include <cctype>

#include "gltf/references.hpp"
#include "image/image.hpp"

namespace muster::gltf {
namespace {

constexpr std::array<std::string_view, 4> kImageExtensions = {kWebp, "EXT_texture_avif", "KHR_texture_basisu",
                                                              "MSFT_texture_dds"};

/// The collection that a key such as "baseAccessor" or "meshes" speaks of; the root if it names none.
Kind kind_named_by(std::string_view key) {
  std::string lower(key);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (lower.ends_with("meshes")) return Kind::mesh;
  if (lower.ends_with('s')) lower.pop_back();
  static constexpr std::array<std::pair<std::string_view, Kind>, 8> kWords = {{{"node", Kind::node},
                                                                               {"mesh", Kind::mesh},
                                                                               {"material", Kind::material},
                                                                               {"texture", Kind::texture},
                                                                               {"image", Kind::image},
                                                                               {"accessor", Kind::accessor},
                                                                               {"bufferview", Kind::view},
                                                                               {"skin", Kind::skin}}};
  for (const auto& [word, kind] : kWords) {
    if (lower.ends_with(word)) return kind;
  }
  return Kind::root;
}

void pin_numbers(const Document& document, const Json& value, Kind named, Foreign& foreign) {
  const auto pin = [&](Kind kind, int64_t index) {
    if (kind != Kind::root && index >= 0 && static_cast<size_t>(index) < document.count(kind)) {
      foreign.pinned[kind].push_back(static_cast<Id>(index));
    }
  };
  if (value.is_integer()) {
    for (const Kind kind : kKinds) {
      // A pinned node costs a draw, so a key that names another collection is believed.
      if (kind != Kind::node || named == Kind::node || named == Kind::root) pin(kind, value.integer());
    }
  } else if (value.is_string()) {
    if (const auto pointer = parse_pointer(value.string())) pin(pointer->kind, pointer->id);
  }
  for (const Json& item : value.items()) pin_numbers(document, item, named, foreign);
  for (const auto& [key, item] : value.members()) {
    pin_numbers(document, item, key == "index" ? named : kind_named_by(key), foreign);
  }
}

}  // namespace

bool is_known_extension(std::string_view name) {
  static constexpr std::array<std::string_view, 14> kOthers = {
      kAnimationPointer, kDraco,      kInstanceFeatures, kInstancing,       kMeshFeatures, kMeshopt,
      kMeshoptKhr,       kMetadata,   kQuantization,     kTextureTransform, kVisibility,   "KHR_lights_punctual",
      "KHR_xmp_json_ld", "CESIUM_RTC"};
  if (name.starts_with("KHR_materials_")) return name != "KHR_materials_common";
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

Foreign find_foreign(const Document& document) {
  Foreign foreign;
  Kind kind = Kind::root;
  Id owner = 0;
  const ExtensionVisitor visit = [&](std::string_view name, const Json& value) {
    if (is_known_extension(name)) return;
    foreign.owners[kind].push_back(owner);
    pin_numbers(document, value, Kind::root, foreign);
  };
  for_each_extension(document.root, visit);
  for (const Kind each : kKinds) {
    kind = each;
    with_collection(document, kind, [&]<class T>(const std::vector<T>& items) {
      for (owner = 0; owner < items.size(); ++owner) {
        const T& item = items[owner];
        if constexpr (std::is_same_v<T, Json>) {
          for_each_extension(item, visit);
        } else if constexpr (std::is_same_v<T, Material>) {
          for_each_extension(*item.body, visit);
        } else if (!item.rest.is_null()) {
          for_each_extension(item.rest, visit);
        }
        if constexpr (std::is_same_v<T, Mesh>) {
          for (const Primitive& primitive : item.primitives) for_each_extension(primitive.rest, visit);
        }
      }
    });
  }
  for (Ids& ids : foreign.pinned.values) {
    std::ranges::sort(ids);
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  }
  return foreign;
}

void file_images_by_content(Document& document) {
  const auto codec_of = [&](const Json& source) {
    return source.is_null() ? image::Codec::unknown : image::codec_of(document.images[source.id()].bytes.span());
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
  if (texture.has("source")) images.push_back(texture["source"].id());
  for (const std::string_view name : kImageExtensions) {
    if (const Json& source = extension(texture, name)["source"]; !source.is_null()) images.push_back(source.id());
  }
  return images;
}

}  // namespace muster::gltf
