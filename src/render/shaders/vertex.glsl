// The end of a unit's vertex stage in any pass.

#define VARYING out
#include "render/shaders/body.glsl"

layout(constant_id = 0) const bool kIsShadow = false;

layout(location = 0) in vec2 vertex_uv;
layout(location = 1) in vec4 vertex_colour;  // the square root of it

struct Posed {
  vec3 position;  // on its type's grid
  vec3 direction;
};

struct Placement {
  vec3 position;
  mat3 turn;
  float scale;
};

vec3 decode_octahedral(vec2 encoded) {
  const vec3 octahedral = vec3(encoded, 1 - abs(encoded.x) - abs(encoded.y));
  return normalize(vec3(octahedral.xy - sign(octahedral.xy) * max(-octahedral.z, 0), octahedral.z));
}

/// As render/type_data.cpp packs it.
Posed unpack_pose(uvec2 bits, bool is_outline) {
  const vec2 outline = vec2(get_bits(bits.x, kOutlineBits), get_bits(bits.y, kOutlineBits)) / (max_of(kOutlineBits) - 1);
  const vec2 facing = vec2(get_bits(bits.y, kNormalXBits), get_bits(bits.y, kNormalYBits)) / (max_of(kNormalXBits) - 1);
  const vec2 encoded = 2 * (is_outline ? outline : facing) - 1;
  const vec3 position = vec3(get_bits(bits.x, kPoseXyBits), get_bits(bits.y, kPoseXyBits), get_bits(bits.x, kPoseZBits));
  return Posed(position, encoded.x > 1.1 ? vec3(0) : decode_octahedral(encoded));
}

/// Moves a vertex outward, and behind its whole body. So an outline is made of front faces, which the body hides, where
/// the usual back faces would flood an open shell. It stays above `foot`, or the ground would hide it.
vec3 outline_of(vec3 vertex, vec3 outward, float foot, float extent) {
  const float range = distance(vertex, scene.eye);
  const vec3 away = (vertex - scene.eye) / range;
  const float width = min(scene.outline_pixels * range / scene.focal_pixels, extent / kImpostorTexels);
  const vec3 moved = vertex + outward * width;
  return moved + away * clamp(0.9 * (moved.y - foot) / max(-away.y, 1e-3), 2 * width, extent);
}

/// `tint` has the glow in its last place.
void emit_vertex(Part part, Posed posed, Placement unit, vec4 tint, vec2 dither, bool is_outline) {
  const TypeParams params = type_params[part.type];
  const vec3 local = params.low + params.spacing * posed.position;
  world = unit.position + unit.turn * local * unit.scale;
  normal = unit.turn * posed.direction;
  if (params.sway != 0) {
    const float rise = clamp(local.y / params.height, 0, 1);
    const float gust = sin(1.9 * scene.seconds + dot(unit.position.xz, vec2(0.31, 0.17)));
    world.xz += vec2(0.8, 0.6) * (gust * rise * rise * params.sway * params.height * unit.scale);
  }
  const vec3 placed = is_outline ? outline_of(world, normal, unit.position.y, params.extent * unit.scale) : world;
  gl_Position = (kIsShadow ? scene.sun_projection : scene.view_projection) * vec4(placed, 1);
  albedo = vertex_colour * vertex_colour * vec4(tint.rgb, 1);
  uv = vertex_uv;
  fog = kIsShadow ? vec4(0) : fog_at(unit.position);
  shine = vec4(part.emission, tint.a);
  cutouts = vec3(dither, part.alpha_cutoff);
  surface = uvec2(part.flags | (is_outline ? kIsOutline : 0), part.texture_index);
}
