// The start of a unit's fragment stage in any pass.

#extension GL_EXT_nonuniform_qualifier : require

#define VARYING in
#include "render/shaders/scene.glsl"
#include "render/shaders/body.glsl"

layout(set = 2, binding = 0) uniform sampler2D textures[kMostTextures];

/// The base colour, unless the fragment is cut out or dithered away.
vec3 base_colour() {
  vec4 base = albedo;
  if (surface.y != kNothing) base *= texture(textures[nonuniformEXT(surface.y)], uv);
  const vec2 range = cutouts.xy * vec2(1, (surface.x & kIsBlended) != 0 ? base.a : 1);
  if (base.a < cutouts.z || is_dithered_away(gl_FragCoord.xy, range)) discard;
  return base.rgb;
}
