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
readonly TABLE(5, Sprite, sprites);
readonly TABLE(6, uint, texels);
readonly TABLE(7, Kind, kinds);
/// By slot: the byte of crowd/rules.hpp, then the shadow's level plus 1, the type, and the clip.
WRITABLE TABLE(8, uint, memories);
/// By slot: the frame that was shown last and the frame of the clip before, in 11 bits each, then the latter's weight.
WRITABLE TABLE(9, uint, motions);
WRITABLE TABLE(10, uint, near_slots);
/// Each block of slots has room for its own, sorted by size.
WRITABLE TABLE(11, uint, far_slots);
WRITABLE TABLE(12, uint, far_counts);
/// Slots in the order of their bins, with the high bit set for those that are leaving. Or else the CPU's instances.
WRITABLE TABLE(13, uint, entries);
WRITABLE TABLE(14, Command, commands);
/// Rings, then bars.
WRITABLE TABLE(15, Marker, markers);
/// By pixel: the distance of the nearest far unit in the high half, and its colour in the low.
WRITABLE TABLE(16, uint, far_pixels);
layout(set = 1, binding = kTableBindings - 1, scalar) WRITABLE buffer TallyBlock {
  Tally tally;
  uint bins[kBins];
};
