#pragma once

// Materials as a viewer samples them.

#include <memory>
#include <mutex>
#include <string>

#include "gltf/document.hpp"
#include "gltf/slots.hpp"
#include "image/image.hpp"

namespace muster::scene {

inline constexpr size_t kUvSets = 8;

/// What a material reads at a point of a triangle.
struct SurfacePoint {
  std::array<dvec2, kUvSets> uvs{};
  vec4 colour{1};
};

/// An image, decoded when it is first sampled.
class Picture {
 public:
  /// With `resize`, it stands for the smaller image.
  Picture(Bytes bytes, Id index, const std::optional<image::Resize>& resize);

  const image::Info& info() const { return info_; }
  Id index() const { return index_; }
  Hash hash() const;
  ByteSpan bytes() const { return bytes_.span(); }
  const image::Pixels& pixels() const;

 private:
  Bytes bytes_;
  Id index_;
  std::optional<image::Resize> resize_;
  image::Info info_;
  mutable std::once_flag hashed_;
  mutable Hash hash_ = 0;
  mutable std::once_flag decoded_;
  mutable image::Pixels pixels_;
};

struct Channel {
  vec4 factor{1};
  float strength = 1;  ///< of occlusion, or the scale of a normal map
  const Picture* picture = nullptr;
  size_t set = 0;
  dmat3 transform{1};
  std::array<Id, 2> wrap{};
  bool is_nearest = false;
  Id texture = kNone;
  Id sampler = kNone;
  bool is_copy = false;          ///< three.js copies a texture to give it a transform or another UV set
  bool is_read_as_srgb = false;  ///< of data that shares its image and sampler with a colour, as three.js reads it
};

struct Shader {
  gltf::PerSlot<Channel> channels;
  Ids slots_in_use;
  gltf::AlphaMode alpha_mode = gltf::AlphaMode::opaque;
  float cutoff = 0.5F;
  bool two_sided = false;
  bool has_normal_map = false;
  bool is_unlit = false;
  double thickness = 0;
  uint32_t uv_sets = 0;
  Json rest;  ///< every other setting, less those at their defaults
};

/// A material in the retired specular-glossiness form keeps its colour in another slot.
inline size_t base_colour_slot(const Shader& shader) {
  return shader.channels[gltf::kDiffuse].picture != nullptr ? gltf::kDiffuse : gltf::kBaseColour;
}

inline vec4 base_colour_factor(const Shader& shader) {
  const Json& diffuse = gltf::extension(shader.rest, gltf::kSlots[gltf::kDiffuse].owner)["diffuseFactor"];
  if (diffuse.is_null()) return shader.channels[base_colour_slot(shader)].factor;
  return {diffuse.at(0).number(1), diffuse.at(1).number(1), diffuse.at(2).number(1), diffuse.at(3).number(1)};
}

/// A material's factors as a plain renderer takes them, with its extensions applied. Colours are linear.
struct FlatMaterial {
  explicit FlatMaterial(const Shader& shader);

  vec4 colour;
  vec3 emission;
  float metal;
  float roughness;
  float transmission;
  bool is_unlit;
};

enum class Reading : uint8_t {
  decodable,  ///< takes a texture's fallback if its first image is KTX2, or cannot be decoded
  viewer,     ///< takes the image that a viewer would, and reads it as that would
};

class Shaders {
 public:
  explicit Shaders(const gltf::Document& document, Reading reading = Reading::decodable,
                   std::vector<std::optional<image::Resize>> resizes = {});
  /// Not thread-safe; the result stays where it is.
  const Shader& of(Id material);

 private:
  const gltf::Document& document_;
  Reading reading_;
  std::vector<std::optional<image::Resize>> resizes_;  ///< by image
  Numbering colour_textures_;
  std::vector<std::unique_ptr<Picture>> pictures_;
  Numbering bodies_;
  std::vector<std::unique_ptr<Shader>> shaders_;
};

/// A slot's value at a point, as it is displayed: sRGB for colours, with factors and vertex colour applied.
vec4 shade(const Shader& shader, size_t slot, const SurfacePoint& point);

bool is_sampled(const Channel& channel);
/// Where the point falls in the channel's image, in texels, before wrapping.
dvec2 texel_position(const Channel& channel, const SurfacePoint& point);
/// A texel, in linear light.
vec4 fetch(const Channel& channel, gltf::Content content, const dvec2& texel);
vec4 filtered(const Channel& channel, gltf::Content content, const SurfacePoint& point);
/// As `shade`, for a given texel.
vec4 display(const Shader& shader, size_t slot, vec4 texel, const SurfacePoint& point);

}  // namespace muster::scene
