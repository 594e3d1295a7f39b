// Reads a unit, as include/muster/crowd.hpp lays it out.

#include "render/shaders/tables.glsl"

#define BYTE_OF(column, slot) (columns[column].words[(slot) >> 2] >> ((slot) & 3) * 8 & 255)

vec3 position_of(uint slot) {
  return uintBitsToFloat(uvec3(columns[0].words[slot], columns[1].words[slot], columns[2].words[slot]));
}
uint orientation_of(uint slot) { return columns[3].words[slot]; }
uint playback_of(uint slot) { return columns[4].words[slot]; }
uint paint_of(uint slot) { return columns[5].words[slot]; }
uint flags_of(uint slot) { return BYTE_OF(6, slot); }
uint health_of(uint slot) { return BYTE_OF(7, slot); }
uint shield_of(uint slot) { return BYTE_OF(8, slot); }
uint rank_of(uint slot) { return BYTE_OF(9, slot); }
uint type_of(uint slot) { return BYTE_OF(10, slot); }

float scale_in(uint playback) { return uintBitsToFloat(get_bits(playback, kScaleBits) + kScaleBias << kScaleShift); }

/// A clip that the type lacks plays as its last.
Clip clip_in(uint playback, uint type) {
  return clips[type_params[type].first_clip + min(get_bits(playback, kClipBits), type_params[type].clips - 1)];
}

FrameBlend frames_in(uint playback, uint type) {
  const Clip clip = clip_in(playback, type);
  return blend_at(clip.first_frame, clip.frames, phase_at(clip, playback, scene.seconds));
}

/// By heading, pitch and roll.
mat3 turn_by(vec3 angles) {
  const vec3 c = cos(angles);
  const vec3 s = sin(angles);
  const vec3 right = vec3(c.x, 0, -s.x);
  const vec3 up = vec3(s.x * s.y, c.y, c.x * s.y);
  return mat3(c.z * right + s.z * up, c.z * up - s.z * right, vec3(s.x * c.y, -s.y, c.x * c.y));
}

mat3 turn_in(uint orientation) {
  const vec3 steps = vec3(get_bits(orientation, kHeadingBits), get_bits(orientation, kPitchBits), get_bits(orientation, kRollBits));
  return turn_by(steps * (kTurn / vec3(65536, 256, 256)));
}

uint shadow_lod_of(uint lod_state) { return get_bits(lod_state, kShadowLodBits) - 1; }

/// The bins of a unit's body, of the LOD that it is leaving, and of its shadow; kNothing where it has none.
uvec3 bins_of(uint lod_state, uint type) {
  const uint impostor_lod = type_params[type].impostor_lod;
  const uint first = type * kMeshLods;
  return uvec3(was_listed(lod_state) && lod_of(lod_state) < impostor_lod ? first + lod_of(lod_state) : kNothing,
               dissolve_of(lod_state) > 0 && fading_lod_of(lod_state) < impostor_lod ? first + fading_lod_of(lod_state) : kNothing,
               shadow_lod_of(lod_state) != kNothing ? kBins / 2 + first + shadow_lod_of(lod_state) : kNothing);
}
