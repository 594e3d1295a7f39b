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

float scale_in(uint playback) { return uintBitsToFloat((playback >> 24) + (123u << 5) << 18); }

/// A clip that the type lacks plays as its last.
Clip clip_in(uint playback, uint type) {
  return clips[kinds[type].first_clip + min(playback >> 16 & 255, kinds[type].clips - 1)];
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
  return turn_by(vec3(orientation & 0xffff, orientation >> 8 & 0xff00, orientation >> 16 & 0xff00) * (kTurn / 65536));
}

uint shadow_level_in(uint memory) { return (memory >> 8 & 255) - 1; }

/// The bins of a unit's body, of the level that it is leaving, and of its shadow; kNothing where it has none.
uvec3 bins_of(uint memory, uint type) {
  const uint far_level = kinds[type].far_level;
  const uint first = type * kMeshLevels;
  return uvec3(was_listed(memory) && level_of(memory) < far_level ? first + level_of(memory) : kNothing,
               dissolve_of(memory) > 0 && level_left(memory) < far_level ? first + level_left(memory) : kNothing,
               shadow_level_in(memory) != kNothing ? kBins / 2 + first + shadow_level_in(memory) : kNothing);
}
