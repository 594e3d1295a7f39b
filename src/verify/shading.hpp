#pragma once

// Materials as a viewer samples them.

#include <memory>
#include <mutex>
#include <string>

#include "gltf/document.hpp"
#include "gltf/slots.hpp"
#include "image/image.hpp"

namespace muster::check {

inline constexpr size_t kUvSets = 8;

/// What a material reads at a point of a triangle.
struct SurfacePoint {
  std::array<dvec2, kUvSets> uvs{};
  vec4 colour{1};
};

/// An image, decoded when it is first sampled.
class Picture {
 public:
  Picture(Bytes bytes, Id index)
      : bytes_(std::move(bytes)), index_(index), info_(image::probe(bytes_.span())), hash_(hash_bytes(bytes_.span())) {}

  const image::Info& info() const { return info_; }
  Hash hash() const { return hash_; }
  ByteSpan bytes() const { return bytes_.span(); }
  const image::Pixels& pixels() const;

 private:
  Bytes bytes_;
  Id index_;
  image::Info info_;
  Hash hash_;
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
};

struct Shader {
  gltf::PerSlot<Channel> channels;
  Ids slots_in_use;
  gltf::AlphaMode alpha_mode = gltf::AlphaMode::opaque;
  float cutoff = 0.5F;
  bool two_sided = false;
  bool has_normal_map = false;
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

class Shaders {
 public:
  explicit Shaders(const gltf::Document& document);
  /// Not thread-safe; the result stays where it is.
  const Shader& of(Id material);

 private:
  const gltf::Document& document_;
  std::vector<std::unique_ptr<Picture>> pictures_;
  Numbering bodies_;
  std::vector<std::unique_ptr<Shader>> shaders_;
};

/// A slot's value at a point, as it is displayed: sRGB for colours, with factors and vertex colour applied.
vec4 shade(const Shader& shader, size_t slot, const SurfacePoint& point);

/// How two materials differ in more than what they sample; empty if they do not.
std::string compare_settings(const Shader& before, const Shader& after);

/// Sums the signed errors of quiet samples, in which the noise of lossy images cancels and a changed tint does not.
struct Drift {
  gltf::PerSlot<vec4> sums{};
  gltf::PerSlot<size_t> counts{};
  bool is_retinted = false;  ///< the base colour factor differs, which only a baked tint makes up for

  /// Empty if the mean error is unseen.
  std::string verdict() const;
};

/// How two materials differ at corresponding points; empty if they do not.
std::string compare_samples(const Shader& before, const SurfacePoint& at_before, const Shader& after,
                            const SurfacePoint& at_after, Drift& drift);

}  // namespace muster::check
