// Poses a unit's mesh, for its body, its outline or its shadow.

#version 460
#include "render/shaders/unit.glsl"
#include "render/shaders/vertex.glsl"

layout(constant_id = 1) const bool kIsFromLists = false;
layout(push_constant) uniform Push { uint first_command; };

Posed blend(Posed a, Posed b, float weight) {
  return Posed(mix(a.position, b.position, weight), mix(a.direction, b.direction, weight));
}

void main() {
  const DrawCommand command = commands[first_command + gl_DrawID];
  const Part part = parts[command.part];
  const bool is_outline = (gl_InstanceIndex & command.outline_bit) != 0;
  const uint index = gl_InstanceIndex >> command.outline_bit;

  vec3 position;
  uint orientation, playback, paint, dissolve, seed;
  uint clip_fade = 0;
  bool is_leaving = command.is_leaving != 0;
  if (kIsFromLists) {
    position = uintBitsToFloat(uvec3(entries[6 * index], entries[6 * index + 1], entries[6 * index + 2]));
    orientation = entries[6 * index + 3];
    playback = entries[6 * index + 4];
    paint = entries[6 * index + 5];
    dissolve = get_bits(paint, kDissolveBits);
    seed = orientation;
  } else {
    const uint slot = get_bits(entries[index], kEntrySlotBits);
    position = position_of(slot);
    orientation = orientation_of(slot);
    playback = playback_of(slot);
    paint = paint_of(slot);
    dissolve = kIsShadow ? 0 : dissolve_of(lod_states[slot]);
    seed = slot;
    clip_fade = clip_fades[slot];
    is_leaving = entries[index] != slot;
  }

  const uint first_pose = part.first_pose + gl_VertexIndex - part.first_vertex;
  const FrameBlend frames = frames_in(playback, part.type);
  Posed posed = blend(unpack_pose(poses[first_pose + frames.frame * part.vertices], is_outline),
                      unpack_pose(poses[first_pose + frames.next * part.vertices], is_outline), frames.weight);
  if (get_bits(clip_fade, kFadingWeightBits) != 0) {
    const uvec2 before = poses[first_pose + get_bits(clip_fade, kFadingFrameBits) * part.vertices];
    posed = blend(posed, unpack_pose(before, is_outline), get_unorm(clip_fade, kFadingWeightBits));
  }
  emit_vertex(part, posed, Placement(position, turn_in(orientation), scale_in(playback)),
              vec4(unpack_colour(paint), glow_in(paint)), dither_range(paint, dissolve, is_leaving, seed), is_outline);
}
