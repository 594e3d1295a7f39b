// A crowd's buffers, as set 1. Their order is that of Viewport::State::begin.

#include "render/shaders/scene.glsl"

#ifndef WRITABLE
#define WRITABLE readonly
#endif
#define TABLE(number, type, name) layout(set = 1, binding = number, scalar) buffer name##_block { type name[]; }

layout(set = 1, binding = 0, scalar) uniform CullingBlock { Culling culling; };
layout(set = 1, binding = 1) readonly buffer Column { uint words[]; } columns[kColumns];
readonly TABLE(2, Part, parts);
readonly TABLE(3, Clip, clips);
readonly TABLE(4, uvec2, poses);
readonly TABLE(5, Impostor, impostors);
readonly TABLE(6, uint, texels);
readonly TABLE(7, TypeParams, type_params);
/// By slot; see render/fields.hpp for these two.
WRITABLE TABLE(8, uint, lod_states);
WRITABLE TABLE(9, uint, clip_fades);
WRITABLE TABLE(10, uint, near_slots);
/// Each block of slots has room for its own, sorted by size.
WRITABLE TABLE(11, uint, impostor_slots);
WRITABLE TABLE(12, uint, impostor_counts);
/// The draw lists: entries in the order of their bins, or else the CPU's instances.
WRITABLE TABLE(13, uint, entries);
WRITABLE TABLE(14, DrawCommand, commands);
/// Rings, then bars.
WRITABLE TABLE(15, Marker, markers);
/// By pixel: the distance and colour of the nearest impostor.
WRITABLE TABLE(16, uint, impostor_pixels);
layout(set = 1, binding = kTableBindings - 1, scalar) WRITABLE buffer CounterBlock {
  Counters counters;
  uint bins[kBins];
};
