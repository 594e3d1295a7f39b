// Whether a unit is drawn, at which level, and in which frame. This compiles as C++ and as GLSL.

#ifndef MUSTER_CROWD_RULES_HPP
#define MUSTER_CROWD_RULES_HPP

#include "base/glsl.hpp"

MUSTER_NAMESPACE(crowd)

const uint kDissolveFrames = 15U;

/// A selection ring's radius, in half widths of its unit.
const float kRingWidths = 1.4F;

/// The squared distances, at a scale of 1, past which a unit may and must be coarser than each level.
struct Switches {
  vec4 may;
  vec4 must;
};

/// Whether a sphere reaches the inner side of a plane.
MUSTER_SHARED bool reaches(vec4 plane, vec3 centre, float radius) {
  return dot(vec3(plane), centre) + plane.w >= -radius;
}

MUSTER_SHARED uint count_below(vec4 limits, float value) {
  return uint(limits.x < value) + uint(limits.y < value) + uint(limits.z < value) + uint(limits.w < value);
}

MUSTER_SHARED uint next_level(Switches switches, float squared_distance, float squared_scale, uint last_level) {
  return clamp(last_level, count_below(switches.must * squared_scale, squared_distance),
               count_below(switches.may * squared_scale, squared_distance));
}

// What a view remembers of a unit is one byte, which is 0 if it did not list the unit last time. From the lowest bit,
// it holds the level plus 1 in three bits, whether the level that is dissolving is the finer one, and `dissolve`.
MUSTER_SHARED uint settled_at(uint level) { return level + 1U; }
MUSTER_SHARED bool was_listed(uint memory) { return (memory & 7U) != 0U; }
MUSTER_SHARED uint level_of(uint memory) { return max(memory & 7U, 1U) - 1U; }
MUSTER_SHARED uint level_left(uint memory) {
  return (memory & 8U) != 0U ? level_of(memory) - 1U : level_of(memory) + 1U;
}
MUSTER_SHARED uint dissolve_of(uint memory) { return memory >> 4U & 15U; }

MUSTER_SHARED uint remember(uint last, uint level, uint levels, bool cross_fades) {
  uint next = settled_at(level);
  // A unit that comes into view, or jumps a level in a camera cut, has nothing to fade from.
  if (!cross_fades || !was_listed(last)) return next;
  if (level == level_of(last) + 1U) next |= 8U | kDissolveFrames << 4U;
  if (level + 1U == level_of(last)) next |= kDissolveFrames << 4U;
  if (level == level_of(last) && dissolve_of(last) > 1U) next = (last & 255U) - 16U;
  // The slot may have held a type with more levels.
  return level_left(next) < levels ? next : settled_at(level);
}

struct FrameBlend {
  uint frame;
  uint next;
  float weight;
};

/// A clip's frames are evenly spaced over the 65,536 phases.
MUSTER_SHARED FrameBlend blend_at(uint first_frame, uint frames, uint phase) {
  const uint scaled = phase * (frames - 1U);
  const uint frame = scaled >> 16U;
  const FrameBlend blend = {first_frame + frame, first_frame + min(frame + 1U, frames - 1U),
                            float(scaled & 0xffffU) / 65536.0F};
  return blend;
}

MUSTER_NAMESPACE_END

#endif
