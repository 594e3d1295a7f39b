// Puts the impostor pass's pixels into the caller's targets, under their depth test.

#version 460
#include "render/shaders/tables.glsl"
#include "render/shaders/impostor.glsl"
#include "render/shaders/paint.glsl"

layout(location = 0) out vec4 colour;

void main() {
  const uvec2 pixel = uvec2(gl_FragCoord.xy - scene.corner);
  const uint bits = impostor_pixels[pixel.y * uint(scene.size.x) + pixel.x];
  const float depth = scene.depth_terms.x + scene.depth_terms.y / unpack_distance(get_bits(bits, kPixelDepthBits));
  if (bits == kNothing || depth < 0 || depth > 1) discard;
  colour = vec4(unpack_colour(bits), 1);
  gl_FragDepth = depth;
}
