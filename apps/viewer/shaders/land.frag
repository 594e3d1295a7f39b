#version 460
#include "render/shaders/scene.glsl"

layout(location = 0) in vec3 ray;
layout(location = 1) flat in uint is_sky;
layout(location = 0) out vec4 colour;

/// Smooth, and from 0 to 1.
float noise(vec2 at) {
  const ivec2 cell = ivec2(floor(at));
  const uvec4 keys = uint(cell.x * 374761393 + cell.y * 668265263) + uvec4(0, 374761393, 668265263, 1043026656);
  const vec4 corners = vec4(ivec4((keys ^ keys >> 13) * 1274126177 >> 16)) / 65536;
  const vec2 blend = smoothstep(0, 1, fract(at));
  const vec2 row = mix(corners.xy, corners.zw, blend.y);
  return mix(row.x, row.y, blend.x);
}

void main() {
  if (is_sky != 0) {
    colour = vec4(mix(scene.haze, vec3(0.2, 0.38, 0.75), clamp(2.5 * ray.y, 0, 1)), 1);
    return;
  }
  const float range = min(scene.eye.y / max(-ray.y, 1e-9), 1e6);
  const vec3 world = scene.eye + ray * range;
  const float grain = (noise(world.xz * 1.3) - 0.5) / (1 + range / 60);
  const float bare = noise(world.xz * 0.045) + 0.35 * grain;
  const vec3 albedo = mix(vec3(0.11, 0.17, 0.045), vec3(0.23, 0.2, 0.09), smoothstep(0.3, 0.9, bare)) * (1 + 0.35 * grain);
  colour = vec4(apply_fog(albedo * light_on(scene.to_sun.y * sunlight_at(world + vec3(0, 0.05, 0)), 1), fog_at(world)), 1);
}
