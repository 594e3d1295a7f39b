#pragma once

// How two materials differ.

#include "scene/model.hpp"

namespace muster::verifier {

using gltf::Pose;
using scene::Channel;
using scene::Corners;
using scene::Model;
using scene::Piece;
using scene::PrimitiveData;
using scene::Subject;

using scene::Shader;

using scene::SurfacePoint;

/// How two materials differ in more than what they sample; empty if they do not.
std::string compare_settings(const Shader& before, const Shader& after);

/// How closely textures must agree.
struct TextureRules {
  std::vector<bool> palettes;  ///< by image of BEFORE
  float looseness = 1;         ///< of lossy images, against full quality
};

/// How far a point's UVs and colour may have changed with the triangles.
struct Blur {
  bool is_set = false;
  std::array<double, scene::kUvSets> uvs{};
  float colour = 0;
};

/// Sums the signed errors of quiet samples, in which the noise of lossy images cancels and a changed tint does not.
struct Drift {
  gltf::PerSlot<vec4> sums{};
  gltf::PerSlot<size_t> counts{};
  /// The same without signs, for data that was encoded again in its place.
  gltf::PerSlot<vec4> data_errors{};
  gltf::PerSlot<size_t> data_counts{};
  bool has_guesses = false;  ///< some points are merely the nearest, and a few may be on another layer
  bool is_retinted = false;  ///< the base colour factor differs, which only a baked tint makes up for

  /// Empty if the mean error is unseen.
  std::string verdict(const TextureRules& rules) const;
};

/// How two materials differ at corresponding points; empty if they do not.
std::string compare_samples(const Shader& before, const SurfacePoint& at_before, const Shader& after,
                            const SurfacePoint& at_after, Drift& drift, const TextureRules& rules = {},
                            const Blur& blur = {});

}  // namespace muster::verifier
