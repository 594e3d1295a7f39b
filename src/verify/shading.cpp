#include "verify/shading.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "gltf/extensions.hpp"

namespace muster::check {
namespace {

using gltf::AlphaMode;
using gltf::Content;
using gltf::kBaseColour;
using gltf::kSlots;

constexpr Id kClamp = 33071;
constexpr Id kMirror = 33648;
constexpr Id kRepeat = 10497;

// What a sample may be off by, of a displayed range of 1.
constexpr float kExactTolerance = 2.5F / 255;
constexpr float kLossyTolerance = 16.0F / 255;

void read_texture(const gltf::Document& document, const Json& info, Channel& channel) {
  const Json& transform = gltf::extension(info, gltf::kTextureTransform);
  channel.set = std::min<size_t>(transform["texCoord"].id(info["texCoord"].id(0)), kUvSets - 1);
  const double angle = transform["rotation"].number();
  const dmat3 shift(1, 0, 0, 0, 1, 0, transform["offset"].at(0).number(), transform["offset"].at(1).number(), 1);
  const dmat3 turn(std::cos(angle), -std::sin(angle), 0, std::sin(angle), std::cos(angle), 0, 0, 0, 1);
  const dmat3 scale(transform["scale"].at(0).number(1), 0, 0, 0, transform["scale"].at(1).number(1), 0, 0, 0, 1);
  channel.transform = shift * turn * scale;
  channel.strength = static_cast<float>(info["scale"].number(info["strength"].number(1)));
  const Id sampler_id = document.textures[info["index"].id()]["sampler"].id();
  const Json sampler = sampler_id == kNone ? Json() : document.samplers[sampler_id];
  channel.wrap = {sampler["wrapS"].id(kRepeat), sampler["wrapT"].id(kRepeat)};
  channel.is_nearest = sampler["magFilter"].id() == 9728;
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

bool nearly_equal(const Json& a, const Json& b) {
  if (a.is_number() && b.is_number())
    return std::abs(a.number() - b.number()) <= 1e-4 * std::max(1.0, std::abs(a.number()));
  if (a.is_array()) return std::ranges::equal(a.items(), b.items(), nearly_equal);
  if (!a.is_object()) return a == b;
  return a.members().size() == b.members().size() && std::ranges::all_of(a.members(), [&](const Json::Member& member) {
           return nearly_equal(member.second, b[member.first]);
         });
}

int wrapped(double texel, int size, Id wrap) {
  if (wrap == kClamp) return static_cast<int>(std::clamp(texel, 0.0, size - 1.0));
  const double tile = std::floor(texel / size);
  const int inside = std::clamp(static_cast<int>(texel - tile * size), 0, size - 1);
  return wrap == kMirror && std::fmod(tile, 2) != 0 ? size - 1 - inside : inside;
}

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
  return content == Content::colour ? vec4(linear[bytes[0]], linear[bytes[1]], linear[bytes[2]], value.a) : value;
}

bool is_sampled(const Channel& channel) { return channel.picture != nullptr && channel.picture->info().decodable; }

vec4 plain_texel(Content content) { return content == Content::normal ? vec4(0.5F, 0.5F, 1, 1) : vec4(1); }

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
  if (kind.texture == "occlusionTexture") texel = vec4(glm::mix(1.0F, texel.r, channel.strength));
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

/// How much the displayed value varies within two texels of the point.
vec4 contrast(const Shader& shader, size_t slot, const SurfacePoint& point) {
  const Channel& channel = shader.channels[slot];
  if (!is_sampled(channel)) return vec4(0);
  const dvec2 corner = glm::floor(texel_position(channel, point) - 1.5);
  Bounds<vec4> range;
  for (int y = 0; y < 4; ++y) {
    for (int x = 0; x < 4; ++x) range.add(fetch(channel, kSlots[slot].content, corner + dvec2(x, y)));
  }
  return glm::abs(display(shader, slot, range.high, point) - display(shader, slot, range.low, point));
}

bool reads_same_texel(const Channel& a, const SurfacePoint& at_a, const Channel& b, const SurfacePoint& at_b) {
  if (a.picture == nullptr || b.picture == nullptr || a.picture->hash() != b.picture->hash()) return false;
  const dvec2 first = dvec2(a.transform * dvec3(at_a.uvs[a.set], 1));
  const dvec2 second = dvec2(b.transform * dvec3(at_b.uvs[b.set], 1));
  const bool is_inside = Rect{dvec2(0), dvec2(1)}.contains(first);
  // The margin is for UVs that were quantized to 12 bits.
  return (a.wrap == b.wrap || is_inside) && a.is_nearest == b.is_nearest &&
         !(largest(glm::abs(first - second)) > (is_sampled(a) ? 1e-5 : 1e-3) * (1 + largest(glm::abs(first))));
}

/// Puts the second alpha on the scale of the first; between modes, only what is covered counts.
void align_alpha(const Shader& before, float& first, const Shader& after, float& second) {
  if (before.alpha_mode == AlphaMode::mask && after.alpha_mode == AlphaMode::mask && after.cutoff > 0) {
    second *= before.cutoff / after.cutoff;
    return;
  }
  if (before.alpha_mode == AlphaMode::mask) first = first >= before.cutoff ? 1 : 0;
  if (after.alpha_mode == AlphaMode::mask) second = second >= after.cutoff ? 1 : 0;
}

std::string slot_name(size_t slot) {
  return std::string(kSlots[slot].texture.substr(0, kSlots[slot].texture.size() - 7));
}

std::string levels(const vec4& value) {
  return text("({:.0f}, {:.0f}, {:.0f}, {:.0f})", 255 * value.r, 255 * value.g, 255 * value.b, 255 * value.a);
}

std::string compare_slot(size_t slot, const Shader& before, const SurfacePoint& at_before, const Shader& after,
                         const SurfacePoint& at_after, Drift& drift) {
  const Channel& a = before.channels[slot];
  const Channel& b = after.channels[slot];
  const Content content = kSlots[slot].content;
  const bool is_same_texel = reads_same_texel(a, at_before, b, at_after);
  const auto is_opaque_data = [](const Channel& channel) { return channel.picture != nullptr && !is_sampled(channel); };
  if (!is_same_texel && (is_opaque_data(a) || is_opaque_data(b)))
    return slot_name(slot) + " reads another image, or another part of it";
  // With the same texel on both sides, no image needs decoding; an off-white one shows every factor.
  const vec4 stand_in(0.9F, 0.9F, 0.9F, 1);
  vec4 first = display(before, slot, is_same_texel ? stand_in : filtered(a, content, at_before), at_before);
  vec4 second = display(after, slot, is_same_texel ? stand_in : filtered(b, content, at_after), at_after);
  if (slot == kBaseColour && is_same_texel && before.alpha_mode != after.alpha_mode) {
    first.a = shade(before, slot, at_before).a;
    second.a = shade(after, slot, at_after).a;
  }
  if (slot == kBaseColour) align_alpha(before, first.a, after, second.a);

  const vec4 error = second - first;
  const bool is_lossy = !is_same_texel && b.picture != nullptr && !b.picture->info().lossless;
  vec4 tolerance = (is_lossy ? kLossyTolerance : kExactTolerance) * glm::max(first, 1.0F);
  // Where the texture is busy, rounded UVs, enlarged maps and lossy codecs all move a sample further.
  vec4 busy(0);
  if (!is_same_texel && largest(glm::abs(error)) > kExactTolerance) {
    busy = contrast(before, slot, at_before);
    // Subsampled chroma spreads an edge in one channel to the others.
    tolerance += is_lossy ? vec4(vec3(largest(vec3(busy))), busy.a) : (a.is_nearest ? 1.0F : 0.5F) * busy;
  }
  if (is_lossy && largest(busy) < kLossyTolerance) {
    drift.sums[slot] += error;
    ++drift.counts[slot];
    if (slot == kBaseColour && a.picture != nullptr) {
      drift.is_retinted = drift.is_retinted ||
                          glm::distance(vec3(a.factor * at_before.colour), vec3(b.factor * at_after.colour)) > 0.02F;
    }
  }
  if (largest(glm::abs(error) - tolerance) <= 0) return {};
  return text("{} was {} and is {}", slot_name(slot), levels(first), levels(second));
}

}  // namespace

const image::Pixels& Picture::pixels() const {
  std::call_once(decoded_, [&] { pixels_ = within("images", index_, [&] { return image::decode(bytes_.span()); }); });
  return pixels_;
}

Shaders::Shaders(const gltf::Document& document) : document_(document), pictures_(document.images.size()) {}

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
      std::unique_ptr<Picture>& picture = pictures_[images.front()];
      if (!picture) picture = std::make_unique<Picture>(document_.images[images.front()].bytes, images.front());
      channel.picture = picture.get();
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

std::string compare_settings(const Shader& before, const Shader& after) {
  return nearly_equal(before.rest, after.rest)
             ? ""
             : text("settings were {} and are {}", before.rest.dump(), after.rest.dump());
}

std::string Drift::verdict() const {
  for (size_t slot = 0; slot < sums.size(); ++slot) {
    const auto count = static_cast<float>(std::max<size_t>(counts[slot], 1));
    const vec4 mean = sums[slot] / count;
    const float bias = (slot == kBaseColour && is_retinted ? 0.5F : 2) * kExactTolerance;
    if (largest(glm::abs(mean)) > bias + std::max(kLossyTolerance / count, 2 * kExactTolerance / std::sqrt(count))) {
      return text("{} is off by {} on average", slot_name(slot), levels(mean));
    }
  }
  return {};
}

std::string compare_samples(const Shader& before, const SurfacePoint& at_before, const Shader& after,
                            const SurfacePoint& at_after, Drift& drift) {
  for (const Id slot : before.slots_in_use) {
    if (std::string detail = compare_slot(slot, before, at_before, after, at_after, drift); !detail.empty())
      return detail;
  }
  for (const Id slot : after.slots_in_use) {
    if (std::ranges::count(before.slots_in_use, slot) > 0) continue;
    if (std::string detail = compare_slot(slot, before, at_before, after, at_after, drift); !detail.empty())
      return detail;
  }
  return {};
}

}  // namespace muster::check
