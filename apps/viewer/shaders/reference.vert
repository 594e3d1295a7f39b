// The published method: a still mesh, placed by a 48-byte instance.

#version 460
#include "render/shaders/unit.glsl"
#include "render/shaders/vertex.glsl"

layout(push_constant) uniform Push {
  uint part;
  uint is_outline;
};

layout(location = 2) in uvec2 vertex_pose;
layout(location = 3) in vec4 place;  // position and scale
layout(location = 4) in vec4 pose;   // heading, pitch, roll, and the share that shows
layout(location = 5) in vec4 tint;

void main() {
  emit_vertex(parts[part], unpack_pose(vertex_pose, is_outline != 0), Placement(place.xyz, turn_by(pose.xyz), place.w),
              tint, vec2(pose.x, pose.w), is_outline != 0);
}
