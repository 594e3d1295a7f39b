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

vec3 unfold(vec2 folded) {
  const vec3 octahedral = vec3(folded, 1 - abs(folded.x) - abs(folded.y));
  return normalize(vec3(octahedral.xy - sign(octahedral.xy) * max(-octahedral.z, 0), octahedral.z));
}

/// As render/type_data.cpp packs it.
Posed unpack_pose(uvec2 bits, bool is_outline) {
  const vec2 folded = is_outline ? vec2(bits >> 28) * (2.0 / 14) : vec2(bits.y >> 14 & 127, bits.y >> 21 & 127) * (2.0 / 126);
  return Posed(vec3(bits.x & 16383, bits.y & 16383, bits.x >> 14 & 16383), folded.x > 2.1 ? vec3(0) : unfold(folded - 1));
}

/// Moves a vertex outward, and behind its whole body. So an outline is made of front faces, which the body hides, where
/// the usual back faces would flood an open shell. It stays above `foot`, or the ground would hide it.
vec3 outline_of(vec3 vertex, vec3 outward, float foot, float extent) {
  const float range = distance(vertex, scene.eye);
  const vec3 away = (vertex - scene.eye) / range;
  const float width = min(scene.outline_pixels * range / scene.focal_pixels, extent / kSpriteTexels);
  const vec3 moved = vertex + outward * width;
  return moved + away * clamp(0.9 * (moved.y - foot) / max(-away.y, 1e-3), 2 * width, extent);
}

/// `tint` has the glow in its last place.
void emit_vertex(Part part, Posed posed, Placement unit, vec4 tint, vec2 dither, bool is_outline) {
  const Kind kind = kinds[part.type];
  const vec3 local = kind.low + kind.spacing * posed.position;
  world = unit.position + unit.turn * local * unit.scale;
  normal = unit.turn * posed.direction;
  if (kind.sway != 0) {
    const float rise = clamp(local.y / kind.height, 0, 1);
    const float gust = sin(1.9 * scene.seconds + dot(unit.position.xz, vec2(0.31, 0.17)));
    world.xz += vec2(0.8, 0.6) * (gust * rise * rise * kind.sway * kind.height * unit.scale);
  }
  const vec3 placed = is_outline ? outline_of(world, normal, unit.position.y, kind.extent * unit.scale) : world;
  gl_Position = (kIsShadow ? scene.sun_projection : scene.view_projection) * vec4(placed, 1);
  albedo = vertex_colour * vertex_colour * vec4(tint.rgb, 1);
  uv = vertex_uv;
  veil = kIsShadow ? vec4(0) : veil_at(unit.position);
  shine = vec4(part.emission, tint.a);
  cutouts = vec3(dither, part.alpha_cutoff);
  surface = uvec2(part.flags | (is_outline ? kIsOutline : 0), part.texture_index);
}
