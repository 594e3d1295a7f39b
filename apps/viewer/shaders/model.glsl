// What both stages of a model's draw see. Define VARYING as in or out.

#include "render/shaders/scene.glsl"
#include "viewer/model_layout.hpp"

layout(set = 1, binding = 0, scalar) readonly buffer Materials { Material materials[]; };
layout(push_constant, scalar) uniform Push { ModelDraw draw; };

layout(location = 0) VARYING vec3 world;
layout(location = 1) VARYING vec3 normal;
layout(location = 2) VARYING vec4 tangent;
layout(location = 3) VARYING vec4 tint;
layout(location = 4) VARYING vec2 uvs[kMaps];
