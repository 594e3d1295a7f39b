#version 460
#define VARYING out
#include "viewer/shaders/model.glsl"

layout(constant_id = 1) const bool kIsShadow = false;

layout(location = 0) in vec3 vertex_position;
layout(location = 1) in vec3 vertex_normal;
layout(location = 2) in vec4 vertex_tangent;
layout(location = 3) in vec4 vertex_colour;
layout(location = 4) in vec2 vertex_uvs[kMaps];
layout(location = 4 + kMaps) in mat4 transform;

invariant gl_Position;  // a highlight is drawn over its object

vec3 unit_or_zero(vec3 direction) { return dot(direction, direction) > 0 ? normalize(direction) : vec3(0); }

void main() {
  // A model may be in any unit, and the squares of its scale must not vanish.
  const mat3 turn = mat3(transform) / max(length(transform[0].xyz), length(transform[1].xyz));
  const mat3 cofactors = mat3(cross(turn[1], turn[2]), cross(turn[2], turn[0]), cross(turn[0], turn[1]));
  const float handedness = determinant(turn) < 0 ? -1 : 1;
  world = (transform * vec4(vertex_position, 1)).xyz;
  normal = unit_or_zero(cofactors * vertex_normal) * handedness;
  tangent = vec4(unit_or_zero(turn * vertex_tangent.xyz), vertex_tangent.w * handedness);
  tint = vertex_colour;
  for (uint i = 0; i < kMaps; ++i) {
    const Map map = materials[draw.material].maps[i];
    uvs[i] = vec3(vertex_uvs[i], 1) * mat2x3(map.u, map.v);
  }
  gl_Position = (kIsShadow ? scene.sun_projection : scene.view_projection) * vec4(world, 1);
  gl_PointSize = 1;
}
