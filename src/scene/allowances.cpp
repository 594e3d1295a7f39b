#include "scene/allowances.hpp"

#include <fmt/ranges.h>
#include "base/error.hpp"
#include "gltf/extensions.hpp"

namespace muster::scene {
namespace {

constexpr std::string_view kKey = "muster_bounds";

std::optional<int> read_number(const Json& json, int most) {
  if (!json.is_number() || !(json.number() >= 1 && json.number() <= most)) return std::nullopt;
  return static_cast<int>(json.number());
}

std::optional<double> read_distance(const Json& json) {
  return json.is_number() && json.number() >= 0 ? std::optional(json.number()) : std::nullopt;
}

}  // namespace

std::string Allowances::describe() const {
  std::vector<std::string> parts;
  if (surface)
    parts.push_back(*surface > 0 ? text("surfaces within {:.3g}", *surface) : "other triangles on the same surfaces");
  if (vertices) parts.push_back(text("vertices within {:.3g}", *vertices));
  if (motion) parts.push_back(text("motion within {:.3g}", *motion));
  if (max_texture_size) parts.push_back(text("textures of at most {} texels", *max_texture_size));
  if (texture_quality) parts.push_back(text("images at quality {}", *texture_quality));
  if (has_etc1s) parts.emplace_back("the blocks of ETC1S");
  return text("{}", fmt::join(parts, ", "));
}

Allowances read_allowances(const gltf::Document& document) {
  const Json& record = document.root["asset"]["extras"][kKey];
  return {read_number(record["maxTextureSize"], INT32_MAX),
          read_number(record["textureQuality"], 100),
          read_distance(record["surface"]),
          read_distance(record["vertices"]),
          read_distance(record["motion"]),
          record["etc1s"] == Json(true)};
}

void write_allowances(gltf::Document& document, const Allowances& allowances) {
  Json record;
  if (allowances.max_texture_size) record.edit("maxTextureSize") = *allowances.max_texture_size;
  if (allowances.texture_quality) record.edit("textureQuality") = *allowances.texture_quality;
  if (allowances.surface) record.edit("surface") = *allowances.surface;
  if (allowances.vertices) record.edit("vertices") = *allowances.vertices;
  if (allowances.motion) record.edit("motion") = *allowances.motion;
  if (allowances.has_etc1s) record.edit("etc1s") = true;
  if (record.is_null() && !document.root["asset"]["extras"].has(kKey)) return;
  Json& extras = gltf::edit_asset_extras(document.root);
  extras.take(kKey);
  if (!record.is_null()) extras.edit(kKey) = std::move(record);
}

}  // namespace muster::scene
