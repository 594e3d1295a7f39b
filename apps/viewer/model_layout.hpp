// What the model renderer and its shaders share. This compiles as C++ and as GLSL.

#ifndef MUSTER_VIEWER_MODEL_LAYOUT_HPP
#define MUSTER_VIEWER_MODEL_LAYOUT_HPP

#include "base/glsl.hpp"

MUSTER_NAMESPACE(viewer)

// The first of gltf::kSlots: base colour, metal and roughness, emission, normal and occlusion.
const uint kMaps = 5U;

struct Map {
  vec3 u;  ///< the rows of its transform
  vec3 v;
  uint texture_index;  ///< 0 for none
};

struct Material {
  vec4 colour;
  vec3 emission;
  float metal;
  float roughness;
  float normal_scale;
  float occlusion;
  float alpha_cutoff;
  float transmission;
  uint is_blended;
  uint is_unlit;
  Map maps[kMaps];
};

struct ModelDraw {
  vec4 marking;  ///< a colour that replaces the material's, unless its alpha is 0
  uint material;
  uint is_surface;  ///< or else lines or points
};

MUSTER_NAMESPACE_END

#endif
