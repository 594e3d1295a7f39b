// Six vertices for each marker: a ring lies on the ground, and a bar faces the screen.

#version 460
#include "render/shaders/tables.glsl"

layout(constant_id = 0) const bool kIsBar = false;

layout(location = 0) out vec2 place;  // in radii of a ring, or in pixels from a bar's top left corner
layout(location = 1) flat out vec3 shape;  // a bar's size in pixels, and how much of it shows
layout(location = 2) flat out uint value;

void main() {
  const Marker marker = markers[gl_VertexIndex / 6];
  const vec2 corner = vec2(0x16 >> gl_VertexIndex % 6 & 1, 0x34 >> gl_VertexIndex % 6 & 1);
  const float range = distance(marker.at, scene.eye);
  value = marker.value;
  shape = vec3(0, 0, clamp(4 * (1 - range / scene.marker_distance), 0, 1));
  if (!kIsBar) {
    place = 2 * corner - 1;
    const vec3 world = marker.at + vec3(place.x, 0.05, place.y) * uintBitsToFloat(marker.value);
    gl_Position = scene.view_projection * vec4(world, 1);
    return;
  }
  const vec4 top = scene.view_projection * vec4(marker.at, 1);
  const float width = round(clamp(1.3 * scene.focal_pixels / range, 9, 48));
  shape.xy = vec2(width, round(width / 12) + 2);
  // A badge is a square to the left of the bar, twice as tall.
  const float badge = get_bits(value, kBarRankBits) > 0 ? 2 * shape.y : 0;
  place = mix(vec2(-badge, min(shape.y - badge, 0)), shape.xy, corner);
  const float lift = (get_bits(value, kBarShieldBits) != 0 ? 2 * shape.y - 1 : shape.y) + 0.25 * width;
  const vec2 origin = round((top.xy / top.w * 0.5 + 0.5) * scene.size - vec2(0.5 * width, lift));
  // In front of all else, and the nearer bar wins whatever their order.
  const float depth = abs(scene.nearest_depth - 0.01 * min(range / scene.marker_distance, 1));
  gl_Position = vec4((origin + place) / scene.size * 2 - 1, top.w > 0 ? depth : -1, 1);
}
