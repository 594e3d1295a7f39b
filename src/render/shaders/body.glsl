// What a unit's vertex stage hands to its fragment stage. Define VARYING as in or out.

#include "render/shaders/paint.glsl"

layout(location = 0) VARYING vec3 world;
layout(location = 1) VARYING vec3 normal;
layout(location = 2) VARYING vec4 albedo;
layout(location = 3) VARYING vec2 uv;
layout(location = 4) flat VARYING vec4 fog;
layout(location = 5) flat VARYING vec4 shine;   // emission, and glow
layout(location = 6) flat VARYING vec3 cutouts;  // the dither range, and the alpha cutoff
layout(location = 7) flat VARYING uvec2 surface;  // the flags of the part, and its texture

const uint kIsOutline = 256;
