#version 460
#include "render/shaders/scene.glsl"

layout(constant_id = 0) const bool kIsBar = false;

layout(location = 0) in vec2 place;
layout(location = 1) flat in vec3 shape;
layout(location = 2) flat in uint value;
layout(location = 0) out vec4 colour;

const vec3 kBorder = vec3(0.01);

/// A stripe for each rank, up to three.
vec3 badge_colour() {
  const vec2 inside = (place + vec2(2, 1) * shape.y) / (2 * shape.y);
  const float stripes = 4 * (0.95 - inside.y - 0.5 * abs(inside.x - 0.5));
  return stripes > 0 && stripes < min(get_bits(value, kBarRankBits), 3) && fract(stripes) < 0.6 ? vec3(1, 0.7, 0.1) : kBorder;
}

vec3 bar_colour() {
  const float fill = get_unorm(value, kBarFillBits);
  if (min(place.x, place.y) < 1 || place.y > shape.y - 1 || place.x > 1 + fill * (shape.x - 2)) return kBorder;
  return get_bits(value, kBarShieldBits) != 0 ? vec3(0.15, 0.5, 1) : vec3(min(2 - 2 * fill, 1), min(1.4 * fill, 0.8), 0.03);
}

void main() {
  const float radius = length(place);
  const float pixel = fwidth(radius);
  if (dither_at(gl_FragCoord.xy) >= shape.z) discard;
  if (kIsBar ? place.x > 0 && place.y < 0 : radius > 1 || radius < min(0.85, 1 - pixel)) discard;
  colour = vec4(!kIsBar ? vec3(0.3, 1, 0.25) : place.x < 0 ? badge_colour() : bar_colour(), 1);
}
