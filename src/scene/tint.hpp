#pragma once

// Viewers sort blended draws, and not the triangles in one. So whether two may be one draw depends on their tints.

#include "scene/shading.hpp"
#include "scene/survey.hpp"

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

/// The mean change from swapping a point of one with a point of the other.
float swap_change(const Tint& a, const Tint& b);

/// Blended draws, with one tint for those of one material and geometry.
struct Glass {
  Ids draws;
  Ids tint_of;  ///< by member of `draws`
  std::vector<Tint> tints;
};
Glass measure_glass(const gltf::Document& document, const Survey& survey, Ids draws);

/// Pairs of draws of clearly different tints, in which one hides much of the other from many directions.
std::vector<std::pair<Id, Id>> find_contrasting_layers(const gltf::Document& document, const Survey& survey,
                                                       const Glass& glass);

}  // namespace muster::scene
