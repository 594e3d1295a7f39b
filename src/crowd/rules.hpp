// Whether a unit is drawn, at which LOD, and in which frame. This compiles as C++ and as GLSL.

#ifndef MUSTER_CROWD_RULES_HPP
#define MUSTER_CROWD_RULES_HPP

#include "crowd/fields.hpp"

MUSTER_NAMESPACE(crowd)

const uint kDissolveFrames = 15U;

/// A selection ring's radius, in half widths of its unit.
const float kRingWidths = 1.4F;

/// The squared distances, at a scale of 1, past which a unit may and must be coarser than each LOD.
struct LodThresholds {
  vec4 may;
  vec4 must;
};

/// Whether a sphere reaches the inner side of a plane.
MUSTER_SHARED bool reaches(vec4 plane, vec3 centre, float radius) {
  return dot(vec3(plane), centre) + plane.w >= -radius;
}

// A marker shows while its unit is still out of view. These are the radii that it is culled by.
MUSTER_SHARED float ring_reach(float radius) { return 1.5F * radius; }
/// A bar is up to 64 pixels wide.
MUSTER_SHARED float bar_reach(float range, float focal_pixels) { return 64.0F * range / focal_pixels; }

MUSTER_SHARED uint count_below(vec4 limits, float value) {
  return uint(limits.x < value) + uint(limits.y < value) + uint(limits.z < value) + uint(limits.w < value);
}

MUSTER_SHARED uint select_lod(LodThresholds thresholds, float squared_distance, float squared_scale, uint last_level) {
  return clamp(last_level, count_below(thresholds.must * squared_scale, squared_distance),
               count_below(thresholds.may * squared_scale, squared_distance));
}

// The LOD state; see crowd/fields.hpp.
MUSTER_SHARED uint settled_at(uint lod) { return put_bits(lod + 1U, kLodBits); }
MUSTER_SHARED bool was_listed(uint state) { return get_bits(state, kLodBits) != 0U; }
MUSTER_SHARED uint lod_of(uint state) { return max(get_bits(state, kLodBits), 1U) - 1U; }
MUSTER_SHARED uint fading_lod_of(uint state) {
  return get_bits(state, kLeftFinerBits) != 0U ? lod_of(state) - 1U : lod_of(state) + 1U;
}
MUSTER_SHARED uint dissolve_of(uint state) { return get_bits(state, kLodFadeBits); }

MUSTER_SHARED uint next_lod_state(uint last, uint lod, uint lods, bool cross_fades) {
  uint next = settled_at(lod);
  // A unit that comes into view, or jumps an LOD in a camera cut, has nothing to fade from.
  if (!cross_fades || !was_listed(last)) return next;
  if (lod == lod_of(last) + 1U) next |= put_bits(1U, kLeftFinerBits) | put_bits(kDissolveFrames, kLodFadeBits);
  if (lod + 1U == lod_of(last)) next |= put_bits(kDissolveFrames, kLodFadeBits);
  if (lod == lod_of(last) && dissolve_of(last) > 1U)
    next |= (last & mask_of(kLeftFinerBits)) | put_bits(dissolve_of(last) - 1U, kLodFadeBits);
  // The slot may have held a type with more LODs.
  return fading_lod_of(next) < lods ? next : settled_at(lod);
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
