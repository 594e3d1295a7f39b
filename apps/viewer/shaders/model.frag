// glTF's metal and roughness model, under one light and a sky.

#version 460
#define VARYING in
#include "viewer/shaders/model.glsl"

layout(constant_id = 0) const uint kTextures = 1;
layout(set = 1, binding = 1) uniform sampler2D textures[kTextures];

layout(location = 0) out vec4 colour;

bool has_map(uint map) { return materials[draw.material].maps[map].texture_index != 0; }

vec4 texel(uint map) {
  if (!has_map(map)) return vec4(1);
  return texture(textures[materials[draw.material].maps[map].texture_index], uvs[map]);
}

vec3 shading_normal(vec3 to_eye) {
  const vec3 along_x = normalize(dFdx(world));
  const vec3 along_y = normalize(dFdy(world));
  const float side = gl_FrontFacing ? 1 : -1;
  const vec3 across = cross(along_y, along_x);
  const vec3 front = normalize(dot(normal, normal) > 0 ? normal : dot(across, to_eye) * side < 0 ? -across : across);
  if (!has_map(3)) return front * side;
  vec3 right = tangent.xyz;
  vec3 up = cross(front, right) * tangent.w;
  if (tangent.w == 0) {
    // Without tangents, the frame follows the UVs across the screen. A texture's v runs downward.
    const vec2 uv_x = dFdx(uvs[3]) / length(dFdx(world));
    const vec2 uv_y = dFdy(uvs[3]) / length(dFdy(world));
    const mat2x3 gradients = mat2x3(cross(along_y, front), cross(front, along_x)) * sign(dot(cross(along_x, along_y), front));
    right = gradients * vec2(uv_x.x, uv_y.x);
    up = -gradients * vec2(uv_x.y, uv_y.y);
    const float longest = max(max(length(right), length(up)), 1e-20);
    right /= longest;
    up /= longest;
  }
  const vec3 bent = (2 * texel(3).rgb - 1) * vec3(vec2(materials[draw.material].normal_scale), 1);
  return normalize(mat3(right, up, front) * bent) * side;
}

/// The GGX lobe with Smith's visibility, times pi and the cosine of the light.
float highlight(vec3 facing, vec3 to_eye, float roughness) {
  const float spread = max(pow(roughness, 4), 1e-4);
  const float halfway = dot(facing, normalize(to_eye + scene.to_sun));
  const vec2 cosines = max(vec2(dot(facing, scene.to_sun), dot(facing, to_eye)), 0);
  const vec2 masking = cosines + sqrt(spread + (1 - spread) * cosines * cosines);
  const float peak = halfway * halfway * (spread - 1) + 1;
  return spread / (peak * peak * masking.x * masking.y) * cosines.x;
}

void main() {
  const Material material = materials[draw.material];
  const vec3 to_eye = normalize(scene.eye - world);
  const vec3 facing = draw.is_surface != 0 ? shading_normal(to_eye) : to_eye;
  const vec4 base = material.colour * tint * texel(0);
  const vec2 finish = vec2(material.roughness, material.metal) * texel(1).gb;
  const vec3 emission = material.emission * texel(2).rgb;
  const float occlusion = mix(1, texel(4).r, material.occlusion);
  if (base.a < material.alpha_cutoff) discard;

  const float sunlight = sunlight_on(world, facing);
  const vec3 light = scene.sun * max(dot(facing, scene.to_sun), 0) * sunlight + ambient_on(facing.y) * occlusion;
  float cover = material.is_blended != 0 ? base.a : 1;
  vec3 shown = base.rgb;
  if (draw.marking.a > 0) {
    shown = draw.marking.rgb * light;
    cover = draw.marking.a;
  } else if (material.is_unlit == 0 && draw.is_surface != 0) {
    const float grazing = pow(1 - clamp(dot(facing, to_eye), 0, 1), 5) * (1 - finish.x);
    const vec3 mirror = mix(mix(vec3(0.04), base.rgb, finish.y), vec3(1), grazing);
    const vec3 reflected = scene.sun * highlight(facing, to_eye, finish.x) * sunlight +
                           ambient_on(mix(reflect(-to_eye, facing).y, facing.y, finish.x)) * occlusion;
    shown = base.rgb * (1 - finish.y) * (1 - mirror) * light + mirror * reflected + emission;
    // Nothing is refracted: glass is only blended.
    cover *= 1 - 0.75 * material.transmission * (1 - finish.y);
  }
  colour = vec4(apply_fog(shown, fog_at(world)) * cover, cover);
}
