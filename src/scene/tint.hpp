#pragma once

// Viewers sort blended draws, and not the triangles in one. So whether two may be one draw depends on their tints.

#include "geometry/overlap.hpp"
#include "scene/shading.hpp"

namespace muster::scene {

/// Swapping two layers changes a pixel by the product of their alphas and the difference of their colours.
inline float swap_change(const vec4& a, const vec4& b) { return a.a * b.a * largest(glm::abs(vec3(a) - vec3(b))); }

inline constexpr float kUnseenChange = 2.0F / 255;
inline constexpr float kPlainChange = 0.1F;

/// Displayed colours and alphas, from factors, vertex colours and texels alike.
struct Tint {
  std::vector<vec4> samples;  ///< spread over the area
  vec4 mean{0};               ///< colours count by their alpha
  float spread = 0;           ///< the mean change from swapping two of its own samples
  bool is_known = true;       ///< false if it is in an image that cannot be decoded
};

Tint measure_tint(const gltf::Document& document, const gltf::Primitive& primitive, const geometry::Topology& topology,
                  const Shader& shader);

/// The mean change from swapping a point of one with a point of the other.
float swap_change(const Tint& a, const Tint& b);

/// A blended part, as the plane of its largest triangle.
struct Pane {
  dvec3 centre;
  dvec3 normal;
  double size;
};
Pane pane_of(const geometry::Patch& patch, const dmat4& world, const Box& world_bounds);

/// Pairs in which one hides much of the other from many directions.
std::vector<std::pair<Id, Id>> find_layered(const std::vector<Pane>& panes);

}  // namespace muster::scene
