// Two triangles over the viewport: the ground, whose depth is linear on the screen, and then the sky behind it.

#version 460
#include "render/shaders/scene.glsl"

layout(location = 0) out vec3 ray;
layout(location = 1) flat out uint is_sky;

void main() {
  const vec2 corner = vec2(gl_VertexIndex % 3 == 1 ? 3 : -1, gl_VertexIndex % 3 == 2 ? 3 : -1);
  const mat4 rows = transpose(scene.view_projection);
  ray = vec3(corner, 1) * inverse(mat3(rows[0].xyz, rows[1].xyz, rows[3].xyz));
  is_sky = gl_VertexIndex / 3;
  gl_Position = vec4(corner, scene.depth_terms.x - (is_sky != 0 ? 0 : scene.depth_terms.y * ray.y / scene.eye.y), 1);
}
