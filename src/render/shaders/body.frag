#version 460
#include "render/shaders/cutout.glsl"

layout(location = 0) out vec4 colour;

void main() {
  const vec3 across = cross(dFdy(world), dFdx(world));
  const vec3 flat_normal = dot(across, scene.eye - world) < 0 ? -across : across;
  const vec3 base = base_colour();
  vec3 shown = kOutlineColour;
  if ((surface.x & kIsOutline) == 0) {
    const vec3 facing = normalize((surface.x & kIsFlat) != 0 ? flat_normal : gl_FrontFacing ? normal : -normal);
    const vec3 light = light_on(dot(facing, scene.to_sun) * sunlight_on(world, facing), facing.y);
    shown = painted(base, (surface.x & kIsUnlit) != 0 ? vec3(1) : light, shine.a) + shine.rgb;
  }
  colour = vec4(apply_fog(shown, fog), 1);
}
