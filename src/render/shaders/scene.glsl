// The camera, light, shadows, haze and fog of war, as set 0 of any pipeline.

#extension GL_EXT_scalar_block_layout : require

#include "render/layout.hpp"

layout(set = 0, binding = 0, scalar) uniform SceneBlock { Scene scene; };
layout(set = 0, binding = 1) uniform sampler2DShadow shadow_map;
layout(set = 0, binding = 2) uniform sampler2D fog_of_war_map;

/// The share of the sun that reaches a point.
float sunlight_at(vec3 world) {
  const vec3 at = (scene.sun_projection * vec4(world, 1)).xyz;
  const float reach = max(distance(world, scene.eye) / scene.shadow_distance, max(abs(at.x), abs(at.y)));
  if (scene.shadow_distance == 0 || reach >= 1) return 1;
  const float lit = textureLod(shadow_map, vec3(at.xy * 0.5 + 0.5, min(at.z, 1)), 0);
  return mix(lit, 1, smoothstep(0.7, 1, reach));
}

/// Likewise for a surface, which must not shade itself.
float sunlight_on(vec3 world, vec3 normal) { return sunlight_at(world + (normal + scene.to_sun) * scene.shadow_texel * kShadowError); }

vec3 ambient_on(float facing_up) { return mix(scene.ground, scene.sky, facing_up * 0.5 + 0.5); }

vec3 light_on(float facing_sun, float facing_up) { return scene.sun * max(facing_sun, 0) + ambient_on(facing_up); }

/// What haze and the fog of war do to a colour: it is multiplied by `a`, and `rgb` is added.
vec4 fog_at(vec3 world) {
  const float clear = exp2(-distance(world, scene.eye) * scene.haze_density);
  float seen = 1;
  if (scene.has_fog_of_war != 0) seen = textureLod(fog_of_war_map, (world.xz - scene.fog_of_war_low) * scene.fog_of_war_scale, 0).r;
  return vec4(scene.haze * (1 - clear), clear * seen);
}

vec3 apply_fog(vec3 colour, vec4 fog) { return colour * fog.a + fog.rgb; }
