#include "scene/shading.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "gltf/extensions.hpp"

namespace muster::scene {

using gltf::AlphaMode;
using gltf::Content;
using gltf::kBaseColour;
using gltf::kSlots;

namespace {

void read_texture(const gltf::Document& document, const Json& info, Channel& channel) {
  const Json transform = document.has_undeclared_transforms ? Json() : gltf::extension(info, gltf::kTextureTransform);
  channel.set = std::min<size_t>(transform["texCoord"].id(info["texCoord"].id(0)), kUvSets - 1);
  const double angle = transform["rotation"].number();
  const dmat3 shift(1, 0, 0, 0, 1, 0, transform["offset"].at(0).number(), transform["offset"].at(1).number(), 1);
  const dmat3 turn(std::cos(angle), -std::sin(angle), 0, std::sin(angle), std::cos(angle), 0, 0, 0, 1);
  const dmat3 scale(transform["scale"].at(0).number(1), 0, 0, 0, transform["scale"].at(1).number(1), 0, 0, 0, 1);
  channel.transform = shift * turn * scale;
  channel.strength = static_cast<float>(info["scale"].number(info["strength"].number(1)));
  channel.texture = info["index"].id();
  const Id sampler_id = document.textures[channel.texture]["sampler"].id();
  channel.sampler = sampler_id;
  channel.is_copy = channel.set > 0 || !transform.is_null();
  const Json sampler = sampler_id == kNone ? Json() : document.samplers[sampler_id];
  channel.wrap = {sampler["wrapS"].id(kRepeat), sampler["wrapT"].id(kRepeat)};
  channel.is_nearest = sampler["magFilter"].id() == kNearest;
}

/// What three.js makes one texture of.
Hash texture_key(const gltf::Document& document, const Channel& channel) {
  const Ids images = gltf::images_of(document.textures[channel.texture]);
  return hash_of(images.empty() ? 0 : reinterpret_cast<uintptr_t>(document.images[images.front()].bytes.data()),
                 channel.sampler);
}

/// Drops what writers may spell out or leave out.
void drop_defaults(Json& json) {
  static const Json defaults =
      Json::parse(R"({"ior": 1.5, "emissiveStrength": 1, "transmissionFactor": 0, "dispersion": 0,
      "attenuationColor": [1, 1, 1], "iridescenceFactor": 0, "iridescenceIor": 1.3, "iridescenceThicknessMinimum": 100,
      "iridescenceThicknessMaximum": 400, "anisotropyStrength": 0, "anisotropyRotation": 0, "diffuseFactor": [1, 1, 1, 1],
      "glossinessFactor": 1})");
  if (!json.is_object()) return;
  for (auto& [key, value] : json.edit_members()) drop_defaults(value);
  std::erase_if(json.edit_members(), [](const Json::Member& member) {
    const auto& [key, value] = member;
    const bool is_empty = value.is_object() && value.members().empty() && key != "KHR_materials_unlit";
    return is_empty || key == "extras" || key == "index" || key == "thicknessFactor" ||
           value.hash() == defaults[key].hash();
  });
}

int wrapped(double texel, int size, Id wrap) {
  if (wrap == kClampToEdge) return static_cast<int>(std::clamp(texel, 0.0, size - 1.0));
  const double tile = std::floor(texel / size);
  const int inside = std::clamp(static_cast<int>(texel - tile * size), 0, size - 1);
  return wrap == kMirroredRepeat && std::fmod(tile, 2) != 0 ? size - 1 - inside : inside;
}

vec4 plain_texel(Content content) { return content == Content::normal ? vec4(0.5F, 0.5F, 1, 1) : vec4(1); }

}  // namespace

dvec2 texel_position(const Channel& channel, const SurfacePoint& point) {
  const dvec2 at = dvec2(channel.transform * dvec3(point.uvs[channel.set], 1)) *
                   dvec2(channel.picture->info().width, channel.picture->info().height);
  return std::isfinite(at.x + at.y) ? glm::clamp(at, -1e12, 1e12) : dvec2(0);
}

vec4 fetch(const Channel& channel, Content content, const dvec2& texel) {
  static const std::array<float, 256> linear = [] {
    std::array<float, 256> table{};
    for (size_t i = 0; i < table.size(); ++i) table[i] = image::srgb_to_linear(static_cast<float>(i) / 255);
    return table;
  }();
  const image::Pixels& pixels = channel.picture->pixels();
  const uint8_t* bytes =
      pixels.at(wrapped(texel.x, pixels.width, channel.wrap[0]), wrapped(texel.y, pixels.height, channel.wrap[1]));
  const vec4 value = vec4(bytes[0], bytes[1], bytes[2], bytes[3]) / 255.0F;
  return content == Content::colour || channel.is_read_as_srgb
             ? vec4(linear[bytes[0]], linear[bytes[1]], linear[bytes[2]], value.a)
             : value;
}

bool is_sampled(const Channel& channel) { return channel.picture != nullptr && channel.picture->info().decodable; }

vec4 filtered(const Channel& channel, Content content, const SurfacePoint& point) {
  if (!is_sampled(channel)) return plain_texel(content);
  const dvec2 at = texel_position(channel, point);
  if (channel.is_nearest) return fetch(channel, content, glm::floor(at));
  const dvec2 corner = glm::floor(at - 0.5);
  const vec2 weight = at - 0.5 - corner;
  const auto row = [&](double y) {
    return glm::mix(fetch(channel, content, corner + dvec2(0, y)), fetch(channel, content, corner + dvec2(1, y)),
                    weight.x);
  };
  return glm::mix(row(0), row(1), weight.y);
}

vec4 display(const Shader& shader, size_t slot, vec4 texel, const SurfacePoint& point) {
  const Channel& channel = shader.channels[slot];
  const gltf::Slot& kind = kSlots[slot];
  if (kind.content == Content::normal) texel = {glm::mix(vec2(0.5F), vec2(texel), channel.strength), texel.z, 1};
  if (slot == gltf::kOcclusion) texel = vec4(glm::mix(1.0F, texel.r, channel.strength));
  vec4 value = texel * channel.factor * (slot == kBaseColour ? point.colour : vec4(1));
  for (int k = 0; k < 4; ++k) {
    const auto covers = [&](const gltf::Factor& factor) {
      return k >= factor.channel && k < factor.channel + factor.count;
    };
    const bool is_read =
        kind.factors[0].count > 0 ? std::ranges::any_of(kind.factors, covers) : k < 3 || kind.reads_alpha;
    if (!is_read) value[k] = 0;
    if (kind.content == Content::colour && k < 3) value[k] = image::linear_to_srgb(value[k]);
  }
  if (slot == kBaseColour && shader.alpha_mode == AlphaMode::opaque) value.a = 1;
  return value;
}

FlatMaterial::FlatMaterial(const Shader& shader) {
  const auto setting = [&](std::string_view extension, std::string_view name, double usual) {
    return static_cast<float>(gltf::extension(shader.rest, extension)[name].number(usual));
  };
  const bool is_glossy =
      base_colour_slot(shader) != kBaseColour || gltf::extension(shader.rest, kSlots[gltf::kDiffuse].owner).is_object();
  colour = base_colour_factor(shader);
  emission =
      vec3(shader.channels[gltf::kEmission].factor) * setting("KHR_materials_emissive_strength", "emissiveStrength", 1);
  metal = is_glossy ? 0 : shader.channels[gltf::kMetalAndRoughness].factor.b;
  roughness = shader.channels[gltf::kMetalAndRoughness].factor.g;
  transmission = setting("KHR_materials_transmission", "transmissionFactor", 0);
  is_unlit = shader.is_unlit;
}

Picture::Picture(Bytes bytes, Id index, const std::optional<image::Resize>& resize)
    : bytes_(std::move(bytes)), index_(index), resize_(resize), info_(image::probe(bytes_.span())) {
  if (!resize) return;
  info_.width = resize->width;
  info_.height = resize->height;
}

Hash Picture::hash() const {
  std::call_once(hashed_, [&] { hash_ = hash_bytes(bytes_.span(), resize_ ? 1 : 0); });
  return hash_;
}

const image::Pixels& Picture::pixels() const {
  std::call_once(decoded_, [&] {
    pixels_ = within("images", index_, [&] { return image::decode(bytes_.span()); });
    if (resize_) pixels_ = image::resized(pixels_, *resize_);
  });
  return pixels_;
}

Shaders::Shaders(const gltf::Document& document, Reading reading, std::vector<std::optional<image::Resize>> resizes)
    : document_(document), reading_(reading), resizes_(std::move(resizes)), pictures_(document.images.size()) {
  resizes_.resize(pictures_.size());
  if (reading != Reading::viewer || document.images.empty()) return;
  Numbering seen;
  for (const gltf::Node& node : document.nodes) {
    if (node.mesh == kNone) continue;
    for (const gltf::Primitive& primitive : document.meshes[node.mesh].primitives) {
      if (!seen.add(primitive.material).is_new) continue;
      gltf::for_each_texture(document.material_body(primitive.material), [&](size_t slot, const Json& info) {
        Channel channel;
        read_texture(document, info, channel);
        if (kSlots[slot].content == Content::colour && !channel.is_copy)
          colour_textures_.add(texture_key(document, channel));
      });
    }
  }
}

const Shader& Shaders::of(Id material) {
  const Json& body = document_.material_body(material);
  const auto [number, is_new] = bodies_.add(reinterpret_cast<uintptr_t>(&body));
  if (!is_new) return *shaders_[number];
  Shader& shader = *shaders_.emplace_back(std::make_unique<Shader>());
  within("materials", material, [&] {
    shader.rest = body;
    shader.alpha_mode = gltf::alpha_mode_of(body);
    shader.rest.take("alphaMode");
    shader.cutoff = static_cast<float>(shader.rest.take("alphaCutoff").number(0.5));
    shader.two_sided = shader.rest.take("doubleSided").boolean();
    shader.is_unlit = gltf::extension(body, "KHR_materials_unlit").is_object();
    shader.thickness = gltf::extension(body, "KHR_materials_volume")["thicknessFactor"].number();
    for (Id slot = 0; slot < kSlots.size(); ++slot) {
      Channel& channel = shader.channels[slot];
      const vec4 usual = gltf::read_factors({}, kSlots[slot]);
      channel.factor = gltf::read_factors(body, kSlots[slot]);
      gltf::write_factors(shader.rest, kSlots[slot], usual);
      const Json& info = gltf::owner_of(body, kSlots[slot])[kSlots[slot].texture];
      if (slot == kBaseColour || info.has("index") || channel.factor != usual) shader.slots_in_use.push_back(slot);
      if (!info.has("index")) continue;
      gltf::edit_owner(shader.rest, kSlots[slot]).take(kSlots[slot].texture);
      read_texture(document_, info, channel);
      const Ids images = gltf::images_of(document_.textures[info["index"].id()]);
      if (images.empty()) continue;
      const auto decodable = std::ranges::find_if(images, [&](Id image) {
        const image::Info kind = image::probe(document_.images[image].bytes.span());
        return reading_ == Reading::decodable && kind.decodable && kind.codec != image::Codec::ktx2;
      });
      const Id image = decodable == images.end() ? images.front() : *decodable;
      std::unique_ptr<Picture>& picture = pictures_[image];
      if (!picture) picture = std::make_unique<Picture>(document_.images[image].bytes, image, resizes_[image]);
      channel.picture = picture.get();
      channel.is_read_as_srgb = kSlots[slot].content != Content::colour && !kSlots[slot].reads_alpha &&
                                !channel.is_copy && colour_textures_.find(texture_key(document_, channel)) != kNone;
      shader.uv_sets |= 1U << channel.set;
      shader.has_normal_map = shader.has_normal_map || kSlots[slot].content >= Content::normal;
    }
    drop_defaults(shader.rest);
  });
  return shader;
}

vec4 shade(const Shader& shader, size_t slot, const SurfacePoint& point) {
  return display(shader, slot, filtered(shader.channels[slot], kSlots[slot].content, point), point);
}

}  // namespace muster::scene
